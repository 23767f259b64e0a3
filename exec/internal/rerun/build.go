package rerun

import (
	"os"
	"path/filepath"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// build makes the sandbox for some launches, of which the last is the main one. It may replace this
// process's root.
func (s *supervisor) build(allowed gate.Confinement, launches ...gate.Launch) (*group, error) {
	confinement, err := tiers.Prepare(s.sandboxSpec(allowed, launches))
	if err != nil {
		return nil, setUpFailure(err)
	}
	listeners, proxyPort, err := openListeners(launches[len(launches)-1], s.Tier)
	if err != nil {
		return nil, setUpFailure(err)
	}
	confinement.Reach.Ports = reachablePorts(launches[len(launches)-1], proxyPort)
	paths := gate.RunPaths{
		Checkout:       allowed.Place.Checkout,
		CheckoutInView: confinement.Checkout,
		Reports:        s.Dirs.Reports(),
		Moved:          confinement.Moved,
		JavaProperties: confinement.JavaProperties,
		ProxyPort:      proxyPort,
		ProxyPassword:  s.ProxyPassword,
	}
	dir, err := workingDir(allowed.Place, paths)
	if err != nil {
		return nil, err
	}
	// Programs are hashed from there too, since a symlink can lead to one through /proc/self/cwd.
	if err := os.Chdir(dir); err != nil {
		return nil, record.Because(record.StartFailed, "%v", err)
	}
	var members []member
	for _, launch := range launches {
		program, err := launch.Find(paths)
		if err != nil {
			return nil, err
		}
		members = append(members, member{launch: launch, program: program, dir: dir, filled: launch.Fill(paths)})
	}
	tree, err := os.Open(confinement.Checkout)
	if err != nil {
		return nil, setUpFailure(err)
	}
	return &group{
		confinement:   confinement,
		acceptsWeaker: allowed.AcceptsWeaker,
		members:       members,
		files:         append([]*os.File{tree}, listeners...),
	}, nil
}

// workingDir is the command's directory, unless a commit or a step has put a symlink on the way. One through
// /proc leads to the host's directories that we hold open. Any other gives the command other parents
// than those that were searched for what could steer a keep step.
func workingDir(place fspath.Place, paths gate.RunPaths) (string, error) {
	dir := paths.InView(place.Dir)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return "", record.Because(record.StartFailed,
			"in the tree that was to be run, the working directory %s is missing or behind a symlink",
			termtext.Word(place.Relative()))
	}
	return dir, nil
}

// sandboxSpec gives all the launches what the main one may see and do.
func (s *supervisor) sandboxSpec(allowed gate.Confinement, launches []gate.Launch) sandbox.Spec {
	main := launches[len(launches)-1]
	stage := sandbox.Testing
	switch {
	case main.Step.Keep:
		stage = sandbox.Keeping
	case main.IsStep():
		stage = sandbox.Preparing
	}
	var members []sandbox.Launch
	for _, launch := range launches {
		members = append(members, sandbox.Launch{Program: launch.Program.Path, Env: launch.Env})
	}
	return sandbox.Spec{
		Tier:         s.Tier,
		Dirs:         s.Dirs,
		Stage:        stage,
		Place:        allowed.Place,
		WriteTree:    allowed.WriteTree,
		CopyTree:     allowed.CopyTree,
		Hidden:       allowed.Hidden,
		Group:        members,
		Network:      main.Network,
		Readable:     main.Readable,
		NoToolchains: s.Git != nil,
	}
}
