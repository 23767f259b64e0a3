package ledger

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
)

// A fixture is a home with a key.
type fixture struct {
	testing.TB
	dir  home.Dir
	key  attest.Key
	ring attest.Keyring
}

func newFixture(t testing.TB) *fixture {
	dir := home.Dir(t.TempDir())
	require.NoError(t, dir.MakeState())
	f := &fixture{TB: t, dir: dir}
	f.loadKey()
	return f
}

func (f *fixture) loadKey() {
	key, err := attest.LoadOrMakeKey(f.dir.DefaultKey())
	require.NoError(f, err)
	f.key = key
	f.ring = attest.Keyring{key.ID(): key.PublicKey}
}

func newRecord(output string) *document.Record {
	return &document.Record{
		ID:        record.NewID(),
		Probe:     record.RerunTest,
		Verdict:   record.Fail,
		StartedAt: time.Now().UTC(),
		Runs:      []record.Run{{Output: record.Masked(output)}},
	}
}

func (f *fixture) writer() *Ledger {
	l, err := Create(f.dir)
	require.NoError(f, err)
	return l
}

func (f *fixture) conclude(records ...*document.Record) {
	l := f.writer()
	defer l.Close()
	for _, r := range records {
		require.NoError(f, l.Conclude(r, f.key))
	}
}

func (f *fixture) reader() *Reader {
	l, err := OpenReader(f.dir)
	require.NoError(f, err)
	f.Cleanup(func() { _ = l.Close() })
	return l
}

func (f *fixture) edit(query string, args ...any) {
	db, err := sqlite.Open(Path(f.dir))
	require.NoError(f, err)
	defer db.Close()
	_, err = db.Exec(query, args...)
	require.NoError(f, err)
}

func (f *fixture) export() (lines string, faults []string) {
	var out strings.Builder
	require.NoError(f, Export(&out, f.reader().Entries(), func(err error) { faults = append(faults, err.Error()) }))
	return out.String(), faults
}

func (f *fixture) verifyExport(lines string) (Chain, error) {
	return Verify(ReadExport(strings.NewReader(lines)), f.ring, "")
}

func incompressible(size int) string {
	noise := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return base64.StdEncoding.EncodeToString(noise)
}

func TestOnlyADurableIntentGivesAReceipt(t *testing.T) {
	f := newFixture(t)
	l := f.writer()
	defer l.Close()
	r := newRecord("")
	r.Plan = record.Sum([]byte("plan"))
	receipt, err := l.Intend(r, f.key)
	require.NoError(t, err)
	assert.Equal(t, r.ID, receipt.ID())
	assert.Equal(t, r.Plan, receipt.Plan())

	f.edit(`CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'disk full'); END`)
	receipt, err = l.Intend(newRecord(""), f.key)
	require.Error(t, err)
	assert.Empty(t, receipt.ID())
}

func TestAnIntentRunsUntilItsOwnLedgerIsClosed(t *testing.T) {
	f := newFixture(t)
	sequence := f.writer()
	r := newRecord("")
	_, err := sequence.Intend(r, f.key)
	require.NoError(t, err)
	f.conclude(newRecord("a step, which opens and closes the ledger in the same process"))

	attempt, err := f.reader().Attempt(string(r.ID), f.ring)
	require.NoError(t, err)
	assert.True(t, attempt.Running)
	require.NoError(t, sequence.Close())
	attempt, err = f.reader().Attempt(string(r.ID), f.ring)
	require.NoError(t, err)
	assert.False(t, attempt.Running)
}

func TestAnAttemptThatEndsWhileItIsReadIsNotInterrupted(t *testing.T) {
	f := newFixture(t)
	l := f.writer()
	r := newRecord("")
	_, err := l.Intend(r, f.key)
	require.NoError(t, err)
	reader := f.reader()
	intent, err := reader.find(withParts, Last)
	require.NoError(t, err)
	require.NoError(t, l.Conclude(r, f.key))
	require.NoError(t, l.Close())

	last, running, err := reader.settle(withParts, intent)
	require.NoError(t, err)
	assert.False(t, running)
	assert.Equal(t, Result, last.Kind)
}

