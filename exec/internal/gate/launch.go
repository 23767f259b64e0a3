package gate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
)

// A launcher works out the program, the environment and the readable paths of each launch.
type launcher struct {
	config  *config.Config
	host    Host
	place   fspath.Place
	request Request
	// repository is one outside the checkout, for a run that writes in place. Any other gets a copy.
	repository []string
}

func newLauncher(c *config.Config, host Host, terms Terms) launcher {
	l := launcher{config: c, host: host, place: terms.Place, request: terms.Request}
	if !terms.WriteTree {
		return l
	}
	repo, err := gitdir.Find(l.place.Checkout, c.Roots.Holds)
	if err != nil {
		return l
	}
	if c.Roots.Holds(repo.Common) && repo.BelongsTo(l.place.Checkout) && !fspath.Within(l.place.Checkout, repo.Common) {
		l.repository = []string{repo.Common}
	}
	return l
}

// command also returns the fingerprint of its program. If builtLater is set, a program of the
// checkout need not be there yet.
func (l launcher) command(granted grantedCommand, builtLater bool) (Launch, Fingerprint, error) {
	launch, missing := l.launch(granted.argv, granted.permissions, granted.restrictions)
	launch.Program.HashInRecord = true
	launch.Timeout = l.request.Timeout
	launch.Network = granted.permissions.Network
	launch.HostPorts = granted.permissions.HostPorts

	viewMaySupply := len(launch.Program.InView) > 0 && (builtLater || len(launch.Path) > 0)
	if viewMaySupply {
		return launch, Fingerprint{}, nil
	}
	if missing != nil {
		return launch, Fingerprint{}, missing
	}
	hashed, err := launch.Program.identify(launch.Program.Path, l.host.Hashed)
	launch.Program.SHA256 = hashed.SHA256
	return launch, hashed, err
}

// operators is a launch that the operator's rule spells out. If its program is missing, it fails when it comes to run.
func (l launcher) operators(argv []string, p grants.Permissions) Launch {
	launch, _ := l.launch(argv, p, grants.Restrictions{Pins: l.config.Grants.Restrictions(argv).Pins})
	return launch
}

// withoutCheckout takes no program from the checkout, since that would be the checkout's code.
func (l Launch) withoutCheckout(place fspath.Place) Launch {
	l.Path = nil
	l.Program.InView = nil
	l.Env["PATH"] = pathWithoutCheckout(l.Env["PATH"], place)
	return l
}

// ruleSteps are the operator's own.
func (l launcher) ruleSteps(granted grantedCommand) []Launch {
	var steps []Launch
	for _, step := range granted.permissions.Prepare {
		launch := l.operators(step.Argv, granted.permissions)
		launch.Argv = step.ArgvFor(granted.argv)
		if step.Keep || step.Fetches() {
			delete(launch.Env, "CI") // with it, mise trusts the checkout's config, and so runs its code
		}
		maps.Copy(launch.Env, step.Variables())
		launch.Timeout = max(l.request.Timeout, DefaultTimeout)
		launch.Step = step
		launch.HostPorts = step.LoopbackPorts()
		if step.Keep {
			launch = launch.withoutCheckout(l.place)
		}
		steps = append(steps, launch)
	}
	return steps
}

// repoStep has what its own grant gives, less any network. It has no hosts, and nothing of it is kept.
func (l launcher) repoStep(granted grantedCommand) Launch {
	launch, _ := l.launch(granted.argv, granted.permissions, granted.restrictions)
	launch.Timeout = timeout(0, granted.restrictions)
	launch.Step = grants.Step{Argv: granted.argv}
	launch.Grant = granted.grant
	return launch
}

// launch also returns why the host has no such program, if it has none.
func (l launcher) launch(argv []string, p grants.Permissions, r grants.Restrictions) (launch Launch, missing error) {
	passed := slices.Concat(l.config.PassEnv, p.PassEnv)
	env := Allowlisted(l.host.Env, passed)
	maps.Copy(env, p.Env)

	program, missing := lookUp(argv, env["PATH"], l.place)
	program.Pins = r.Pins
	_, ruleSetsPath := p.Env["PATH"]
	keepsPath := ruleSetsPath || slices.Contains(passed, "PATH") || l.place.Controls(program.Path)
	if !keepsPath {
		env["PATH"] = pathWithoutCheckout(env["PATH"], l.place)
	}
	if !strings.Contains(argv[0], "/") {
		for _, dir := range p.Path {
			program.InView = append(program.InView, filepath.Join(dir, argv[0]))
		}
	}
	return Launch{
		Argv:     argv,
		Program:  program,
		Env:      env,
		Readable: slices.Concat(p.Readable, l.repository),
		Path:     p.Path,
	}, missing
}

// inherited is all of the host's environment that any launch of the Plan gets.
func inherited(c *config.Config, host Host, granted grantedCommand) environ.Env {
	passed := slices.Concat(c.PassEnv, granted.permissions.PassEnv)
	for _, step := range granted.repoSteps {
		passed = append(passed, step.permissions.PassEnv...)
	}
	return Allowlisted(host.Env, passed)
}

// systemPath stands in for an empty PATH, which to a shell and to execvp means the working directory.
const systemPath = "/usr/bin:/bin"

// pathWithoutCheckout is a PATH by which a child finds no program of the checkout's.
func pathWithoutCheckout(path string, place fspath.Place) string {
	return cmp.Or(OutsidePath(path, place), systemPath)
}

// OutsidePath drops the entries of PATH through which the checkout could stand in for a program.
func OutsidePath(path string, place fspath.Place) string {
	steered := func(dir string) bool { return !filepath.IsAbs(dir) || place.Controls(dir) }
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), steered), ":")
}
