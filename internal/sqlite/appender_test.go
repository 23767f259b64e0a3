package sqlite

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A platter remembers what each file held when it was last synced: all that a power cut must leave.
type platter struct {
	vfs.VFSFilename
	synced map[string][]byte
}

type watchedFile struct {
	vfs.FileSharedMemory
	path    string
	platter *platter
}

func (p *platter) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := p.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, flags, err
	}
	return watchedFile{file.(vfs.FileSharedMemory), name.String(), p}, flags, nil
}

func (f watchedFile) Sync(vfs.SyncFlag) (err error) {
	f.platter.synced[f.path], err = os.ReadFile(f.path)
	return err
}

func watchSyncs(t *testing.T) *platter {
	p := &platter{VFSFilename: vfs.Find(privateVFS).(vfs.VFSFilename), synced: map[string][]byte{}}
	vfs.Register(privateVFS, p)
	t.Cleanup(func() { vfs.Register(privateVFS, p.VFSFilename) })
	return p
}

func newDatabase(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "test.db")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	db, err := Open(path)
	require.NoError(t, err)
	_, err = db.Exec(`CREATE TABLE lines (text); PRAGMA journal_mode = WAL`)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	return path
}

func openAppender(t *testing.T, path string) *Appender {
	db, err := OpenAppender(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func appendLine(t *testing.T, db *Appender) {
	require.NoError(t, db.Append(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO lines VALUES (?)`, strings.Repeat("x", 9000))
		return err
	}))
}

// linesIn counts the lines of a database that is made of the given files.
func linesIn(t *testing.T, database, log []byte) int {
	path := filepath.Join(t.TempDir(), "copy.db")
	require.NoError(t, os.WriteFile(path, database, 0o600))
	require.NoError(t, os.WriteFile(path+logSuffix, log, 0o600))
	db, err := OpenToRead(path)
	require.NoError(t, err)
	defer db.Close()
	var integrity string
	require.NoError(t, db.QueryRow(`PRAGMA integrity_check`).Scan(&integrity))
	require.Equal(t, "ok", integrity)
	var n int
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM lines`).Scan(&n))
	return n
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestEveryCommitIsInTheDatabaseAfterAPowerCut(t *testing.T) {
	disk := watchSyncs(t)
	path := newDatabase(t)
	writers := []*Appender{openAppender(t, path), openAppender(t, path)}
	for n := 1; n <= 6; n++ {
		appendLine(t, writers[n%2])
		require.False(t, HasLog(path))
		require.Equal(t, n, linesIn(t, disk.synced[path], nil))
		require.Equal(t, n, linesIn(t, disk.synced[path], disk.synced[path+logSuffix]), "the log was not yet emptied")
	}
}

// holdSnapshot is another program's reader that does not finish until it is rolled back.
func holdSnapshot(t *testing.T, path string) *sql.Tx {
	reader, err := OpenToRead(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	tx, err := reader.Begin()
	require.NoError(t, err)
	require.NoError(t, tx.QueryRow(`SELECT count(*) FROM lines`).Scan(new(int)))
	return tx
}

func TestAReaderThatNeverEndsOnlyPutsOffTheCheckpoint(t *testing.T) {
	defer func(usual time.Duration) { checkpointWait = usual }(checkpointWait)
	checkpointWait = 0
	path := newDatabase(t)
	db := openAppender(t, path)
	snapshot := holdSnapshot(t, path)
	appendLine(t, db)
	assert.Equal(t, 0, linesIn(t, read(t, path), nil))
	assert.Equal(t, 1, linesIn(t, read(t, path), read(t, path+logSuffix)))

	require.NoError(t, snapshot.Rollback())
	appendLine(t, db)
	assert.Equal(t, 2, linesIn(t, read(t, path), nil))
}

func TestACheckpointWaitsForAReader(t *testing.T) {
	path := newDatabase(t)
	db := openAppender(t, path)
	snapshot := holdSnapshot(t, path)
	go func() {
		assert.Eventually(t, func() bool { return HasLog(path) }, time.Minute, 20*time.Millisecond)
		_ = snapshot.Rollback()
	}()
	appendLine(t, db)
	assert.Equal(t, 1, linesIn(t, read(t, path), nil))
}

func TestFilesBesideTheDatabaseArePrivate(t *testing.T) {
	path := newDatabase(t)
	appendLine(t, openAppender(t, path))
	for _, suffix := range []string{logSuffix, indexSuffix} {
		info, err := os.Stat(path + suffix)
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm(), suffix)
	}
}

func TestReadingAloneSeesTheLog(t *testing.T) {
	path := newDatabase(t)
	empty := read(t, path)
	writer, err := Open(path)
	require.NoError(t, err)
	_, err = writer.Exec(`INSERT INTO lines VALUES ('x')`)
	require.NoError(t, err)
	log := read(t, path+logSuffix)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(path, empty, 0o600))
	require.NoError(t, os.WriteFile(path+logSuffix, log, 0o600))
	// No user can open a directory as the log's index, so this stands for a read-only home.
	require.NoError(t, os.Mkdir(path+indexSuffix, 0o700))
	db, err := OpenToRead(path)
	require.NoError(t, err)
	var n int
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM lines`).Scan(&n))
	require.NoError(t, db.Close())
	assert.Equal(t, 1, n)
	assert.Equal(t, empty, read(t, path))
	assert.FileExists(t, path+logSuffix)
}
