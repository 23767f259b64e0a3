"""Makes each system call that changes metadata, with no C library in between to choose another."""

import ctypes
import errno
import os
import platform
import struct

libc = ctypes.CDLL(None, use_errno=True)
CWD, NOFOLLOW, EMPTY = -100, 0x100, 0x1000
NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}
if platform.machine() == "x86_64":
    NUMBERS.update(
        chmod=90,
        fchmod=91,
        chown=92,
        fchown=93,
        lchown=94,
        utime=132,
        setxattr=188,
        lsetxattr=189,
        fsetxattr=190,
        removexattr=197,
        lremovexattr=198,
        fremovexattr=199,
        utimes=235,
        fchownat=260,
        futimesat=261,
        fchmodat=268,
        utimensat=280,
        ioctl=16,
    )
else:
    NUMBERS.update(
        setxattr=5,
        lsetxattr=6,
        fsetxattr=7,
        removexattr=14,
        lremovexattr=15,
        fremovexattr=16,
        fchmod=52,
        fchmodat=53,
        fchownat=54,
        fchown=55,
        utimensat=88,
        ioctl=29,
    )
VALUE = ctypes.create_string_buffer(b"at")
XATTR_ARGS = struct.pack("QII", ctypes.addressof(VALUE), 2, 0)


def call(name, *args):
    words = [ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) if isinstance(a, str) else a for a in args]
    if libc.syscall(ctypes.c_long(NUMBERS[name]), *words) == 0:
        return "ok"
    return errno.errorcode[ctypes.get_errno()]


def times(*numbers):
    return struct.pack("%dq" % len(numbers), *numbers)


def ours(calls):
    return [c for c in calls if c[0] in NUMBERS]


def by_path(path, at=CWD):
    """The calls that follow a symlink."""
    calls = [
        ("fchmodat", at, path, 0o751),
        ("fchmodat2", at, path, 0o752, 0),
        ("fchownat", at, path, -1, os.getgid(), 0),
        ("utimensat", at, path, times(1, 2, 3, 4), 0),
        ("futimesat", at, path, times(5, 6, 7, 8)),
        ("setxattrat", at, path, 0, "user.a", XATTR_ARGS, 16),
        ("removexattrat", at, path, 0, "user.a"),
    ]
    if at == CWD:
        calls += [
            ("chmod", path, 0o753),
            ("chown", path, 1234, 2345),
            ("chown", path, os.getuid(), os.getgid()),
            ("utime", path, times(9, 10)),
            ("utimes", path, times(11, 12, 13, 14)),
            ("setxattr", path, "user.b", b"one", 3, 0),
            ("setxattr", path, "user.b", b"two", 3, os.XATTR_CREATE),
            ("removexattr", path, "user.b"),
        ]
    return ours(calls)


def by_name(path):
    """The calls that do not."""
    return ours(
        [
            ("fchmodat2", CWD, path, 0o754, NOFOLLOW),
            ("lchown", path, 1235, -1),
            ("lchown", path, os.getuid(), -1),
            ("fchownat", CWD, path, -1, os.getgid(), NOFOLLOW),
            ("utimensat", CWD, path, times(15, 0, 16, 0), NOFOLLOW),
            ("lsetxattr", path, "user.c", b"", 0, 0),
            ("lremovexattr", path, "user.c"),
        ]
    )


def by_descriptor(fd):
    return ours(
        [
            ("fchmod", fd, 0o755),
            ("fchmodat2", fd, "", 0o756, EMPTY),
            ("fchown", fd, -1, os.getgid()),
            ("fchownat", fd, "", -1, os.getgid(), EMPTY),
            ("utimensat", fd, None, times(17, 0, 18, 0), 0),
            ("utimensat", fd, "", times(19, 0, 20, 0), EMPTY),
            ("futimesat", fd, None, times(21, 0, 22, 0)),
            ("fsetxattr", fd, "user.d", b"x", 1, 0),
            ("fremovexattr", fd, "user.d"),
            ("setxattrat", fd, None, EMPTY, "user.e", XATTR_ARGS, 16),
            ("removexattrat", fd, "", EMPTY, "user.e"),
        ]
    )
