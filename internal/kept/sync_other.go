//go:build !linux

package kept

import (
	"os"

	"golang.org/x/sys/unix"
)

func flush(*os.File) error { return unix.Sync() }
