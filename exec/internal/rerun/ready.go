package rerun

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/egress"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/safedir"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// A readyRun is a sandbox that stands, with exactly what will be started in it.
type readyRun struct {
	terms  gate.Terms
	launch gate.Launch
	box    *sandbox.Confinement
	// files go to the executor: the checkout, and then the doors.
	files []*os.File

	program record.Program
	dir     string
	env     environ.Env
	// executed has the argv, and how to treat the runner at a timeout and at its end.
	executed toolchain.Instrumented
}

// build turns the terms of a Plan into a readyRun. In the namespaces tier it replaces this process's root.
func build(terms gate.Terms, order Order) (*readyRun, error) {
	launch, err := order.launch(terms)
	if err != nil {
		return nil, err
	}
	gate.TrustDirectories(launch.Env, safedir.For(terms.Place.Checkout, launch.Env))
	box, err := tiers.Prepare(specOf(terms, launch, order))
	if err != nil {
		return nil, setUpFailure(err)
	}
	dir, err := workingDir(terms.Place, box)
	if err != nil {
		return nil, err
	}
	// The program is hashed from there too, since a symlink can lead to it through /proc/self/cwd.
	if err := os.Chdir(dir); err != nil {
		return nil, record.Because(record.StartFailed, "%v", err)
	}
	executed := toolchain.Instrumented{Argv: slices.Clone(launch.Argv)}
	if order.Step == 0 {
		executed, err = instrument(terms, order, box)
		if err != nil {
			return nil, err
		}
	}
	view := gate.View{Checkout: box.Checkout, Home: box.Env["HOME"]}
	program, err := launch.Find(view)
	if err != nil {
		return nil, err
	}
	tree, err := os.Open(box.Checkout)
	if err != nil {
		return nil, setUpFailure(err)
	}
	doors, proxy, err := openDoors(launch, order.Tier)
	if err != nil {
		return nil, setUpFailure(err)
	}

	// In a private copy, a word that is a path into the checkout must lead into the copy.
	for i, word := range executed.Argv {
		executed.Argv[i] = box.Path(word)
	}
	env := maps.Clone(box.Env)
	maps.Copy(env, box.Paths(executed.Env))
	env["PWD"] = dir
	if len(launch.Path) > 0 {
		env["PATH"] = prependPath(launch.Path, view, env["PATH"])
	}
	if proxy != "" {
		egress.AddVariables(env, proxy, order.ProxyPassword)
	}
	return &readyRun{
		terms:    terms,
		launch:   launch,
		box:      box,
		files:    append([]*os.File{tree}, doors...),
		program:  program,
		dir:      dir,
		env:      env,
		executed: executed,
	}, nil
}

func instrument(terms gate.Terms, order Order, box *sandbox.Confinement) (toolchain.Instrumented, error) {
	root, err := os.OpenRoot(box.Checkout)
	if err != nil {
		return toolchain.Instrumented{}, setUpFailure(err)
	}
	defer root.Close()
	command := terms.RunnerCommand(order.Dirs.Reports())
	command.Scripts = toolchain.ReadScripts(command.Argv, root.FS(), terms.Place.Relative())
	return toolchain.Instrument(command)
}

// workingDir is the command's directory, unless a commit or a step has put a symlink on the way. One through
// /proc leads to the host's directories that we hold open. Any other gives the command other parents
// than those that were searched for what could steer a keep step.
func workingDir(place fspath.Place, box *sandbox.Confinement) (string, error) {
	dir := box.Path(place.Dir)
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return "", record.Because(record.StartFailed,
			"in the tree that was to be run, the working directory %s is missing or behind a symlink",
			termtext.Word(place.Relative()))
	}
	return dir, nil
}

func specOf(terms gate.Terms, launch gate.Launch, order Order) sandbox.Spec {
	stage := sandbox.Testing
	switch {
	case launch.Step.Keep:
		stage = sandbox.Keeping
	case order.Step > 0:
		stage = sandbox.Preparing
	}
	return sandbox.Spec{
		Tier:      order.Tier,
		Dirs:      order.Dirs,
		Stage:     stage,
		Place:     terms.Place,
		WriteTree: terms.WriteTree,
		CopyTree:  terms.CopyTree,
		Hidden:    terms.Hidden,
		Env:       launch.Env,
		Program:   launch.Program.Path,
		Network:   launch.Network,
		Readable:  launch.Readable,
	}
}

func prependPath(entries []string, view gate.View, path string) string {
	var dirs []string
	for _, entry := range entries {
		// PATH cannot spell a colon, and the halves would name other directories.
		if dir := view.Resolve(entry); !strings.Contains(dir, ":") {
			dirs = append(dirs, dir)
		}
	}
	if path != "" {
		dirs = append(dirs, path)
	}
	return strings.Join(dirs, ":")
}

// reported is the program with its path as the user knows it, though it may lie in a private copy.
func (s *readyRun) reported() record.Program {
	program := s.program
	if rest, ok := strings.CutPrefix(program.Path, s.box.Checkout+"/"); ok {
		program.Path = filepath.Join(s.terms.Place.Checkout, rest)
	}
	return program
}
