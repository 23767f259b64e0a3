package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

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
	spec Spec
	view view
	host host
	// staging is where the root lies until it takes the host's place.
	staging string
	mounts  map[string]int
	// writable lists the mounts in which the command may open a file for writing.
	writable []string
	// sheets are the overlays from which parts are cut, by the directory that each covers; see cut.
	sheets map[string]string
	// unstencilled are the omitted paths that must be masked, since no overlay leaves them out.
	unstencilled []string
	// homeIsInSheet is set if the stencil holds the command's HOME; see stencilHome.
	homeIsInSheet bool
	overlays      int
}

// enter replaces this process's root with the view. It follows begin.
func (r *newRoot) enter() error {
	secrets := r.mountSystemSettings()
	if err := r.mountView(); err != nil {
		return err
	}
	hidden := slices.Concat(r.view.hidden, r.unstencilled, <-secrets)
	if err := pivot(r.staging); err != nil {
		return hostsAnswer(fmt.Errorf("changing the root: %w", err))
	}
	if err := r.furnish(hidden); err != nil {
		return fmt.Errorf("the sandbox's files cannot be put together: %w", err)
	}
	return nil
}

// begin makes the mounts that are the same for every checkout, so that a failure here is the host's answer.
// It needs no view.
func (r *newRoot) begin() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return hostsAnswer(os.NewSyscallError("mount", err))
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
		fd, err := create(m.kind, m.attr, m.options...)
		if err != nil {
			return hostsAnswer(fmt.Errorf("mounting %s: %w", m.path, err))
		}
		r.mounts[m.path] = fd
	}
	for _, device := range devices {
		fd, err := bind(device, deviceMount)
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err != nil {
			return hostsAnswer(fmt.Errorf("mounting %s: %w", device, err))
		}
		r.mounts[device] = fd
	}
	r.writable = append(r.writable, "/dev")

	// The reports' directory has its own mount from here on, so its place can serve as the root's.
	r.staging = r.spec.Dirs.Reports()
	if err := r.add(r.staging, true, r.bindWritable); err != nil {
		return err
	}
	root := r.mounts["/"]
	delete(r.mounts, "/")
	if err := attach(root, r.staging); err != nil {
		return hostsAnswer(fmt.Errorf("mounting /: %w", err))
	}
	if err := os.MkdirAll(r.staging+blankDir, 0o755); err != nil {
		return err
	}
	return os.Chmod(r.staging+blankDir, 0o755) // whatever the umask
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

// furnish fills the new root, and makes the rest of it read-only.
func (r *newRoot) furnish(hidden []string) error {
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
	for _, tool := range r.view.toolHomes {
		if !tool.onHost {
			continue
		}
		dir, err := reach(tool.real, true)
		if ifOutOfSpace(err) != nil {
			return err
		}
		unix.Close(dir)
	}
	links := maps.Clone(deviceLinks)
	maps.Copy(links, r.view.links)
	for path, target := range links {
		if r.view.shows(path) {
			continue
		}
		if err := ifOutOfSpace(makeLink(path, target)); err != nil {
			return err
		}
	}
	return nil
}

func makeLink(path, target string) error {
	dir, err := reach(filepath.Dir(path), true)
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
	if isDir(target) {
		blank = blankDir
	}
	made, err := reach(blank, isDir(target))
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
