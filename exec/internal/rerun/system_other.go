//go:build !linux

package rerun

import (
	"os"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

var rawCalls seccomp.Kernel

func self() string {
	path, _ := os.Executable() // an empty path fails to start
	return path
}

func widen(*os.File) {}

func children(int) []int { return nil }

func useOneCPU() error { return nil }
