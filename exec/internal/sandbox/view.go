package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A Kind is how a path of the host appears to the command.
type Kind int

// The kinds. Where two kinds meet at one path, the later wins.
const (
	Omitted Kind = iota // left out of the read-only directory that holds it
	ReadOnly
	Cached  // writable, while the host's stays as it is
	Private // an empty directory stands in its place
	Checkout
)

func (k Kind) showsHost() bool { return k != Omitted && k != Private }

// spareHome is the home of a user who has none that we can use.
const spareHome = "/home/sandbox"

var (
	// SystemPaths are shown read-only in every view.
	SystemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store", "/snap",
		"/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm", // runtimes size themselves by these
	}
	// Devices are those of the host that the command may use.
	Devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	// tooWide are never shown, or replaced, on the word of PATH or a variable.
	tooWide = []string{
		"/home", "/opt", "/run", "/srv", "/tmp", "/var/tmp", "/var/lib", "/proc", "/dev", "/sys", "/usr/local",
	}
)

// A View is all of the host that the command can see. It is a value: NewView makes it and changes
// nothing, and each backend enforces it in its own way. Every path in it is a real one.
type View struct {
	// Spec is what was asked for.
	Spec
	// Env is the Spec's, with Moved in it.
	Env environ.Env
	// Moved are the variables that must name another place than they did.
	Moved environ.Env
	Home  string
	Paths map[string]Kind
	// Links are the symlinks on the way to those paths, with their targets.
	Links map[string]string
	// Masked lies in what is visible, and is not to be seen.
	Masked    []string
	ToolHomes []ToolHome
	Caches    []Cache
}

// A ToolHome is a directory that tools write in. The command gets a private one.
type ToolHome struct {
	toolchain.Install
	Real   string
	OnHost bool
}

// A planner is a View in the making.
type planner struct {
	View
	host host
}

// NewView decides what a run sees of this host.
func NewView(spec Spec) View { return plan(spec, thisHost()) }

func plan(spec Spec, h host) View {
	p := &planner{host: h}
	p.View = View{
		Spec:  spec,
		Env:   maps.Clone(spec.Env),
		Moved: environ.Env{},
		Paths: map[string]Kind{},
		Links: map[string]string{},
	}
	for _, path := range SystemPaths {
		p.show(p.follow(path), ReadOnly)
	}
	p.placeHome()
	p.Paths["/tmp"] = Private
	p.Paths["/var/tmp"] = Private
	p.Paths[spec.Place.Checkout] = Checkout
	if !spec.NoToolchains {
		p.readGoSettings()
		p.placeToolHomes()
		p.showInstalls()
		p.showPath()
		p.showInterfaces()
	}
	for _, program := range spec.Programs {
		p.showProgram(program)
	}
	if spec.Network {
		p.show(p.follow("/etc/resolv.conf"), ReadOnly)
	}
	p.showObjects()
	p.showReadable()
	if !spec.NoToolchains {
		p.placeCaches()
	}
	if spec.Dirs.Scratch != "" {
		p.Paths[spec.Dirs.Scratch] = Private
	}
	p.makeWayThroughOmissions()
	p.hide(spec.Hidden...)
	p.Masked = slices.DeleteFunc(p.Masked, p.needsNoHiding)
	return p.View
}

// move points a variable at another place.
func (p *planner) move(name, path string) {
	p.Env[name] = path
	p.Moved[name] = path
}

func (p *planner) follow(path string) fspath.Route {
	return fspath.Follow(path, p.Place.Checkout, p.host.node)
}

func (p *planner) placeHome() {
	r := p.follow(p.Env["HOME"])
	// A service account's home may be / or /usr/sbin, which cannot be made empty.
	if r.Steered || r.Real == "/" || p.Nearest(r.Real) != "" {
		r = fspath.Route{Real: spareHome}
		p.move("HOME", spareHome)
	}
	p.Home = r.Real
	p.Paths[p.Home] = Private
	p.keepLinks(r)
}