func TestASlowReaderKeepsNoEntryOutOfTheDatabase(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord("one"), newRecord(incompressible(6<<20)), newRecord("three"))
	var seqs []int64
	for e, err := range f.reader().Entries() {
		require.NoError(t, err)
		seqs = append(seqs, e.Seq)
		if e.Seq == 1 {
			f.conclude(newRecord("meanwhile"))
			assert.False(t, sqlite.HasLog(Path(f.dir)))
		}
	}
	assert.Equal(t, []int64{1, 2, 3, 4}, seqs)
}

func TestReadingEndsAtTheLargestNumber(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord("one"), newRecord("two"))
	f.edit(`UPDATE entries SET seq = ? WHERE seq = 2`, math.MaxInt64)
	lines, _ := f.export()
	assert.Equal(t, 2, strings.Count(lines, "\n"))
}

func TestARecordComesBackWhole(t *testing.T) {
	f := newFixture(t)
	step := newRecord("step\x00\u202e")
	step.Prepared = []document.Prepared{{Output: "fetched"}}
	r := newRecord("")
	r.Steps = []*document.Record{step, newRecord(strings.Repeat("é", 50_000))}
	f.conclude(newRecord("older"), r)
	for _, id := range []string{Last, string(r.ID), strings.ToUpper(string(r.ID[:30]))} {
		attempt, err := f.reader().Attempt(id, f.ring)
		require.NoError(t, err)
		assert.Equal(t, r, attempt.Record)
	}
	for _, id := range []string{"", "0", "zz"} {
		_, err := f.reader().Attempt(id, f.ring)
		assert.ErrorIs(t, err, ErrNoMatch, id)
	}
}

func TestNothingEditedIsShown(t *testing.T) {
	const forged = `{"verdict":"pass"}`
	for edit, complaint := range map[string]string{
		`record = '` + forged + `'`: "its record was edited",
		`record = '` + forged + `', record_sha256 = '` + string(record.Sum([]byte(forged))) + `'`: "signature",
		`verdict = 'pass'`:                   "signature",
		`verdict = 'pass', key_id = 'other'`: "not among those trusted",
	} {
		f := newFixture(t)
		f.conclude(newRecord("output"))
		f.edit(`UPDATE entries SET ` + edit)
		attempt, err := f.reader().Attempt(Last, f.ring)
		assert.ErrorContains(t, err, complaint)
		assert.Nil(t, attempt.Record)
		list, err := f.reader().List(Filter{}, f.ring)
		require.NoError(t, err)
		require.NotNil(t, list[0].Broken, edit)
	}
}

func TestWhatCannotBeReadBackIsNotWritten(t *testing.T) {
	f := newFixture(t)
	l := f.writer()
	defer l.Close()
	r := newRecord(strings.Repeat("\x00", maxWritten/6+1))
	assert.ErrorContains(t, l.Conclude(r, f.key), "larger than the limit")
}

// The first release put no bound on a sequence's output.
func TestAnOutputLargerThanALineStillOpens(t *testing.T) {
	f := newFixture(t)
	r := newRecord("")
	r.Runs = slices.Repeat([]record.Run{{Output: record.Masked(strings.Repeat("\x00", 1<<20))}}, 43)
	blank, texts := r.WithoutOutput()
	f.conclude(blank)
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	require.NoError(t, err)
	require.NoError(t, json.NewEncoder(packer).Encode(texts))
	require.NoError(t, packer.Close())
	measured, err := part{packed: packed.Bytes()}.measure()
	require.NoError(t, err)
	require.Greater(t, measured.size, int64(maxLine))
	reader := f.reader()
	entry, err := reader.find(withParts, Last)
	require.NoError(t, err)
	require.NoError(t, reader.Close()) // or the edit would stay in the log
	entry.Version = 1
	entry.OutputSHA256 = measured.digest
	f.edit(`UPDATE entries SET version = 1, output = ?, output_sha256 = ?, signature = ?`,
		packed.Bytes(), measured.digest, f.key.Signature(entry.message()))

	attempt, err := f.reader().Attempt(Last, f.ring)
	require.NoError(t, err)
	assert.Len(t, attempt.Record.Runs[42].Output, 1<<20)
	lines, faults := f.export()
	require.Len(t, faults, 1)
	assert.Contains(t, faults[0], "larger than a line's limit")
	_, err = f.verifyExport(lines)
	assert.NoError(t, err)
}

