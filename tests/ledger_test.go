package tests

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/sqlite"
)

// logJSON runs a log command that must succeed, and decodes what it prints.
func logJSON[T any](w *world, args ...string) T {
	w.Helper()
	var value T
	printed := w.start(append([]string{"log"}, args...)...).exits(0).stdout.Bytes()
	require.NoError(w, json.Unmarshal(printed, &value))
	return value
}

func (w *world) chain(args ...string) ledger.Chain {
	w.Helper()
	return logJSON[ledger.Chain](w, append([]string{"verify"}, args...)...)
}

func (w *world) tamper(query string, args ...any) {
	db, err := sqlite.Open(w.fornax + "/acquire-exec/ledger.db")
	require.NoError(w, err)
	defer db.Close()
	_, err = db.Exec(query, args...)
	require.NoError(w, err)
}

func TestFiftyExecutorsOnANewHome(t *testing.T) {
	w := newWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	var all []*running
	for range 50 {
		all = append(all, w.start("rerun", "--", "true"))
	}
	for _, executor := range all {
		executor.record(0, "")
	}
	assert.EqualValues(t, 50, w.chain().Results)
	assert.Equal(t, "50", w.sh("fornax-acquire-exec log list --limit 0 | grep -o started_at | grep -c ."))
	assert.Empty(t, w.sh("find ~/.fornax/acquire-exec -type f ! -perm 600 -o -type d ! -perm 700"))
}

func TestKilledAtRandomMoments(t *testing.T) {
	w := newWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	began := time.Now()
	w.attempt(0, "", "rerun", "--", "true")
	span := time.Since(began)
	random := rand.New(rand.NewPCG(1, 2))
	var printed []record.ID
	for range 200 {
		executor := w.start("rerun", "--", "true")
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = executor.Process.Kill()
		_ = executor.Wait()
		if r, err := parseRecord(executor.stdout.String()); err == nil && r.Recorded {
			printed = append(printed, r.ID)
		}
	}
	w.chain()
	passes := w.sh("fornax-acquire-exec log list --limit 0 --verdict pass")
	for _, id := range printed {
		assert.Contains(t, passes, id)
	}
}

func TestNothingRunsWithoutTheLedger(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['touch']")
	w.attempt(0, "", "rerun", "--", "touch", "first")
	path := w.fornax + "/acquire-exec/ledger.db"
	refused := func(because string) {
		t.Helper()
		r := w.attempt(4, record.LedgerUnavailable, "rerun", "--", "touch", "ran")
		assert.Contains(t, r.Message, because)
		assert.False(t, r.Recorded)
		assert.NoFileExists(t, w.dir+"/ran")
	}
	w.tamper(`CREATE TRIGGER full BEFORE INSERT ON entries WHEN new.kind = 'result'
		BEGIN SELECT raise(FAIL, 'disk full'); END`)
	r := w.attempt(4, "", "rerun", "--", "touch", "second")
	assert.Equal(t, record.Pass, r.Verdict)
	assert.False(t, r.Recorded)

	require.NoError(t, os.Chmod(w.fornax+"/acquire-exec", 0o755))
	refused("0700")
	require.NoError(t, os.Chmod(w.fornax+"/acquire-exec", 0o700))
	w.tamper("PRAGMA user_version = 3")
	before := w.read(path)
	refused("newer")
	assert.Equal(t, before, w.read(path))
	w.write(path, strings.Repeat("damage", 1000))
	refused("not a database")
}

func TestTamperingIsNamed(t *testing.T) {
	for _, edit := range []struct{ query, named string }{
		{`UPDATE entries SET verdict = 'pass' WHERE seq = 2`, "entry 2 "},
		{`UPDATE entries SET record = replace(record, '"fail"', '"pass"') WHERE seq = 4`, "entry 4 "},
		{`UPDATE entries SET output = (SELECT output FROM entries WHERE seq = 4) WHERE seq = 2`, "entry 2 "},
		{`UPDATE entries SET output = '["fine"]' WHERE seq = 2`, "entry 2: it cannot be read"},
		{`DELETE FROM entries WHERE seq = 3`, "entry 3:"},
		{`UPDATE entries SET seq = -seq; UPDATE entries SET seq = 5 + seq`, "entry 1 "},
		{`CREATE TEMP TABLE t AS SELECT * FROM entries WHERE seq = 4;
			UPDATE t SET seq = 5;
			INSERT INTO entries SELECT * FROM t`, "entry 5 "},
	} {
		w := newWorld(t)
		w.configure("sandbox = 'off'\nallowed_commands = ['ls']")
		w.attempt(1, record.CommandFailed, "rerun", "--", "ls", "absent")
		w.attempt(1, record.CommandFailed, "rerun", "--", "ls", "missing")
		w.tamper(edit.query)
		assert.Contains(t, w.start("log", "verify").exits(1).stderr.String(), edit.named, edit.query)
	}
}

