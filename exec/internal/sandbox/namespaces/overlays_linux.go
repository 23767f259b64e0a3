package namespaces

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/dirfd"
	"fornax-acquire-exec/exec/internal/sandbox/gocache"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// inMemory is where the memory layer has a path of the host. That layer is a tmpfs which overlays take as
// their top lower directory. It stays behind with the host's file systems.
func (r *newRoot) inMemory(path string) string { return r.view.Dirs.InRun("memory") + path }

// makeMemoryLayer gives each omitted path a whiteout, which is how an overlay marks a deleted file. A mount
// for each part of a toolchain that is shown would cost many times more.
func (r *newRoot) makeMemoryLayer() error {
	memory, err := newMount("tmpfs", plainMount)
	if err != nil {
		return err
	}
	if err := attach(memory, r.inMemory("")); err != nil {
		return err
	}
	for path, k := range r.view.Paths {
		if k != sandbox.Omitted {
			continue
		}
		if err := r.mkdirInMemory(filepath.Dir(path)); err != nil {
			return err
		}
		if err := unix.Mknod(r.inMemory(path), unix.S_IFCHR, 0); err != nil {
			return dirfd.PathError("mknod", path, err)
		}
	}
	return r.layOutHome()
}

// sharedHome is the command's HOME within the shared overlay of the user's, which has nothing of that name.
const sharedHome = "/.fornax-acquire-exec-home"

// layOutHome puts the mount points of the command's HOME in the memory layer, because making and removing
// directories on disk is the slowest part of a run. That needs the home's shared overlay to be writable.
func (r *newRoot) layOutHome() error {
	home := r.view.Home
	isPrepared := len(r.homeStack("home").lowers) > 0
	if !r.sharedIsWritable(home) || isPrepared || fspath.LookAt(home+sharedHome).Found {
		return nil
	}
	r.homeIsShared = true
	for _, path := range r.view.Sorted() {
		if !fspath.Within(path, home) || path != home && r.view.Nearest(filepath.Dir(path)) != home {
			continue
		}
		point := sandbox.Rebase(path, home, home+sharedHome)
		if fspath.LookAt(path).Mode.IsRegular() {
			if err := r.writeInMemory(point, nil); err != nil {
				return err
			}
		} else if err := r.mkdirInMemory(point); err != nil {
			return err
		}
	}
	for _, c := range r.view.Caches {
		if c.Name == toolchain.GoBuildCache.Name && c.OnHost && fspath.Within(c.Real, home) {
			return r.writeInMemory(filepath.Join(c.Real, gocache.ExpiryFile), []byte(gocache.Expiry))
		}
	}
	return nil
}

func (r *newRoot) writeInMemory(path string, text []byte) error {
	if err := r.mkdirInMemory(filepath.Dir(path)); err != nil {
		return err
	}
	return os.WriteFile(r.inMemory(path), text, 0o644)
}

