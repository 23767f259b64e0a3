package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/history"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// leaks makes an attempt that prints one made-up secret, and has another in a test's name.
func (w *world) leaks() *document.Record {
	w.allowReports()
	w.write("leak.sh", `echo in-output
		echo '<testsuite><testcase name="login[in-name]"><failure message="in-output">in-output</failure></testcase>
			</testsuite>' > report.xml`)
	r := w.attempt(1, record.TestsFailed, "rerun", "--junit", "report.xml", "--", "sh", "-c", ". ./leak.sh")
	require.Contains(w, r.Tests.Cases[0].Excerpt, "in-output")
	require.Len(w, logJSON[[]history.Test](w, "tests", "in-name"), 1)
	return r
}

// allThatIsKept is each view of an attempt, and the bytes of the home's files.
func (w *world) allThatIsKept(id record.ID) string {
	return w.sh(strings.ReplaceAll(`
		fornax-acquire-exec key > key.pem
		fornax-acquire-exec log export | tee export.jsonl
		fornax-acquire-exec log verify export.jsonl --key key.pem
		for format in json text markdown junit; do fornax-acquire-exec log show ID --format $format; done
		fornax-acquire-exec attest ID > pruned.att
		cat ~/.fornax/acquire-exec/*.db*`, "ID", string(id)))
}

func TestARoutinePruneDropsAllOutputAndKeepsNames(t *testing.T) {
	w := parallelWorld(t)
	r := w.leaks()
	head := w.chain().Head
	assert.EqualValues(t, 1, logJSON[ledger.Pruned](w, "prune", "--before", "1ns").Attempts)
	assert.False(t, strings.Contains(w.allThatIsKept(r.ID), "in-output"))
	assert.Equal(t, ledger.Chain{Entries: 2, Results: 1, Pruned: 1, Head: head}, w.chain())
	shown := w.attempt(0, record.TestsFailed, "log", "show", "last")
	assert.Equal(t, []document.Prunable{document.Output}, shown.Pruned)
	assert.Equal(t, r.Command, shown.Command)
	w.sh("rm ~/.fornax/acquire-exec/history.db")
	assert.Len(t, logJSON[[]history.Test](w, "tests", "in-name"), 1)

	w.start("log", "prune", "--before", "1ns", "--names").exits(0)
	assert.False(t, strings.Contains(w.allThatIsKept(r.ID), "in-name"))
}

func TestPruningOneAttemptDropsItsNamesToo(t *testing.T) {
	w := parallelWorld(t)
	r := w.leaks()
	other := w.reports(0, "")
	w.start("log", "prune", string(r.ID)).exits(0)
	kept := w.allThatIsKept(r.ID)
	assert.False(t, strings.Contains(kept, "in-output"))
	assert.False(t, strings.Contains(kept, "in-name"))
	shown := w.attempt(0, record.TestsFailed, "log", "show", string(r.ID))
	assert.Equal(t, []document.Prunable{document.Output, document.Names}, shown.Pruned)
	assert.Equal(t, r.Tests.Counts, shown.Tests.Counts)
	assert.Equal(t, other, w.attempt(0, "", "log", "show", "last"))
	assert.Len(t, logJSON[[]history.Test](w, "tests"), 3)

	w.start("log", "prune", "last").exits(0)
	w.sh("fornax-acquire-exec attest last > pass.att")
	assert.NotEmpty(t, w.attempt(0, "", "verify", "pass.att", "--key", "key.pem", "--tier", "process").Pruned)
	assert.Contains(t, w.attempt(5, record.BadSelection, "rerun", "--failed", string(r.ID)).Message, "were pruned")
	for _, args := range [][]string{{}, {"zz"}, {"0"}, {"last", "last"}, {"last", "--before", "1d"}} {
		w.start(append([]string{"log", "prune"}, args...)...).exits(2)
	}
}

func TestFailedStillSelectsAfterARoutinePrune(t *testing.T) {
	w := parallelWorld(t)
	if w.command("/usr/bin/python3", "-c", "import pytest").Run() != nil {
		lacking(t, "pytest")
	}
	w.configure("sandbox = 'off'\nallowed_commands = ['/usr/bin/python3 -m pytest']")
	w.write("test_two.py", "def test_good(): pass\ndef test_bad(): assert False\n")
	r := w.attempt(1, record.TestsFailed, "rerun", "--", "/usr/bin/python3", "-m", "pytest")
	w.start("log", "prune", "--before", "1ns").exits(0)
	again := w.attempt(1, record.TestsFailed, "rerun", "--failed", string(r.ID))
	assert.Equal(t, record.Counts{Failed: 1}, again.Tests.Counts)
}

func TestPruningAnOldAttemptSaysWhatStays(t *testing.T) {
	w := parallelWorld(t)
	require.NoError(t, os.CopyFS(w.fornax+"/acquire-exec", os.DirFS("testdata/history-v1")))
	w.sh("chmod -R go= ~/.fornax/acquire-exec")
	head := w.chain().Head
	assert.Regexp(t, `still in the ledger: .*message.*tests\.cases\.name`,
		w.start("log", "prune", "last").exits(1).stderr.String())
	assert.Contains(t, w.start("log", "prune", "--before", "1ns").exits(0).stderr.String(), "4 attempts")
	assert.Equal(t, head, w.chain().Head)
	assert.JSONEq(t, w.read("testdata/history-v1/tests.json"), w.sh("fornax-acquire-exec log tests"))
}

// Never make testdata/v2 again.
func TestVersion2StillOpens(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	require.NoError(t, os.CopyFS(w.fornax+"/acquire-exec", os.DirFS("testdata/v2")))
	w.sh("chmod -R go= ~/.fornax/acquire-exec")
	w.dir = w.fornax + "/acquire-exec"
	want := ledger.Chain{Entries: 14, Results: 7, Pruned: 2, Head: record.Digest(w.sh("cat head"))}
	assert.Equal(t, want, w.chain())
	assert.Equal(t, want, w.chain("export.jsonl", "--key", "public.pem"))
	assert.Equal(t, w.sh("cat export.jsonl"), w.sh("fornax-acquire-exec log export"))
	for line := range strings.Lines(w.read("testdata/v2/records.jsonl")) {
		r, err := parseRecord(line)
		require.NoError(t, err)
		assert.JSONEq(t, line, w.sh("fornax-acquire-exec log show "+string(r.ID)))
	}
}
