"""Calls chmod while a thread swaps its own file and the one that it is given, and prints the results seen."""

import ctypes
import os
import sys
import threading

from calls import CWD, call

open("own", "w").close()
paths = [os.fsencode(path) + b"\0" for path in (sys.argv[1], "own")]
descriptors = [os.open(path[:-1], os.O_RDONLY) for path in paths]
text = ctypes.create_string_buffer(4096)
os.symlink("own", "link")
os.dup2(descriptors[1], 99)


def swap():
    while True:
        for path, fd in zip(paths, descriptors):
            ctypes.memmove(text, path, len(path))
            os.dup2(fd, 99)
            os.symlink(path[:-1], "next")
            os.rename("next", "link")


threading.Thread(target=swap, daemon=True).start()
seen, rounds = set(), 0
while rounds < 500 or not {"ok", "EPERM"} <= seen and rounds < 100000:
    seen |= {call("fchmodat", CWD, text, 0o777), call("fchmodat", CWD, "link", 0o777), call("fchmod", 99, 0o777)}
    rounds += 1
print(*sorted(seen & {"ok", "EPERM"}))
