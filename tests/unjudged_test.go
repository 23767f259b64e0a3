package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// shell reruns a script. The reason for a pass is "".
func (w *world) shell(reason record.Reason, script string) *document.Record {
	w.Helper()
	code := 0
	if reason != "" {
		code = reason.Meaning().Exit
	}
	return w.attempt(code, reason, "rerun", "--", "sh", "-c", script)
}

func TestSkipsHaveReasons(t *testing.T) {
	w := suiteWorld(t, "unjudged", "pytest", "python3", "rspec", "bats", "prove", "phpunit", "ctest", "cargo")
	const gpu, known = "needs a GPU", "expected failure"
	both := []record.SkipReason{{Reason: gpu, Count: 2}, {Reason: known, Count: 1}}
	for script, want := range map[string][]record.SkipReason{
		"pytest test_skips.py":                 both,
		"PYTHONPATH=. pytest test_skips.py":    both,
		"pytest test_cases.py":                 both,
		"python3 -m unittest test_cases":       both,
		"rspec skips_spec.rb":                  both,
		"prove -v skips.t":                     both,
		"bats skips.bats":                      {{Reason: gpu, Count: 1}},
		"phpunit SkipsTest.php":                {{Reason: gpu, Count: 1}},
		"cargo test --lib":                     {{Reason: gpu, Count: 1}},
		"cmake -B out && ctest --test-dir out": {{Reason: known, Count: 1}},
	} {
		tests := w.shell("", script).Tests
		assert.Equal(t, want, tests.SkipReasons, script)
		assert.Equal(t, 1, tests.Passed, script)
	}
}

func TestTheSummarySaysWhyPytestSkippedAsyncTests(t *testing.T) {
	w := suiteWorld(t, "unjudged", "pytest")
	summary := w.terminal("rerun", "--quiet", "--", "pytest", "test_async.py").shows(0)
	assert.Regexp(t, `skipped +1 test: async def function`, summary)
}

func TestAFocusIsNoPass(t *testing.T) {
	w := suiteWorld(t, "unjudged", "rspec", "bats")
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- rspec focus_spec.rb").Message, " at focus_spec.rb:3 ")
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- rspec tag_spec.rb").Message, " at tag_spec.rb:3 ")
	w.rerun(0, "", "-- rspec idle_spec.rb")
	w.rerun(0, "", "-- rspec idle_spec.rb -e too")

	if strings.HasPrefix(string(w.shell("", "bats --version").Runs[0].Output), "Bats 1.8") {
		w.rerun(1, record.TestsFailed, "-- bats focus.bats") // it has no focus yet
		return
	}
	const place = " at focus.bats (good) "
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- bats focus.bats").Message, place)
	assert.Contains(t, w.shell(record.Incomplete, "BATS_NO_FAIL_FOCUS_RUN=1 bats focus.bats").Message, place)
}

func TestASnapshotThatTheRunWroteIsNoPass(t *testing.T) {
	everyTier(t, func(w *world) {
		w.write(".gitignore", "/target/\n")
		w.write("testdata/a.golden", "old\n")
		isPrivate := w.shell("", "cat testdata/a.golden").Runs[0].Sandbox.Protections.Checkout
		w.shell("", "mkdir target; cp testdata/a.golden target")
		if isPrivate {
			w.shell("", "echo old > testdata/a.golden")
		}
		r := w.shell(record.Incomplete, "seq 300 | xargs touch; echo new > testdata/a.golden")
		assert.Contains(w, r.Message, " at testdata/a.golden,")
		r = w.shell(record.Incomplete, "mkdir __snapshots__; echo new > __snapshots__/a.json")
		assert.Contains(w, r.Message, " at __snapshots__/a.json,")
	})
}

func TestCIIsPassedOn(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.shell("", `test -z "$CI"`)
	w.env = append(w.env, "CI=true")
	w.shell(record.CommandFailed, `test -z "$CI"`)
}

func TestALostHookHidesNoFailure(t *testing.T) {
	w := suiteWorld(t, "unjudged", "pytest", "python3", "rspec", "bats", "phpunit", "go", "make")
	for recipe, reason := range map[string]record.Reason{
		"PYTHONPATH=src pytest -q test_bad.py | tail -1":                   record.TestsFailed,
		"bats skips.bats; PYTHONPATH=src pytest -qq test_bad.py | tail -1": record.Incomplete,
		"PYTHONPATH=src pytest test_bad.py > log || true":                  record.Incomplete,
		"PYTHONPATH=src python3 -m unittest test_bad 2>&1 | tail -1":       record.Incomplete,
		"GOFLAGS=-count=1 go test ./bad | tail -1":                         record.Incomplete,
		"SPEC_OPTS= rspec bad_spec.rb | cat":                               record.TestsFailed,
		"BASH_ENV= bats bad.bats | tail -1":                                record.Incomplete,
		"env -u PHP_INI_SCAN_DIR phpunit SetUpTest.php | tail -2":          record.TestsFailed,
	} {
		w.behindMake(reason.Meaning().Exit, reason, recipe)
	}
	for _, recipe := range []string{
		"PYTHONPATH=src pytest -q test_skips.py | tail -1",
		"pytest -q test_skips.py | tail -2",
		"SPEC_OPTS= rspec skips_spec.rb | cat",
		"rspec skips_spec.rb | tail -3",
		"env -u PHP_INI_SCAN_DIR phpunit SkipsTest.php | cat",
		"phpunit SkipsTest.php | tail -2",
	} {
		assert.Equal(t, 1, w.behindMake(0, "", recipe).Tests.Passed, recipe)
	}
}

func TestAFailingSetUpOfPHPUnitNamesItsTests(t *testing.T) {
	w := suiteWorld(t, "unjudged", "phpunit")
	names := func(r *document.Record) []record.Masked {
		var all []record.Masked
		for _, c := range r.Tests.Cases {
			all = append(all, c.Suite+" "+c.Name)
		}
		return all
	}
	failed := names(w.rerun(1, record.TestsFailed, "-- phpunit SetUpTest.php"))
	require.Len(t, failed, 3)
	w.write("ready", "")
	assert.ElementsMatch(t, failed, names(w.rerun(0, "", "--failed last")))
}

// Whether a JVM's first message beats its exit is a race. So a test stands in for Gradle, and starts a worker that
// never says a word.
func TestAGradleWorkerThatIsNeverHeardIsNoPass(t *testing.T) {
	w := gradleWorld(t)
	w.write("src/test/java/example/StartsTest.java", `package example; public class StartsTest {
		@org.junit.Test public void assumes() { org.junit.Assume.assumeTrue("needs a GPU", false); }
		@org.junit.Test public void starts() throws Exception {
			java.util.List<String> words = new java.util.ArrayList<>();
			words.add(System.getProperty("java.home") + "/bin/java");
			words.addAll(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
			words.addAll(java.util.Arrays.asList("Absent", "Gradle Test Executor 99"));
			new ProcessBuilder(words).start().waitFor();
		}
	}`)
	r := w.rerun(3, record.Incomplete, "-- gradle test --tests example.StartsTest")
	assert.Equal(t, "1 passed 0 failed 1 skipped 0 flaky", counts(r))
	assert.Equal(t, []record.SkipReason{{Reason: "needs a GPU", Count: 1}}, r.Tests.SkipReasons)
}
