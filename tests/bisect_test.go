package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// numberedCommits makes commits 0 to last, tagged c0 and so on. In each, the file n holds its number.
func (w *world) numberedCommits(last int) {
	w.withGit(fmt.Sprintf(`for n in $(seq 0 %d); do echo $n > n; save "step $n"; git tag c$n; done`, last))
}

// bisectNumbers searches those commits with a script that knows $n.
func bisectNumbers(flags, script string) []string {
	return withScript("bisect --good c0 "+flags, "n=$(cat n); "+script)
}

func TestBisectFindsTheCulprit(t *testing.T) {
	everyTier(t, func(w *world) {
		w.numberedCommits(16)
		w.write("n", "0")
		r := w.attempt(1, record.CulpritFound, bisectNumbers("", "test ! -e left; touch left; [ $n -lt 11 ]")...)
		found := r.Bisect
		assert.Equal(w, record.Bisect, r.Probe)
		assert.Equal(w, record.Fail, r.Verdict)
		assert.Equal(w, w.shaOf("c11"), found.Culprit)
		assert.Equal(w, []record.Commit{found.Culprit}, found.Candidates)
		assert.Equal(w, "t <t@example.com>", found.Author)
		assert.Equal(w, "step 11", found.Subject)
		assert.Equal(w, w.sh("git log -1 --format=%at c11"), fmt.Sprint(found.Date.Unix()))
		assert.GreaterOrEqual(w, found.Confidence, 0.99)
		assert.Equal(w, found.Runs, found.Before.Passes+found.After.Failures)
		assert.Equal(w, "0", w.read(w.dir+"/n"))
	})
}

func TestBisectSeesThroughFlakiness(t *testing.T) {
	w := parallelWorld(t)
	sometimes := "[ $n -lt 3 ] || " + w.configureFlaky(0.4)
	w.numberedCommits(8)
	r := w.attempt(1, record.CulpritFound, bisectNumbers("--confidence 0.999999 --max-runs 500", sometimes)...)
	assert.Equal(t, w.shaOf("c3"), r.Bisect.Culprit)
	assert.Positive(t, r.Bisect.After.Passes)
	assert.Equal(t, record.Flaky, r.Verdict)
}

func TestBisectBlamesNoOneWithoutCause(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.numberedCommits(8)
	r := w.attempt(3, record.NotReproduced, bisectNumbers("", "true")...)
	assert.Equal(t, 20, r.Bisect.Runs)
	r = w.attempt(3, record.NoCulprit, bisectNumbers("", "false")...)
	assert.Empty(t, r.Bisect.Candidates)
	r = w.attempt(3, record.NoCulprit, bisectNumbers("--max-runs 2", "[ $n -lt 6 ]")...)
	assert.Empty(t, r.Bisect.Culprit)
	assert.Contains(t, r.Bisect.Candidates, w.shaOf("c6"))
	r = w.attempt(3, record.NoCulprit, bisectNumbers("", "case $n in 4|5) exit 125;; esac; [ $n -lt 5 ]")...)
	assert.Empty(t, r.Bisect.Culprit)
	assert.Equal(t, []record.Commit{w.shaOf("c4"), w.shaOf("c5"), w.shaOf("c6")}, r.Bisect.Candidates)
}

func TestBisectStepsAroundBrokenBuildsAndOtherFailures(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.goTests("sum_test.go", "Ours", "N >= 6", "Old", "true", "Passing", "N >= 1 && N < 5")
	w.withGit(`for n in 0 1 2 junk junk 5 6 7; do echo "package sum; const N = $n" > sum.go; save; done`)
	goTest := []string{"bisect", "--good", "HEAD~7", "--", "go", "test", "-vet=off"}
	r := w.attempt(1, record.CulpritFound, goTest...)
	assert.Equal(t, w.shaOf("HEAD~1"), r.Bisect.Culprit)
	assert.Equal(t, []record.Masked{"sum.TestOurs"}, r.Bisect.Followed)

	r = w.attempt(3, record.NoTests, append(goTest, "-run", "Mistyped")...)
	assert.Equal(t, 1, r.Bisect.Runs)
}

