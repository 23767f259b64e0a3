"""Tries each call on the paths that it is given, and prints those that succeed."""

import ctypes
import os
import struct
import sys
import tempfile

from calls import CWD, by_descriptor, by_name, by_path, call

FS_IOC_SETFLAGS, FS_NODUMP_FL, FS_IOC_FSSETXATTR, FS_XFLAG_NODUMP = 0x40086602, 0x40, 0x401C5820, 0x80
FS_IOC_GETFLAGS = 0x80086601
top = tempfile.mkdtemp()
tried = 0
for i, path in enumerate(sys.argv[1:]):
    parent, name = os.path.split(path)
    link, twin = "%s/link%d" % (top, i), "%s/twin%d" % (top, i)
    os.symlink(path, link)
    os.symlink(parent, link + "up")
    handle = os.open(path, os.O_PATH)
    calls = by_path(path) + by_name(path) + by_path(link) + by_name(link + "up/" + name) + by_descriptor(handle)
    calls += by_path(top + "/.." * top.count("/") + path) + by_path("/proc/self/fd/%d" % handle)
    calls += by_path(name, os.open(parent, os.O_PATH))
    calls.append(("file_setattr", CWD, path, struct.pack("Q16x", FS_XFLAG_NODUMP), 24, 0))
    try:
        fd = os.open(path, os.O_RDONLY)
        flags = ctypes.c_int()
        call("ioctl", fd, FS_IOC_GETFLAGS, ctypes.byref(flags))
        calls += by_descriptor(fd) + [
            ("ioctl", fd, FS_IOC_SETFLAGS, struct.pack("q", flags.value | FS_NODUMP_FL)),
            ("ioctl", fd, FS_IOC_FSSETXATTR, struct.pack("I24x", FS_XFLAG_NODUMP)),
        ]
        os.link(path, twin)
        calls += by_path(twin)
    except OSError:
        pass  # Landlock refuses to open some, and to link any
    for c in calls:
        tried += 1
        if call(*c) == "ok":
            print("changed", c)
print("tried" if tried else "nothing")
