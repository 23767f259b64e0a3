package metadata

import "golang.org/x/sys/unix"

var callsOfThisArch map[uint32]call

// openFlags has the position of the flags in each call that opens a file.
var openFlags = map[uint32]int{unix.SYS_OPENAT: 2}
