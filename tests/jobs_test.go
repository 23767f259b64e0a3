package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func TestJobsChangeNoAnswerOfAReview(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.withGit(`printf '%s() {\n\techo 0\n}\n\n' one two three > code.sh
		mkdir tests; echo 'old true' > tests/cases; save; git checkout -qb fix
		sed -i '2s/0/1/; 6s/0/2/; 10s/0/3/' code.sh
		printf '%s\n' 'one [ $(one) = 1 ]' 'two [ $(two) = 2 ]' >> tests/cases; save`)
	var answers []*document.Record
	for _, jobs := range []string{"1", "2", "4"} {
		answers = append(answers, w.attempt(0, "", withScript("review --base main --jobs "+jobs, tapSuite)...))
	}
	assert.Equal(t, []record.Masked{"one", "two"}, answers[0].Comparison.Fixed)
	assert.Equal(t, &document.HunkCounts{Noticed: 2, Unnoticed: 1}, answers[0].Review.Counts)
	for _, answer := range answers[1:] {
		assert.Equal(t, answers[0].Comparison, answer.Comparison)
		assert.Equal(t, answers[0].Review, answer.Review)
	}
}

func TestJobsRunTheTreesOfAComparisonAtOnce(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.withGit("mkdir tests; echo old | tee code > tests/cases; save; echo new | tee code > tests/cases")
	for _, jobs := range []int{2, 4} {
		long := aLongTime()
		executor := w.start(withScript(fmt.Sprint("rerun --against HEAD --jobs ", jobs), "exec sleep "+long)...)
		w.eventually("each job runs a tree", func() bool { return sleepersFor(long) == jobs })
		require.NoError(t, executor.Process.Signal(syscall.SIGINT))
		executor.record(3, record.Interrupted)
		assert.Zero(t, sleepersFor(long))
	}
}

func TestSidesThatShareAPortRunInTurn(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configureOracle(func(int) bool { return true })
	w.withGit("echo old > code; save; echo new > code")
	args := withScript("rerun --against HEAD --jobs 2 --artifact time --artifact-dir ../out",
		"[ $(cat code) = old ] || sleep 1; date +%s%N > time")
	times := w.handedBack(w.attempt(0, "", args...))
	assert.Less(t, times["here/time"], times["base/time"])
}

func TestJobsChangeNoAnswerOfABisectOrADiagnosis(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.numberedCommits(16)
	r := w.attempt(1, record.CulpritFound, bisectNumbers("--jobs 3", "test ! -e left; touch left; [ $n -lt 11 ]")...)
	assert.Equal(t, w.shaOf("c11"), r.Bisect.Culprit)
	r = w.attempt(3, record.NoCulprit, bisectNumbers("--jobs 3 --max-runs 5", "[ $n -lt 11 ]")...)
	assert.Equal(t, 5, r.Bisect.Runs)

	r = w.attempt(1, record.CauseFound, withScript("diagnose --jobs 3", `[ "$TZ" != Pacific/Pago_Pago ]`)...)
	assert.Equal(t, record.TimeZone("Pacific/Pago_Pago"), r.Diagnosis[0].TimeZone)
}

// slowSuite has a slow test that sets a flag, and one that fails if a condition on that and on n, its commit, holds.
const slowSuite = `import time, unittest
n = int(open("n").read())
after_slow = []
class T(unittest.TestCase):
    def test_a_slow(self): time.sleep(3); after_slow.append(1)
    def test_b(self): self.assertFalse(%s)
`

func TestBisectRunsOnlyTheFollowedTestsIfTheWholeCommandAgrees(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fails, culprit string }{
		"it fails alone too":              {"n >= 9", "c9"},
		"it first failed only in a suite": {"n >= 9 or n >= 8 and after_slow", "c8"},
		"it first failed only alone":      {"n >= 12 or n >= 11 and not after_slow", "c12"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			needProgram(t, "python3")
			w.configure("allowed_commands = ['python3 -m unittest']")
			w.write("test_it.py", fmt.Sprintf(slowSuite, c.fails))
			w.numberedCommits(12)
			shown := w.terminal(strings.Fields("bisect --good c0 --confidence 0.8 -- python3 -m unittest")...).shows(1)
			require.Regexp(t, "FAIL.*"+w.shaOf(c.culprit).Short()+" is the first bad commit: 0 of", shown)
			assert.Contains(t, shown, "with only the followed tests")
		})
	}
}
