package namespaces

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox/dirfd"
	"fornax-acquire-exec/internal/fspath"

	"golang.org/x/sys/unix"
)

const (
	plainMount    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnlyMount = unix.MOUNT_ATTR_RDONLY | plainMount
	deviceMount   = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NOEXEC
)

// bind returns a copy of the mounts at path, attached nowhere.
func bind(path string, attr uint64) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return -1, err
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attr})
}

// newMount returns a new file system, attached nowhere.
func newMount(kind string, attr int, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, fmt.Errorf("%s: %w", kind, err)
	}
	defer unix.Close(context)
	for _, option := range options {
		if err := configure(context, option); err != nil {
			return -1, fmt.Errorf("%s: %s: %w", kind, option, err)
		}
	}
	if err := unix.FsconfigCreate(context); err != nil {
		return -1, fmt.Errorf("%s: %w", kind, err)
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attr)
}

func configure(context int, option string) error {
	if key, value, ok := strings.Cut(option, "="); ok {
		return unix.FsconfigSetString(context, key, value)
	}
	return unix.FsconfigSetFlag(context, option)
}

// overlay mounts a stack. work must be new, and beside the upper directory. Without an upper one the
// mount is read-only, and needs two lowers.
func overlay(s stack, work string, options ...string) (int, error) {
	dirs := map[string][]string{"lowerdir": s.lowers}
	attr := readOnlyMount
	if s.upper != "" {
		if err := makeUpper(s); err != nil {
			return -1, err
		}
		if err := os.Mkdir(work, 0o700); err != nil {
			return -1, err
		}
		dirs["upperdir"] = []string{s.upper}
		dirs["workdir"] = []string{work}
		attr = plainMount
		options = append(options, "volatile") // nothing here outlives the invocation, so nothing needs syncing
	}
	for key, paths := range dirs {
		var names []string
		for _, path := range paths {
			// By descriptor, because a comma or a colon in a path would be read as syntax.
			fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
			if err != nil {
				return -1, dirfd.PathError("open", path, err)
			}
			defer unix.Close(fd)
			names = append(names, "/proc/self/fd/"+strconv.Itoa(fd))
		}
		options = append(options, key+"="+strings.Join(names, ":"))
	}
	fd, err := newMount("overlay", attr, append(options, "userxattr")...)
	if err != nil || s.upper == "" {
		return fd, err
	}
	// The kernel mounts it read-only, and says nothing, if it has no room for its own files.
	var mounted unix.Statfs_t
	if err := unix.Fstatfs(fd, &mounted); err != nil || mounted.Flags&unix.ST_RDONLY != 0 {
		unix.Close(fd)
		return -1, dirfd.PathError("overlay", work, unix.ENOSPC)
	}
	return fd, nil
}

// makeUpper gives the upper directory the mode and owner of the one below, since the top of an overlay shows its.
func makeUpper(s stack) error {
	if fspath.LookAt(s.upper).Found {
		return nil
	}
	below, err := os.Stat(s.lowers[0])
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.upper, 0o755); err != nil {
		return err
	}
	owner := below.Sys().(*syscall.Stat_t)
	_ = os.Chown(s.upper, int(owner.Uid), int(owner.Gid)) // only root can give it to another user
	return os.Chmod(s.upper, below.Mode())
}

// pivot makes the mount at path the root, and takes the old one away.
func pivot(path string) error {
	if err := unix.Chdir(path); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.Chdir("/")
}

// find opens a path that has no symlink in it. An earlier run may have planted one in HOME.
func find(path string) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, path, how)
}

// openInView is os.OpenFile for a path that an earlier run had a say in. It does not follow the links
// in /proc, which lead to the host's directories that we hold open.
func openInView(path string, flags int, mode fs.FileMode) (*os.File, error) {
	how := &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Mode: uint64(mode), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, how)
	if err != nil {
		return nil, dirfd.PathError("open", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// findOrMake is find, and makes what is missing.
func findOrMake(path string, dir bool) (int, error) {
	if fd, err := find(path); !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	parent, err := findOrMake(filepath.Dir(path), true)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	if dir {
		err = unix.Mkdirat(parent, filepath.Base(path), 0o755)
	} else {
		err = unix.Mknodat(parent, filepath.Base(path), unix.S_IFREG|0o444, 0)
	}
	if err != nil {
		return -1, err
	}
	return find(path)
}

// attach puts a mount at path, and closes it.
func attach(mount int, path string) error {
	defer unix.Close(mount)
	target, err := findOrMake(path, dirfd.IsDir(mount))
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(mount, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}
