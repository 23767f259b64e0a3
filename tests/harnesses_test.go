package tests

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func skipReasons(r *document.Record) []string {
	var reasons []string
	for _, skip := range r.Tests.SkipReasons {
		reasons = append(reasons, string(skip.Reason))
	}
	return reasons
}

func TestMeson(t *testing.T) {
	w := suiteWorld(t, "meson", "meson", "ninja", "make")
	w.sh("meson setup build")
	const meson = "meson test -C build"
	suite{
		runner:  "meson",
		command: filesOf(meson+" --verbose", "--suite %s"),
		nothing: meson + " --suite absent",
		misuse:  meson + " --no-such-flag",
		quits:   record.TestsFailed,
		place:   "sum.c:2",
		lacks:   []string{"needs", "broken", "retried"},
	}.check(w)
	w.rerun(1, record.FlakyTests, "-- "+meson+" --suite retried --repeat 2")
	w.behindMake(3, record.Incomplete, meson+" --suite good | grep -v '^Ok:' | head -5")
	r := w.behindMake(1, record.TestsFailed, meson+" --suite bad --quiet || true")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
}

func TestNewestMeson(t *testing.T) {
	bin := filepath.Join(testTools(), "conda", "meson", "bin")
	if _, err := os.Stat(bin + "/meson"); err != nil {
		lacking(t, "a current meson under $FORNAX_TEST_TOOLS")
	}
	w := suiteWorld(t, "meson", "make")
	w.env = append(w.env, "PATH="+bin+":"+os.Getenv("PATH"))
	w.sh(bin + "/meson setup build")
	suite{runner: "meson", command: filesOf("meson test -C build", "--suite %s"), place: "sum.c:2"}.
		checkPassAndFailure(w)
}

func TestAutomake(t *testing.T) {
	w := suiteWorld(t, "automake", "autoreconf", "automake", "make", "ruby")
	w.sh("chmod +x */*.sh */*.tap; autoreconf --install; ./configure")
	shell := func(reason record.Reason, script string) *document.Record {
		w.Helper()
		return w.attempt(cmp.Or(reason, record.Passed).Meaning().Exit, reason, "rerun", "--", "sh", "-c", script)
	}
	r := w.rerun(0, "", "-- make check")
	assert.Equal(t, "3 passed 0 failed 2 skipped 0 flaky", counts(r))
	assert.Equal(t, record.Runner("automake"), r.Tests.Runner)
	assert.Equal(t, []string{"expected failure", "no disk"}, skipReasons(r))

	const check = "make -C tests check "
	assert.Equal(t, "2 passed 0 failed 2 skipped 0 flaky", counts(shell("", check+"-s -j2")))
	r = shell(record.TestsFailed, check+"VERBOSE=1 TESTS='good.sh twin.sh mended.sh' || cat tests/test-suite.log")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	assert.Equal(t, record.Masked("sum.c:2: got 1, want 2"), failedCase(t, r, "twin").Message)

	shell(record.NoTests, check+"TESTS=known.sh")
	shell(record.FlakyTests, check+"TESTS=retried.sh || "+check+"TESTS=retried.sh")
	shell(record.Incomplete, check+"| sed /summary/,\\$d")
	shell(record.Incomplete, check+"-s | head -1")
	shell(record.Incomplete, check+">/dev/null; "+check+"RECHECK_LOGS=")
	assert.Equal(t, "1 passed 0 failed 0 skipped 0 flaky", counts(shell("", check+"TESTS=nested.sh")))
}

func TestNextest(t *testing.T) {
	w := suiteWorld(t, "nextest", "cargo", "cargo-nextest", "make")
	const nextest = "cargo nextest run"
	suite{
		runner:  "nextest",
		command: filesOf(nextest, "--test %s"),
		nothing: nextest + " --test good --no-tests=pass absent",
		misuse:  nextest + " --no-such-flag",
		place:   "tests/bad.rs:2",
		lacks:   []string{"needs", "quits"},
	}.check(w)
	r := w.rerun(0, "", "-- "+nextest+" --test good --no-capture")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	w.behindMake(1, record.FlakyTests, nextest+" --test retried --status-level none")
	w.behindMake(3, record.Incomplete, nextest+" --test good 2>&1 | grep -v Summary")
}

