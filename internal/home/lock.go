package home

import (
	"errors"
	"os"
	"syscall"
)

// A LockMode is how a directory is locked.
type LockMode int

// The modes. Only TryExclusive does not wait.
const (
	Shared       LockMode = syscall.LOCK_SH
	Exclusive    LockMode = syscall.LOCK_EX
	TryExclusive LockMode = syscall.LOCK_EX | syscall.LOCK_NB
)

// Lock holds a directory until the file is closed or the process ends.
func Lock(path string, mode LockMode) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(dir.Fd()), int(mode))
		if err == nil {
			return dir, nil
		}
		if !errors.Is(err, syscall.EINTR) {
			dir.Close()
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}