func TestExportGoesOnPastDamage(t *testing.T) {
	for edit, wantLines := range map[string]int{
		`output = substr(output, 1, 20)`:                      3,
		`output = (SELECT output FROM entries WHERE seq = 1)`: 3,
		`record = '{"cut'`:                                    2,
		`started_ms = 'noon'`:                                 2,
	} {
		f := newFixture(t)
		f.conclude(newRecord("one"), newRecord("two"), newRecord("three"))
		f.edit(`UPDATE entries SET ` + edit + ` WHERE seq = 2`)
		lines, faults := f.export()
		assert.Equal(t, wantLines, strings.Count(lines, "\n"), edit)
		assert.Contains(t, lines, `"/runs/0/output":"three"`)
		require.Len(t, faults, 1, edit)
		assert.Contains(t, faults[0], "entry 2")
		damage := Damage(f.reader().Entries())
		require.Len(t, damage, 1, edit)
		assert.EqualValues(t, 2, damage[0].Seq)
	}
}

func TestExportGoesOnPastALostPage(t *testing.T) {
	f := newFixture(t)
	for range 30 {
		r := newRecord("")
		r.Invocation.Cwd = incompressible(3000)
		f.conclude(r)
	}
	database, err := os.ReadFile(Path(f.dir))
	require.NoError(t, err)
	clear(database[15*4096:][:4096])
	require.NoError(t, os.WriteFile(Path(f.dir), database, 0o600))

	lines, faults := f.export()
	assert.Len(t, faults, 1)
	assert.Equal(t, 29, strings.Count(lines, "\n"))
	assert.Contains(t, lines, `"seq":30,`)
}

func TestAnExportVerifiesHoweverItWasSaved(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord("é"), newRecord(incompressible(200_000)))
	lines, _ := f.export()
	want, err := Verify(f.reader().Entries(), f.ring, "")
	require.NoError(t, err)
	fromWindows := "\uFEFF" + strings.ReplaceAll(lines, "\n", "\r\n\r\n")
	for _, saved := range []string{lines, fromWindows, strings.TrimSpace(lines)} {
		chain, err := f.verifyExport(saved)
		require.NoError(t, err)
		assert.Equal(t, want, chain)
	}
}

func TestALineCannotShowOneValueAndVerifyByAnother(t *testing.T) {
	f := newFixture(t)
	r := newRecord("output")
	r.Tests = &record.Tests{Cases: []record.Case{{Name: "test"}}}
	f.conclude(r)
	line, _ := f.export()
	var all map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(line), &all))
	require.Contains(t, all, "output")
	require.Contains(t, all, "names")
	for name := range all {
		for _, spelling := range []string{name, strings.ToUpper(name)} {
			signed := strings.Replace(line, `"`+name+`":`, `"`+spelling+`":`, 1)
			_, err := f.verifyExport(`{"` + name + `":null,` + signed[1:])
			assert.ErrorContains(t, err, "two members of one name", spelling)
		}
	}
	_, err := f.verifyExport(`{"note":"added by a collector",` + line[1:])
	assert.NoError(t, err)
}

func TestALineOfAnotherVersionIsNotBelieved(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord(""))
	line, _ := f.export()
	_, err := f.verifyExport(strings.Replace(line, `"version":2`, `"version":3`, 1))
	assert.ErrorContains(t, err, "format version 3 is not known")
}

