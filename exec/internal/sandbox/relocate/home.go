package relocate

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

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/copytree"
	"fornax-acquire-exec/exec/internal/sandbox/gocache"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/toolchain"
)

// A newHome is a HOME at another path than the user's, in which links stand for the toolchains.
// Keep steps have one, and a site's other steps and runs share another.
type newHome struct {
	view sandbox.View
	// env are the variables that lead into it.
	env environ.Env
	// root keeps us inside it, whatever links an earlier run left there.
	root *os.Root
	// layer holds it and its caches.
	layer string
	// isFilled is set if an earlier run has brought in all that the layer takes from others.
	isFilled bool
	Access
}

// moveHome gives the command a new HOME, with its caches.
func moveHome(c *sandbox.Confinement, v sandbox.View) (Access, error) {
	h := &newHome{view: v, env: maps.Clone(v.Moved), layer: v.Dirs.InSite(scratch.LaneLayer)}
	switch v.Stage {
	case sandbox.Keeping:
		h.layer = v.Dirs.InSite(scratch.KeepLayer)
	case sandbox.Testing:
		h.isFilled = fspath.LookAt(filepath.Join(h.layer, "tested")).Found
	case sandbox.Preparing:
	}
	if err := h.make(); err != nil {
		return Access{}, fmt.Errorf("making a HOME: %w", err)
	}
	c.Moved = h.env
	c.SetJavaProperty("user.home", h.env["HOME"])
	return h.Access, nil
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
	h.Writable = append(h.Writable, home)
	for _, tool := range h.view.ToolHomes {
		if h.view.Env[tool.Variable] != "" {
			h.env[tool.Variable] = h.placeOf(tool)
		}
	}
	for _, c := range h.view.Caches {
		if err := h.provide(c); err != nil {
			return err
		}
	}
	if err := h.linkToolchains(); err != nil {
		return err
	}
	if err := h.fill(home, scratch.NonEmpty(h.fromKeepSteps("home")...), nil); err != nil {
		return err
	}
	if err := h.view.WriteGitIdentity(root.OpenFile, "."); err != nil {
		return err
	}
	return h.noteStage()
}

// placeOf is where a tool's home lies in the new HOME.
func (h *newHome) placeOf(tool sandbox.ToolHome) string {
	return sandbox.Locate(environ.Env{"HOME": h.env["HOME"]}, "", tool.Path)
}

// noteStage leaves the marks by which later runs know what came before them.
func (h *newHome) noteStage() error {
	if h.view.Stage != sandbox.Testing {
		return os.MkdirAll(h.view.Dirs.InSite(scratch.StepsLayer), 0o700)
	}
	h.expireGoTests()
	return os.WriteFile(filepath.Join(h.layer, "tested"), nil, 0o600)
}

func (h *newHome) fromKeepSteps(names ...string) []string {
	if h.view.Stage == sandbox.Keeping {
		return nil
	}
	return []string{h.view.Dirs.InSite(scratch.KeepLayer, filepath.Join(names...))}
}

