// Probe is a static program for the tests to run where there may be no other.
//
//	probe errnos         prints the errno of harmless calls, one to a line
//	probe delegate DIR   marks a cgroup as systemd does
package main

import (
	"fmt"
	"log"
	"os"

	"golang.org/x/sys/unix"
)

// Each call has a bad descriptor, a null pointer or unknown flags, so no kernel would carry it out.
const (
	badFD    = ^uintptr(0)
	badFlags = 0x7fff0000
)

var calls = []struct {
	name      string
	number    uintptr
	arguments [4]uintptr
}{
	{"init_module", unix.SYS_INIT_MODULE, [4]uintptr{}},
	{"finit_module", unix.SYS_FINIT_MODULE, [4]uintptr{badFD}},
	{"kexec_load", unix.SYS_KEXEC_LOAD, [4]uintptr{3: 0xff00}},
	{"bpf", unix.SYS_BPF, [4]uintptr{badFlags}},
	{"add_key", unix.SYS_ADD_KEY, [4]uintptr{}},
	{"request_key", unix.SYS_REQUEST_KEY, [4]uintptr{}},
	{"keyctl", unix.SYS_KEYCTL, [4]uintptr{badFlags}},
	{"userfaultfd", unix.SYS_USERFAULTFD, [4]uintptr{badFlags | 1}},
	{"perf_event_open", unix.SYS_PERF_EVENT_OPEN, [4]uintptr{}},
	{"io_uring_setup", unix.SYS_IO_URING_SETUP, [4]uintptr{}},
	{"io_uring_enter", unix.SYS_IO_URING_ENTER, [4]uintptr{badFD}},
	{"mount", unix.SYS_MOUNT, [4]uintptr{}},
	{"setns", unix.SYS_SETNS, [4]uintptr{badFD}},
	{"TIOCSTI", unix.SYS_IOCTL, [4]uintptr{badFD, unix.TIOCSTI}},
	{"TIOCSTI_with_high_bits", unix.SYS_IOCTL, [4]uintptr{badFD, 1<<32 | unix.TIOCSTI}},
	{"TIOCLINUX", unix.SYS_IOCTL, [4]uintptr{badFD, unix.TIOCLINUX}},
	{"x32_getpid", 0x40000000 | unix.SYS_GETPID, [4]uintptr{}},
	{"TIOCGWINSZ", unix.SYS_IOCTL, [4]uintptr{badFD, unix.TIOCGWINSZ}},
	{"netfilter", unix.SYS_SOCKET, [4]uintptr{unix.AF_NETLINK, badFlags, unix.NETLINK_NETFILTER}},
	{"vsock", unix.SYS_SOCKET, [4]uintptr{unix.AF_VSOCK, badFlags}},
}

func main() {
	switch os.Args[1] {
	case "errnos":
		for _, call := range calls {
			a := call.arguments
			_, _, errno := unix.Syscall6(call.number, a[0], a[1], a[2], a[3], 0, 0)
			fmt.Println(call.name, unix.ErrnoName(errno))
		}
	case "delegate":
		if err := unix.Setxattr(os.Args[2], "user.delegate", []byte("1"), 0); err != nil {
			log.Fatal(err)
		}
	}
}
