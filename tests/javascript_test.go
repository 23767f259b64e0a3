package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// withoutHooks starts a program of node_modules where no hook can reach it.
const withoutHooks = `env -i "$(command -v node)" node_modules/.bin/`

// leavesUnjudged checks that a command is incomplete for a focus or a snapshot, and says where.
func (w *world) leavesUnjudged(command, what string) {
	w.Helper()
	assert.Contains(w, w.rerun(3, record.Incomplete, "-- "+command).Message, what)
}

// expectsAFailure checks a command that runs the case "expected": a pass, an expected failure and a todo.
func (w *world) expectsAFailure(command string) {
	w.Helper()
	r := w.rerun(0, "", "-- "+command)
	assert.Equal(w, "1 passed 0 failed 2 skipped 0 flaky", counts(r))
	want := []record.SkipReason{{Reason: "expected failure", Count: 1}, {Reason: "todo", Count: 1}}
	assert.Equal(w, want, r.Tests.SkipReasons)
}

// npmScript makes a command the package's test script.
func (w *world) npmScript(command string) {
	w.sh("npm pkg set 'scripts.test=" + command + "'")
}

func TestJestLeavesNothingUnjudged(t *testing.T) {
	w := javascriptWorld(t)
	w.expectsAFailure("npx jest expected")
	w.leavesUnjudged("npx jest --maxWorkers=2 --no-cache focused good", "focus at jest/focused.case.js:2 ")
	w.leavesUnjudged("npx jest snapshot", "snapshot at jest/snapshot.case.js,")
	w.behindMake(3, record.Incomplete, withoutHooks+"jest snapshot")
	w.npmScript("jest -u inline")
	w.leavesUnjudged("npm test", "snapshot at jest/inline.case.js,")
	w.sh("node_modules/.bin/jest --ci=false snapshot")
	w.rerun(0, "", "-- npx jest snapshot")
}

func TestVitestLeavesNothingUnjudged(t *testing.T) {
	w := javascriptWorld(t)
	w.expectsAFailure("npx vitest run expected")
	w.leavesUnjudged("npx vitest run focused", "focus at vitest/focused.case.mjs:2 ")
	w.leavesUnjudged("npx vitest run snapshot", "snapshot at vitest/snapshot.case.mjs,")
	w.npmScript("vitest run inline --allowOnly -u")
	w.leavesUnjudged("npm test", "snapshot at vitest/inline.case.mjs,")
}

func TestAFocusInMochaOrTape(t *testing.T) {
	w := javascriptWorld(t)
	const place = "focus at mocha/focused.case.js:2 "
	w.leavesUnjudged("npx mocha mocha/focused.case.js mocha/good.case.js", place)
	w.leavesUnjudged("npx mocha --forbid-only mocha/focused.case.js", place)
	w.leavesUnjudged("npx mocha --parallel --jobs 2 mocha/focused.case.js mocha/good.case.js", place)
	w.leavesUnjudged("npx tape tape/focused.js", "focus at tape/focused.js:2 ")
	w.write("alone.js", `it.only("hides nothing", () => {});`)
	w.rerun(0, "", "-- npx mocha alone.js")

	w.env = append(w.env, "CI=true")
	w.leavesUnjudged("npx mocha mocha/focused.case.js", place)
}

func TestAWrapperThatReplacesNodeOptionsKeepsTheHook(t *testing.T) {
	w := javascriptWorld(t)
	const mocha = "NODE_OPTIONS=--no-warnings node_modules/.bin/mocha "
	assert.Len(t, w.behindMake(1, record.TestsFailed, mocha+"mocha/bad.case.js > log || true").Tests.Cases, 3)
	w.behindMake(3, record.Incomplete, mocha+"mocha/focused.case.js")
}

