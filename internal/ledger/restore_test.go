package ledger

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A backup is a copy of ledger.db, without its log.
type backup struct {
	database []byte
	entries  int64
}

func (f *fixture) file(name string) []byte {
	data, err := os.ReadFile(f.dir.State(name))
	require.NoError(f, err)
	return data
}

func (f *fixture) verifiedEntries() (int64, error) {
	l, err := OpenReader(f.dir)
	if err != nil {
		return 0, err
	}
	defer l.Close()
	chain, err := Verify(l.Entries(), f.ring, "")
	require.NoError(f, err)
	return chain.Entries, nil
}

// attempts adds n entries, each as a process of its own would, and takes a backup after each.
func (f *fixture) attempts(n int) []backup {
	var backups []backup
	for range n {
		f.conclude(newRecord(incompressible(6000)))
		entries, err := f.verifiedEntries()
		require.NoError(f, err)
		backups = append(backups, backup{f.file("ledger.db"), entries})
	}
	return backups
}

func (f *fixture) restore(b backup) {
	require.NoError(f, os.WriteFile(Path(f.dir), b.database, 0o600))
}

// assertRefusedUntilTheLogIsGone also holds that neither file is changed meanwhile.
func (f *fixture) assertRefusedUntilTheLogIsGone(b backup) {
	const complaint = "ledger.db-wal was written for another copy"
	f.restore(b)
	log := f.file("ledger.db-wal")
	_, err := OpenReader(f.dir)
	require.ErrorContains(f, err, complaint)
	_, err = Create(f.dir)
	require.ErrorContains(f, err, complaint)
	_, err = Prune(f.dir, time.Now())
	require.ErrorContains(f, err, complaint)
	assert.Equal(f, b.database, f.file("ledger.db"))
	assert.Equal(f, log, f.file("ledger.db-wal"))

	require.NoError(f, os.Remove(f.dir.State("ledger.db-wal")))
	assert.Equal(f, b.entries+1, f.attempts(1)[0].entries)
}

func TestABackupIsRefusedOrMadeWholeByTheLog(t *testing.T) {
	f := newFixture(t)
	backups := f.attempts(30)
	var refused []backup
	for _, b := range backups {
		f.restore(b)
		entries, err := f.verifiedEntries()
		if err != nil {
			refused = append(refused, b)
			continue
		}
		assert.EqualValues(t, 30, entries)
	}
	require.NotEmpty(t, refused)
	require.Less(t, len(refused), 29)
	f.assertRefusedUntilTheLogIsGone(refused[len(refused)-1])
}

func TestABackupFromBeforeAPruneIsRefused(t *testing.T) {
	f := newFixture(t)
	before := f.attempts(3)[2]
	_, err := Prune(f.dir, time.Now().Add(time.Hour))
	require.NoError(t, err)
	f.attempts(1)
	f.assertRefusedUntilTheLogIsGone(before)
}

func TestABackupThatIsNewerThanTheLogIsRefused(t *testing.T) {
	f := newFixture(t)
	f.attempts(1)
	log := f.file("ledger.db-wal")
	newer := f.attempts(1)[0]
	require.NoError(t, os.WriteFile(f.dir.State("ledger.db-wal"), log, 0o600))
	f.assertRefusedUntilTheLogIsGone(newer)
}

func TestABackupOfAnotherLedgerIsRefused(t *testing.T) {
	f := newFixture(t)
	other := f.attempts(2)[1]
	require.NoError(t, os.Remove(Path(f.dir)))
	f.attempts(3)
	f.assertRefusedUntilTheLogIsGone(other)
}