func TestAnEditedRecordIsNeitherShownNorSigned(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['false']")
	r := w.attempt(1, record.CommandFailed, "rerun", "--", "false")
	r.Conclude(record.Because(record.Passed, "forged"))
	forged, err := json.Marshal(r)
	require.NoError(t, err)
	w.tamper(`UPDATE entries SET record = ?, record_sha256 = ?, verdict = 'pass' WHERE seq = 2`,
		string(forged), record.Sum(forged))
	for _, args := range [][]string{
		{"log", "show", string(r.ID)},
		{"log", "show", "last", "--format", "markdown"},
		{"log", "list"},
		{"attest", string(r.ID)},
	} {
		refusal := w.start(args...).exits(1)
		assert.Contains(t, refusal.stderr.String(), "signature does not hold", args)
		assert.NotContains(t, refusal.stdout.String(), "pass", args)
	}
}

func TestRecordsOfAnOldKeyNeedItsPublicHalf(t *testing.T) {
	w := parallelWorld(t)
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	w.sh("fornax-acquire-exec key > old.pem; rm ~/.fornax/acquire-exec/signing-key.pem; fornax-acquire-exec key")
	assert.Contains(t, w.start("log", "show", "last").exits(1).stderr.String(), "--key")
	list := w.start("log", "list").exits(0)
	assert.Contains(t, list.stderr.String(), "NOT VERIFIED")
	assert.NotContains(t, list.stdout.String(), "verdict")

	w.attempt(0, record.PolicyRefused, "log", "show", "last", "--key", "old.pem")
	assert.Contains(t, w.sh("fornax-acquire-exec log list --key old.pem"), `"verdict":"not_run"`)
}

func TestTheLogIsReadWhenTheConfigIsBroken(t *testing.T) {
	w := parallelWorld(t)
	w.configure("no_such_key = 1")
	w.attempt(2, record.ConfigInvalid, "rerun", "--", "true")
	w.attempt(0, record.ConfigInvalid, "log", "show", "last")
	w.start("log", "verify").exits(2)

	w.sh("echo damaged > ~/key.pem")
	w.configure("signing_key = '~/key.pem'")
	w.attempt(0, record.ConfigInvalid, "log", "show", "last")
	w.sh("rm ~/.fornax/acquire-exec/signing-key.pem")
	assert.Regexp(t, "(?s)key.pem is not.*--key", w.start("log", "show", "last").exits(4).stderr.String())
}

func TestEntriesOfAnotherChainDoNotFit(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`for n in 1 2; do
		rm -f ~/.fornax/acquire-exec/ledger.db
		fornax-acquire-exec rerun -- a || fornax-acquire-exec rerun -- b ||
			fornax-acquire-exec log export | sed -n ${n}p >> spliced
	done; fornax-acquire-exec key > key.pem`)
	refusal := w.start("log", "verify", "spliced", "--key", "key.pem").exits(1)
	assert.Contains(t, refusal.stderr.String(), "another chain")
}

func TestConfiguredKeySigns(t *testing.T) {
	needProgram(t, "openssl")
	w := parallelWorld(t)
	w.sh("openssl genpkey -algorithm ed25519 > ~/key.pem; openssl pkey -in ~/key.pem -pubout > public.pem")
	w.configure("signing_key = '~/key.pem'")
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	assert.EqualValues(t, 1, w.chain("--key", "public.pem").Entries)
	assert.NoFileExists(t, w.fornax+"/acquire-exec/signing-key.pem")
	w.configure("signing_key = '~/absent.pem'\nallowed_commands = ['true']")
	w.attempt(4, record.LedgerUnavailable, "rerun", "--", "true")
}

// What a release stored must open whole in every later one. Never make testdata/v1 again.
func TestVersion1StillOpens(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	require.NoError(t, os.CopyFS(w.fornax+"/acquire-exec", os.DirFS("testdata/v1")))
	w.sh("cd ~/.fornax/acquire-exec; chmod -R go= .; cp public.pem export.jsonl pass.att head " + w.top)
	w.dir = w.top
	want := ledger.Chain{Entries: 6, Results: 4, Head: record.Digest(w.sh("cat head"))}
	assert.Equal(t, want, w.chain())
	assert.Equal(t, want, w.chain("export.jsonl", "--key", "public.pem"))
	assert.Equal(t, w.sh("cat export.jsonl"), w.sh("fornax-acquire-exec log export"))
	attested := w.attempt(0, "", "verify", "pass.att", "--key", "public.pem", "--", "echo", "hello")
	assert.Equal(t, attested, w.attempt(0, "", "log", "show", string(attested.ID)))
	assert.Equal(t, record.Masked("hello\n"), attested.Runs[0].Output)
	assert.Contains(t, w.sh("fornax-acquire-exec approvals list"), `"argv":["make","check"]`)
	w.attempt(5, record.PolicyRefused, "rerun", "--", "true")
	assert.EqualValues(t, 7, w.chain("--head", string(want.Head)).Entries)
}
