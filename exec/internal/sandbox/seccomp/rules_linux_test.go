//go:build amd64 || arm64

package seccomp

import (
	"encoding/binary"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func verdict(t *testing.T, network Network, architecture, call uint32, arguments ...uint32) code {
	t.Helper()
	return verdictOf(t, Filter{Network: network}, architecture, call, arguments...)
}

// verdictOf runs a filter in x/net's interpreter, which reads words as big-endian.
func verdictOf(t *testing.T, filter Filter, architecture, call uint32, arguments ...uint32) code {
	t.Helper()
	var instructions []bpf.Instruction
	var handlers []Handler
	if filter.Network == LoopbackOnly {
		handlers = newBroker(Kernel{}, Reach{}).handlers()
	}
	for _, step := range program(filter, handlers) {
		raw := bpf.RawInstruction{Op: step.Code, Jt: step.Jt, Jf: step.Jf, K: step.K}
		instructions = append(instructions, raw.Disassemble())
	}
	machine, err := bpf.NewVM(instructions)
	require.NoError(t, err)
	data := slices.Repeat([]byte{0xff}, 64) // so the arguments' high halves hold rubbish
	binary.BigEndian.PutUint32(data[number:], call)
	binary.BigEndian.PutUint32(data[arch:], architecture)
	for n, value := range arguments {
		binary.BigEndian.PutUint32(data[argument(n):], value)
	}
	result, err := machine.Run(data)
	require.NoError(t, err)
	return returns(uint32(result))
}

func TestOnlyTheListedCallsAreRefused(t *testing.T) {
	byArgument := []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_SECCOMP}
	brokered := []uint32{unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_CONNECT}
	sending := []uint32{unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG} // with every flag set
	for _, network := range []Network{NoSockets, LoopbackOnly, AnySocket} {
		for call := range uint32(600) {
			want := allow
			if slices.Contains(refusedCalls, call) || slices.Contains(refusedOnThisArch, call) {
				want = fail(unix.EPERM)
			}
			if network == LoopbackOnly && slices.Contains(brokered, call) {
				want = askUs
			}
			if network == LoopbackOnly && slices.Contains(sending, call) {
				want = fail(unix.EOPNOTSUPP)
			}
			if !slices.Contains(byArgument, call) {
				assert.Equal(t, want, verdict(t, network, nativeArch, call), "call %d", call)
			}
		}
	}
}

func TestForeignABIsAreRefused(t *testing.T) {
	assert.Equal(t, fail(unix.EPERM), verdict(t, AnySocket, unix.AUDIT_ARCH_I386, unix.SYS_GETPID))
	assert.Equal(t, fail(unix.EPERM), verdict(t, AnySocket, unix.AUDIT_ARCH_ARM, unix.SYS_GETPID))
	assert.Equal(t, fail(unix.EPERM), verdict(t, AnySocket, nativeArch, x32Calls))
	assert.Equal(t, allow, verdict(t, AnySocket, nativeArch, ^uint32(0)), "a call that a tracer cancelled")
}

func TestRulesOnArguments(t *testing.T) {
	noFamily := fail(unix.EAFNOSUPPORT)
	for name, test := range map[string]struct {
		network   Network
		call      uint32
		arguments []uint32
		want      code
	}{
		"typing":             {AnySocket, unix.SYS_IOCTL, []uint32{0, unix.TIOCSTI}, fail(unix.EPERM)},
		"window size":        {AnySocket, unix.SYS_IOCTL, []uint32{0, unix.TIOCGWINSZ}, allow},
		"IPv6":               {AnySocket, unix.SYS_SOCKET, []uint32{unix.AF_INET6}, allow},
		"vsock":              {AnySocket, unix.SYS_SOCKET, []uint32{unix.AF_VSOCK}, noFamily},
		"a TIPC pair":        {AnySocket, unix.SYS_SOCKETPAIR, []uint32{unix.AF_TIPC}, noFamily},
		"a unix pair":        {NoSockets, unix.SYS_SOCKETPAIR, []uint32{unix.AF_UNIX}, allow},
		"routes":             {NoSockets, unix.SYS_SOCKET, []uint32{unix.AF_NETLINK, 0, unix.NETLINK_ROUTE}, allow},
		"IPv4 with no one":   {NoSockets, unix.SYS_SOCKET, []uint32{unix.AF_INET}, noFamily},
		"IPv6 with no one":   {NoSockets, unix.SYS_SOCKET, []uint32{unix.AF_INET6}, noFamily},
		"IPv4 on a loopback": {LoopbackOnly, unix.SYS_SOCKET, []uint32{unix.AF_INET}, askUs},
		"IPv6 on a loopback": {LoopbackOnly, unix.SYS_SOCKET, []uint32{unix.AF_INET6}, noFamily},
		"unix on a loopback": {LoopbackOnly, unix.SYS_SOCKET, []uint32{unix.AF_UNIX}, askUs},
		"a filter":           {LoopbackOnly, unix.SYS_SECCOMP, []uint32{1, 0}, allow},
		"a listener":         {LoopbackOnly, unix.SYS_SECCOMP, []uint32{1, 9}, fail(unix.EBUSY)},
		"netfilter": {
			AnySocket, unix.SYS_SOCKET, []uint32{unix.AF_NETLINK, 0, unix.NETLINK_NETFILTER},
			fail(unix.EPROTONOSUPPORT),
		},
		"joining a group": {
			LoopbackOnly, unix.SYS_SETSOCKOPT, []uint32{3, unix.SOL_IP, unix.MCAST_JOIN_GROUP}, fail(unix.EPERM),
		},
		"the same number at another level": {
			LoopbackOnly, unix.SYS_SETSOCKOPT, []uint32{3, unix.SOL_SOCKET, unix.MCAST_JOIN_GROUP}, allow,
		},
	} {
		assert.Equal(t, test.want, verdict(t, test.network, nativeArch, test.call, test.arguments...), name)
	}
}

func TestNoCallSchedulesAllOfAUsersProcesses(t *testing.T) {
	filter := Filter{Network: AnySocket, SharesProcesses: true}
	assert.Equal(t, fail(unix.EPERM), verdictOf(t, filter, nativeArch, unix.SYS_SETPRIORITY, unix.PRIO_USER, 0))
	assert.Equal(t, fail(unix.EPERM), verdictOf(t, filter, nativeArch, unix.SYS_IOPRIO_SET, ioprioGroup+1, 0))
}

func TestStructsHaveTheKernelsSizes(t *testing.T) {
	sizeIn := func(request uintptr) uintptr { return request >> 16 & 0x3fff }
	assert.Equal(t, sizeIn(unix.SECCOMP_IOCTL_NOTIF_RECV), unsafe.Sizeof(notification{}))
	assert.Equal(t, sizeIn(unix.SECCOMP_IOCTL_NOTIF_SEND), unsafe.Sizeof(response{}))
	assert.Equal(t, sizeIn(unix.SECCOMP_IOCTL_NOTIF_ADDFD), unsafe.Sizeof(addFD{}))
}
