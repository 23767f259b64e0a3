//go:build amd64 || arm64

package metadata

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// The kernel's limits on an extended attribute. That on the name counts its NUL.
const (
	maxAttributeName  = 256
	maxAttributeValue = 64 << 10
)

// A change is what a call does to its file. It returns the kernel's error.
type change func(handle) error

// A changeReader copies the arguments that say what to change.
type changeReader func(seccomp.Notification) (change, error)

func mode(argument int) changeReader {
	return func(n seccomp.Notification) (change, error) {
		return func(file handle) error { return unix.Chmod(file.link(), uint32(n.Arguments[argument])) }, nil
	}
}

// owner takes the group from the argument after the user.
func owner(user int) changeReader {
	return func(n seccomp.Notification) (change, error) {
		return func(file handle) error { return unix.Chown(file.link(), n.Int(user), n.Int(user+1)) }, nil
	}
}

func size(n seccomp.Notification) (change, error) {
	return func(file handle) error { return unix.Truncate(file.link(), int64(n.Arguments[1])) }, nil
}

func timespecs(argument int) changeReader {
	return func(n seccomp.Notification) (change, error) {
		if n.Arguments[argument] == 0 {
			return setTimes(nil), nil
		}
		times, err := readStruct[[2]unix.Timespec](n, n.Arguments[argument])
		if err != nil {
			return nil, err
		}
		return setTimes(times[:]), nil
	}
}

// setTimes takes nil for now.
func setTimes(times []unix.Timespec) change {
	return func(file handle) error { return unix.UtimesNanoAt(unix.AT_FDCWD, file.link(), times, 0) }
}

// xattrArgs say where an attribute's value is in the caller's memory, and how to set it.
type xattrArgs struct {
	value, size uint64
	flags       int
}

func setAttribute(n seccomp.Notification) (change, error) {
	return readAttribute(n, n.Arguments[1], xattrArgs{value: n.Arguments[2], size: n.Arguments[3], flags: n.Int(4)})
}

func setAttributeAt(n seccomp.Notification) (change, error) {
	type firstVersion struct {
		Value       uint64
		Size, Flags uint32
	}
	switch size, known := n.Arguments[5], uint64(binary.Size(firstVersion{})); {
	case size < known:
		return nil, unix.EINVAL
	case size > known:
		return nil, unix.E2BIG
	}
	given, err := readStruct[firstVersion](n, n.Arguments[4])
	if err != nil {
		return nil, err
	}
	args := xattrArgs{value: given.Value, size: uint64(given.Size), flags: int(given.Flags)}
	return readAttribute(n, n.Arguments[3], args)
}

func readAttribute(n seccomp.Notification, nameAddress uint64, args xattrArgs) (change, error) {
	name, err := readAttributeName(n, nameAddress)
	if err != nil {
		return nil, err
	}
	if args.size > maxAttributeValue {
		return nil, unix.E2BIG
	}
	value, err := n.Read(args.value, int(args.size))
	if err != nil {
		return nil, err
	}
	return func(file handle) error { return unix.Setxattr(file.link(), name, value, args.flags) }, nil
}

func removeAttribute(argument int) changeReader {
	return func(n seccomp.Notification) (change, error) {
		name, err := readAttributeName(n, n.Arguments[argument])
		if err != nil {
			return nil, err
		}
		return func(file handle) error { return unix.Removexattr(file.link(), name) }, nil
	}
}

func readAttributeName(n seccomp.Notification, address uint64) (string, error) {
	name, err := n.ReadString(address, maxAttributeName)
	if errors.Is(err, unix.ENAMETOOLONG) {
		return "", unix.ERANGE
	}
	return name, err
}

// readStruct copies a value without padding from the caller's memory.
func readStruct[T any](n seccomp.Notification, address uint64) (T, error) {
	var value T
	data, err := n.Read(address, binary.Size(value))
	if err != nil {
		return value, err
	}
	_, err = binary.Decode(data, binary.NativeEndian, &value)
	return value, err
}
