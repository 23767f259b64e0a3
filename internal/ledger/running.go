package ledger

import (
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/home"
)

// runningLocks is a file with a lock on byte N for as long as the Ledger that wrote intent N is open.
// The kernel drops the lock when the executor dies, however that happens.
type runningLocks struct {
	file *os.File // nil if there is no such file
}

func locksPath(dir home.Dir) string { return dir.State("running.lock") }

func (r runningLocks) hold(seq int64) error {
	return unix.FcntlFlock(r.file.Fd(), setLock, &unix.Flock_t{Type: unix.F_RDLCK, Start: seq, Len: 1})
}

func (r runningLocks) held(seq int64) bool {
	if r.file == nil {
		return false
	}
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: seq, Len: 1}
	err := unix.FcntlFlock(r.file.Fd(), getLock, &lock)
	return err == nil && lock.Type != unix.F_UNLCK
}
