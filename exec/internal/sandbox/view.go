package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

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
	links  []string // the symlinks on the way to those paths
	hidden []string
	nodes  map[string]node
}

func newView(spec Spec) *view {
	v := &view{spec: spec, paths: map[string]kind{}, nodes: map[string]node{}}
	for _, path := range systemPaths {
		v.show(v.follow(path), readOnly)
	}
	// A service account's home may be / or /usr/sbin, which cannot be made empty.
	v.home = spareHome
	if r := v.follow(spec.Env["HOME"]); filepath.IsAbs(spec.Env["HOME"]) && !r.steered && r.real != "/" && v.around(r.real) == "" {
		v.home, v.links = r.real, append(v.links, r.links...)
	}
	v.paths["/tmp"], v.paths["/var/tmp"], v.paths[v.home] = private, private, private
	v.paths[spec.Place.Checkout] = checkout

	readGoSettings(spec.Env)
	for _, tool := range toolchains {
		if path := tool.locate(spec.Env); v.offer(path, tool.kind) {
			v.hide(tool.secrets(path)...)
		} else if tool.kind != readOnly && filepath.IsAbs(path) && v.around(v.follow(path).real) == "" {
			relocate(spec.Env, tool, v.home) // it could not be made where it is meant to be
		}
	}
	for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
		v.offerPrograms(dir)
	}
	v.offerProgram(spec.Program)
	if spec.Network {
		v.show(v.follow("/etc/resolv.conf"), readOnly)
	}
	for _, path := range spec.Readable {
		if r := v.follow(path); !r.steered {
			v.show(r, readOnly)
		}
	}
	v.hide(spec.Hidden...)
	return v
}

// A route is where a path leads, and how.
type route struct {
	real  string
	links []string // the symlinks on the way
	found bool
	// steered is set if the way touches the checkout, which then has a say in where it ends.
	steered bool
}

// A node is what lstat and readlink say of a path.
type node struct {
	mode   fs.FileMode
	target string
	found  bool
}

func (v *view) node(path string) node {
	n, known := v.nodes[path]
	if !known {
		if info, err := os.Lstat(path); err == nil {
			n.mode, n.found = info.Mode(), true
		}
		if n.mode&fs.ModeSymlink != 0 {
			n.target, _ = os.Readlink(path)
		}
		v.nodes[path] = n
	}
	return n
}

func (v *view) follow(path string) route {
	const maxLinks = 40
	r, rest := route{real: "/"}, strings.Split(path, "/")
	for len(rest) > 0 && len(r.links) < maxLinks {
		next := filepath.Join(r.real, rest[0])
		rest, r.steered = rest[1:], r.steered || roots.Within(next, v.spec.Place.Checkout)
		switch n := v.node(next); {
		case !n.found:
			r.real = filepath.Join(append([]string{next}, rest...)...)
			return r
		case n.target == "":
			r.real = next
		default:
			if r.links, rest = append(r.links, next), append(strings.Split(n.target, "/"), rest...); filepath.IsAbs(n.target) {
				r.real = "/"
			}
		}
	}
	r.found = len(rest) == 0 && filepath.IsAbs(path)
	return r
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

func (v *view) show(r route, k kind) {
	if !r.found || r.real == "/" {
		return
	}
	if v.links = append(v.links, r.links...); k != readOnly || !v.shows(r.real) {
		v.paths[r.real] = max(k, v.paths[r.real])
	}
}

// offer shows a path that the environment named, unless the checkout has a say in it or it is too wide.
func (v *view) offer(path string, k kind) bool {
	r := v.follow(path)
	holds := func(wide string) bool { return roots.Within(wide, r.real) }
	if !r.found || r.steered || holds(v.home+"/.local/share") || holds(v.home+"/.config") || slices.ContainsFunc(tooWide, holds) {
		return false
	}
	v.show(r, k)
	return true
}

// offerPrograms shows a PATH entry, with what its programs link to.
func (v *view) offerPrograms(dir string) {
	if !v.offer(dir, readOnly) || slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir) {
		return
	}
	v.offerInstallation(v.follow(dir).real)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			v.offerProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

func (v *view) offerProgram(path string) {
	r := v.follow(path)
	if mode := v.node(r.real).mode; r.found && !r.steered && mode.IsRegular() && mode&0o111 != 0 {
		v.offerInstallation(filepath.Dir(r.real))
		v.show(r, readOnly)
	}
}

// installMarks are what the top of a toolchain's own directory holds, and a home or a project does not.
var installMarks = []string{"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/rustlib", "lib/modules", "include/node", "bin/m2.conf", "Cellar"}

// offerInstallation shows what the programs in a directory need besides themselves.
func (v *view) offerInstallation(bin string) {
	top, name := filepath.Split(bin)
	if name != "bin" && name != "sbin" || v.shows(filepath.Clean(top)) {
		return
	}
	if slices.ContainsFunc(installMarks, func(mark string) bool { return v.node(top + mark).found }) && v.offer(top, readOnly) {
		return
	}
	for _, part := range []string{"lib", "lib64", "libexec", "include"} {
		v.offer(top+part, readOnly)
	}
}

func (v *view) hide(paths ...string) {
	for _, path := range paths {
		if r := v.follow(path); r.found {
			v.hidden = append(v.hidden, r.real)
		}
	}
}

// secrets lists the hidden paths that would otherwise be visible. A path is hidden whole unless
// the checkout lies in it.
func (v *view) secrets() []string {
	paths := v.sorted()
	return slices.DeleteFunc(v.hidden, func(path string) bool {
		inside := func(shown string) bool { return v.paths[shown] != private && roots.Within(shown, path) }
		return roots.Within(v.spec.Place.Checkout, path) || !v.shows(path) && !slices.ContainsFunc(paths, inside)
	})
}

// sorted lists the paths with each directory before what it holds.
func (v *view) sorted() []string { return slices.SortedFunc(maps.Keys(v.paths), cmp.Compare) }

// SystemSecrets lists what the system's configuration keeps from ordinary users. Root's child could
// read it otherwise, and so could a user in the right group. A file's name need not be text.
func SystemSecrets() [][]byte { return unreadable("/etc", "/usr/local/etc") }

func unreadable(dirs ...string) [][]byte {
	var secrets [][]byte
	for _, path := range dirs {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		dir := os.NewFile(uintptr(fd), path)
		entries, _ := dir.ReadDir(-1)
		for _, entry := range entries {
			var stat unix.Stat_t
			switch {
			case entry.Type() == fs.ModeSymlink, unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil:
			case stat.Mode&0o004 == 0 || entry.IsDir() && stat.Mode&0o001 == 0:
				secrets = append(secrets, []byte(path+"/"+entry.Name()))
			case entry.IsDir():
				secrets = append(secrets, unreadable(path+"/"+entry.Name())...)
			}
		}
		dir.Close()
	}
	return secrets
}
