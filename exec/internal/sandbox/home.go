package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A newHome is a HOME at another path than the user's, in which links stand for the toolchains.
// Keep steps have one, and a site's other steps and runs share another.
type newHome struct {
	spec Spec
	view view
	env  environ.Env
	// root keeps us inside it, whatever links an earlier run left there.
	root *os.Root
	// layer holds it and its caches.
	layer string
	// isFilled is set if an earlier run has brought in all that the layer takes from others.
	isFilled bool
	access
}

// moveHome gives the command a new HOME, with its caches.
func (b *Box) moveHome(spec Spec, v view) (access, error) {
	h := &newHome{spec: spec, view: v, env: maps.Clone(v.env), layer: spec.Dirs.site(laneLayer)}
	switch spec.Stage {
	case Keeping:
		h.layer = spec.Dirs.site(keepLayer)
	case Testing:
		h.isFilled = exists(filepath.Join(h.layer, "tested"))
	case Preparing:
	}
	if err := h.make(); err != nil {
		return access{}, fmt.Errorf("making a HOME: %w", err)
	}
	b.Env = h.env
	b.tellJavaOfHome()
	return h.access, nil
}

// tellJavaOfHome is for a HOME that is not the account's, which is the one that Java goes by.
func (b *Box) tellJavaOfHome() { b.addJavaProperty("user.home", b.Env["HOME"]) }

func (b *Box) addJavaProperty(name, value string) {
	b.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(b.Env["JAVA_TOOL_OPTIONS"] + " -D" + name + `="` + value + `"`)
}

