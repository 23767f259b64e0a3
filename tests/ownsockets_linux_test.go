package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// landlockWorld gives a world the landlock tier, under Docker's profile.
func landlockWorld(w *world) {
	needProgram(w.T, "python3")
	w.host = "docker"
	w.configure(shellRule)
	w.needTier(record.Landlock)
}

// A hostService is a socket of the test's own that stands for a service of the host. It never accepts, so
// whatever reaches it stays in its queue.
type hostService struct{ fd int }

func newHostService(w *world, family, kind int, address unix.Sockaddr) hostService {
	fd, err := unix.Socket(family, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	require.NoError(w, err)
	w.Cleanup(func() { unix.Close(fd) })
	if family == unix.AF_INET { // the run may share the port
		require.NoError(w, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1))
		if w.uid != 0 {
			require.NoError(w, unix.Fchown(fd, w.uid, -1))
		}
	}
	require.NoError(w, unix.Bind(fd, address))
	if kind == unix.SOCK_STREAM {
		require.NoError(w, unix.Listen(fd, 128))
	}
	return hostService{fd}
}

func newHostPort(w *world, address [4]byte) (hostService, int) {
	service := newHostService(w, unix.AF_INET, unix.SOCK_STREAM, &unix.SockaddrInet4{Addr: address})
	bound, err := unix.Getsockname(service.fd)
	require.NoError(w, err)
	return service, bound.(*unix.SockaddrInet4).Port
}

func (s hostService) wasReached() bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, 0)
	return ready > 0
}

// socketCases begins a script. Each case prints its name and what came of it.
const socketCases = `import ctypes, errno, os, select, struct, threading, time
from socket import *
libc = ctypes.CDLL(None, use_errno=True)
errno.errorcode[errno.ENOTSUP] = "ENOTSUP"  # it has two names

def case(attempt):
    try:
        attempt()
        print(attempt.__name__, "ok", flush=True)
    except OSError as error:
        print(attempt.__name__, errno.errorcode.get(error.errno, error), flush=True)

def check(result):
    if result < 0: raise OSError(ctypes.get_errno(), "")

def serve(address, family=AF_INET, kind=SOCK_STREAM):
    server = socket(family, kind)
    server.bind(address)
    server.listen()
    return server

def talk(server, client=None):
    client = client or socket(server.family, server.type)
    client.connect(server.getsockname())
    client.send(b"x")
    assert server.accept()[0].recv(1) == b"x"
`

const hostPortCases = socketCases + `
HOST = ("127.0.0.1", %d)
def raw(port): return struct.pack("=H", AF_INET) + struct.pack("!H", port) + inet_aton("127.0.0.1") + bytes(8)

@case
def plain(): socket().connect(HOST)
@case
def unspecified(): socket().connect(("0.0.0.0", HOST[1]))
@case
def long_address(): s = socket(); check(libc.connect(s.fileno(), raw(HOST[1]) + bytes(112), 128))
@case
def fast_sendto(): socket().sendto(b"x", MSG_FASTOPEN, HOST)
@case
def fast_sendmsg(): socket().sendmsg([b"x"], [], MSG_FASTOPEN, HOST)
@case
def fast_sendmmsg(): s = socket(); check(libc.sendmmsg(s.fileno(), None, 0, MSG_FASTOPEN))
@case
def fast_connect(): socket().setsockopt(SOL_TCP, 30, 1)
@case
def other_ttl(): socket().setsockopt(SOL_IP, IP_TTL, 64)
@case
def any_ttl(): socket().setsockopt(SOL_IP, 21, 0)  # IP_MINTTL

beside = serve(("127.0.0.2", HOST[1]))
@case
def own_beside(): talk(beside)
@case
def host_beside(): socket().connect(HOST)
@case
def host_beside_without_blocking(): create_connection(HOST, timeout=20)
beside.close()

@case
def shared_port_given_up():
    create_server(HOST, reuse_port=True).close()
    socket().connect(HOST)

@case
def port_given_up_during_the_handshake():
    with create_server(HOST, reuse_port=True, backlog=0):
        first, second = create_connection(HOST), socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK)
        assert second.connect_ex(HOST) == errno.EINPROGRESS
    select.select([], [second], [], 1.5)  # the SYN is sent again after a second
    second.getpeername()

@case
def changing_address():
    own = serve(("127.0.0.1", 0))
    address, done = ctypes.create_string_buffer(raw(0)), threading.Event()
    def change():
        while not done.is_set():
            for port in HOST[1], own.getsockname()[1]: ctypes.memmove(address, raw(port), 16)
    threading.Thread(target=change).start()
    for _ in range(100):
        with socket() as s: libc.connect(s.fileno(), address, 16)
    done.set()
`

