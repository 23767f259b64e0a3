package ledger

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func (f *fixture) pruneAttempt(id record.ID) Pruned {
	selection, err := f.reader().Select(string(id))
	require.NoError(f, err)
	pruned, err := Prune(f.dir, selection)
	require.NoError(f, err)
	return pruned
}

func (f *fixture) stored(id record.ID) *document.Record {
	attempt, err := f.reader().Attempt(string(id), f.ring)
	require.NoError(f, err)
	return attempt.Record
}

// useVersion1 gives the fixture the ledger and the key that the first release made.
func (f *fixture) useVersion1() {
	for _, name := range []string{"ledger.db", "signing-key.pem"} {
		data, err := os.ReadFile("../../tests/testdata/v1/" + name)
		require.NoError(f, err)
		require.NoError(f, os.WriteFile(f.dir.State(name), data, 0o600))
	}
	f.loadKey()
}

func TestNoTraceOfPrunedTextIsLeftInTheFiles(t *testing.T) {
	f := newFixture(t)
	var records []*document.Record
	for i := range 40 {
		records = append(records, newRecord(fmt.Sprint(i, incompressible(40+i*i*7))))
	}
	f.conclude(records...)
	// The end of a gzip stream has its checksum, and so is like no other.
	var ends [][]byte
	for e, err := range f.reader().Entries() {
		require.NoError(t, err)
		ends = append(ends, e.output.packed[len(e.output.packed)-12:])
	}
	for i, r := range records {
		f.pruneAttempt(r.ID)
		for _, name := range []string{"ledger.db", "ledger.db-wal"} {
			data, _ := os.ReadFile(f.dir.State(name))
			require.False(t, bytes.Contains(data, ends[i]), "%s has the output of entry %d", name, i+1)
		}
	}
}

func TestAPruneThatCannotEmptyTheLogSaysSo(t *testing.T) {
	f := newFixture(t)
	f.conclude(newRecord("leak"))
	query, err := f.reader().db.Begin()
	require.NoError(t, err)
	require.NoError(t, query.QueryRow(`SELECT count(*) FROM entries`).Scan(new(int)))
	_, err = Prune(f.dir, StartedBefore(time.Now().Add(time.Hour)))
	assert.ErrorIs(t, err, ErrTraces)
	require.NoError(t, query.Rollback())
}

func TestTheSameTextNeverHasTheSameDigest(t *testing.T) {
	r := newRecord("1234")
	r.Tests = &record.Tests{Cases: []record.Case{{Name: "pin[1234]"}}}
	first, err := newEntry(Result, r, "")
	require.NoError(t, err)
	second, err := newEntry(Result, r, "")
	require.NoError(t, err)
	assert.NotEqual(t, first.OutputSHA256, second.OutputSHA256)
	assert.NotEqual(t, first.NamesSHA256, second.NamesSHA256)
	assert.Equal(t, string(first.Record), string(second.Record), "the salt must go when the text does")
}

func TestPruningOneAttemptReachesEachCopyOfIt(t *testing.T) {
	for target, want := range map[string][]string{
		"sequence": {"sequence", "first", "second"},
		"first":    {"sequence", "first"},
		"other":    {"other"},
	} {
		f := newFixture(t)
		all := map[string]*document.Record{}
		for _, name := range []string{"sequence", "first", "second", "other"} {
			all[name] = newRecord(name)
		}
		sequence := all["sequence"]
		sequence.Steps = []*document.Record{all["first"], all["second"]}
		for _, step := range sequence.Steps {
			step.Parent = sequence.ID
		}
		l := f.writer()
		for _, r := range all {
			_, err := l.Intend(r, f.key)
			require.NoError(t, err)
		}
		_, err := f.reader().Select(string(all[target].ID))
		assert.ErrorContains(t, err, "still running")
		require.NoError(t, l.Close())
		f.conclude(all["first"], all["second"], sequence, all["other"])

		assert.EqualValues(t, len(want), f.pruneAttempt(all[target].ID).Attempts)
		lines, _ := f.export()
		assert.Equal(t, 2*(len(all)-len(want)), strings.Count(lines, `"salt"`), "intents and results")
		for _, name := range want {
			assert.Equal(t, []document.Prunable{document.Output}, f.stored(all[name].ID).Pruned, name)
		}
	}
}

func TestEditedNamesDoNotVerify(t *testing.T) {
	f := newFixture(t)
	r := newRecord("")
	r.Tests = &record.Tests{Cases: []record.Case{{Name: "login"}}}
	f.conclude(r)
	line, _ := f.export()
	edited := strings.Replace(line, "login", "logout", 1)
	_, err := f.verifyExport(edited)
	assert.ErrorContains(t, err, `its "names" was edited`)

	signed, err := parseLine([]byte(line))
	require.NoError(t, err)
	forged, err := parseLine([]byte(edited))
	require.NoError(t, err)
	matching := record.Sum(forged.names.plain)
	_, err = f.verifyExport(strings.Replace(edited, string(signed.NamesSHA256), string(matching), 1))
	assert.ErrorContains(t, err, "signature")
	_, err = f.verifyExport(strings.Replace(line, `"version":2`, `"version":1`, 1))
	assert.Error(t, err)
}

func TestNamesCannotBeAddedToAnEntryOfVersion1(t *testing.T) {
	f := newFixture(t)
	f.useVersion1()
	lines, _ := f.export()
	added := fmt.Sprintf(`{"names":{},"names_sha256":%q,`, record.Sum([]byte("{}")))
	_, err := f.verifyExport(added + lines[1:])
	assert.ErrorContains(t, err, "version 1 does not sign")
}

func TestAReaderGoesOnAcrossTheUpgrade(t *testing.T) {
	f := newFixture(t)
	f.useVersion1()
	reader := f.reader()
	before, err := Verify(reader.Entries(), f.ring, "")
	require.NoError(t, err)
	f.conclude(newRecord("new"))
	after, err := Verify(reader.Entries(), f.ring, before.Head)
	require.NoError(t, err)
	assert.Equal(t, before.Entries+1, after.Entries)
}
