package ledger

import "golang.org/x/sys/unix"

// These locks belong to one open file. A process loses the older kind when it closes any descriptor
// of the file.
const (
	setLock = unix.F_OFD_SETLK
	getLock = unix.F_OFD_GETLK
)
