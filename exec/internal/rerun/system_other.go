//go:build !linux

package rerun

import "os"

func self() string {
	path, _ := os.Executable() // an empty path fails to start
	return path
}

func widen(*os.File) {}

func seesChildren() bool { return false }

func children(int) []int { return nil }
