"""Prints what each call does to files of its own, so that a sandboxed run can be compared with a bare one."""

import ctypes
import hashlib
import os
import socket
import struct
import tempfile
import threading

from calls import CWD, by_descriptor, by_name, by_path, call, libc, ours, times

os.umask(0o022)
top = tempfile.mkdtemp()
os.chdir(top)
os.makedirs("dir/sub")
for name in "file", "dir/file", "gone":
    open(name, "w").close()
for name, text in {"link": "file", "far": top + "/dir/sub", "loop": "loop", "dangling": "nothing"}.items():
    os.symlink(text, name)
os.link("file", "twin")
os.mkfifo("fifo")


def show(label, calls, watched="file"):
    """Prints the errors, and a digest of the file's state after each call."""
    os.utime(watched, (0, 0))
    results, states = [], []
    for c in calls:
        results.append(call(*c))
        s = os.stat(watched)
        attributes = {name: os.getxattr(watched, name) for name in os.listxattr(watched) if name.startswith("user.")}
        states.append((s.st_mode, s.st_uid, s.st_gid, s.st_atime_ns, s.st_mtime_ns, attributes))
    print(label, *results, hashlib.sha256(repr(states).encode()).hexdigest()[:8])


fd = os.open("file", os.O_RDONLY)
for path in [
    "file",
    "twin",
    "link",
    "link/",
    "loop",
    "dangling",
    "missing",
    "",
    "file/x",
    "x" * 300,
    "y/" * 3000,
    "/proc/self/fd/%d" % fd,
    "/dev/fd/%d" % fd,
    "/proc/thread-self/fd/%d" % fd,
    "/proc/self/fd/999",
    "/proc/self/cwd/link",
]:
    show(path[:20], by_path(path))
show("absolute", by_path(top + "/link"))
show("pid", by_path("/proc/%d/fd/%d" % (os.getpid(), fd)))
show("up from a link", by_path("far/../file"), "dir/file")
show("slash", by_path("far/") + by_name("far/"), "dir/sub")
show("in a directory", by_path("file", os.open("dir", os.O_PATH)), "dir/file")
show("closed directory", by_path("file", 999))
show("fifo", by_path("fifo"), "fifo")
show("name", by_name("file"))
show("name of a link", by_name("link") + by_name("far/../../link"))
print(os.lstat("link").st_mtime_ns)

descriptors = {
    "file": fd,
    "deleted": os.open("gone", os.O_RDONLY),
    "tmpfile": os.open(".", os.O_TMPFILE | os.O_RDWR, 0o600),
    "memfd": os.memfd_create("m"),
    "pipe": os.pipe()[0],
    "socket": socket.socket(socket.AF_UNIX).detach(),
}
os.unlink("gone")
for label, descriptor in descriptors.items():
    show(label, by_descriptor(descriptor), descriptor)
show("closed", by_descriptor(999))
thread = threading.Thread(target=show, args=("thread", by_path("/proc/self/fd/%d" % fd)))
thread.start()
thread.join()

show(
    "mistakes",
    ours(
        [
            ("fchmod", CWD, 0o700),
            ("fchmodat", CWD, None, 0o700),
            ("fchownat", CWD, "file", -1, -1, 1),
            ("utimensat", CWD, "file", 8, 0),
            ("utimensat", CWD, "file", times(0, -1, 0, 0), 0),
            ("utimes", "file", times(0, 10**6, 0, 0)),
            ("setxattr", "file", "user." + "n" * 300, b"", 0, 0),
            ("setxattr", "file", "user.big", b"", 1 << 40, 0),
        ]
    ),
)
os.chmod("dir", 0)
show("locked", by_path("dir/file") + by_path("far/../file"))
show("unlocking", [("fchmodat", CWD, "dir/", 0o700)])
os.utime("file")
print("now", os.stat("file").st_mtime > 10**9)

with tempfile.NamedTemporaryFile(dir="/dev/shm") as shared:
    show("shared memory", by_path(shared.name), shared.name)

# A caller that gives up its capabilities cannot borrow the supervisor's.
call("fchownat", CWD, "file", 1234, -1, 0)
assert libc.capset(ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)), bytes(24)) == 0
print("without capabilities", call("fchmodat", CWD, "file", 0o700), call("fchownat", CWD, "file", 4321, -1, 0))