// mkdirInMemory makes a directory in the memory layer, whose mode is what an overlay shows.
func (r *newRoot) mkdirInMemory(dir string) error {
	err := os.Mkdir(r.inMemory(dir), 0o700)
	if errors.Is(err, unix.ENOENT) {
		if err := r.mkdirInMemory(filepath.Dir(dir)); err != nil {
			return err
		}
		err = os.Mkdir(r.inMemory(dir), 0o700)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(r.inMemory(dir), 0o755)
}

// overlayWithWhiteouts mounts an overlay of a directory under the memory layer.
// It is read-only unless upper is given.
func (r *newRoot) overlayWithWhiteouts(dir, upper string) (int, error) {
	if err := r.mkdirInMemory(dir); err != nil {
		return -1, err
	}
	return r.mountStack(stack{upper: upper, lowers: []string{r.inMemory(dir), dir}}, growingBase)
}

// showReadOnly shows a directory through an overlay where it can. In a read-only bind, a socket or a
// FIFO still leads to the host.
func (r *newRoot) showReadOnly(path string) (int, error) {
	isSystem := slices.Contains(sandbox.SystemPaths, path) || fspath.Within(path, "/sys")
	if isSystem || fspath.LookAt(path).Mode.IsRegular() {
		return bind(path, readOnlyMount)
	}
	if fd, err := r.bindShared(r.sharedDirFor(path), path, readOnlyMount); err == nil {
		return fd, nil
	}
	if fd, err := r.overlayWithWhiteouts(path, ""); err == nil {
		return fd, nil
	}
	// It has a mount inside it, or a file system that cannot be overlaid.
	for inner, k := range r.view.Paths {
		if k == sandbox.Omitted && fspath.Within(inner, path) && fspath.LookAt(inner).Target == "" {
			r.toMask = append(r.toMask, inner)
		}
	}
	// Landlock cannot keep the command from a FIFO below a directory that it may write.
	if fspath.Within(path, r.view.Home) || fspath.Within(path, "/tmp") || fspath.Within(path, "/var/tmp") {
		r.toMask = append(r.toMask, fifosIn(path)...)
	}
	return bind(path, readOnlyMount)
}

func fifosIn(dir string) []string {
	var fifos []string
	// What we cannot list, the command cannot either.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeNamedPipe {
			fifos = append(fifos, path)
		}
		return nil
	})
	return fifos
}

// sharedDirFor is the directory whose shared overlay holds a path:
// the home for a path in it, and otherwise the first directory of the path.
func (r *newRoot) sharedDirFor(path string) string {
	if fspath.Within(path, r.view.Home) {
		return r.view.Home
	}
	first, _, _ := strings.Cut(path[1:], "/")
	return "/" + first
}

var errNoOverlay = errors.New("it cannot be overlaid")

// bindShared binds a part of a shared overlay. That is an overlay of a wide directory, which the command
// never sees whole. One overlay for all the toolchains in it is much quicker than one for each.
func (r *newRoot) bindShared(dir, path string, attr uint64) (int, error) {
	place, tried := r.shared[dir]
	if !tried {
		place = r.mountShared(dir)
		r.shared[dir] = place
	}
	if place == "" {
		return -1, errNoOverlay
	}
	// An earlier run could write in the caches, and so have put a symlink on the way.
	part, err := find(place + strings.TrimPrefix(path, dir))
	if err != nil {
		return -1, err
	}
	defer unix.Close(part)
	return bind("/proc/self/fd/"+strconv.Itoa(part), attr)
}

// mountShared returns where the overlay is, or "" if there can be none.
func (r *newRoot) mountShared(dir string) string {
	upper := ""
	if r.sharedIsWritable(dir) {
		upper = r.homeStack("shared").upper
	}
	fd, err := r.overlayWithWhiteouts(dir, upper)
	place := r.inMemory("/.shared" + strconv.Itoa(len(r.shared)))
	if err != nil || attach(fd, place) != nil {
		return ""
	}
	return place
}

// sharedIsWritable is true only of the home's, if it has caches that no prepare step is to change.
func (r *newRoot) sharedIsWritable(dir string) bool {
	inside := func(c sandbox.Cache) bool { return c.OnHost && fspath.Within(c.Real, dir) }
	return dir == r.view.Home && r.view.Stage == sandbox.Testing && slices.ContainsFunc(r.view.Caches, inside)
}

// ownedUpToHome reports whether the home's shared overlay can take a path's writes.
// Each write copies up every directory above it.
func (r *newRoot) ownedUpToHome(path string) bool {
	if !fspath.Within(path, r.view.Home) {
		return false
	}
	for ; path != r.view.Home; path = filepath.Dir(path) {
		if !canCopyUp(path) {
			return false
		}
	}
	return true
}

// canCopyUp reports whether an overlay could change a file. An ordinary user's namespace has no other user or group.
func canCopyUp(path string) bool {
	if os.Geteuid() == 0 {
		return true
	}
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid()
}
