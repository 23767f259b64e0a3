//go:build amd64 || arm64

package metadata

import (
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
)

// A call says how to read one system call's arguments. The numbers in the tables are their positions.
type call struct {
	target    targetReader
	change    changeReader
	setsTimes bool
}

var calls = map[uint32]call{
	unix.SYS_FCHMOD:    {target: descriptor, change: mode(1)},
	unix.SYS_FCHMODAT:  {target: pathAt, change: mode(2)},
	unix.SYS_FCHMODAT2: {target: pathAtWithFlags(3), change: mode(2)},

	unix.SYS_FCHOWN:   {target: descriptor, change: owner(1)},
	unix.SYS_FCHOWNAT: {target: pathAtWithFlags(4), change: owner(2)},

	unix.SYS_UTIMENSAT: {target: descriptorIfNoPath(pathAtWithFlags(3)), change: timespecs(2), setsTimes: true},

	unix.SYS_SETXATTR:      {target: path, change: setAttribute},
	unix.SYS_LSETXATTR:     {target: pathNoFollow, change: setAttribute},
	unix.SYS_FSETXATTR:     {target: descriptor, change: setAttribute},
	unix.SYS_SETXATTRAT:    {target: descriptorIfNoPath(pathAtWithFlags(2)), change: setAttributeAt},
	unix.SYS_REMOVEXATTR:   {target: path, change: removeAttribute(1)},
	unix.SYS_LREMOVEXATTR:  {target: pathNoFollow, change: removeAttribute(1)},
	unix.SYS_FREMOVEXATTR:  {target: descriptor, change: removeAttribute(1)},
	unix.SYS_REMOVEXATTRAT: {target: descriptorIfNoPath(pathAtWithFlags(2)), change: removeAttribute(3)},
}

// inodeIoctls change a file, or its file system, through a descriptor that is open only for reading.
// Tests do not need them, so they are refused for every file.
var inodeIoctls = []uint32{
	unix.FS_IOC_SETFLAGS,
	0x401c5820, // FS_IOC_FSSETXATTR
	0x40087602, // FS_IOC_SETVERSION
	unix.FS_IOC_ENABLE_VERITY,
	unix.FS_IOC_SET_ENCRYPTION_POLICY,
	unix.FS_IOC_ADD_ENCRYPTION_KEY,
	unix.FS_IOC_REMOVE_ENCRYPTION_KEY,
	0x40086604, // EXT4_IOC_SETVERSION
	0x00006609, // EXT4_IOC_MIGRATE
	0x40047211, // FAT_IOCTL_SET_ATTRIBUTES
	0x4004f50d, // F2FS_IOC_SET_PIN_FILE
	0x50009401, // BTRFS_IOC_SNAP_CREATE
	0x5000940e, // BTRFS_IOC_SUBVOL_CREATE
	0x5000940f, // BTRFS_IOC_SNAP_DESTROY
	0x50009417, // BTRFS_IOC_SNAP_CREATE_V2
	0x50009418, // BTRFS_IOC_SUBVOL_CREATE_V2
	0x4008941a, // BTRFS_IOC_SUBVOL_SETFLAGS
	0xc0c89425, // BTRFS_IOC_SET_RECEIVED_SUBVOL
	0xc0c09425, // the same, with the layout of 32-bit programs
	0x5000943f, // BTRFS_IOC_SNAP_DESTROY_V2
}

// A targetReader copies the arguments that name the file.
type targetReader func(seccomp.Notification) (target, error)

func descriptor(n seccomp.Notification) (target, error) {
	if n.Int(0) < 0 {
		return target{}, unix.EBADF
	}
	return target{dir: n.Int(0)}, nil
}

func path(n seccomp.Notification) (target, error) {
	return readPath(n, unix.AT_FDCWD, n.Arguments[0], 0)
}

func pathNoFollow(n seccomp.Notification) (target, error) {
	return readPath(n, unix.AT_FDCWD, n.Arguments[0], unix.AT_SYMLINK_NOFOLLOW)
}

func pathAt(n seccomp.Notification) (target, error) {
	return readPath(n, n.Int(0), n.Arguments[1], 0)
}

func pathAtWithFlags(flags int) targetReader {
	return func(n seccomp.Notification) (target, error) {
		return readPath(n, n.Int(0), n.Arguments[1], n.Int(flags))
	}
}

// descriptorIfNoPath is for the calls in which a null path means the descriptor itself.
func descriptorIfNoPath(otherwise targetReader) targetReader {
	return func(n seccomp.Notification) (target, error) {
		if n.Arguments[1] == 0 && n.Int(0) != unix.AT_FDCWD {
			return descriptor(n)
		}
		return otherwise(n)
	}
}

func readPath(n seccomp.Notification, dir int, address uint64, flags int) (target, error) {
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return target{}, unix.EINVAL
	}
	text, err := n.ReadString(address, unix.PathMax)
	if err != nil {
		return target{}, err
	}
	if text == "" && flags&unix.AT_EMPTY_PATH == 0 {
		return target{}, unix.ENOENT
	}
	return target{dir: dir, path: text, follow: flags&unix.AT_SYMLINK_NOFOLLOW == 0}, nil
}
