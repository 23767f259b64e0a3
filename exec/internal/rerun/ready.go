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

// A readyRun is a sandbox that stands, with exactly what will be started in it.
type readyRun struct {
	launch gate.Launch
	box    *sandbox.Confinement
	paths  gate.RunPaths
	// files go to the executor: the checkout, and then the doors.
	files []*os.File

	program record.Program
	dir     string
	filled  gate.Filled
}

// build makes a launch's sandbox. In the namespaces tier it replaces this process's root.
func (s *supervisor) build(confinement gate.Confinement, launch gate.Launch) (*readyRun, error) {
	box, err := tiers.Prepare(s.spec(confinement, launch))
	if err != nil {
		return nil, setUpFailure(err)
	}
	doors, proxyPort, err := openDoors(launch, s.Tier)
	if err != nil {
		return nil, setUpFailure(err)
	}
	paths := gate.RunPaths{
		Checkout:       confinement.Place.Checkout,
		CheckoutInView: box.Checkout,
		Reports:        s.Dirs.Reports(),
		Moved:          box.Moved,
		JavaProperties: box.JavaProperties,
		ProxyPort:      proxyPort,
		ProxyPassword:  s.ProxyPassword,
	}
	dir, err := workingDir(confinement.Place, paths)
	if err != nil {
		return nil, err
	}
	// The program is hashed from there too, since a symlink can lead to it through /proc/self/cwd.
	if err := os.Chdir(dir); err != nil {
		return nil, record.Because(record.StartFailed, "%v", err)
	}
	program, err := launch.Find(paths)
	if err != nil {
		return nil, err
	}
	tree, err := os.Open(box.Checkout)
	if err != nil {
		return nil, setUpFailure(err)
	}
	return &readyRun{
		launch:  launch,
		box:     box,
		paths:   paths,
		files:   append([]*os.File{tree}, doors...),
		program: program,
		dir:     dir,
		filled:  launch.Fill(paths),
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

func (s *supervisor) spec(confinement gate.Confinement, launch gate.Launch) sandbox.Spec {
	stage := sandbox.Testing
	switch {
	case launch.Step.Keep:
		stage = sandbox.Keeping
	case launch.IsStep():
		stage = sandbox.Preparing
	}
	return sandbox.Spec{
		Tier:         s.Tier,
		Dirs:         s.Dirs,
		Stage:        stage,
		Place:        confinement.Place,
		WriteTree:    confinement.WriteTree,
		CopyTree:     confinement.CopyTree,
		Hidden:       confinement.Hidden,
		Env:          launch.Env,
		Program:      launch.Program.Path,
		Network:      launch.Network,
		Readable:     launch.Readable,
		NoToolchains: s.Git != nil,
	}
}

// asUserKnows is a path as the user knows it, though it may lie in a private copy.
func (s *readyRun) asUserKnows(path string) string {
	return sandbox.Rebase(path, s.paths.CheckoutInView, s.paths.Checkout)
}

// ending is what the record says of what was started.
func (s *readyRun) ending() Ending {
	ending := Ending{
		Program:   record.Program{Path: s.asUserKnows(s.program.Path), SHA256: s.program.SHA256},
		Relocated: s.filled.Relocated,
		TreePath:  s.box.Checkout,
	}
	for _, word := range s.filled.Argv {
		ending.Argv = append(ending.Argv, s.asUserKnows(word))
	}
	return ending
}