func (h *newHome) make() error {
	home := filepath.Join(h.layer, "home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	h.root = root
	h.env["HOME"] = home
	h.writable = append(h.writable, home)
	for _, tool := range h.view.toolHomes {
		if h.env[tool.Variable] != "" {
			h.env[tool.Variable] = filepath.Join(home, tool.Path)
		}
	}
	for _, c := range h.view.caches {
		if err := h.provide(c); err != nil {
			return err
		}
	}
	if err := h.linkToolchains(); err != nil {
		return err
	}
	if err := h.fill(home, inUse(h.fromKeepSteps("home")...), everything); err != nil {
		return err
	}
	return h.noteStage()
}

// noteStage leaves the marks by which later runs know what came before them.
func (h *newHome) noteStage() error {
	if h.spec.Stage != Testing {
		return os.MkdirAll(h.spec.Dirs.site(stepsLayer), 0o700)
	}
	h.expireGoTests()
	return os.WriteFile(filepath.Join(h.layer, "tested"), nil, 0o600)
}

func (h *newHome) fromKeepSteps(names ...string) []string {
	if h.spec.Stage == Keeping {
		return nil
	}
	return []string{h.spec.Dirs.site(keepLayer, filepath.Join(names...))}
}

// provide gives the command a cache: the user's own to read, one that is put together, or none.
func (h *newHome) provide(c placedCache) error {
	dirs := h.spec.Dirs
	sources := slices.Concat(inUse(h.fromKeepSteps("caches", c.Name)...), dirs.kept(c.Name))
	isKept := h.spec.Stage == Keeping || dirs.Kept != "" || exists(dirs.site(keepLayer))
	isUsed := len(sources) > 0 || h.isMarked(c.Cache)
	place := cmp.Or(locate(environ.Env{"HOME": h.env["HOME"]}, "", c.Path), spareCache(h.env["HOME"], c.Cache))
	mayGrow := isUsed && h.spec.hasSteps()

	switch {
	case c.onHost && !c.Rebuildable && !mayGrow:
		h.readable = append(h.readable, c.real)
		return h.point(c, place, locate(h.view.env, c.Variable, c.Path))
	// What keep steps build must be complete by itself, or each run would pay for linking the user's too.
	case c.onHost && (!c.Rebuildable || isUsed && !isKept):
		sources = append(sources, c.real)
	case len(sources) == 0 && h.spec.Stage != Keeping:
		if h.env[c.Variable] != "" {
			h.env[c.Variable] = place
		}
		return nil
	}

	own := filepath.Join(h.layer, "caches", c.Name)
	if err := os.MkdirAll(own, 0o755); err != nil {
		return err
	}
	// Go's build cache goes by the paths of modules, so every stage must see them at the same one.
	alias := dirs.site(c.Name)
	if err := os.Remove(alias); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Symlink(own, alias); err != nil {
		return err
	}
	if err := h.point(c, place, alias); err != nil {
		return err
	}
	h.writable = append(h.writable, own)
	h.readable = append(h.readable, sources...)
	if c.onHost {
		h.readable = append(h.readable, c.real) // a keep step's links may lead there
	}
	return h.fill(own, sources, sealedAreLinked(c.Cache))
}

// isMarked reports whether the checkout has one of a cache's marks, in or above the command's directory.
func (h *newHome) isMarked(c toolchain.Cache) bool {
	for dir := h.spec.Place.Relative(); ; dir = filepath.Dir(dir) {
		has := func(mark string) bool { return exists(filepath.Join(h.spec.origin(), dir, mark)) }
		if slices.ContainsFunc(c.Marks, has) {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// point makes a cache's variable and its usual place lead to target.
func (h *newHome) point(c placedCache, place, target string) error {
	if c.Variable != "" {
		h.env[c.Variable] = target
	}
	return h.link(place, target)
}

func sealedAreLinked(c toolchain.Cache) func(string) treatment {
	return func(entry string) treatment {
		for _, pattern := range c.Sealed {
			name := entry
			if !strings.Contains(pattern, "/") {
				name = path.Base(entry)
			}
			if sealed, _ := path.Match(pattern, name); sealed {
				return linked
			}
		}
		return copied
	}
}

// fill adds to dir what the sources have and it lacks.
func (h *newHome) fill(dir string, sources []string, treat func(string) treatment) error {
	if h.isFilled || len(sources) == 0 {
		return nil
	}
	to, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, source := range sources {
		visible := func(entry string) treatment {
			if slices.Contains(h.view.hidden, source+"/"+entry) {
				return skipped
			}
			return treat(entry)
		}
		if err := (copier{treat: visible}).copyInto(to, source); err != nil {
			return err
		}
	}
	return nil
}

// linkToolchains links to what is shown in the user's HOME and tool homes, from the same places in the new ones.
func (h *newHome) linkToolchains() error {
	home := h.env["HOME"]
	var shown []string
	for _, path := range h.view.sorted() {
		if h.view.paths[path] == readOnly {
			shown = append(shown, path)
		}
	}
	for _, path := range slices.Concat(shown, slices.Sorted(maps.Keys(h.view.links))) {
		place := moved(path, h.view.home, home)
		for _, tool := range h.view.toolHomes {
			if fspath.Within(path, tool.real) && !fspath.Within(h.view.home, tool.real) {
				place = moved(path, tool.real, filepath.Join(home, tool.Path))
			}
		}
		covers := func(tool toolHome) bool { return fspath.Within(filepath.Join(home, tool.Path), place) }
		if place == path || slices.ContainsFunc(h.view.toolHomes, covers) {
			continue
		}
		if err := h.link(place, path); err != nil {
			return err
		}
	}
	return nil
}

// link makes a symlink at a place in the new HOME, unless an earlier run has left something in the way.
func (h *newHome) link(place, target string) error {
	name := strings.TrimPrefix(place, h.env["HOME"]+"/")
	if err := h.root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return ifOutOfSpace(err)
	}
	return ifOutOfSpace(h.root.Symlink(target, name))
}

func (h *newHome) expireGoTests() {
	expireGoTests(h.root.OpenFile, locate(environ.Env{"HOME": "."}, "", toolchain.GoBuildCache.Path))
	if own, err := os.OpenRoot(filepath.Join(h.layer, "caches", toolchain.GoBuildCache.Name)); err == nil {
		defer own.Close()
		expireGoTests(own.OpenFile, ".")
	}
}
