package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func skipReasons(r *record.Record) []string {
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
	shell := func(reason record.Reason, script string) *record.Record {
		w.Helper()
		return w.attempt(reason.Meaning().Exit, reason, "rerun", "--", "sh", "-c", script)
	}
	for _, command := range []string{"make check", "make check -s -j2"} {
		r := w.rerun(0, "", "-- "+command)
		assert.Equal(t, "3 passed 0 failed 2 skipped 0 flaky", counts(r), command)
		assert.Equal(t, record.Runner("automake"), r.Tests.Runner)
		assert.Equal(t, []string{"expected failure", "no disk"}, skipReasons(r))
	}
	const check = "make -C tests check "
	r := shell(record.TestsFailed, check+"VERBOSE=1 TESTS='good.sh twin.sh mended.sh' || cat tests/test-suite.log")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	assert.Equal(t, record.Masked("sum.c:2: got 1, want 2"), failedCase(t, r, "twin").Message)

	shell(record.NoTests, check+"TESTS=known.sh")
	shell(record.FlakyTests, check+"TESTS=retried.sh || "+check+"TESTS=retried.sh")
	shell(record.Incomplete, check+"| sed /summary/,\\$d")
	shell(record.Incomplete, check+"-s | head -1")
	shell(record.Incomplete, check+">/dev/null; "+check+"RECHECK_LOGS=")
	assert.Equal(t, "1 passed 0 failed 0 skipped 0 flaky", counts(shell(record.Passed, check+"TESTS=nested.sh")))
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
		quits:   record.Incomplete,
		place:   "test/bad.rb:2",
		// The words that select a test are minitest's, and rake does not take them.
		selectsInHook: true,
	}.check(w)
	r := w.rerun(0, "", "-- bundle exec rake test TEST=test/good.rb")
	assert.Len(t, r.Tests.Cases, 3)
	assert.Equal(t, []string{"no disk"}, skipReasons(r))
	assert.Len(t, w.rerun(0, "", "-- rake test TEST=test/reporters.rb").Tests.Cases, 3)
	assert.Contains(t, w.rerun(3, record.Incomplete, "-- rake test TEST=test/focused.rb").Message, "test_this")

	r = w.behindMake(1, record.TestsFailed, "RUBYLIB=lib ruby test/bad.rb | tail -1")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	w.behindMake(3, record.Incomplete, "RUBYLIB=lib ruby test/quits.rb")
}
