package sandbox

import (
	"path/filepath"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A Cache is a toolchain's cache, with the place at which the command looks for it.
type Cache struct {
	toolchain.Cache
	Real string
	// OnHost is set if the user has one there. Only then is it among the view's paths.
	OnHost bool
}

func (p *planner) placeCaches() {
	placed := map[string]bool{}
	for _, tools := range toolchain.Toolchains {
		for _, c := range tools.Caches {
			if spot, ok := p.placeCache(c); ok && !placed[spot.Real] {
				placed[spot.Real] = true
				p.Caches = append(p.Caches, spot)
			}
		}
	}
}

func (p *planner) placeCache(c toolchain.Cache) (Cache, bool) {
	path := Locate(p.Env, c.Variable, c.Path)
	r := p.follow(path)
	switch {
	case !filepath.IsAbs(path), fspath.Within(r.Real, p.Place.Checkout):
		return Cache{}, false
	case p.mayOffer(r) && r.Found && p.host.node(r.Real).Mode.IsDir():
		p.show(r, Cached)
		return Cache{Cache: c, Real: r.Real, OnHost: true}, p.Paths[r.Real] == Cached
	case p.mayOffer(r) && !r.Found && p.inPrivate(r.Real):
		p.keepLinks(r)
		return Cache{Cache: c, Real: r.Real}, true
	case c.Variable == "":
		return Cache{}, false
	}
	// It cannot be made where it is meant to be.
	p.move(c.Variable, SpareCache(p.Home, c))
	return Cache{Cache: c, Real: p.Env[c.Variable]}, true
}

// SpareCache is where a cache goes that cannot be at its usual place.
func SpareCache(home string, c toolchain.Cache) string { return filepath.Join(home, ".caches", c.Name) }
