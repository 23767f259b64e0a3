package tests

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestRepeatsThatWouldShareSomethingRunInTurn(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	for key, why := range map[string]string{"write_tree = true": "one checkout", "network = true": "one loopback"} {
		w.configure("%s", shellRule+key)
		assert.Contains(t, w.rerunScript(0, "", "true", "--repeat", "2", "--jobs", "2").Message, why)
	}
}

func TestRepeatsRunInTurnWithoutNamespaces(t *testing.T) {
	confinedTiers(t, func(w *world) {
		w.configure(shellRule)
		r := w.rerunScript(0, "", "true", "--repeat", "2", "--jobs", "2")
		if r.Runs[0].Sandbox.Tier == record.Namespaces {
			assert.NotContains(w, r.Message, "in turn")
		} else {
			assert.Contains(w, r.Message, "only the namespaces tier gives each its own loopback")
		}
	})
}

func TestABaseThatCannotBeWrittenOutIsNoPass(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo '* filter=crypt' > .gitattributes; save; rm .gitattributes; save")
	r := w.attempt(3, record.BaseNotRun, withScript("rerun --against HEAD~1", "true")...)
	assert.Contains(t, r.Message, "filter=crypt")
}

func TestAnInterruptedBaseIsAnInterruption(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("touch base; save; rm base")
	run := w.start(withScript("rerun --against HEAD", "test ! -e base || exec sleep 987.25")...)
	w.eventually("the base runs", func() bool { return sleepersFor("987.25") > 0 })
	assert.NoError(t, run.Process.Signal(syscall.SIGINT))
	run.record(record.Interrupted.Meaning().Exit, record.Interrupted)
}

func TestABisectGoesOnPastACommitWithoutItsProgram(t *testing.T) {
	w := parallelWorld(t)
	w.configure("allowed_commands = ['./check']")
	w.withGit(`for n in 0 0 gone 1 1; do
		printf '#!/bin/sh\nexit %s\n' $n > check; chmod +x check; [ $n != gone ] || rm check; save; done`)
	r := w.attempt(3, record.NoCulprit, "bisect", "--good", "HEAD~4", "--", "./check")
	assert.Equal(t, []record.Commit{w.shaOf("HEAD~2"), w.shaOf("HEAD~1")}, r.Bisect.Candidates)
}

func TestABisectStopsAtTroubleThatIsNotACommits(t *testing.T) {
	w := parallelWorld(t)
	w.configure("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['./check']\nsha256 = %q",
		record.Sum([]byte("#!/bin/sh\nexit 1\n")))
	w.withGit(`for n in 0 0 1; do printf '#!/bin/sh\nexit %s\n' $n > check; chmod +x check; save; done`)
	r := w.attempt(5, record.PolicyRefused, "bisect", "--good", "HEAD~2", "--", "./check")
	assert.Empty(t, r.Bisect.Culprit)
}

func TestABadCommitThatAsksToBeSkippedIsNoFailure(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.numberedCommits(2)
	w.attempt(3, record.NotReproduced, bisectNumbers("", "exit 125")...)
}
