//go:build amd64 || arm64

package seccomp

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"
)

// refusedCalls fail with EPERM, as they do in Docker.
var refusedCalls = []uint32{
	// Code in the kernel.
	unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE,
	unix.SYS_KEXEC_LOAD, unix.SYS_KEXEC_FILE_LOAD,
	unix.SYS_BPF,
	// The keyring, which no namespace separates.
	unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
	// What exploits use most. io_uring would also make sockets behind this filter's back.
	unix.SYS_USERFAULTFD, unix.SYS_PERF_EVENT_OPEN,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	// Changing the view, or getting round it.
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_SETNS,
	unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK,
	unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT,
	// Running the machine.
	unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT, unix.SYS_SYSLOG, unix.SYS_VHANGUP,
	unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD, unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME,
}

// refusedIoctls type into a terminal, or load a line discipline.
var refusedIoctls = []uint32{unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD}

// netlinkProtocols list addresses, sockets and devices. The others configure the kernel.
var netlinkProtocols = []uint32{unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG, unix.NETLINK_KOBJECT_UEVENT}

// multicastJoins send a report from any interface, whichever the socket is tied to.
var multicastJoins = []uint32{
	unix.IP_ADD_MEMBERSHIP, unix.IP_ADD_SOURCE_MEMBERSHIP, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP,
}

// ttlOptions are how the run's sockets know each other: see ownTTL.
var ttlOptions = []uint32{unix.IP_TTL, unix.IP_MINTTL}

// x32Calls is where the numbers of the x32 ABI begin. No native call is as high.
const x32Calls = 0x40000000

// program is the whole filter. The first return that it reaches decides.
func program(filter Filter, handlers []Handler) code {
	var otherProcesses code
	if filter.SharesProcesses {
		otherProcesses = processRules()
	}
	return slices.Concat(
		unless(arch, []uint32{nativeArch}, fail(unix.EPERM)),
		// A tracer cancels a call by setting its number to -1.
		onCall(^uint32(0), allow),
		whenAtLeast(number, x32Calls, fail(unix.EPERM)),
		when(number, slices.Concat(refusedCalls, refusedOnThisArch), fail(unix.EPERM)),
		onCall(unix.SYS_IOCTL, when(argument(1), refusedIoctls, fail(unix.EPERM))),
		otherProcesses,
		networkRules(filter.Network),
		handlerRules(handlers),
		onCall(unix.SYS_SOCKET, socketFamilies()),
		onCall(unix.SYS_SOCKETPAIR, unless(argument(0), []uint32{unix.AF_UNIX}, fail(unix.EAFNOSUPPORT))),
		allow,
	)
}

// socketFamilies answers as a kernel that was built without the rest, which programs cope with. Some of
// the rest, such as AF_VSOCK, lead out of a network namespace.
func socketFamilies() code {
	return slices.Concat(
		when(argument(0), []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6}, allow),
		unless(argument(0), []uint32{unix.AF_NETLINK}, fail(unix.EAFNOSUPPORT)),
		unless(argument(2), netlinkProtocols, fail(unix.EPROTONOSUPPORT)),
	)
}

func networkRules(network Network) code {
	switch network {
	case AnySocket:
		return nil
	case LoopbackOnly:
		return loopbackRules()
	}
	return onCall(unix.SYS_SOCKET, when(argument(0), []uint32{unix.AF_INET, unix.AF_INET6}, fail(unix.EAFNOSUPPORT)))
}

// loopbackRules refuse the ways round the broker.
func loopbackRules() code {
	// Fast Open connects without connect, and sends data before the handshake is done. This is the error
	// of a host that has it switched off.
	noFastOpen := fail(unix.EOPNOTSUPP)
	ipOptions := when(argument(2), slices.Concat(multicastJoins, ttlOptions), fail(unix.EPERM))
	tcpOptions := when(argument(2), []uint32{unix.TCP_FASTOPEN_CONNECT}, noFastOpen)
	return slices.Concat(
		// An IPv6 socket cannot be tied down: bind, given a link-local address, moves it to any interface.
		onCall(unix.SYS_SOCKET, when(argument(0), []uint32{unix.AF_INET6}, fail(unix.EAFNOSUPPORT))),
		// One of a datagram pair can send to any address. SOCK_RAW means the same, and has the same bit.
		onCall(unix.SYS_SOCKETPAIR, whenBitSet(argument(1), unix.SOCK_DGRAM, fail(unix.ESOCKTNOSUPPORT))),
		onCall(unix.SYS_SETSOCKOPT, when(argument(1), []uint32{unix.SOL_IP}, ipOptions)),
		onCall(unix.SYS_SETSOCKOPT, when(argument(1), []uint32{unix.SOL_TCP}, tcpOptions)),
		onCall(unix.SYS_SENDTO, whenBitSet(argument(3), unix.MSG_FASTOPEN, noFastOpen)),
		onCall(unix.SYS_SENDMSG, whenBitSet(argument(2), unix.MSG_FASTOPEN, noFastOpen)),
		onCall(unix.SYS_SENDMMSG, whenBitSet(argument(3), unix.MSG_FASTOPEN, noFastOpen)),
	)
}

func handlerRules(handlers []Handler) code {
	if len(handlers) == 0 {
		return nil
	}
	// Should we die, a process that was left could otherwise answer in our place.
	rules := onCall(unix.SYS_SECCOMP, whenBitSet(argument(1), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, fail(unix.EBUSY)))
	for _, handler := range handlers {
		body := askUs
		if only := handler.Only; only != nil {
			body = whenMasked(argument(only.Argument), cmp.Or(only.Mask, ^uint32(0)), only.OneOf, askUs)
		}
		rules = append(rules, onCall(handler.Call, body)...)
	}
	return rules
}