// showObjects shows each by the very path that was judged.
func (p *planner) showObjects() {
	for _, dir := range p.Dirs.Objects {
		if r := p.follow(dir); r.Real == dir {
			p.show(r, ReadOnly)
		}
	}
}

func (p *planner) showReadable() {
	for _, path := range p.Readable {
		r := p.follow(path)
		isToolHome := slices.ContainsFunc(p.ToolHomes, func(t ToolHome) bool { return t.Real == r.Real })
		switch {
		case r.Steered, !r.Found:
		case isToolHome: // it must stay writable
			p.offerEach(r.Real, []string{"*"})
		case p.Paths[r.Real] == Private, r.Real == "/":
			p.keepLinks(r)
		default:
			maps.DeleteFunc(p.Paths, func(inner string, k Kind) bool {
				return k == Omitted && fspath.Within(inner, r.Real)
			})
			p.show(r, ReadOnly)
		}
	}
}

func (p *planner) keepLinks(r fspath.Route) {
	for _, link := range r.Links {
		p.Links[link] = p.host.node(link).Target
	}
}

func (p *planner) show(r fspath.Route, k Kind) {
	if !r.Found || r.Real == "/" {
		return
	}
	p.keepLinks(r)
	if k != ReadOnly || !p.Shows(r.Real) {
		p.Paths[r.Real] = max(k, p.Paths[r.Real])
	}
}

// mayOffer reports whether the environment's word is enough for a path: the checkout has no say in
// it, and it is not too wide.
func (p *planner) mayOffer(r fspath.Route) bool {
	holds := func(wide string) bool { return fspath.Within(wide, r.Real) }
	holdsUserData := holds(p.Home+"/.local/share") || holds(p.Home+"/.config")
	return !r.Steered && !holdsUserData && !slices.ContainsFunc(tooWide, holds)
}

// offer shows a path that the environment named, if it may.
func (p *planner) offer(path string) {
	if r := p.follow(path); r.Found && p.mayOffer(r) {
		p.show(r, ReadOnly)
	}
}

// makeWayThroughOmissions puts an empty directory in place of an omitted one that holds something of the view.
func (p *planner) makeWayThroughOmissions() {
	for link := range p.Links {
		if k, ok := p.Paths[link]; ok && k == Omitted {
			delete(p.Paths, link)
		}
	}
	for _, path := range slices.Concat(p.Sorted(), slices.Collect(maps.Keys(p.Links))) {
		if above := p.Nearest(filepath.Dir(path)); above != "" && p.Paths[above] == Omitted {
			p.Paths[above] = Private
		}
	}
}

func (p *planner) hide(paths ...string) {
	for _, path := range paths {
		if r := p.follow(path); r.Found {
			p.Masked = append(p.Masked, r.Real)
		}
	}
}

// needsNoHiding is true of a path that is out of sight anyway, or that the checkout lies in.
func (p *planner) needsNoHiding(path string) bool {
	if fspath.Within(p.Place.Checkout, path) {
		return true
	}
	for shown, k := range p.Paths {
		if k.showsHost() && fspath.Within(shown, path) {
			return false
		}
	}
	return !p.Shows(path)
}

// Nearest returns the nearest path of the view at or above a real path, or "".
func (v View) Nearest(path string) string {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, ok := v.Paths[path]; ok {
			return path
		}
	}
	return ""
}

// Shows reports whether the host's own content is visible at a real path.
func (v View) Shows(path string) bool {
	top := v.Nearest(path)
	return top != "" && v.Paths[top].showsHost()
}

// inPrivate reports whether a real path lies in a directory that the command finds empty and can write.
func (v View) inPrivate(path string) bool { return v.Paths[v.Nearest(path)] == Private }

// Sorted lists the paths with each directory before what it holds.
func (v View) Sorted() []string { return slices.Sorted(maps.Keys(v.Paths)) }

// Rebase is path once the directory from is at to.
func Rebase(path, from, to string) string {
	if !fspath.Within(path, from) {
		return path
	}
	return to + strings.TrimPrefix(path, from)
}
