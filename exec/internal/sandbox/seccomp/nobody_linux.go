//go:build amd64 || arm64

package seccomp

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// asCaller answers a process of the user Nobody as that user. Without CAP_SYS_PTRACE, which a container's root lacks,
// the kernel shows a process's memory and descriptors to no other. The thread must be locked.
func (l *listener) asCaller(n Notification, answer func(Notification)) {
	var owner unix.Stat_t
	if unix.Stat("/proc/"+strconv.Itoa(n.Thread), &owner) != nil || owner.Uid != Nobody {
		answer(n)
		return
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		n.Reply(err)
		return
	}
	// If a change fails, the kernel refuses what the answer reads, and so the call fails.
	gid := unix.Getgid()
	become := func(uid, gid int) {
		_ = l.kernel.SetRealIDs(uid, gid)
		_ = unix.Setfsgid(gid)
		_ = unix.Setfsuid(uid)
		_ = unix.Capset(&header, &held[0]) // that change drops those over files
	}
	become(Nobody, Nobody)
	defer become(0, gid)
	answer(n)
}