const hostPortOutcomes = `plain ECONNREFUSED
unspecified ECONNREFUSED
long_address ECONNREFUSED
fast_sendto ENOTSUP
fast_sendmsg ENOTSUP
fast_sendmmsg ENOTSUP
fast_connect ENOTSUP
other_ttl EPERM
any_ttl EPERM
own_beside ok
host_beside ECONNREFUSED
host_beside_without_blocking ECONNREFUSED
shared_port_given_up ECONNREFUSED
port_given_up_during_the_handshake ENOTCONN
changing_address ok
`

func TestLandlockTierKeepsOffTheHostsPorts(t *testing.T) {
	bothUsers(t, func(w *world) {
		landlockWorld(w)
		service, port := newHostPort(w, [4]byte{127, 0, 0, 1})
		w.write("cases.py", fmt.Sprintf(hostPortCases, port))
		run := w.passes("python3 cases.py")
		assert.Equal(w, record.Masked(hostPortOutcomes), run.Output)
		assert.False(w, service.wasReached())
		assert.Equal(w, new(true), run.Sandbox.Protections.HostLoopback)
	})
}

// Such a service answers as the run's own do, as another run's does too.
func TestLandlockTierKeepsOffAServiceWithTheHighestTTL(t *testing.T) {
	w := parallelWorld(t)
	landlockWorld(w)
	service, port := newHostPort(w, [4]byte{127, 0, 0, 1})
	require.NoError(t, unix.SetsockoptInt(service.fd, unix.SOL_IP, unix.IP_TTL, 255))
	w.write("cases.py", fmt.Sprintf(socketCases+`
@case
def host():
    with serve(("127.0.0.2", %[1]d)): socket().connect(("127.0.0.1", %[1]d))
`, port))
	assert.Equal(t, record.Masked("host ECONNREFUSED\n"), w.passes("python3 cases.py").Output)
	assert.False(t, service.wasReached())
}

func TestHostPortsInTheLandlockTierAreThoseOfLocalhost(t *testing.T) {
	w := parallelWorld(t)
	landlockWorld(w)
	service, port := newHostPort(w, [4]byte{127, 0, 0, 1})
	address := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 2}, Port: port}
	other := newHostService(w, unix.AF_INET, unix.SOCK_STREAM, address)
	w.configure(shellRule+"host_ports = [%d]", port)
	w.write("cases.py", fmt.Sprintf(socketCases+`
@case
def localhost(): socket().connect(("127.0.0.1", %[1]d))
@case
def other(): socket().connect(("127.0.0.2", %[1]d))
`, port))
	assert.Equal(t, record.Masked("localhost ok\nother ECONNREFUSED\n"), w.passes("python3 cases.py").Output)
	assert.True(t, service.wasReached())
	assert.False(t, other.wasReached())
}

const hostSocketCases = socketCases + `
FILE, ABSTRACT, DATAGRAMS = %q, "\0%s", %q

@case
def file(): socket(AF_UNIX).connect(FILE)
@case
def link():
    os.symlink(FILE, "link")
    socket(AF_UNIX).connect("link")
@case
def abstract(): socket(AF_UNIX).connect(ABSTRACT)
@case
def same_name_of_another_kind():
    with serve(ABSTRACT, AF_UNIX, SOCK_SEQPACKET): socket(AF_UNIX).connect(ABSTRACT)
@case
def longer_name():
    with serve(ABSTRACT + "\0", AF_UNIX): socket(AF_UNIX).connect(ABSTRACT)
@case
def datagram(): socket(AF_UNIX, SOCK_DGRAM).sendto(b"x", "\0" + DATAGRAMS)
@case
def datagram_pair(): socketpair(AF_UNIX, SOCK_DGRAM)
@case
def raw_pair(): socketpair(AF_UNIX, SOCK_RAW)
`

const hostSocketOutcomes = `file ECONNREFUSED
link ECONNREFUSED
abstract ECONNREFUSED
same_name_of_another_kind ECONNREFUSED
longer_name ECONNREFUSED
datagram EPIPE
datagram_pair ESOCKTNOSUPPORT
raw_pair ESOCKTNOSUPPORT
`

