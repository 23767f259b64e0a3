package rerun

import (
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// rawCalls are made here because no other package may make a raw system call.
var rawCalls = seccomp.Kernel{
	Seccomp: func(operation, flags uintptr, argument unsafe.Pointer) (int, error) {
		result, _, errno := unix.Syscall(unix.SYS_SECCOMP, operation, flags, uintptr(argument))
		if errno != 0 {
			return -1, errno
		}
		return int(result), nil
	},
	Ioctl: func(fd int, request uintptr, argument unsafe.Pointer) error {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
			return errno
		}
		return nil
	},
}

// self names this very binary, even if its file has been replaced.
func self() string { return "/proc/self/exe" }

// widen lets a command write more before it must wait for us, if the kernel agrees.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) }

func children(pid int) []int {
	var pids []int
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(tasks) // it may have just ended
	for _, thread := range threads {
		text, _ := os.ReadFile(tasks + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(text)) {
			if child, _ := strconv.Atoi(field); child > 1 {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
