package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/roots"
)

// A kind is how a path of the host appears to the command.
type kind int

// Where two kinds meet at one path, the later wins.
const (
	readOnly   kind = iota
	cache           // overlaid; without overlays it still serves read-only
	buildCache      // overlaid; without overlays the command starts an empty one
	private         // an empty directory stands in its place
	checkout
)

var (
	systemPaths = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /snap
		/sys/devices/system /sys/fs/cgroup /sys/kernel/mm`)
	devices = strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty")
	// tooWide are never shown on the word of PATH or a variable.
	tooWide = strings.Fields("/home /opt /run /srv /tmp /var/tmp /var/lib /proc /dev /sys")
)

// spareHome is the home of a user who has none that we can use.
const spareHome = "/home/sandbox"

// A view is all of the host that the command can see. Every path in it is a real one.
type view struct {
	spec   Spec
	home   string
	paths  map[string]kind
	links  map[string]string // the symlinks on the way to those paths
	hidden []string
}

func newView(spec Spec) *view {
	v := &view{spec: spec, paths: map[string]kind{}, links: map[string]string{}}
	for _, path := range systemPaths {
		v.show(path, readOnly)
	}
	// A service account's home may be / or /usr/sbin, which cannot be made empty.
	v.home = spareHome
	if home := spec.Env["HOME"]; filepath.IsAbs(home) && !spec.Place.Controls(home) && roots.Real(home) != "/" && v.around(roots.Real(home)) == "" {
		v.home, _ = v.follow(home)
	}
	v.paths["/tmp"], v.paths["/var/tmp"], v.paths[v.home] = private, private, private
	v.paths[spec.Place.Checkout] = checkout

	for _, tool := range toolchains {
		if path := tool.locate(spec.Env); v.offer(path, tool.kind) {
			v.hide(tool.secrets(path)...)
		}
	}
	for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
		v.offerPrograms(dir)
	}
	v.offerProgram(spec.Program)
	if spec.Network {
		v.show("/etc/resolv.conf", readOnly)
	}
	for _, path := range spec.Readable {
		if !spec.Place.Controls(path) {
			v.show(path, readOnly)
		}
	}
	v.hide(spec.Hidden...)
	return v
}

// follow resolves a path and notes the symlinks on the way. It reports whether the path exists.
func (v *view) follow(path string) (string, bool) {
	real, rest := "/", strings.Split(path, "/")
	for hops := 0; len(rest) > 0 && hops < 40; {
		next := filepath.Join(real, rest[0])
		info, err := os.Lstat(next)
		if rest = rest[1:]; err != nil {
			return filepath.Join(append([]string{next}, rest...)...), false
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			real = next
			continue
		}
		target, _ := os.Readlink(next)
		if v.links[next], hops = target, hops+1; filepath.IsAbs(target) {
			real = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return real, len(rest) == 0
}

// around returns the nearest path of the view at or above a real path, or "".
func (v *view) around(path string) string {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, ok := v.paths[path]; ok {
			return path
		}
	}
	return ""
}

// shows reports whether the host's own content is visible at a real path.
func (v *view) shows(path string) bool {
	top := v.around(path)
	return top != "" && v.paths[top] != private
}

func (v *view) show(path string, k kind) bool {
	real, ok := v.follow(path)
	if ok && real != "/" && (k != readOnly || !v.shows(real)) {
		v.paths[real] = k
	}
	return ok
}

// offer shows a path that the environment named, unless the checkout has a say in it or it is too wide.
func (v *view) offer(path string, k kind) bool {
	if !filepath.IsAbs(path) || !exists(path) {
		return false
	}
	real := roots.Real(path)
	holds := func(wide string) bool { return roots.Within(wide, real) }
	if holds(v.home) || slices.ContainsFunc(tooWide, holds) || k == readOnly && real == path && v.shows(real) {
		return v.shows(real)
	}
	return !v.spec.Place.Controls(path) && v.show(path, k)
}

// offerPrograms shows a PATH entry, with what its programs link to.
func (v *view) offerPrograms(dir string) {
	if !v.offer(dir, readOnly) || slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir) || v.spec.Place.Controls(dir) {
		return
	}
	for _, path := range installation(roots.Real(dir)) {
		v.offer(path, readOnly)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			v.offerProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

func (v *view) offerProgram(path string) {
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return
	}
	if real := roots.Real(path); v.shows(real) && v.shows(path) || v.spec.Place.Controls(path) {
		return
	}
	for _, needed := range append(installation(filepath.Dir(roots.Real(path))), path) {
		v.offer(needed, readOnly)
	}
}

func (v *view) hide(paths ...string) {
	for _, path := range paths {
		if exists(path) {
			v.hidden = append(v.hidden, roots.Real(path))
		}
	}
}

// secrets lists the hidden paths that would otherwise be visible. A path is hidden whole unless
// the checkout lies in it.
func (v *view) secrets(system []string) []string {
	return slices.DeleteFunc(slices.Concat(v.hidden, system), func(path string) bool {
		inside := func(shown string) bool { return v.paths[shown] != private && roots.Within(shown, path) }
		return roots.Within(v.spec.Place.Checkout, path) || !v.shows(path) && !slices.ContainsFunc(v.sorted(), inside)
	})
}

// sorted lists the paths with each directory before what it holds.
func (v *view) sorted() []string { return slices.SortedFunc(maps.Keys(v.paths), cmp.Compare) }

// systemSecrets lists what the system's configuration keeps from ordinary users. Root's child could
// read it otherwise, and so could a user in the right group.
func systemSecrets(dirs ...string) []string {
	var secrets []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				continue
			}
			path := dir + "/" + entry.Name()
			info, err := entry.Info()
			switch {
			case err != nil:
			case info.Mode()&0o004 == 0 || info.IsDir() && info.Mode()&0o001 == 0:
				secrets = append(secrets, path)
			case info.IsDir():
				secrets = append(secrets, systemSecrets(path)...)
			}
		}
	}
	return secrets
}