func TestADatabaseOfNoVersionIsNotALedger(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord(""))
	f.edit(`PRAGMA user_version = 0`)
	_, err := Create(f.dir)
	assert.ErrorContains(t, err, "not a ledger")
}

func TestAnOverlongHeaderIsNotQuoted(t *testing.T) {
	_, err := newFixture(t).verifyExport(`{"seq":1,"id":"` + strings.Repeat("a", maxHeaderMember) + `"}`)
	assert.EqualError(t, err, "entry 1: it cannot be read: a member of its header is larger than the limit of 1 MiB")
}

func FuzzReadExport(fuzz *testing.F) {
	f := newFixture(fuzz)
	f.conclude(newRecord("one"), newRecord(""))
	lines, _ := f.export()
	fuzz.Add(lines)
	fuzz.Add(`{"version":1,"seq":1,"record":null,"output":null}` + "\nnull\n")
	fuzz.Fuzz(func(t *testing.T, text string) {
		chain, err := f.verifyExport(text)
		_, isBreak := errors.AsType[*Break](err)
		assert.Equal(t, err != nil, isBreak)
		assert.LessOrEqual(t, chain.Entries, int64(2))
	})
}

func TestANewLedgerDoesNotReplayTheLogOfAnOldOne(t *testing.T) {
	f := newFixture(t)
	old := f.backups(2)
	f.put(old[0], f.logBetween(old[0], old[1]))
	require.NoError(t, os.Rename(Path(f.dir), f.dir.State("aside.db")))
	f.conclude(newRecord("new"))
	chain, err := Verify(f.reader().Entries(), f.ring, "")
	require.NoError(t, err)
	assert.EqualValues(t, 1, chain.Entries)
	kept, err := filepath.Glob(Path(f.dir) + "-wal.*")
	require.NoError(t, err)
	assert.Len(t, kept, 1)
}

func TestPruneGivesSpaceBack(t *testing.T) {
	for _, layout := range []string{"incremental", "none"} {
		f := newFixture(t)
		old := newRecord(incompressible(1 << 20))
		old.StartedAt = time.Now().Add(-time.Hour)
		old.Prepared = []document.Prepared{{Output: "fetched"}}
		f.conclude(old, newRecord("recent"))
		f.edit(`PRAGMA auto_vacuum = ` + layout + `; VACUUM`)

		pruned, err := Prune(f.dir, StartedBefore(time.Now().Add(-time.Minute)))
		require.NoError(t, err)
		assert.EqualValues(t, 1, pruned.Attempts)
		assert.Greater(t, pruned.Bytes, int64(700<<10))
		chain, err := Verify(f.reader().Entries(), f.ring, "")
		require.NoError(t, err)
		assert.Equal(t, Chain{Entries: 2, Results: 2, Pruned: 1, Head: chain.Head}, chain)
		attempt, err := f.reader().Attempt(string(old.ID), f.ring)
		require.NoError(t, err)
		assert.True(t, attempt.Record.Runs[0].OutputPruned)
		assert.Equal(t, []document.Prepared{{OutputPruned: true}}, attempt.Record.Prepared)
	}
}

func TestListAddsUpASequence(t *testing.T) {
	f := newFixture(t)
	step := newRecord("")
	step.Command = &document.Command{Checkout: "/srv/api"}
	step.Subject = &record.Subject{Commit: "abcdef0", Dirty: new(true)}
	step.Tests = &record.Tests{Counts: record.Counts{Passed: 2, Failed: 1}}
	sequence := newRecord("")
	sequence.Steps = []*document.Record{step, newRecord(""), step}
	f.conclude(sequence, newRecord(""))

	list, err := f.reader().List(Filter{Commit: "abc"}, f.ring)
	require.NoError(t, err)
	require.Len(t, list, 1)
	assert.Equal(t, "/srv/api", list[0].Checkout)
	assert.True(t, *list[0].Dirty)
	assert.Equal(t, &record.Counts{Passed: 4, Failed: 2}, list[0].Tests)
}
