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
	Connect: func(fd int, address []byte) error {
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])),
			uintptr(len(address)))
		if errno != 0 {
			return errno
		}
		return nil
	},
	Getsockname: func(fd int) ([]byte, error) {
		address := make([]byte, unix.SizeofSockaddrAny)
		size := uint32(len(address))
		_, _, errno := unix.Syscall(unix.SYS_GETSOCKNAME, uintptr(fd), uintptr(unsafe.Pointer(&address[0])),
			uintptr(unsafe.Pointer(&size)))
		if errno != 0 {
			return nil, errno
		}
		return address[:size], nil
	},
	Getsockopt: func(fd, level, option int, value unsafe.Pointer, size uintptr) error {
		length := uint32(size)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), uintptr(level), uintptr(option),
			uintptr(value), uintptr(unsafe.Pointer(&length)), 0)
		if errno != 0 {
			return errno
		}
		return nil
	},
	SetRealIDs: func(uid, gid int) error {
		const unchanged = ^uintptr(0)
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESGID, uintptr(gid), unchanged, unchanged); errno != 0 {
			return errno
		}
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, uintptr(uid), unchanged, unchanged); errno != 0 {
			return errno
		}
		return nil
	},
}

// useOneCPU ties the calling thread, and all that it starts, to the first of its CPUs.
func useOneCPU() error {
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	cpu := 0
	for !allowed.IsSet(cpu) {
		cpu++
	}
	one.Set(cpu)
	return unix.SchedSetaffinity(0, &one)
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
