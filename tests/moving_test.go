package tests

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// rowsProject commits a test whose three rows are named by fresh UUIDs, and whose last row fails.
func rowsProject(t *testing.T) *world {
	w := halfProject(t)
	w.write("test_half.py", `import uuid

import pytest

from half import half

ROWS = [(0, 0), (1, 0), (8, 4)]


@pytest.mark.parametrize("n, want", ROWS, ids=[str(uuid.uuid4()) for _ in ROWS])
def test_half(n, want):
    assert half(n) == want


def test_other():
    pass
`)
	w.withGit("save")
	return w
}

func TestRowsAreComparedThoughTheirNamesMove(t *testing.T) {
	w := rowsProject(t)
	w.sh(fixHalf)
	assert.Equal(t, &document.ChangeCounts{Fixed: 1}, w.rerun(0, "", "--against HEAD -- pytest-3").Comparison.Counts)

	w.withGit("git checkout -q .; sed -i 's/, (8, 4)//' test_half.py")
	r := w.rerun(3, record.TestsLost, "--against HEAD -- pytest-3")
	assert.Equal(t, &document.ChangeCounts{Lost: 1}, r.Comparison.Counts)
}

func TestARowWhoseNameMovesIsRepeatedSelectedAndRemembered(t *testing.T) {
	w := rowsProject(t)
	r := w.rerun(1, record.TestsFailed, "--repeat 2 -- pytest-3")
	assert.Equal(t, record.Counts{Passed: 3, Failed: 1}, r.Tests.Counts)
	r = w.rerun(1, record.TestsFailed, "--failed last")
	assert.Equal(t, record.Counts{Passed: 2, Failed: 1}, r.Tests.Counts)

	history := w.start("log", "tests", "--json", "test_half.test_half").exits(0).stdout.String()
	assert.Contains(t, history, `"name":"test_half.test_half[*]"`)
	assert.Contains(t, history, `"failures":3`)
}

func TestBisectFollowsARowWhoseNameMoves(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo ok > result; save; git tag good; save; echo 'not ok' > result; save; save")
	const suite = `echo 'TAP version 13'; echo "$(cat result) 1 - at $(date +%s%N)"; echo 1..1`
	r := w.attempt(1, record.CulpritFound, withScript("bisect --good good", suite)...)
	assert.Contains(t, r.Message, w.shaOf("HEAD~1").Short())
}

func TestEveryTreeIsOnABranch(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo 1 > file; save; git branch other; git update-ref refs/remotes/origin/a/b HEAD; echo 2 > file; save")
	for flags, branch := range map[string]string{
		"--at other": "other", "--at origin/a/b": "a/b", "--at main~1": "main", "--against other": "main",
	} {
		check := "git describe --always && test $(git symbolic-ref --short HEAD) = " + branch
		r := w.attempt(0, "", withScript("rerun "+flags, check)...)
		assert.True(t, r.Comparison == nil || r.Comparison.AtBase.Verdict == record.Pass)
	}
}

func TestWhatOnlyTheWorkingTreeHasIsNoFix(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.withGit("echo 'has_remote git remote get-url origin' >> tests/cases; save")
	w.sh("git remote add origin .; echo words > README")
	r := w.attempt(0, "", withScript("rerun --against HEAD", tapSuite)...)
	assert.Equal(t, &document.ChangeCounts{}, r.Comparison.Counts)
	assert.Contains(t, r.Message, "the working tree gives another result")
}

// editDuringTheRun returns a script that waits while the host runs edit in the checkout.
func (w *world) editDuringTheRun(edit string) string {
	needProgram(w.T, "curl")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w, err)
	server := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { w.sh(edit) })}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	w.Cleanup(func() { server.Close() })
	w.configure("%shost_ports = [%d]", shellRule, listener.Addr().(*net.TCPAddr).Port)
	return fmt.Sprintf("curl -s --noproxy '*' %s", listener.Addr())
}

func TestAnEditUnderTheRunIsNoVerdict(t *testing.T) {
	t.Parallel()
	const repository = "mkdir src; echo 1 > src/code; echo '*.log' > .gitignore; touch old.log; save"
	for name, c := range map[string]struct{ before, edit, says string }{
		"a save":           {repository, "echo 2 > src/code", "src/code was changed"},
		"a save, undone":   {repository, "cp -p src/code ..; echo 2 > src/code; cp -p ../code src", "was changed"},
		"a new file":       {repository, "touch src/new", "src/new was added"},
		"a passing file":   {repository, "touch src/new; rm src/new", "a file came and went in ./src"},
		"in a dirty tree":  {repository + "; touch mine", "echo 2 > mine", "mine was changed"},
		"no repository":    {"rm -r .git; touch mine", "rm mine", "mine was changed"},
		"a log that grows": {repository, "echo more >> old.log; git status", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.withGit(c.before)
			words := withScript("rerun", w.editDuringTheRun(c.edit))
			if c.says == "" {
				assert.NotEmpty(t, w.attempt(0, "", words...).ProvenCommit())
				return
			}
			r := w.attempt(3, record.TreeChanged, words...)
			assert.Contains(t, r.Message, c.says)
			assert.Empty(t, r.ProvenCommit())
		})
	}
}

func TestAnIgnoredFileThatComesDuringTheRunLeavesTheCommitUnproven(t *testing.T) {
	w := parallelWorld(t)
	w.withGit("echo settings.py > .gitignore; save")
	r := w.attempt(0, "", withScript("rerun", w.editDuringTheRun("touch settings.py"))...)
	assert.Nil(t, r.Subject.Dirty)
	assert.Equal(t, "settings.py was added during the run", r.Subject.Note)
}

func TestOurOwnOutputIsNoEdit(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo 1 > file; save")
	w.sh("fornax-acquire-exec rerun --verbose --attest a.att -- sh -c 'echo hello' > out.json 2> err.log")
	assert.Contains(t, w.read(w.dir+"/out.json"), `"verdict":"pass"`)
}
