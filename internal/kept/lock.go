package kept

import (
	"errors"
	"os"
	"syscall"
)

// A lockMode is how a directory is held. The store's own is held exclusively, and briefly, by whoever locks
// or renames one of its entries.
type lockMode int

const (
	shared       lockMode = syscall.LOCK_SH
	exclusive    lockMode = syscall.LOCK_EX
	tryExclusive lockMode = syscall.LOCK_EX | syscall.LOCK_NB
)

func openDirectory(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

// lock holds a directory until the file is closed or the process ends.
func lock(path string, mode lockMode) (*os.File, error) {
	dir, err := openDirectory(path)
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
