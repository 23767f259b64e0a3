package kept

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush puts a whole tree on disk in one call, where one for each file would take seconds.
func flush(dir *os.File) error { return unix.Syncfs(int(dir.Fd())) }
