package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A kind is how a path of the host appears to the command.
type kind int

// Where two kinds meet at one path, the later wins.
const (
	omitted kind = iota // left out of the read-only directory that holds it
	readOnly
	cache   // writable, while the host's stays as it is
	private // an empty directory stands in its place
	checkout
)

func (k kind) showsHost() bool { return k != omitted && k != private }

// spareHome is the home of a user who has none that we can use.
const spareHome = "/home/sandbox"

var (
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store", "/snap",
		"/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm", // runtimes size themselves by these
	}
	devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	// tooWide are never shown, or replaced, on the word of PATH or a variable.
	tooWide = []string{
		"/home", "/opt", "/run", "/srv", "/tmp", "/var/tmp", "/var/lib", "/proc", "/dev", "/sys", "/usr/local",
	}
)

// A view is all of the host that the command can see. It is a value: planView makes it and changes
// nothing, and each tier enforces it in its own way. Every path in it is a real one.
type view struct {
	env   environ.Env
	home  string
	paths map[string]kind
	// links are the symlinks on the way to those paths, with their targets.
	links map[string]string
	// hidden lies in what is visible, and is not to be seen.
	hidden    []string
	toolHomes []toolHome
	caches    []placedCache
}

// A toolHome is a directory that tools write in. The command gets a private one.
type toolHome struct {
	toolchain.Install
	real   string
	onHost bool
}

// A planner is a view in the making.
type planner struct {
	view
	host host
	spec Spec
}

// planView decides what a run sees of a host.
func planView(spec Spec, h host) view {
	p := &planner{host: h, spec: spec}
	p.view = view{env: maps.Clone(spec.Env), paths: map[string]kind{}, links: map[string]string{}}
	for _, path := range systemPaths {
		p.show(p.follow(path), readOnly)
	}
	p.placeHome()
	p.paths["/tmp"] = private
	p.paths["/var/tmp"] = private
	p.paths[spec.Place.Checkout] = checkout
	p.readGoSettings()
	p.placeToolHomes()
	p.showInstalls()
	p.showPrograms()
	if spec.Network {
		p.show(p.follow("/etc/resolv.conf"), readOnly)
	}
	p.showReadable()
	p.placeCaches()
	if spec.Dirs.Scratch != "" {
		p.paths[spec.Dirs.Scratch] = private
	}
	p.makeWayThroughOmissions()
	p.hide(spec.Hidden...)
	p.hidden = slices.DeleteFunc(p.hidden, p.needsNoHiding)
	return p.view
}

func (p *planner) follow(path string) fspath.Route {
	return fspath.Follow(path, p.spec.Place.Checkout, p.host.node)
}

func (p *planner) placeHome() {
	r := p.follow(p.env["HOME"])
	// A service account's home may be / or /usr/sbin, which cannot be made empty.
	if r.Steered || r.Real == "/" || p.around(r.Real) != "" {
		r = fspath.Route{Real: spareHome}
		p.env["HOME"] = spareHome
	}
	p.home = r.Real
	p.paths[p.home] = private
	p.keepLinks(r)
}

func (p *planner) showReadable() {
	for _, path := range p.spec.Readable {
		r := p.follow(path)
		isToolHome := slices.ContainsFunc(p.toolHomes, func(t toolHome) bool { return t.real == r.Real })
		switch {
		case r.Steered, !r.Found:
		case isToolHome: // it must stay writable
			p.offerEach(r.Real, []string{"*"})
		case p.paths[r.Real] == private, r.Real == "/":
			p.keepLinks(r)
		default:
			maps.DeleteFunc(p.paths, func(inner string, k kind) bool {
				return k == omitted && fspath.Within(inner, r.Real)
			})
			p.show(r, readOnly)
		}
	}
}

func (p *planner) keepLinks(r fspath.Route) {
	for _, link := range r.Links {
		p.links[link] = p.host.node(link).Target
	}
}

func (p *planner) show(r fspath.Route, k kind) {
	if !r.Found || r.Real == "/" {
		return
	}
	p.keepLinks(r)
	if k != readOnly || !p.shows(r.Real) {
		p.paths[r.Real] = max(k, p.paths[r.Real])
	}
}

// mayOffer reports whether the environment's word is enough for a path: the checkout has no say in
// it, and it is not too wide.
func (p *planner) mayOffer(r fspath.Route) bool {
	holds := func(wide string) bool { return fspath.Within(wide, r.Real) }
	holdsUserData := holds(p.home+"/.local/share") || holds(p.home+"/.config")
	return !r.Steered && !holdsUserData && !slices.ContainsFunc(tooWide, holds)
}

// offer shows a path that the environment named, if it may.
func (p *planner) offer(path string) {
	if r := p.follow(path); r.Found && p.mayOffer(r) {
		p.show(r, readOnly)
	}
}

// makeWayThroughOmissions puts an empty directory in place of an omitted one that holds something of the view.
func (p *planner) makeWayThroughOmissions() {
	for link := range p.links {
		if k, ok := p.paths[link]; ok && k == omitted {
			delete(p.paths, link)
		}
	}
	for _, path := range slices.Concat(p.sorted(), slices.Collect(maps.Keys(p.links))) {
		if above := p.around(filepath.Dir(path)); above != "" && p.paths[above] == omitted {
			p.paths[above] = private
		}
	}
}

func (p *planner) hide(paths ...string) {
	for _, path := range paths {
		if r := p.follow(path); r.Found {
			p.hidden = append(p.hidden, r.Real)
		}
	}
}

// needsNoHiding is true of a path that is out of sight anyway, or that the checkout lies in.
func (p *planner) needsNoHiding(path string) bool {
	if fspath.Within(p.spec.Place.Checkout, path) {
		return true
	}
	for shown, k := range p.paths {
		if k.showsHost() && fspath.Within(shown, path) {
			return false
		}
	}
	return !p.shows(path)
}

// around returns the nearest path of the view at or above a real path, or "".
func (v view) around(path string) string {
	for ; path != "/"; path = filepath.Dir(path) {
		if _, ok := v.paths[path]; ok {
			return path
		}
	}
	return ""
}

// shows reports whether the host's own content is visible at a real path.
func (v view) shows(path string) bool {
	top := v.around(path)
	return top != "" && v.paths[top].showsHost()
}

// inPrivate reports whether a real path lies in a directory that the command finds empty and can write.
func (v view) inPrivate(path string) bool { return v.paths[v.around(path)] == private }

// sorted lists the paths with each directory before what it holds.
func (v view) sorted() []string { return slices.Sorted(maps.Keys(v.paths)) }
