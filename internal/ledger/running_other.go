//go:build !linux

package ledger

// macOS's F_OFD_SETLK and F_OFD_GETLK, which x/sys does not name.
const (
	setLock = 90
	getLock = 92
)