// provide gives the command a cache: the user's own to read, one that is put together, or none.
func (h *newHome) provide(c sandbox.Cache) error {
	dirs := h.view.Dirs
	sources := slices.Concat(scratch.NonEmpty(h.fromKeepSteps("caches", c.Name)...), dirs.KeptCache(c.Name))
	isKept := h.view.Stage == sandbox.Keeping || dirs.Kept != "" || fspath.LookAt(dirs.InSite(scratch.KeepLayer)).Found
	isUsed := len(sources) > 0 || h.isMarked(c.Cache)
	home := h.env["HOME"]
	place := cmp.Or(sandbox.Locate(environ.Env{"HOME": home}, "", c.Path), sandbox.SpareCache(home, c.Cache))
	mayGrow := isUsed && HasSteps(h.view.Spec)

	switch {
	case c.OnHost && !c.Rebuildable && !mayGrow:
		h.Readable = append(h.Readable, c.Real)
		return h.point(c, place, sandbox.Locate(h.view.Env, c.Variable, c.Path))
	// What keep steps build must be complete by itself, or each run would pay for linking the user's too.
	case c.OnHost && (!c.Rebuildable || isUsed && !isKept):
		sources = append(sources, c.Real)
	// After a keep step even an empty cache must be replaced, since its HOME has a link to the step's own.
	case len(sources) == 0 && !isKept:
		if h.view.Env[c.Variable] != "" {
			h.env[c.Variable] = place
		}
		return nil
	}

	own := filepath.Join(h.layer, "caches", c.Name)
	if err := os.MkdirAll(own, 0o755); err != nil {
		return err
	}
	// Go's build cache goes by the paths of modules, so every stage must see them at the same one.
	alias := dirs.InSite(c.Name)
	if err := os.Remove(alias); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Symlink(own, alias); err != nil {
		return err
	}
	if err := h.point(c, place, alias); err != nil {
		return err
	}
	h.Writable = append(h.Writable, own)
	h.Readable = append(h.Readable, sources...)
	if c.OnHost {
		h.Readable = append(h.Readable, c.Real) // a keep step's links may lead there
	}
	return h.fill(own, sources, c.Sealed)
}

// isMarked reports whether the checkout has one of a cache's marks, in or above the command's directory.
func (h *newHome) isMarked(c toolchain.Cache) bool {
	for dir := h.view.Place.Relative(); ; dir = filepath.Dir(dir) {
		has := func(mark string) bool { return fspath.LookAt(filepath.Join(h.view.Origin(), dir, mark)).Found }
		if slices.ContainsFunc(c.Marks, has) {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

// point makes a cache's variable and its usual place lead to target.
func (h *newHome) point(c sandbox.Cache, place, target string) error {
	if c.Variable != "" {
		h.env[c.Variable] = target
	}
	return h.link(place, target)
}

// fill adds to dir what the sources have and it lacks. An entry that sealed matches is linked, and not copied.
func (h *newHome) fill(dir string, sources []string, sealed []string) error {
	if h.isFilled || len(sources) == 0 {
		return nil
	}
	to, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	for _, source := range sources {
		action := func(entry string) copytree.Action {
			if slices.Contains(h.view.Masked, source+"/"+entry) {
				return copytree.Skip
			}
			if isSealed(entry, sealed) {
				return copytree.Link
			}
			return copytree.Copy
		}
		if err := (copytree.Copier{Action: action}).CopyInto(to, source); err != nil {
			return err
		}
	}
	return nil
}

func isSealed(entry string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := entry
		if !strings.Contains(pattern, "/") {
			name = path.Base(entry)
		}
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// linkToolchains links to what is shown in the user's HOME and tool homes, from the same places in the new ones.
func (h *newHome) linkToolchains() error {
	home := h.env["HOME"]
	var shown []string
	for _, path := range h.view.Sorted() {
		if h.view.Paths[path] == sandbox.ReadOnly {
			shown = append(shown, path)
		}
	}
	for _, path := range slices.Concat(shown, slices.Sorted(maps.Keys(h.view.Links))) {
		place := sandbox.Rebase(path, h.view.Home, home)
		for _, tool := range h.view.ToolHomes {
			if fspath.Within(path, tool.Real) && !fspath.Within(h.view.Home, tool.Real) {
				place = sandbox.Rebase(path, tool.Real, h.placeOf(tool))
			}
		}
		covers := func(tool sandbox.ToolHome) bool { return fspath.Within(h.placeOf(tool), place) }
		if place == path || slices.ContainsFunc(h.view.ToolHomes, covers) {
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
		return sandbox.IfOutOfSpace(err)
	}
	return sandbox.IfOutOfSpace(h.root.Symlink(target, name))
}

func (h *newHome) expireGoTests() {
	gocache.ExpireTests(h.root.OpenFile, sandbox.Locate(environ.Env{"HOME": "."}, "", toolchain.GoBuildCache.Path))
	if own, err := os.OpenRoot(filepath.Join(h.layer, "caches", toolchain.GoBuildCache.Name)); err == nil {
		defer own.Close()
		gocache.ExpireTests(own.OpenFile, ".")
	}
}
