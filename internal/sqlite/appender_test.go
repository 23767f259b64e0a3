package sqlite

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A platter remembers what each file held when it was last synced: all that a power cut must leave.
type platter struct {
	vfs.VFSFilename
	synced map[string][]byte
	syncs  int
}

type systemFile interface {
	vfs.FileSharedMemory
	vfs.FilePersistWAL
}

type watchedFile struct {
	systemFile
	path    string
	platter *platter
}

func (p *platter) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := p.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, flags, err
	}
	return watchedFile{file.(systemFile), name.String(), p}, flags, nil
}

func (f watchedFile) Sync(vfs.SyncFlag) (err error) {
	f.platter.syncs++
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

// appendLine is one short process.
func appendLine(t *testing.T, path string, size int) {
	db, err := OpenAppender(path)
	require.NoError(t, err)
	require.NoError(t, db.Append(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO lines VALUES (?)`, strings.Repeat("x", size))
		return err
	}))
	require.NoError(t, db.Close())
}

// linesIn counts the lines of a database that is made of the given files.
func linesIn(t *testing.T, database, log []byte) int {
	path := filepath.Join(t.TempDir(), "copy.db")
	require.NoError(t, os.WriteFile(path, database, 0o600))
	require.NoError(t, os.WriteFile(path+logSuffix, log, 0o600))
	db, err := OpenToRead(path)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, CheckLog(db, path))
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

func TestEveryCommitSurvivesAPowerCut(t *testing.T) {
	disk := watchSyncs(t)
	path := newDatabase(t)
	const commits = 60
	for n := 1; n <= commits; n++ {
		size := 9000
		if n == commits-1 {
			size = largestKeptLog
		}
		appendLine(t, path, size)
		require.Less(t, logSize(path), int64(restartAt*4096*5/4))
		log := disk.synced[path+logSuffix]
		if logSize(path) == 0 {
			log = nil
		}
		require.Equal(t, n, linesIn(t, disk.synced[path], log), "no unsynced write reached the disk")
		require.Equal(t, n, linesIn(t, read(t, path), log), "those to the database did")
		require.Equal(t, n, linesIn(t, read(t, path), nil), "the database's file was copied alone")
	}
	assert.Less(t, disk.syncs, commits*4/3)
}

func TestAnAppenderThatDidNotCommitCopiesNothing(t *testing.T) {
	path := newDatabase(t)
	empty := read(t, path)
	appendLine(t, path, 1)
	require.NoError(t, os.WriteFile(path, empty, 0o600))
	db, err := OpenAppender(path)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	assert.Equal(t, empty, read(t, path))
	assert.Equal(t, 1, linesIn(t, empty, read(t, path+logSuffix)))
}

func TestFilesBesideTheDatabaseArePrivate(t *testing.T) {
	path := newDatabase(t)
	appendLine(t, path, 1)
	for _, suffix := range []string{logSuffix, indexSuffix} {
		info, err := os.Stat(path + suffix)
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm(), suffix)
	}
}

func TestReadingAloneSeesTheLog(t *testing.T) {
	path := newDatabase(t)
	empty := read(t, path)
	appendLine(t, path, 1)
	require.NoError(t, os.WriteFile(path, empty, 0o600))
	// No user can open a directory as the log's index, so this stands for a read-only home.
	require.NoError(t, os.Remove(path+indexSuffix))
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
