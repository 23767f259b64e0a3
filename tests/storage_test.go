package tests

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/sqlite"
)

func TestARerunTakesNoNeedlessSync(t *testing.T) {
	needProgram(t, "strace")
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	w.attempt(0, "", "rerun", "--", "true")
	w.sh("strace -f -y -o trace -e trace=fsync,fdatasync,sync,syncfs fornax-acquire-exec rerun -- true")
	trace := w.read(w.dir + "/trace")
	// For each of two entries: the log's header, the log, the database. Once: the log's directory.
	assert.Equal(t, 7, strings.Count(trace, "sync("), trace)
	assert.Equal(t, 2, strings.Count(trace, "ledger.db>"), trace)
}

// copyOfDatabase returns a world with this one's key and ledger.db, and none of the files beside that.
func (w *world) copyOfDatabase() *world {
	other := newWorld(w.T)
	w.sh("cd ~/.fornax/acquire-exec; install -d -m 700 " + other.fornax + "/acquire-exec; " +
		"cp ledger.db signing-key.pem " + other.fornax + "/acquire-exec")
	return other
}

func TestACopyTakenDuringALongRerunIsWhole(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.passes("true")
	long := w.start("rerun", "--", "sh", "-c", "touch began; until test -e end; do sleep 0.05; done")
	w.eventuallyExists(w.dir + "/began")
	for range 5 {
		w.passes("true")
	}
	copied := w.copyOfDatabase()
	assert.Equal(t, w.chain(), copied.chain())
	assert.Len(t, logJSON[[]struct{ ID string }](copied, "list"), 7)
	w.write("end", "")
	long.record(0, "")
	assert.NoFileExists(t, w.fornax+"/acquire-exec/ledger.db-wal")
}

func TestAnExportThatNobodyReadsHoldsUpNoAttempt(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.passes("seq 100000")
	w.passes("true")
	export := w.command(binary, "log", "export")
	pipe, err := export.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, export.Start())
	_, err = pipe.Read(make([]byte, 1))
	require.NoError(t, err)

	w.passes("true")
	assert.EqualValues(t, 3, w.copyOfDatabase().chain().Results)
	_, err = io.Copy(io.Discard, pipe)
	require.NoError(t, err)
	require.NoError(t, export.Wait())
}

func TestAnotherProgramsQueryLeavesAnEntryDurableInTheLog(t *testing.T) {
	needProgram(t, "strace")
	w := parallelWorld(t)
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	db, err := sqlite.OpenToRead(w.fornax + "/acquire-exec/ledger.db")
	require.NoError(t, err)
	defer db.Close()
	query, err := db.Begin()
	require.NoError(t, err)
	require.NoError(t, query.QueryRow(`SELECT count(*) FROM entries`).Scan(new(int)))

	printed := w.sh("strace -f -y -o trace -e trace=fsync,fdatasync fornax-acquire-exec rerun -- true || test $? = 5")
	assert.Contains(t, printed, `"recorded":true`)
	trace := w.read(w.dir + "/trace")
	assert.Equal(t, 2, strings.Count(trace, "ledger.db-wal>"), "the log's header and the entry:\n%s", trace)
	require.NoError(t, query.Rollback())
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	assert.EqualValues(t, 3, w.copyOfDatabase().chain().Entries)
}

// useLeftoverLog gives the world the ledger of testdata/leftover-log, which must never be made again.
func (w *world) useLeftoverLog() {
	require.NoError(w, os.CopyFS(w.fornax+"/acquire-exec", os.DirFS("testdata/leftover-log")))
	w.sh("chmod -R go= ~/.fornax/acquire-exec")
}

func TestALogThatAReleaseLeftOpensWhole(t *testing.T) {
	w := parallelWorld(t)
	w.useLeftoverLog()
	require.EqualValues(t, 2, w.copyOfDatabase().chain().Entries)
	w.sh("fornax-acquire-exec log export | cmp - ~/.fornax/acquire-exec/export.jsonl")
	head := w.chain().Head
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	assert.EqualValues(t, 14, w.copyOfDatabase().chain("--head", string(head)).Entries)
	assert.NoFileExists(t, w.fornax+"/acquire-exec/ledger.db-wal")
}

