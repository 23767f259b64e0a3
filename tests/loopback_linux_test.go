package tests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// A cable joins two network namespaces that a test made. The test, and all that it starts, is at the near
// end, 192.0.2.1. The far end, 192.0.2.2, listens on port 9000, and so does the near one.
type cable struct {
	t *testing.T
	// tap receives every frame that reaches the far end.
	tap int
}

// newCable takes over the calling goroutine's thread, which ends with the test.
func newCable(t *testing.T) cable {
	needProgram(t, "ip")
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		lacking(t, "network namespaces for this user")
	}
	near, err := os.Open("/proc/thread-self/ns/net")
	require.NoError(t, err)
	defer near.Close()
	setUp := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.ExtraFiles = []*os.File{near}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		server, err := net.Listen("tcp4", ":9000")
		require.NoError(t, err)
		t.Cleanup(func() { server.Close() })
	}

	require.NoError(t, unix.Unshare(unix.CLONE_NEWNET))
	setUp(`ip link add name far type veth peer name near netns /proc/self/fd/3
		ip link set far addrgenmode none up; ip address add 192.0.2.2/24 dev far`)
	const everyProtocol = unix.ETH_P_ALL << 8 // in network byte order
	tap, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, everyProtocol)
	require.NoError(t, err)
	t.Cleanup(func() { unix.Close(tap) })

	require.NoError(t, unix.Setns(int(near.Fd()), unix.CLONE_NEWNET))
	setUp(`ip link set lo up; ip link set near addrgenmode none up; ip address add 192.0.2.1/24 dev near
		ip route add default via 192.0.2.2`)
	return cable{t: t, tap: tap}
}

// frames counts the IPv4 and ARP frames that have arrived. The kernel sends some of IPv6 by itself.
func (c cable) frames() int {
	count := 0
	frame := make([]byte, 2048)
	for {
		if _, err := unix.Read(c.tap, frame); err != nil {
			require.ErrorIs(c.t, err, unix.EAGAIN)
			return count
		}
		if frame[12] == 0x08 {
			count++
		}
	}
}

// loopbackScript prints what comes of each way to use a socket.
const loopbackScript = `import errno, os, select, struct
from socket import *
errno.errorcode[errno.ENOTSUP] = "ENOTSUP"  # it has two names
FAR, NEAR, LINK = ("192.0.2.2", 9000), ("192.0.2.1", 9000), if_nametoindex("near")

def own_server():
    server = create_server(("0.0.0.0", 0))
    client = create_connection(("localhost", server.getsockname()[1]))
    client.send(b"x")
    assert server.accept()[0].recv(1) == b"x" and not os.get_inheritable(client.fileno())

def fast_open(address):  # connects without calling connect
    s = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK)
    try: s.sendto(b"x", MSG_FASTOPEN, address)
    except BlockingIOError: pass
    select.select([], [s], [], 0.3)
    s.getpeername()

def datagram():
    source = struct.pack("i4s4s", LINK, inet_aton(NEAR[0]), bytes(4))
    socket(AF_INET, SOCK_DGRAM).sendmsg([b"x"], [(SOL_IP, 8, source)], 0, FAR)  # IP_PKTINFO

def listen():
    socket(AF_INET, SOCK_DGRAM).setsockopt(SOL_SOCKET, 27, 0)  # SO_DETACH_FILTER

def join():
    group = inet_aton("239.1.2.3") + inet_aton(NEAR[0])
    socket(AF_INET, SOCK_DGRAM).setsockopt(SOL_IP, IP_ADD_MEMBERSHIP, group)

for name, attempt in {
    "own": own_server,
    "host": lambda: socket().connect(("127.0.0.1", 9000)),
    "far": lambda: socket().connect(FAR),
    "near": lambda: socket().connect(NEAR),
    "far-fast": lambda: fast_open(FAR),
    "listen": listen,
    "device": lambda: socket().setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"near"),
    "udp": datagram,
    "join": join,
    "udp-lite": lambda: socket(AF_INET, SOCK_DGRAM, 136),
    "multipath": lambda: socket(AF_INET, SOCK_STREAM, 262),
    "ipv6": lambda: socket(AF_INET6),
}.items():
    try:
        attempt()
        print(name, "ok")
    except OSError as error:
        print(name, errno.errorcode[error.errno])
`

const confinedToLoopback = `own ok
host ECONNREFUSED
far ENETUNREACH
near ENETUNREACH
far-fast ENOTSUP
listen EPERM
device EPERM
udp EPIPE
join EPERM
udp-lite EPROTONOSUPPORT
multipath EPROTONOSUPPORT
ipv6 EAFNOSUPPORT
`

func TestLandlockTierReachesOnlyItsOwnServers(t *testing.T) {
	needProgram(t, "python3")
	bothUsers(t, func(w *world) {
		wire := newCable(w.T)
		w.host = "docker"
		w.configure(shellRule)
		w.needTier(record.Landlock)
		w.write("sockets.py", loopbackScript)

		started := w.start("rerun", "--", "sh", "-c", "python3 sockets.py")
		run := started.record(0, "").Runs[0]
		assert.Equal(w, record.Masked(confinedToLoopback), run.Output)
		assert.Zero(w, wire.frames())
		assert.True(w, run.Sandbox.Protections.Network)
		assert.Equal(w, new(true), run.Sandbox.Protections.HostLoopback)
		assert.NotContains(w, started.stderr.String(), "host_loopback")

		w.configure(shellRule + "network = true")
		run = w.passes("python3 sockets.py")
		for _, way := range []string{"far", "near", "device", "udp", "join"} {
			assert.Contains(w, run.Output, fmt.Sprintf("\n%s ok\n", way))
		}
		assert.Positive(w, wire.frames())
		assert.False(w, run.Sandbox.Protections.Network)
		assert.Equal(w, new(false), run.Sandbox.Protections.HostLoopback)
	})
}

func TestWithAnotherListenerThereAreNoInternetSockets(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.host = "listening+docker"
	w.configure("sandbox = 'best-effort'\n" + shellRule)
	w.needTier(record.Landlock)
	run := w.passes(`python3 -c 'import socket; socket.socketpair(); socket.socket()' 2>&1 | tail -1`)
	assert.Contains(t, run.Output, "Address family not supported")
	assert.True(t, run.Sandbox.Protections.Network)
	assert.Equal(t, new(true), run.Sandbox.Protections.HostLoopback)
}

func TestEverySocketArrivesWhileTheSupervisorIsSignalled(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.host = "docker"
	w.configure(shellRule)
	w.needTier(record.Landlock)
	w.write("many.py", `import socket, stat, os
for i in range(3000):
    with socket.socket() as s: assert stat.S_ISSOCK(os.fstat(s.fileno()).st_mode), s.fileno()`)
	// Each orphan that ends sends the supervisor a SIGCHLD.
	w.passes("(for i in $(seq 3000); do (true &); done) & python3 many.py")
}
