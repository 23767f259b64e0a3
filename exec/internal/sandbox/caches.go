package sandbox

import (
	"path/filepath"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A placedCache is a cache with the place at which the command looks for it.
type placedCache struct {
	toolchain.Cache
	real string
	// onHost is set if the user has one there. Only then is it among the view's paths.
	onHost bool
}

func (p *planner) placeCaches() {
	placed := map[string]bool{}
	for _, tools := range toolchain.Toolchains {
		for _, c := range tools.Caches {
			if spot, ok := p.placeCache(c); ok && !placed[spot.real] {
				placed[spot.real] = true
				p.caches = append(p.caches, spot)
			}
		}
	}
}

func (p *planner) placeCache(c toolchain.Cache) (placedCache, bool) {
	path := locate(p.env, c.Variable, c.Path)
	r := p.follow(path)
	switch {
	case !filepath.IsAbs(path), fspath.Within(r.Real, p.spec.Place.Checkout):
		return placedCache{}, false
	case p.mayOffer(r) && r.Found && p.host.node(r.Real).Mode.IsDir():
		p.show(r, cache)
		return placedCache{Cache: c, real: r.Real, onHost: true}, p.paths[r.Real] == cache
	case p.mayOffer(r) && !r.Found && p.inPrivate(r.Real):
		p.keepLinks(r)
		return placedCache{Cache: c, real: r.Real}, true
	case c.Variable == "":
		return placedCache{}, false
	}
	// It cannot be made where it is meant to be.
	p.env[c.Variable] = spareCache(p.home, c)
	return placedCache{Cache: c, real: p.env[c.Variable]}, true
}

func spareCache(home string, c toolchain.Cache) string { return filepath.Join(home, ".caches", c.Name) }