func TestALogThatAReleaseLeftIsReadInAReadOnlyOrFullHome(t *testing.T) {
	w := parallelWorld(t)
	w.useLeftoverLog()
	for _, trouble := range []string{"mount -o remount,ro,bind ~/disk", "fill 0"} {
		w.onSmallDisk(trouble + "\nfornax-acquire-exec log export | cmp - $state/export.jsonl")
	}
}

func TestABackupIsNotRuinedByALogThatAReleaseLeft(t *testing.T) {
	w := parallelWorld(t)
	w.useLeftoverLog()
	backup := w.read("testdata/v1/ledger.db")
	path := w.write(w.fornax+"/acquire-exec/ledger.db", backup)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	assert.Contains(t, w.attempt(4, record.LedgerUnavailable, "rerun", "--", "true").Message, "ledger.db-wal aside")
	w.start("log", "verify").exits(4)
	assert.Equal(t, backup, w.read(path))
}

func TestKillsDuringFirstUseLeaveNothing(t *testing.T) {
	w := newWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	began := time.Now()
	w.attempt(0, "", "rerun", "--", "true")
	span := time.Since(began)
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		require.NoError(t, os.RemoveAll(w.fornax+"/acquire-exec"))
		executor := w.start("rerun", "--", "true")
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = executor.Process.Kill()
		_ = executor.Wait()
		w.attempt(0, "", "rerun", "--", "true")
		require.Empty(t, w.sh("find ~/.fornax -name '.new-*'"))
		w.chain()
	}
}

func TestASequenceIsListedAsRunningBetweenItsSteps(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.write(".fornax-exec.toml", `commands = [
		["sh", "-c", "true"],
		["sh", "-c", "touch began; until test -e end; do sleep 0.05; done"],
	]`)
	sequence := w.start("rerun", "--from-repo")
	w.eventually("the second step", func() bool {
		_, err := os.Stat(w.dir + "/began")
		return err == nil
	})
	rows := logJSON[[]struct{ Running bool }](w, "list", "--probe", "sequence")
	require.Len(t, rows, 1)
	assert.True(t, rows[0].Running)
	assert.Contains(t, w.start("attest", "last").exits(4).stderr.String(), "still running")
	w.write("end", "")
	sequence.record(0, "")
}

func TestALongNoisySequenceCanBeReadBack(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['head']")
	w.write(".fornax-exec.toml", "commands = ["+strings.Repeat(`["head", "-c", "1048576", "/dev/zero"],`, 46)+"]")
	w.sh(`fornax-acquire-exec rerun --from-repo --attest sequence.att > printed
		fornax-acquire-exec key > key.pem
		fornax-acquire-exec log show last | cmp - printed
		fornax-acquire-exec verify sequence.att --key key.pem --tier process -- head -c 1048576 /dev/zero > /dev/null
		fornax-acquire-exec log export | fornax-acquire-exec log verify - --key key.pem`)
	assert.EqualValues(t, 47, w.chain().Results)
}

func TestDamageIsNamedAndTheRestIsExported(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['echo']")
	damaged := w.attempt(0, "", "rerun", "--", "echo", "first")
	w.attempt(0, "", "rerun", "--", "echo", "second")
	w.start("doctor").exits(0)
	w.tamper("UPDATE entries SET output = substr(output, 1, 12) WHERE seq = 2")

	export := w.start("log", "export").exits(1)
	assert.Contains(t, export.stderr.String(), damaged.ID)
	assert.Contains(t, export.stdout.String(), `"/runs/0/output":"second\n"`)
	w.write("export.jsonl", export.stdout.String())
	w.sh("fornax-acquire-exec key > key.pem")
	assert.EqualValues(t, 4, w.chain("export.jsonl", "--key", "key.pem").Entries)
	assert.Contains(t, w.start("doctor").exits(4).stdout.String(), damaged.ID)
}

func TestAnOverlongLineOfAnExportIsRefused(t *testing.T) {
	w := parallelWorld(t)
	w.sh("fornax-acquire-exec key > key.pem; truncate -s 257M long.jsonl")
	refusal := w.start("log", "verify", "long.jsonl", "--key", "key.pem").exits(1)
	assert.Contains(t, refusal.stderr.String(), "limit of 256 MiB")
}

