package ledger

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/home"
)

// reserveSize is room for SQLite's files beside the database, and for the first step of a prune.
const reserveSize = 256 << 10

func reservePath(dir home.Dir) string { return dir.State("reserve") }

// makeReserve keeps a little of the disk in a file that Prune removes, so that it can start on a full disk.
func makeReserve(dir home.Dir) {
	if info, err := os.Lstat(reservePath(dir)); err != nil || info.Size() < reserveSize {
		_ = os.WriteFile(reservePath(dir), make([]byte, reserveSize), 0o600) // the next attempt tries again
	}
}

// checkRoomToRewrite fails unless VACUUM can rewrite a database that will have about size bytes. It
// makes one copy in the log and, if that is too large for its cache, another in a temporary directory.
func checkRoomToRewrite(database string, size int64) error {
	const cacheSize = 1 << 20
	oneCopy := size + size/8 + 32<<10
	own, err := diskOf(database)
	if err != nil {
		return err
	}
	if oneCopy < cacheSize {
		return own.checkRoom(oneCopy)
	}
	temporary, err := diskOf(cmp.Or(os.Getenv("SQLITE_TMPDIR"), os.TempDir()))
	if err != nil {
		return err
	}
	if temporary.device == own.device {
		return own.checkRoom(2 * oneCopy)
	}
	if err := own.checkRoom(oneCopy); err != nil {
		return err
	}
	return temporary.checkRoom(oneCopy)
}

// A disk is the file system that holds a path.
type disk struct {
	path   string
	device uint64
	free   int64
}

func diskOf(path string) (disk, error) {
	var file unix.Stat_t
	if err := unix.Stat(path, &file); err != nil {
		return disk{}, fmt.Errorf("%s: %w", path, err)
	}
	var system unix.Statfs_t
	if err := unix.Statfs(path, &system); err != nil {
		return disk{}, fmt.Errorf("%s: %w", path, err)
	}
	//nolint:unconvert // the fields' types differ between systems
	return disk{path: path, device: uint64(file.Dev), free: int64(system.Bavail) * int64(system.Bsize)}, nil
}

func (d disk) checkRoom(needed int64) error {
	if d.free >= needed {
		return nil
	}
	return fmt.Errorf("rewriting it needs %d KiB free on the disk of %s, which has %d KiB",
		needed>>10, d.path, d.free>>10)
}

// CheckWritable fails if the ledger is read-only or its disk is full. It writes nothing.
func CheckWritable(dir home.Dir) error {
	const oneAttempt = 64 << 10
	for _, path := range []string{dir.State(), Path(dir)} {
		if err := unix.Access(path, unix.W_OK); err != nil {
			return fmt.Errorf("%s cannot be written: %w", path, err)
		}
	}
	own, err := diskOf(Path(dir))
	if err != nil {
		return err
	}
	if own.free < oneAttempt {
		return fmt.Errorf("the disk of %s is full", own.path)
	}
	return nil
}