// The supervisor makes these connections, and Landlock does not confine it. So this holds at every ABI.
func TestLandlockTierKeepsOffTheHostsUnixSockets(t *testing.T) {
	bothUsers(t, func(w *world) {
		landlockWorld(w)
		file := filepath.Dir(w.write(w.top+"/shown/file", "")) + "/socket"
		abstract := "fornax-test-" + unique()
		datagrams := "fornax-test-" + unique()
		services := []hostService{
			newHostService(w, unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: file}),
			newHostService(w, unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: "@" + abstract}),
			newHostService(w, unix.AF_UNIX, unix.SOCK_DGRAM, &unix.SockaddrUnix{Name: "@" + datagrams}),
		}
		require.NoError(w, os.Chmod(file, 0o777))
		w.configure(shellRule+"readable = [%q]", filepath.Dir(file))
		w.write("cases.py", fmt.Sprintf(hostSocketCases, file, abstract, datagrams))
		run := w.passes("python3 cases.py")
		assert.Equal(w, record.Masked(hostSocketOutcomes), run.Output)
		for i, service := range services {
			assert.False(w, service.wasReached(), i)
		}
		assert.True(w, run.Sandbox.Protections.HostSockets)
	})
}

// ownSocketCases sleep for longer than the supervisor takes to look for closed sockets.
const ownSocketCases = socketCases + `
ANY = ("127.0.0.1", 0)
SUPERVISOR = os.getppid()

@case
def duplicated():
    with socket() as first: client = first.dup()
    time.sleep(0.3)
    talk(serve(ANY), client)
@case
def inherited():
    client = socket()
    if os.fork() == 0:
        time.sleep(0.3)
        talk(serve(ANY), client)
        os._exit(0)
    client.close()
    assert os.wait()[1] == 0
@case
def sent():
    here, there = socketpair()
    with socket() as s: send_fds(here, [b"x"], [s.fileno()])
    time.sleep(0.3)
    talk(serve(ANY), socket(fileno=recv_fds(there, 1, 1)[1][0]))
@case
def bound_client():
    client = socket()
    client.bind(ANY)
    talk(serve(ANY), client)
@case
def free_port():
    for kind in SOCK_STREAM, SOCK_DGRAM:
        with socket(AF_INET, kind) as finder:
            finder.bind(ANY)
            address = finder.getsockname()
        socket(AF_INET, kind).bind(address)
@case
def closed_server():
    with serve(ANY) as server: address = server.getsockname()
    socket().connect(address)
@case
def closed_client():
    server = serve(ANY)
    create_connection(server.getsockname(), timeout=20).close()
    peer = server.accept()[0]
    assert peer.recv(1, MSG_DONTWAIT) == b""
@case
def write_to_closed_peer():
    server = serve(ANY)
    client = create_connection(server.getsockname())
    server.accept()[0].close()
    for _ in range(100):
        client.send(b"x")
        time.sleep(0.01)
@case
def retried():
    server, client = socket(), socket()
    server.bind(ANY)
    assert client.connect_ex(server.getsockname()) == errno.ECONNREFUSED
    server.listen()
    talk(server, client)
    assert os.get_blocking(client.fileno())
@case
def twice():
    server, client = serve(ANY), socket()
    talk(server, client)
    client.connect(server.getsockname())
@case
def disconnected():
    s = socket()
    check(libc.connect(s.fileno(), bytes(16), 16))
    talk(serve(ANY), s)
@case
def full_backlog():
    for family, address in (AF_INET, ANY), (AF_UNIX, "slow"):
        server = serve(address, family)
        server.listen(0)
        first, second = socket(family), socket(family)
        first.connect(server.getsockname())
        waiting = threading.Thread(target=second.connect, args=[server.getsockname()])
        waiting.start()
        time.sleep(0.1)
        talk(serve(ANY))
        assert waiting.is_alive()
        server.accept()
        waiting.join()
        second.getpeername()
@case
def files():
    talk(serve("relative", AF_UNIX))
    talk(serve(os.environ["TMPDIR"] + "/s", AF_UNIX, SOCK_SEQPACKET))
@case
def missing_file(): socket(AF_UNIX).connect("missing")
@case
def abstract():
    with serve("", AF_UNIX) as server:
        talk(server)
        name = server.getsockname()
    assert socket(AF_UNIX).connect_ex(name) == errno.ECONNREFUSED
    talk(serve(name, AF_UNIX))
@case
def free_address_while_another_is_sent():
    here, there = socketpair()
    with socket() as s: send_fds(here, [b"x"], [s.fileno()])
    for family, any in (AF_INET, ANY), (AF_UNIX, ""):
        with socket(family) as finder:
            finder.bind(any)
            address = finder.getsockname()
        socket(family).bind(address)
    talk(serve(ANY), socket(fileno=recv_fds(there, 1, 1)[1][0]))
@case
def netlink():
    s = socket(AF_NETLINK, SOCK_RAW)
    s.connect((0, 0))
    s.send(struct.pack("IHHII", 16, 1, 5, 0, 0))  # NLMSG_NOOP, to be acknowledged
    assert s.recv(64)
@case
def netlink_to_a_process():
    peer = socket(AF_NETLINK, SOCK_RAW)
    peer.bind((0, 0))
    socket(AF_NETLINK, SOCK_RAW).connect(peer.getsockname())
@case
def file_by_descriptor():
    server = serve("named", AF_UNIX)
    socket(AF_UNIX).connect("/dev/fd/%d" % os.open("named", os.O_PATH))
@case
def link_of_the_supervisor(): socket(AF_UNIX).connect("/proc/%d/cwd/missing" % SUPERVISOR)
`