// onSmallDisk runs a script with a copy of the Fornax home on a file system of its own, in a mount
// namespace. `fill N` leaves N KiB of that free, and `free` prints how many are.
func (w *world) onSmallDisk(script string) string {
	w.Helper()
	if w.command("unshare", "-Urm", "mount", "-t", "tmpfs", "none", w.tmp).Run() != nil {
		lacking(w.T, "user namespaces that can mount")
	}
	w.write(w.top+"/small-disk.sh", `
		mkdir -p ~/disk
		mount -t tmpfs -o size=16m,mode=700 none ~/disk
		cp -a ~/.fornax ~/disk/home
		export FORNAX_HOME=~/disk/home
		state=$FORNAX_HOME/acquire-exec
		free() { df -k --output=avail ~/disk | tail -1; }
		fill() { head -c $((($(free) - $1) * 1024)) /dev/zero > ~/disk/filler; }
		`+script)
	return w.sh("unshare -Urm sh -eu " + w.top + "/small-disk.sh")
}

func TestReadingAReadOnlyOrFullHome(t *testing.T) {
	w := parallelWorld(t)
	w.allowReports()
	w.reports(1, record.TestsFailed, "login")
	const read = `
		fornax-acquire-exec log list
		fornax-acquire-exec log show last
		fornax-acquire-exec log export
		fornax-acquire-exec log verify
		fornax-acquire-exec log tests
		fornax-acquire-exec attest last`
	want := w.onSmallDisk(read)
	for _, files := range []string{
		"true",
		"fornax-acquire-exec log list > /dev/null",
		"rm -f $state/*-shm $state/*-wal $state/running.lock",
	} {
		for _, trouble := range []string{"mount -o remount,ro,bind ~/disk", "fill 0"} {
			script := files + "\n" + trouble + "\n! fornax-acquire-exec doctor > /dev/null || exit 1\n" + read
			assert.Equal(t, want, w.onSmallDisk(script), "%s; %s", files, trouble)
		}
	}
}

func TestPruneOnANearlyFullDisk(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.write("noise", w.noise(700000))
	for range 8 {
		w.passes("base64 < noise")
	}
	const prune = `
		fill %d
		fornax-acquire-exec log prune --before 1ns
		test $(free) -gt 5000
		fornax-acquire-exec log verify | grep -q '"entries":16,"results":8,"pruned":8'
		fornax-acquire-exec rerun -- sh -c true`
	assert.Contains(t, w.onSmallDisk(fmt.Sprintf(prune, 0)), `"pruned":8`)

	// The first release made its ledgers like this. They need room to be rewritten.
	w.tamper("PRAGMA auto_vacuum = none; VACUUM")
	assert.Contains(t, w.onSmallDisk(fmt.Sprintf(prune, 256)), `"pruned":8`)
	refusal := w.onSmallDisk(`
		rm $state/reserve
		fill 80
		! fornax-acquire-exec log prune --before 1ns || exit 1
		cmp $state/ledger.db ~/.fornax/acquire-exec/ledger.db
		fornax-acquire-exec log verify`)
	assert.Regexp(t, `(?s)no output was dropped.* needs \d+ KiB free.*"pruned":0`, refusal)
}

func TestASecretThatPytestShortensIsMasked(t *testing.T) {
	const secret = "q7Hk2Zr9Xw4Lm8Tb1Vc6Yn3Pd5Fs0GjUeAoIz5Rt8Wq2Nx"
	w := parallelWorld(t)
	if w.command("/usr/bin/python3", "-c", "import pytest").Run() != nil {
		lacking(t, "pytest")
	}
	w.env = append(w.env, "API_TOKEN="+secret)
	w.configure("sandbox = 'off'\npass_env = ['API_TOKEN']\nallowed_commands = ['/usr/bin/python3 -m pytest']")
	w.write("test_token.py", "import os\ndef test_token():\n    assert os.environ['API_TOKEN'] == 'x' * 50\n")
	r := w.attempt(1, record.TestsFailed, "rerun", "--", "/usr/bin/python3", "-m", "pytest")
	assert.Contains(t, r.Runs[0].Output, "'[REDACTED]...[REDACTED]'")
	stored := w.sh("fornax-acquire-exec log export")
	for at := range len(secret) - 5 {
		require.NotContains(t, stored, secret[at:at+6])
	}
}