func TestBisectPreparesEachCommit(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "[[acquisition_exec.rule.prepare]]\nargv = ['sh', '-c', 'grep -vx 4 n > built']")
	w.numberedCommits(8)
	r := w.attempt(1, record.CulpritFound, withScript("bisect --good c0", "[ $(cat built) -lt 7 ]")...)
	assert.Equal(t, w.shaOf("c7"), r.Bisect.Culprit)
	r = w.attempt(3, record.NoCulprit, withScript("bisect --good c0", "[ $(cat built) -lt 5 ]")...)
	assert.Equal(t, []record.Commit{w.shaOf("c4"), w.shaOf("c5")}, r.Bisect.Candidates)
}

func TestBisectIsOneAttempt(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.numberedCommits(8)
	w.configure("")
	w.attempt(5, record.PolicyRefused, bisectNumbers("", "false")...)

	approver := w.write(w.top+"/approver", "#!/bin/sh\necho asked >> '"+w.top+"/asked'\n")
	const approval = "approval = true\n[acquisition_exec.approval]\nprovider = 'command'\ncommand = [%q]"
	w.configure(shellRule+approval, approver)
	w.attempt(1, record.CulpritFound, bisectNumbers("", "[ $n -lt 3 ]")...)
	assert.Equal(t, "asked\n", w.read(w.top+"/asked"))
	assert.Equal(t, 1, strings.Count(w.start("log", "list").exits(0).stdout.String(), "culprit_found"))
	w.start("log", "verify").exits(0)
}

func TestBisectOnATerminal(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.numberedCommits(4)
	w.sh(`git commit -q --amend -m "$(printf 'two \033[2Jwords')"`)
	shown := w.terminal(bisectNumbers("", "echo noi''se; [ $n -lt 4 ]")...).shows(1)
	for _, text := range []string{"run 1: " + w.shaOf("HEAD").Short() + " failed", "t <t@example.com>", "two "} {
		assert.Contains(t, shown, text)
	}
	assert.NotContains(t, shown, "\x1b[2J")
	assert.LessOrEqual(t, strings.Count(shown, "noise"), 1)
}

// sleepersFor counts the processes that are sleeping for that long.
func sleepersFor(word string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.HasPrefix(string(line), "sleep\x00"+word) {
			count++
		}
	}
	return count
}

// aLongTime is an argument for sleep by which one test knows its own processes.
func aLongTime() string { return "100." + unique() }

func TestAnInterruptedBisectKeepsWhatItLearnt(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.numberedCommits(32)
	mark := aLongTime()
	executor := w.start(bisectNumbers("", "[ $n != 26 ] || sleep "+mark+"; [ $n -lt 27 ]")...)
	w.eventually("the search reaches the commit", func() bool { return sleepersFor(mark) > 0 })
	require.NoError(t, executor.Process.Signal(syscall.SIGINT))
	r := executor.record(3, record.Interrupted)
	assert.Empty(t, r.Bisect.Culprit)
	assert.Contains(t, r.Bisect.Candidates, w.shaOf("c27"))
	assert.NotContains(t, r.Bisect.Candidates, w.shaOf("c1"))
	assert.NotEmpty(t, r.Bisect.Tried)
	assert.Contains(t, w.start("log", "show", string(r.ID)).exits(0).stdout.String(), `"tried"`)
}

func TestAKilledBisectLeavesNothingBehind(t *testing.T) {
	w := parallelWorld(t)
	sometimes := w.configureFlaky(0.25)
	w.numberedCommits(8)
	before := w.sh(everyByteOfTheCheckout)
	random := seeded()
	const kills = 5
	for range kills {
		mark := aLongTime()
		endless := "sleep " + mark + " & sleep 0.2; " + sometimes
		executor := w.start(bisectNumbers("--max-runs 2000 --confidence 0.999999", endless)...)
		w.eventually("the first run starts", func() bool { return sleepersFor(mark) > 0 })
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		require.NoError(t, executor.Process.Kill())
		executor.exits(-1)
		w.eventually("its processes end", func() bool { return sleepersFor(mark) == 0 })
	}
	assert.Equal(t, kills, strings.Count(w.start("log", "list").exits(0).stdout.String(), `"interrupted"`))
	w.start("log", "verify").exits(0)
	assert.Equal(t, before, w.sh(everyByteOfTheCheckout))

	// A kill between two runs leaves the tree for a later attempt to sweep up.
	w.sh(`touch -c -d '1 hour ago' "$TMPDIR"/*`)
	w.attempt(1, record.CulpritFound, bisectNumbers("", "[ $n -lt 4 ]")...)
	assert.Empty(t, w.sh(`ls -A "$TMPDIR"`))
}
