package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// stencil is where the layer that leaves out the view's omitted paths has a path of the host. It is
// a file system of its own, which stays behind with the host's.
func (r *newRoot) stencil(path string) string { return r.spec.Dirs.run("stencil") + path }

// makeStencil marks each omitted path as an overlay marks a deleted file. A mount for each part of a
// toolchain that is shown would cost many times more.
func (r *newRoot) makeStencil() error {
	memory, err := create("tmpfs", plainMount)
	if err != nil {
		return err
	}
	if err := attach(memory, r.stencil("")); err != nil {
		return err
	}
	for path, k := range r.view.paths {
		if k != omitted {
			continue
		}
		if err := r.stencilDir(filepath.Dir(path)); err != nil {
			return err
		}
		if err := unix.Mknod(r.stencil(path), unix.S_IFCHR, 0); err != nil {
			return failed("mknod", path, err)
		}
	}
	return r.stencilHome()
}

// sheetHome is the command's HOME within the sheet of the user's, which has nothing of that name.
const sheetHome = "/.fornax-acquire-exec-home"

// stencilHome lays out a new HOME in the stencil, if the home's sheet takes writes anyway. Its mount
// points are then in memory, and making and removing directories on disk is the slowest part of a run.
func (r *newRoot) stencilHome() error {
	home := r.view.home
	isPrepared := len(r.spec.Dirs.homeStack(r.spec.Stage, "home").lowers) > 0
	if !r.sheetTakesWrites(home) || isPrepared || r.host.node(home+sheetHome).Found {
		return nil
	}
	r.homeIsInSheet = true
	for _, path := range r.view.sorted() {
		if !fspath.Within(path, home) || path != home && r.view.around(filepath.Dir(path)) != home {
			continue
		}
		point := moved(path, home, home+sheetHome)
		if r.host.node(path).Mode.IsRegular() {
			if err := r.stencilFile(point, nil); err != nil {
				return err
			}
		} else if err := r.stencilDir(point); err != nil {
			return err
		}
	}
	for _, c := range r.view.caches {
		if c.Name == toolchain.GoBuildCache.Name && c.onHost && fspath.Within(c.real, home) {
			return r.stencilFile(filepath.Join(c.real, goExpiryFile), []byte(goExpiry))
		}
	}
	return nil
}

func (r *newRoot) stencilFile(path string, text []byte) error {
	if err := r.stencilDir(filepath.Dir(path)); err != nil {
		return err
	}
	return os.WriteFile(r.stencil(path), text, 0o644)
}

// stencilDir makes a directory of the stencil, whose mode is what an overlay shows.
func (r *newRoot) stencilDir(dir string) error {
	err := os.Mkdir(r.stencil(dir), 0o700)
	if errors.Is(err, unix.ENOENT) {
		if err := r.stencilDir(filepath.Dir(dir)); err != nil {
			return err
		}
		err = os.Mkdir(r.stencil(dir), 0o700)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(r.stencil(dir), 0o755)
}

// stencilled mounts an overlay of a directory under the stencil. It is read-only unless upper is given.
func (r *newRoot) stencilled(dir, upper string) (int, error) {
	if err := r.stencilDir(dir); err != nil {
		return -1, err
	}
	return r.mountStack(stack{upper: upper, lowers: []string{r.stencil(dir), dir}}, growingBase)
}

// showReadOnly shows a directory through an overlay where it can. In a read-only bind, a socket or a
// FIFO still leads to the host.
func (r *newRoot) showReadOnly(path string) (int, error) {
	if slices.Contains(systemPaths, path) || r.host.node(path).Mode.IsRegular() {
		return bind(path, readOnlyMount)
	}
	if fd, err := r.cut(r.sheetFor(path), path, readOnlyMount); err == nil {
		return fd, nil
	}
	if fd, err := r.stencilled(path, ""); err == nil {
		return fd, nil
	}
	// It has a mount inside it, or a file system that cannot be overlaid.
	for inner, k := range r.view.paths {
		if k == omitted && fspath.Within(inner, path) && r.host.node(inner).Target == "" {
			r.unstencilled = append(r.unstencilled, inner)
		}
	}
	// Landlock cannot keep the command from a FIFO below a directory that it may write.
	if fspath.Within(path, r.view.home) || fspath.Within(path, "/tmp") || fspath.Within(path, "/var/tmp") {
		r.unstencilled = append(r.unstencilled, fifosIn(path)...)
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

// sheetFor is the home for a path in it, and otherwise the first directory of the path.
func (r *newRoot) sheetFor(path string) string {
	if fspath.Within(path, r.view.home) {
		return r.view.home
	}
	first, _, _ := strings.Cut(path[1:], "/")
	return "/" + first
}

var errNoSheet = errors.New("it cannot be overlaid")

// cut binds a part of a sheet: an overlay of a wide directory, which the command never sees whole.
// One overlay for all the toolchains in it is much quicker than one for each.
func (r *newRoot) cut(dir, path string, attr uint64) (int, error) {
	sheet, tried := r.sheets[dir]
	if !tried {
		sheet = r.laySheet(dir)
		r.sheets[dir] = sheet
	}
	if sheet == "" {
		return -1, errNoSheet
	}
	// An earlier run could write in the caches, and so have put a symlink on the way.
	part, err := find(sheet + strings.TrimPrefix(path, dir))
	if err != nil {
		return -1, err
	}
	defer unix.Close(part)
	return bind("/proc/self/fd/"+strconv.Itoa(part), attr)
}

// laySheet returns where the sheet is, or "" if there can be none.
func (r *newRoot) laySheet(dir string) string {
	upper := ""
	if r.sheetTakesWrites(dir) {
		upper = r.spec.Dirs.homeStack(Testing, "sheet").upper
	}
	fd, err := r.stencilled(dir, upper)
	place := r.stencil("/.sheet" + strconv.Itoa(len(r.sheets)))
	if err != nil || attach(fd, place) != nil {
		return ""
	}
	return place
}

// sheetTakesWrites is true only of the home's, if it has caches that no prepare step is to change.
func (r *newRoot) sheetTakesWrites(dir string) bool {
	inside := func(c placedCache) bool { return c.onHost && fspath.Within(c.real, dir) }
	return dir == r.view.home && r.spec.Stage == Testing && slices.ContainsFunc(r.view.caches, inside)
}

// ownedUpToHome reports whether the home's sheet can take a path's writes: each copies every directory above it.
func (r *newRoot) ownedUpToHome(path string) bool {
	if !fspath.Within(path, r.view.home) {
		return false
	}
	uid := os.Geteuid()
	for ; uid != 0 && path != r.view.home; path = filepath.Dir(path) {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil || int(stat.Uid) != uid || int(stat.Gid) != os.Getegid() {
			return false
		}
	}
	return true
}
