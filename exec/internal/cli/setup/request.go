package setup

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/fspath"
)

// A Request is the flags of `init`, as they were typed.
type Request struct {
	Wanted
	Presets []string
	// Argv, if not nil, is one command to grant.
	Argv []string
}

// Grant adds what the request asks for to the text of c.
func (r Request) Grant(c *config.Config) (Granted, error) {
	want, err := r.wanted(c)
	if err != nil {
		return Granted{}, err
	}
	return Grant(c, want)
}

// IsBare reports whether the request names nothing to grant.
func (r Request) IsBare() bool {
	namesCommands := len(r.Presets) > 0 || r.Argv != nil
	addsToRules := r.HasHosts() || r.Network || len(r.Services) > 0
	return !namesCommands && len(r.Roots) == 0 && len(r.CIRepos) == 0 && !addsToRules
}

// Propose returns the presets that suit the first root, or else the checkout around us. It leaves out
// those that would add nothing, or cannot be granted here.
func (r Request) Propose(c *config.Config) []prepare.Proposal {
	proposals := []prepare.Proposal{}
	want, err := r.wanted(c)
	if err != nil || len(r.Presets) > 0 || r.Argv != nil || r.HasHosts() || len(r.Services) > 0 {
		return proposals
	}
	dir := want.Around[0]
	top := dir
	if len(want.Roots) == 0 {
		top = c.CheckoutAround(dir)
	}
	inside, _ := filepath.Rel(top, dir) // both are absolute
	for _, proposal := range (prepare.Tree{Files: prepare.Dir(top), Dir: inside}).Projects() {
		alone := Request{Presets: []string{proposal.Preset}, Wanted: Wanted{Roots: r.Roots, Dir: r.Dir}}
		if granted, err := alone.Grant(c); err == nil && len(granted.Changes) > 0 {
			proposals = append(proposals, proposal)
		}
	}
	return proposals
}

// wanted checks the flags against each other, and fills in what they leave to the place where we are.
func (r Request) wanted(c *config.Config) (Wanted, error) {
	want := r.Wanted
	if len(want.RuleNames) > 0 && !r.HasHosts() && len(r.Services) == 0 {
		return want, errors.New("--rule says which rule gets a --fetch-host or a --service, and none was given")
	}
	if want.Forge.Kind != "" || want.Forge.APIURL != "" {
		if want.Forge.Kind == "" || want.Forge.APIURL == "" || len(want.CIRepos) == 0 {
			return want, errors.New("--forge, --api-url and --ci-repo go together")
		}
		want.Forge.Repos = want.CIRepos
		want.CIRepos = nil
		if err := want.Forge.Validate(); err != nil {
			return want, err
		}
	}
	want, err := withRoots(c, want, len(r.Presets) > 0 || r.Argv != nil)
	if err != nil {
		return want, err
	}
	for _, preset := range missing(nil, r.Presets) {
		entry := grants.Entry{Preset: preset}
		if preset == "make" && len(want.Roots) == 1 {
			entry.StepsOf = stepsFor([]string{"make"}, want.tree())
		}
		want.Entries = append(want.Entries, entry)
	}
	if r.Argv != nil {
		entry, err := want.entryFor(r.Argv)
		want.Entries = append(want.Entries, entry)
		return want, err
	}
	return want, nil
}

// tree is the first root, seen from Dir if that is in it.
func (w Wanted) tree() prepare.Tree {
	tree := prepare.Tree{Files: prepare.Dir(w.Roots[0]), Dir: "."}
	if fspath.Within(w.Dir, w.Roots[0]) {
		tree.Dir, _ = filepath.Rel(w.Roots[0], w.Dir) // both are absolute
	}
	return tree
}

// withRoots makes Dir and the roots real paths. With no root given, commands get the checkout around Dir.
func withRoots(c *config.Config, want Wanted, grantsCommands bool) (Wanted, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return want, err
	}
	cwd = fspath.Real(cwd)
	want.Dir, err = realDir("--cwd", cwd, cmp.Or(want.Dir, "."))
	if err != nil {
		return want, err
	}
	typed := want.Roots
	want.Roots = nil
	for _, root := range typed {
		path, err := realDir("--root", cwd, root)
		if err != nil {
			return want, err
		}
		want.Roots = append(want.Roots, path)
	}
	if len(typed) > 0 {
		want.Around = want.Roots
		return want, nil
	}
	want.Around = []string{want.Dir}
	if !grantsCommands {
		return want, nil
	}
	top := c.CheckoutAround(want.Dir)
	if c.HoldsHome(top) && !c.Roots.Holds(top) {
		return want, errors.New(top + " holds the Fornax home, so it is no default for a root: " +
			"run init in a checkout, or give --root")
	}
	want.Roots = []string{top}
	return want, nil
}

func realDir(flag, cwd, typed string) (string, error) {
	typed = config.ExpandTilde(typed)
	path := fspath.Real(fspath.Join(cwd, typed))
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", errors.New(flag + " " + typed + " is not a directory")
	}
	return path, nil
}
