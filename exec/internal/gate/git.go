package gate

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitcmd"
)

// gitTimeout is no real limit: git answers for as long as its attempt lasts, and ends with it.
const gitTimeout = 365 * 24 * time.Hour

// Git allows the built-in observe: the host's git, with fixed words, about one checkout. It needs no
// intent or approval, since it runs none of the checkout's code and changes nothing. Its zero value
// allows nothing.
type Git struct {
	confinement Confinement
	// searchPath has no entry that the checkout controls.
	searchPath string
	// readable admits the repositories that the checkout's .git may lead to.
	readable fspath.Filter
}

// AllowGit applies both gates to a request that runs no command and only needs to name a commit: gate 1
// must allow process_spawn, and gate 2 the directory. A supervisor calls it again before it starts git.
func AllowGit(c *config.Config, host environ.Env, dir string) (Git, error) {
	if err := c.Policy.Allows(policy.ProcessSpawn); err != nil {
		return Git{}, err
	}
	place, err := c.Locate(dir)
	if err != nil {
		return Git{}, err
	}
	return newGit(c, host, place), nil
}

func newGit(c *config.Config, host environ.Env, place fspath.Place) Git {
	confinement := defaultConfinement(c, place)
	confinement.Limits = c.Policy.Ceiling.Limits // the operator's own are sized for tests
	confinement.AcceptsWeaker = true             // none of the checkout's code runs
	return Git{confinement: confinement, searchPath: OutsidePath(host["PATH"], place), readable: c.Roots.Holds}
}

// Confinement has the checkout that git is asked about, and the tiers in which it may run.
func (g Git) Confinement() Confinement { return g.confinement.clone() }

// Readable admits the repositories that the checkout's .git may lead to.
func (g Git) Readable() fspath.Filter { return g.readable }

// Launch says how to make one call. The call's own directory takes the place of the checkout, of which
// git sees only the objects.
func (g Git) Launch(call gitcmd.Call) (Confinement, Launch, error) {
	if g.readable == nil {
		return Confinement{}, Launch{}, errors.New("the gates have not allowed git")
	}
	argv := call.Command.Argv()
	if argv == nil {
		return Confinement{}, Launch{}, fmt.Errorf("%q is not one of the commands that git is given", call.Command)
	}
	for _, dir := range call.Objects {
		// Who may read them was judged by these very paths. Only UTF-8 reaches a supervisor unchanged.
		if fspath.Real(dir) != dir || !utf8.ValidString(dir) {
			return Confinement{}, Launch{}, fmt.Errorf("%q is no longer a directory with a plain, UTF-8 path", dir)
		}
	}
	program, err := lookUp(argv, g.searchPath, g.confinement.Place)
	if err != nil {
		return Confinement{}, Launch{}, err
	}
	env := environ.Env{"PATH": filepath.Dir(program.Path)}
	maps.Copy(env, call.Env())
	launch := Launch{Argv: argv, Program: program, Env: env, Readable: slices.Clone(call.Objects), Timeout: gitTimeout}

	confinement := g.Confinement()
	confinement.Place = fspath.Place{Dir: call.GitDir, Checkout: call.GitDir}
	confinement.WriteTree = true
	return confinement, launch, nil
}
