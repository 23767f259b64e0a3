package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

const (
	plainMount    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnlyMount = unix.MOUNT_ATTR_RDONLY | plainMount
	deviceMount   = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NOEXEC
)

// A tree is the mounts of the new root, by path. They are all made while the host is still in
// sight, and attached only once it is not, so that no path can lead back to it.
type tree struct {
	mounts map[string]int
	err    error
}

func (t *tree) put(path string) func(fd int, err error) {
	return func(fd int, err error) {
		if t.mounts[path] = fd; err != nil && t.err == nil {
			t.err = fmt.Errorf("mounting %s: %w", path, err)
		}
	}
}

// enter replaces this process's root with the view.
func (v *view) enter() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	dirs := v.spec.Dirs
	t, layer := &tree{mounts: map[string]int{}}, sync.OnceValue(v.homeLayer)
	for path, k := range v.paths {
		t.put(path)(v.open(path, k, layer))
	}
	for _, device := range devices {
		if v.node(device).found {
			t.put(device)(bind(device, deviceMount))
		}
	}
	t.put(dirs.Reports())(bind(dirs.Reports(), plainMount))
	t.put("/proc")(create("proc", readOnlyMount|unix.MOUNT_ATTR_NOEXEC))
	t.put("/dev/pts")(create("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, "ptmxmode=0666", "mode=0620"))
	t.put("/dev/shm")(create("tmpfs", plainMount, "size=25%", "mode=1777"))
	if t.err != nil {
		return t.err
	}
	if err := pivot(dirs.run("")); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := v.furnish(t); err != nil {
		return fmt.Errorf("%w: %w", ErrContent, err)
	}
	return nil
}

// furnish fills the new root.
func (v *view) furnish(t *tree) error {
	for _, path := range slices.Sorted(maps.Keys(t.mounts)) {
		if err := attach(t.mounts[path], path); err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	links := map[string]string{"/dev/ptmx": "pts/ptmx", "/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2"}
	for _, path := range slices.DeleteFunc(v.links, v.shows) {
		links[path] = v.nodes[path].target
	}
	for path, target := range links {
		if dir, err := reach(filepath.Dir(path), true); err == nil {
			_ = unix.Symlinkat(target, dir, filepath.Base(path)) // an earlier repeat may have made it
		}
	}
	return errors.Join(mask(v.secrets()), unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: readOnlyMount}))
}

// homeLayer overlays the real home, and returns where, or "" if it cannot. The command never sees
// it whole. One overlay to cut the toolchains out of is much quicker than one for each.
func (v *view) homeLayer() string {
	upper := filepath.Join(v.spec.Dirs.Scratch, "caches")
	fd, err := overlay(v.home, upper, v.spec.Dirs.run("caches"))
	if err != nil || unix.MoveMount(fd, "", unix.AT_FDCWD, upper, unix.MOVE_MOUNT_F_EMPTY_PATH) != nil {
		return ""
	}
	return upper
}

// inHome reports whether the home's overlay can serve a path: a write to it copies every directory above it.
func (v *view) inHome(path string) bool {
	for ; path != v.home && roots.Within(path, v.home); path = filepath.Dir(path) {
		var stat unix.Stat_t
		if os.Geteuid() != 0 && (unix.Lstat(path, &stat) != nil || int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid()) {
			return false
		}
	}
	return path == v.home
}

func (v *view) open(path string, k kind, homeLayer func() string) (int, error) {
	dirs, name := v.spec.Dirs, string(record.Sum([]byte(path))[:16])
	switch {
	case k == checkout && v.spec.WriteTree:
		return bind(path, plainMount)
	case k == checkout:
		return overlay(path, dirs.run("upper"), dirs.run("work"))
	case k == private:
		dir, mode := dirs.run(name), fs.ModeSticky|0o777
		if path == v.home {
			dir, mode = filepath.Join(dirs.Scratch, "home"), 0o755
		}
		if err := errors.Join(os.MkdirAll(dir, mode), os.Chmod(dir, mode)); err != nil {
			return -1, err
		}
		return bind(dir, plainMount)
	// A socket in a read-only bind still reaches its server, and one seen through an overlay does not.
	case k == readOnly && (slices.Contains(systemPaths, path) || landlockABI() >= abiSockets || v.node(path).mode.IsRegular()):
		return bind(path, readOnlyMount)
	}
	attr := uint64(plainMount)
	if k == readOnly {
		attr = readOnlyMount
	}
	if v.inHome(path) && homeLayer() != "" {
		return bind(homeLayer()+strings.TrimPrefix(path, v.home), attr)
	}
	fd, err := overlay(path, filepath.Join(dirs.Scratch, name), dirs.run(name))
	if err != nil { // it has a mount inside it, or a file system that cannot be overlaid
		return bind(path, readOnlyMount)
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: attr})
}