const ownSocketOutcomes = `duplicated ok
inherited ok
sent ok
bound_client ok
free_port ok
closed_server ECONNREFUSED
closed_client ok
write_to_closed_peer EPIPE
retried ok
twice EISCONN
disconnected ok
full_backlog ok
files ok
missing_file ENOENT
abstract ok
free_address_while_another_is_sent ok
netlink ok
netlink_to_a_process EPERM
file_by_descriptor ok
link_of_the_supervisor EACCES
`

func TestARunsOwnSocketsWorkInTheLandlockTier(t *testing.T) {
	bothUsers(t, func(w *world) {
		landlockWorld(w)
		w.write("cases.py", ownSocketCases)
		assert.Equal(w, record.Masked(ownSocketOutcomes), w.passes("exec python3 cases.py").Output)
	})
}

// scarceDescriptorCases are for a supervisor that may open 256 files.
const scarceDescriptorCases = socketCases + `
@case
def many_closed_while_one_is_sent():
    here, there = socketpair()
    send_fds(here, [b"x"], [0])
    for _ in range(300): socket().close()
@case
def many_waiting():
    server, client, refused = serve("full", AF_UNIX), socket(AF_UNIX), threading.Event()
    server.listen(0)
    socket(AF_UNIX).connect("full")
    def wait():
        if client.connect_ex("full") == errno.ENOBUFS: refused.set()
    for _ in range(40): threading.Thread(target=wait, daemon=True).start()
    assert refused.wait(20)
`

func TestARunCannotUseUpTheSupervisorsDescriptors(t *testing.T) {
	w := parallelWorld(t)
	landlockWorld(w)
	w.write("cases.py", scarceDescriptorCases)
	output := w.sh("ulimit -n 256; fornax-acquire-exec rerun -- sh -c 'python3 cases.py' 2>&1; true")
	assert.Contains(t, output, "many_closed_while_one_is_sent ok")
	assert.Contains(t, output, "many_waiting ok")
}

func TestLandlockTierKeepsOffOtherSocketsInTheScratchSpace(t *testing.T) {
	w := parallelWorld(t)
	landlockWorld(w)
	w.configure(shellRule + "write_tree = true")
	w.write("cases.py", socketCases+`
beside = os.path.dirname(os.environ["TMPDIR"]) + "/s"
with open("asked", "w") as file: file.write(beside)
os.rename("asked", "where")
while not os.path.exists("ready"): time.sleep(0.01)
@case
def other(): socket(AF_UNIX).connect(beside)
`)
	run := w.start("rerun", "--", "sh", "-c", "python3 cases.py > outcome")
	w.eventuallyExists(w.dir + "/where")
	service := newHostService(w, unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: w.read(w.dir + "/where")})
	w.write("ready", "")
	require.NoError(t, run.Wait())
	assert.Equal(t, "other ECONNREFUSED\n", w.read(w.dir+"/outcome"))
	assert.False(t, service.wasReached())
}

func TestAProcessThatCannotBeReadReachesNothing(t *testing.T) {
	bothUsers(t, func(w *world) {
		landlockWorld(w)
		service, port := newHostPort(w, [4]byte{127, 0, 0, 1})
		w.write("cases.py", fmt.Sprintf(socketCases+`
check(libc.prctl(4, 0, 0, 0, 0))  # PR_SET_DUMPABLE
@case
def host(): socket().connect(("127.0.0.1", %d))
`, port))
		// Root can read it all the same, if it has CAP_SYS_PTRACE.
		assert.Regexp(w, "^host (EACCES|ECONNREFUSED)\n$", w.passes("python3 cases.py").Output)
		assert.False(w, service.wasReached())
	})
}
