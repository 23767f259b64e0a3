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

// build makes the sandbox for a launch and its services. It may replace this process's root.
func (s *supervisor) build(decided decision) (*group, error) {
	allowed := decided.confinement
	main := decided.launch
	confinement, err := tiers.Prepare(s.sandboxSpec(allowed, main, decided.services))
	if err != nil {
		return nil, setUpFailure(err)
	}
	listeners, proxyPort, err := openListeners(main, s.Tier)
	if err != nil {
		return nil, setUpFailure(err)
	}
	confinement.Reach.Ports = reachablePorts(main, proxyPort)
	addresses, err := chooseAddresses(decided.services, hasOwnLoopback(main, s.Tier))
	if err != nil {
		return nil, setUpFailure(err)
	}
	paths := gate.RunPaths{
		Checkout:       allowed.Place.Checkout,
		CheckoutInView: confinement.Checkout,
		Reports:        s.Dirs.Reports(),
		Moved:          confinement.Moved,
		JavaProperties: confinement.JavaProperties,
		ProxyPort:      proxyPort,
		ProxyPassword:  s.ProxyPassword,
		Services:       addresses,
	}
	dir, err := workingDir(allowed.Place, paths)
	if err != nil {
		return nil, err
	}
	// Programs are hashed from there too, since a symlink can lead to one through /proc/self/cwd.
	if err := os.Chdir(dir); err != nil {
		return nil, record.Because(record.StartFailed, "%v", err)
	}
	g := &group{confinement: confinement, acceptsWeaker: allowed.AcceptsWeaker}
	g.main, err = newMember(main, dir, paths)
	if err != nil {
		return nil, err
	}
	for _, planned := range decided.services {
		service, err := newService(planned, dir, paths)
		if err != nil {
			return nil, err
		}
		g.services = append(g.services, service)
	}
	tree, err := os.Open(confinement.Checkout)
	if err != nil {
		return nil, setUpFailure(err)
	}
	g.files = append([]*os.File{tree}, listeners...)
	return g, nil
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

// sandboxSpec gives the services what the main launch may see and do.
func (s *supervisor) sandboxSpec(allowed gate.Confinement, main gate.Launch, services []gate.Service) sandbox.Spec {
	stage := sandbox.Testing
	switch {
	case main.Step.Keep:
		stage = sandbox.Keeping
	case main.IsStep():
		stage = sandbox.Preparing
	}
	var programs []string
	for _, service := range services {
		programs = append(programs, service.Server.Program.Path, service.Ready.Program.Path)
	}
	return sandbox.Spec{
		Tier:         s.Tier,
		Dirs:         s.Dirs,
		Stage:        stage,
		Place:        allowed.Place,
		WriteTree:    allowed.WriteTree,
		CopyTree:     allowed.CopyTree,
		Hidden:       allowed.Hidden,
		Env:          main.Env,
		Programs:     append(programs, main.Program.Path),
		Network:      main.Network,
		Readable:     main.Readable,
		NoToolchains: s.Git != nil,
	}
}