func bind(path string, attr uint64) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return -1, err
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attr})
}

func create(kind string, attr int, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(context)
	for _, option := range options {
		if key, value, ok := strings.Cut(option, "="); ok {
			err = errors.Join(err, unix.FsconfigSetString(context, key, value))
		} else {
			err = errors.Join(err, unix.FsconfigSetFlag(context, key))
		}
	}
	if err = errors.Join(err, unix.FsconfigCreate(context)); err != nil {
		return -1, fmt.Errorf("%s: %w", kind, err)
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attr)
}

func overlay(lower, upper, work string) (int, error) {
	info, err := os.Stat(lower)
	if err != nil {
		return -1, err
	}
	if err := errors.Join(os.MkdirAll(upper, 0o700), os.Mkdir(work, 0o700), os.Chmod(upper, info.Mode())); err != nil {
		return -1, err
	}
	// The top of an overlay shows the upper directory's owner. Only root can make that another user.
	owner := info.Sys().(*syscall.Stat_t)
	_ = os.Chown(upper, int(owner.Uid), int(owner.Gid))
	// volatile: nothing here outlives the run, so nothing needs syncing.
	options := []string{"userxattr", "xino=on", "volatile"}
	for key, dir := range map[string]string{"lowerdir": lower, "upperdir": upper, "workdir": work} {
		// By descriptor, because a comma or a colon in a path would be read as syntax.
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, err
		}
		defer unix.Close(fd)
		options = append(options, key+"=/proc/self/fd/"+strconv.Itoa(fd))
	}
	return create("overlay", plainMount, options...)
}

// pivot makes an empty file system the root, by way of the directory at.
func pivot(at string) error {
	root, err := create("tmpfs", plainMount, "size=1m", "mode=755")
	if err != nil {
		return err
	}
	if err := errors.Join(unix.MoveMount(root, "", unix.AT_FDCWD, at, unix.MOVE_MOUNT_F_EMPTY_PATH), unix.Fchdir(root)); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
}

// find opens a path that has no symlink in it. An earlier repeat may have planted one in HOME.
func find(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// reach is find, and makes what is missing.
func reach(path string, dir bool) (int, error) {
	if fd, err := find(path); !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	parent, err := reach(filepath.Dir(path), true)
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

func isDir(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func attach(mount int, path string) error {
	defer unix.Close(mount)
	target, err := reach(path, isDir(mount))
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(mount, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// mask covers each path with an empty file or directory.
func mask(paths []string) error {
	blanks := map[bool]string{true: "/dev/.empty.d", false: "/dev/.empty"}
	for dir, path := range blanks {
		if _, err := reach(path, dir); err != nil {
			return err
		}
	}
	for _, path := range paths {
		target, err := find(path)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) { // then the command cannot reach it either
			continue
		}
		if err == nil {
			var blank int
			if blank, err = bind(blanks[isDir(target)], readOnlyMount); err == nil {
				err = errors.Join(attach(blank, path), unix.Close(target))
			}
		}
		if err != nil {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
	}
	return nil
}

// unfitForBuilds reports whether a directory is in memory, forbids programs or cannot take an overlay's writes.
func unfitForBuilds(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) != nil || fs.Flags&unix.ST_NOEXEC != 0 ||
		fs.Type == unix.OVERLAYFS_SUPER_MAGIC || fs.Type == unix.NFS_SUPER_MAGIC || fs.Type == unix.TMPFS_MAGIC
}
