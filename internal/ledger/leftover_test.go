package ledger

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/sqlite"
)

func (f *fixture) file(name string) []byte {
	data, err := os.ReadFile(f.dir.State(name))
	require.NoError(f, err)
	return data
}

func (f *fixture) put(database, log []byte) {
	require.NoError(f, os.WriteFile(Path(f.dir), database, 0o600))
	require.NoError(f, os.WriteFile(f.dir.State("ledger.db-wal"), log, 0o600))
}

func (f *fixture) verifiedEntries() int64 {
	l, err := OpenReader(f.dir)
	require.NoError(f, err)
	defer l.Close()
	chain, err := Verify(l.Entries(), f.ring, "")
	require.NoError(f, err)
	return chain.Entries
}

// backups adds n entries, and returns a copy of ledger.db after each.
func (f *fixture) backups(n int) [][]byte {
	var copies [][]byte
	for range n {
		f.conclude(newRecord(incompressible(6000)))
		copies = append(copies, f.file("ledger.db"))
	}
	return copies
}

// logBetween returns the log that takes one backup to a later one.
func (f *fixture) logBetween(from, to []byte) []byte {
	f.put(from, nil)
	require.NoError(f, os.WriteFile(f.dir.State("later.db"), to, 0o600))
	db, err := sqlite.Open(Path(f.dir))
	require.NoError(f, err)
	defer db.Close()
	_, err = db.Exec(`ATTACH ? AS later`, f.dir.State("later.db"))
	require.NoError(f, err)
	_, err = db.Exec(`INSERT INTO entries SELECT * FROM later.entries WHERE seq > (SELECT max(seq) FROM main.entries)`)
	require.NoError(f, err)
	return f.file("ledger.db-wal")
}

// assertRefusedUntilTheLogIsGone also holds that neither file is changed meanwhile.
func (f *fixture) assertRefusedUntilTheLogIsGone(database, log []byte, entries int) {
	const complaint = "ledger.db-wal was written for another copy"
	f.put(database, log)
	other, err := sqlite.OpenToRead(Path(f.dir)) // another executor, which has not yet finished its own check
	require.NoError(f, err)
	_, err = OpenReader(f.dir)
	require.ErrorContains(f, err, complaint)
	_, err = Create(f.dir)
	require.ErrorContains(f, err, complaint)
	_, err = Prune(f.dir, StartedBefore(time.Now()))
	require.ErrorContains(f, err, complaint)
	assert.Equal(f, database, f.file("ledger.db"))
	assert.Equal(f, log, f.file("ledger.db-wal"))

	require.NoError(f, other.Close())
	require.NoError(f, os.Remove(f.dir.State("ledger.db-wal")))
	f.backups(1)
	assert.EqualValues(f, entries+1, f.verifiedEntries())
}

func TestABackupIsRefusedOrMadeWholeByALeftoverLog(t *testing.T) {
	f := newFixture(t)
	backups := f.backups(14)
	const first, last = 8, 11
	log := f.logBetween(backups[first-1], backups[last-1])
	for i, backup := range backups {
		entries := i + 1
		if entries < first || entries > last {
			f.assertRefusedUntilTheLogIsGone(backup, log, entries)
			continue
		}
		f.put(backup, log)
		assert.EqualValues(t, last, f.verifiedEntries())
	}
}

func TestABackupFromBeforeAPruneIsRefused(t *testing.T) {
	f := newFixture(t)
	before := f.backups(12)[11]
	_, err := Prune(f.dir, StartedBefore(time.Now().Add(time.Hour)))
	require.NoError(t, err)
	after := f.backups(2)
	f.assertRefusedUntilTheLogIsGone(before, f.logBetween(after[0], after[1]), 12)
}

func TestABackupOfAnotherLedgerIsRefused(t *testing.T) {
	f := newFixture(t)
	other := f.backups(2)[1]
	require.NoError(t, os.Remove(Path(f.dir)))
	own := f.backups(3)
	f.assertRefusedUntilTheLogIsGone(other, f.logBetween(own[1], own[2]), 2)
}

func TestDamageIsNotBlamedOnALeftoverLog(t *testing.T) {
	f := newFixture(t)
	backups := f.backups(12)
	log := f.logBetween(backups[10], backups[11])
	const pageSize, tableLeaf = 4096, 0x0d
	page := 4
	for backups[10][page*pageSize] != tableLeaf {
		page++
	}
	clear(backups[10][page*pageSize:][:pageSize])
	f.put(backups[10], log)
	lines, faults := f.export()
	assert.NotEmpty(t, faults)
	assert.Contains(t, lines, `"seq":12,`)
}
