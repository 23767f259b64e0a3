package ledger

import (
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/home"
)

// runningLocks is a file with a lock on byte N for as long as the Ledger that wrote intent N is open.
// Every writer also locks byte 0. The kernel drops the locks when the executor dies, however that happens.
type runningLocks struct {
	file *os.File // nil if there is no such file
}

func locksPath(dir home.Dir) string { return dir.State("running.lock") }

// announceWriter is for a writer that has checked the ledger. The caller must close the file.
func announceWriter(dir home.Dir) (runningLocks, error) {
	file, err := os.OpenFile(locksPath(dir), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return runningLocks{}, err
	}
	locks := runningLocks{file}
	if err := locks.hold(0); err != nil {
		file.Close()
		return runningLocks{}, err
	}
	return locks, nil
}

func hasWriter(dir home.Dir) bool {
	const toTheEnd = 0
	file, err := os.Open(locksPath(dir))
	if err != nil {
		return false
	}
	defer file.Close()
	return isLocked(file, 0, toTheEnd)
}

func (r runningLocks) hold(seq int64) error {
	return unix.FcntlFlock(r.file.Fd(), setLock, &unix.Flock_t{Type: unix.F_RDLCK, Start: seq, Len: 1})
}

func (r runningLocks) held(seq int64) bool { return r.file != nil && isLocked(r.file, seq, 1) }

// isLocked reports whether another open file has a lock on any byte of the range.
func isLocked(file *os.File, start, length int64) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: start, Len: length}
	err := unix.FcntlFlock(file.Fd(), getLock, &lock)
	return err == nil && lock.Type != unix.F_UNLCK
}
