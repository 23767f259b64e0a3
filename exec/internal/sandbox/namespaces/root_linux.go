package namespaces

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/dirfd"

	"golang.org/x/sys/unix"
)

// What stands in for a hidden path, in the new root.
const (
	blankDir  = "/dev/.empty.d"
	blankFile = "/dev/.empty"
)

var deviceLinks = map[string]string{
	"/dev/ptmx": "pts/ptmx", "/dev/fd": "/proc/self/fd",
	"/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2",
}

// A newRoot is the namespaces tier's file system in the making. Its mounts are all made while the host
// is still in sight, and attached only once it is not, so that no path can lead back to the host.
type newRoot struct {
	view sandbox.View
	// staging is where the root lies until it takes the host's place.
	staging string
	mounts  map[string]int
	// writable lists the mounts in which the command may open a file for writing.
	writable []string
	// shared has the place of each shared overlay, by the directory that it covers; see bindShared.
	shared map[string]string
	// toMask are the omitted paths that must be masked, since no overlay leaves them out.
	toMask []string
	// homeIsShared is set if the command's HOME is a part of a shared overlay; see layOutHome.
	homeIsShared bool
	overlays     int
}

// enter replaces this process's root with the view.
func (r *newRoot) enter() error {
	if err := r.mountBase(); err != nil {
		return err
	}
	secrets := r.mountSystemSettings()
	if err := r.mountView(); err != nil {
		return err
	}
	hidden := slices.Concat(r.view.Masked, r.toMask, <-secrets)
	if err := pivot(r.staging); err != nil {
		return sandbox.AsRefusal(fmt.Errorf("changing the root: %w", err))
	}
	if err := r.populate(hidden); err != nil {
		return fmt.Errorf("the sandbox's files cannot be put together: %w", err)
	}
	return nil
}

// mountBase makes the mounts that are the same for every checkout, so that a failure here is the host's answer.
func (r *newRoot) mountBase() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return sandbox.AsRefusal(os.NewSyscallError("mount", err))
	}
	fresh := []struct {
		path, kind string
		attr       int
		options    []string
	}{
		{"/", "tmpfs", plainMount, []string{"size=1m", "mode=755"}},
		{"/proc", "proc", readOnlyMount | unix.MOUNT_ATTR_NOEXEC, nil},
		{"/dev/pts", "devpts", unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NOEXEC, []string{"ptmxmode=0666", "mode=0620"}},
		{"/dev/shm", "tmpfs", plainMount, []string{"size=25%", "mode=1777"}},
	}
	for _, m := range fresh {
		fd, err := newMount(m.kind, m.attr, m.options...)
		if err != nil {
			return sandbox.AsRefusal(fmt.Errorf("mounting %s: %w", m.path, err))
		}
		r.mounts[m.path] = fd
	}
	for _, device := range sandbox.Devices {
		fd, err := bind(device, deviceMount)
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err != nil {
			return sandbox.AsRefusal(fmt.Errorf("mounting %s: %w", device, err))
		}
		r.mounts[device] = fd
	}
	r.writable = append(r.writable, "/dev")

	// The reports' directory has its own mount from here on, so its place can serve as the root's.
	r.staging = r.view.Dirs.Reports()
	if err := r.add(r.staging, true, r.bindWritable); err != nil {
		return err
	}
	root := r.mounts["/"]
	delete(r.mounts, "/")
	if err := attach(root, r.staging); err != nil {
		return sandbox.AsRefusal(fmt.Errorf("mounting /: %w", err))
	}
	if err := os.MkdirAll(r.staging+blankDir, 0o755); err != nil {
		return err
	}
	return os.Chmod(r.staging+blankDir, 0o755) // whatever the umask
}

func (r *newRoot) unmount() {
	for _, path := range slices.Sorted(maps.Keys(r.mounts)) {
		_ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW) // it may have gone with its parent
	}
}

// add makes the mount for a path of the new root.
func (r *newRoot) add(path string, writable bool, mount func(path string) (int, error)) error {
	fd, err := mount(path)
	if err != nil {
		return fmt.Errorf("mounting %s: %w", path, err)
	}
	r.mounts[path] = fd
	if writable {
		r.writable = append(r.writable, path)
	}
	return nil
}

// populate fills the new root, and makes the rest of it read-only.
func (r *newRoot) populate(hidden []string) error {
	for _, path := range slices.Sorted(maps.Keys(r.mounts)) {
		if err := attach(r.mounts[path], path); err != nil {
			return fmt.Errorf("mounting %s: %w", path, err)
		}
	}
	if err := r.makeDirsAndLinks(); err != nil {
		return err
	}
	for _, path := range hidden {
		if err := mask(path); err != nil {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
	}
	return unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: readOnlyMount})
}

// makeDirsAndLinks makes what needs no mount, unless an earlier run has left something in the way.
func (r *newRoot) makeDirsAndLinks() error {
	for _, tool := range r.view.ToolHomes {
		if !tool.OnHost {
			continue
		}
		dir, err := findOrMake(tool.Real, true)
		if sandbox.IfOutOfSpace(err) != nil {
			return err
		}
		unix.Close(dir)
	}
	links := maps.Clone(deviceLinks)
	maps.Copy(links, r.view.Links)
	for path, target := range links {
		if r.view.Shows(path) {
			continue
		}
		if err := sandbox.IfOutOfSpace(makeLink(path, target)); err != nil {
			return err
		}
	}
	return nil
}

func makeLink(path, target string) error {
	dir, err := findOrMake(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return unix.Symlinkat(target, dir, filepath.Base(path))
}

// mask covers a path with an empty file or directory.
func mask(path string) error {
	target, err := find(path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) { // then the command cannot reach it either
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	blank := blankFile
	if dirfd.IsDir(target) {
		blank = blankDir
	}
	made, err := findOrMake(blank, dirfd.IsDir(target))
	if err != nil {
		return err
	}
	unix.Close(made)
	mount, err := bind(blank, readOnlyMount)
	if err != nil {
		return err
	}
	return attach(mount, path)
}