func TestNodeLeavesNothingUnjudged(t *testing.T) {
	const place = "focus at node/focused.case.js:2 "
	w := javascriptWorld(t)
	w.leavesUnjudged("node --test --test-only node/focused.case.js", place)

	current := filepath.Join(testTools(), "conda", "nodejs", "bin")
	if _, err := os.Stat(current); err != nil {
		lacking(t, "a current node under $FORNAX_TEST_TOOLS")
	}
	w.env = append(w.env, "PATH="+current+":"+os.Getenv("PATH"))
	w.expectsAFailure("node --test node/expected.case.js")
	w.rerun(1, record.TestsFailed, "-- node --test node/focused.case.js") // which ignores the focus
	for _, flags := range []string{"", "--test --test-only", "--test --test-isolation=none"} {
		assert.Contains(t, w.behindMake(3, record.Incomplete, "node "+flags+" node/focused.case.js").Message, place)
	}
	r := w.behindMake(3, record.Incomplete, "node --test --test-update-snapshots node/snapshot.case.js")
	assert.Contains(t, r.Message, "snapshot at node/snapshot.case.js,")
}

// checkClosingCounts runs the cases good and bad where no hook reaches.
func (w *world) checkClosingCounts(command func(...string) string) {
	w.Helper()
	const withoutQuotation = " 2>&1 | grep -v -e quoted -e '^1..1' -e FAIL; "
	r := w.behindMake(1, record.TestsFailed, command("good")+withoutQuotation+command("bad")+" || true")
	assert.Regexp(w, "^[23] passed 2 failed 1 skipped", counts(r)) // ava counts no passes beside a failure
}

func TestAva(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "ava",
		command: filesOf("npx ava", "ava/%s.mjs"),
		nothing: "npx ava --match absent ava/good.mjs",
		misuse:  "npx ava --concurrency=-1",
		quits:   record.TestsFailed,
		place:   "ava/bad.mjs:2",
		lacks:   []string{"retried"},
	}.check(w)
	w.expectsAFailure("npx ava --tap ava/expected.mjs")
	w.leavesUnjudged("npx ava --no-worker-threads ava/focused.mjs", "focus at ava/focused.mjs:2 ")
	w.npmScript("ava ava/snapshot.mjs")
	w.leavesUnjudged("npm test", "snapshot at ava/snapshot.mjs,")
	w.checkClosingCounts(filesOf(withoutHooks+"ava", "ava/%s.mjs"))
}

func TestJasmine(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "jasmine",
		command: filesOf("npx jasmine", "jasmine/%s.js"),
		nothing: "npx jasmine absent.js",
		misuse:  "npx jasmine --no-such-flag",
		quits:   record.CommandFailed,
		place:   "jasmine/bad.js:2",
		lacks:   []string{"retried"},
	}.check(w)
	w.npmScript("jasmine jasmine/focused.js")
	w.leavesUnjudged("npm test", "focus at jasmine/focused.js:2 ")
	w.behindMake(1, record.TestsFailed, "npx jasmine jasmine/teardown.js || true")
	w.checkClosingCounts(filesOf(withoutHooks+"jasmine", "jasmine/%s.js"))

	w.sh("rm -r spec") // a parallel run refuses a fixed order
	r := w.rerun(1, record.TestsFailed, "-- npx jasmine --parallel=2 jasmine/good.js jasmine/bad.js")
	assert.Equal(t, "3 passed 2 failed 1 skipped 0 flaky", counts(r))
	assert.Equal(t, []record.SkipReason{{Reason: "needs a GPU", Count: 1}}, r.Tests.SkipReasons)
}

func TestUvu(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "uvu",
		command: filesOf("npx uvu uvu", "%s"),
		nothing: "npx uvu uvu absent",
		quits:   record.CommandFailed,
		place:   "uvu/bad.mjs:2",
		lacks:   []string{"retried", "selection"},
	}.check(w)
	w.npmScript("uvu uvu focused")
	w.leavesUnjudged("npm test", "focus at uvu/focused.mjs:2 ")
	r := w.behindMake(1, record.TestsFailed, "node uvu/setup.cjs") // uvu itself exits 0
	assert.Contains(t, failedCase(t, r, "hook").Message, "no database")
	w.checkClosingCounts(filesOf(withoutHooks+"uvu uvu", "%s"))
}