func TestMinitest(t *testing.T) {
	w := suiteWorld(t, "minitest", "rake", "bundle", "make")
	suite{
		runner:  "minitest",
		command: filesOf("rake test", "TEST=test/%s.rb"),
		nothing: "ruby test/good.rb -n absent",
		misuse:  "ruby test/good.rb --no-such-flag",
		quits:   record.CommandFailed,
		place:   "test/bad.rb:2",
		// The words that select a test are minitest's, and rake does not take them.
		noRerunArgs: true,
	}.check(w)
	r := w.rerun(0, "", "-- bundle exec rake test TEST=test/good.rb")
	assert.Len(t, r.Tests.Cases, 3)
	assert.Equal(t, []string{"no disk"}, skipReasons(r))
	assert.Len(t, w.rerun(0, "", "-- rake test TEST=test/reporters.rb").Tests.Cases, 3)
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- rake test TEST=test/focused.rb").Message, "test_this")
	w.behindMake(3, record.Incomplete, "ruby test/plugin.rb || true")

	r = w.behindMake(1, record.TestsFailed, "RUBYLIB=lib ruby test/bad.rb | tail -1")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	w.behindMake(3, record.Incomplete, "RUBYLIB=lib ruby test/quits.rb || true")
}

func TestGotestsum(t *testing.T) {
	w := suiteWorld(t, "gotestsum", "gotestsum", "make")
	suite{
		runner:  "go",
		command: filesOf("gotestsum --format testname --", "-vet=off ./%s"),
		nothing: "gotestsum -- -run absent ./good",
		misuse:  "gotestsum --no-such-flag",
		quits:   record.Incomplete,
		place:   "a_test.go:2",
		lacks:   []string{"needs", "retried"},
	}.check(w)
	r := w.behindMake(1, record.FlakyTests, "gotestsum --rerun-fails --packages ./retried")
	assert.Equal(t, "0 passed 0 failed 0 skipped 1 flaky", counts(r))
	assert.Equal(t, []string{"no disk"}, skipReasons(w.rerun(0, "", "-- gotestsum -- ./good")))
	for _, recipe := range []string{
		"gotestsum --format standard-verbose ./good ./bad || true",
		"gotestsum ./good ./bad >/dev/null || true",
		"gotestsum --jsonfile own.json --format standard-verbose ./good ./bad || true",
		"gotestsum --jsonfile own.json ./good ./bad || true",
		"gotestsum ./good; go test ./bad || true",
	} {
		r := w.behindMake(1, record.TestsFailed, recipe)
		assert.Equal(t, "3 passed 2 failed 1 skipped 0 flaky", counts(r), recipe)
	}
}

// ginkgoWorld has the manifest that .ci/needs/harnesses.sh makes, and Ginkgo compiled in Go's cache.
func ginkgoWorld(t *testing.T) *world {
	module := filepath.Join(testTools(), "ginkgo")
	if _, err := os.Stat(module + "/go.sum"); err != nil {
		lacking(t, "a module with Ginkgo under $FORNAX_TEST_TOOLS")
	}
	w := suiteWorld(t, "ginkgo", "ginkgo", "make", "git")
	w.sh("cp '" + module + "'/go.* .; go test ./good")
	return w
}

func TestGinkgo(t *testing.T) {
	w := ginkgoWorld(t)
	suite{
		runner:  "ginkgo",
		command: filesOf("ginkgo -v", "./%s"),
		nothing: "ginkgo --focus absent ./good",
		misuse:  "ginkgo --no-such-flag",
		quits:   record.Incomplete,
		place:   "bad/a_test.go:8",
		lacks:   []string{"needs"},
		// Flags go before the packages.
		noRerunArgs: true,
	}.check(w)
	assert.Equal(t, []string{"no disk"}, skipReasons(w.rerun(0, "", "-- ginkgo ./good")))
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- ginkgo ./focused").Message, "focused/a_test.go:8")
	r := w.behindMake(1, record.TestsFailed, "ginkgo --keep-going ./good ./bad || true")
	assert.Equal(t, "3 passed 2 failed 1 skipped 0 flaky", counts(r))
	w.attempt(3, record.NoTests, "rerun", "--", "sh", "-c", "ginkgo --dry-run ./bad")
}

func TestGinkgoUnderGoTest(t *testing.T) {
	w := ginkgoWorld(t)
	r := w.behindMake(1, record.TestsFailed, "go test ./bad ./plain || true")
	assert.Equal(t, "2 passed 2 failed 0 skipped 0 flaky", counts(r))
	assert.Len(t, r.Tests.Cases, 4)
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "--failed last")))
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- go test ./focused").Message, "a focus at focused/a_test.go:8")

	w.withGit("save")
	w.sh(`sed -i '/"twin"/s/.*/It("other", func() {})/; /--odd/d' bad/a_test.go`)
	r = w.rerun(3, record.TestsLost, "--against HEAD -- go test ./bad")
	assert.Len(t, r.Comparison.Lost, 2)
}
