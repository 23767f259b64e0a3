package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3/vfs"
)

// SQLite keeps two files beside a database: its write-ahead log, and an index of that log.
const (
	logSuffix   = "-wal"
	indexSuffix = "-shm"
)

// The names of our two variations on how the library opens files.
const (
	privateVFS = "fornax-private"
	aloneVFS   = "fornax-alone"
)

func init() {
	system := vfs.Find("os").(vfs.VFSFilename)
	vfs.Register(privateVFS, privateFiles{system})
	vfs.Register(aloneVFS, aloneFiles{system})
}

// privateFiles makes the files beside a database with mode 0600, whatever the umask.
type privateFiles struct{ vfs.VFSFilename }

func (p privateFiles) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&vfs.OPEN_MAIN_JOURNAL != 0 && flags&vfs.OPEN_CREATE != 0 {
		touch(name.String())
	}
	if flags&vfs.OPEN_WAL != 0 {
		touch(name.Database() + indexSuffix)
		touch(name.String())
	}
	return p.VFSFilename.OpenFilename(name, flags)
}

// touch makes an empty private file if there is none. If it cannot, SQLite's own attempt says why.
func touch(path string) {
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NOFOLLOW, 0o600); err == nil {
		f.Close()
	}
}

// HasLog reports whether a database has a write-ahead log that is not empty.
func HasLog(database string) bool {
	info, err := os.Lstat(database + logSuffix)
	return err == nil && info.Size() > 0
}

// aloneFiles opens everything read-only and takes no lock. In exclusive mode, SQLite then keeps the
// log's index in memory.
type aloneFiles struct{ vfs.VFSFilename }

func (a aloneFiles) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_WAL) == 0 {
		return a.VFSFilename.OpenFilename(name, flags)
	}
	readOnly := flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
	file, flags, err := a.VFSFilename.OpenFilename(name, readOnly)
	if err != nil {
		return nil, flags, err
	}
	return unlockedFile{file}, flags, nil
}

type unlockedFile struct{ vfs.File }

func (unlockedFile) Lock(vfs.LockLevel) error   { return nil }
func (unlockedFile) Unlock(vfs.LockLevel) error { return nil }

// SetAsideLog renames the log of a database that was moved or removed without it. SQLite would
// otherwise replay that log into the next database of the same name.
func SetAsideLog(database string) error {
	log := database + logSuffix
	err := os.Rename(log, log+time.Now().UTC().Format(".20060102T150405.000000000"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = os.Remove(database + indexSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
