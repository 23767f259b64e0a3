package metadata

import (
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// callsOfThisArch are older forms, which later architectures left out.
var callsOfThisArch = map[uint32]call{
	unix.SYS_CHMOD:     {target: path, change: mode(1)},
	unix.SYS_CHOWN:     {target: path, change: owner(1)},
	unix.SYS_LCHOWN:    {target: pathNoFollow, change: owner(1)},
	unix.SYS_UTIME:     {target: path, change: utimbuf, setsTimes: true},
	unix.SYS_UTIMES:    {target: path, change: timevals(1), setsTimes: true},
	unix.SYS_FUTIMESAT: {target: descriptorIfNoPath(pathAt), change: timevals(2), setsTimes: true},
}

// openFlags has the position of the flags in each call that opens a file.
var openFlags = map[uint32]int{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}

func utimbuf(n seccomp.Notification) (change, error) {
	if n.Arguments[1] == 0 {
		return setTimes(nil), nil
	}
	times, err := readStruct[unix.Utimbuf](n, n.Arguments[1])
	if err != nil {
		return nil, err
	}
	return setTimes([]unix.Timespec{{Sec: times.Actime}, {Sec: times.Modtime}}), nil
}

func timevals(argument int) changeReader {
	return func(n seccomp.Notification) (change, error) {
		if n.Arguments[argument] == 0 {
			return setTimes(nil), nil
		}
		given, err := readStruct[[2]unix.Timeval](n, n.Arguments[argument])
		if err != nil {
			return nil, err
		}
		var times []unix.Timespec
		for _, t := range given {
			if t.Usec < 0 || t.Usec >= 1_000_000 {
				return nil, unix.EINVAL
			}
			times = append(times, unix.Timespec{Sec: t.Sec, Nsec: t.Usec * 1000})
		}
		return setTimes(times), nil
	}
}
