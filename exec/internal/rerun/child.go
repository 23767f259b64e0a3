package rerun

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

// backstop is how much longer than it should need we wait for a supervisor.
const backstop = 3 * time.Second

// A child is a supervisor, as the executor sees it.
type child struct {
	cmd     *exec.Cmd
	control controlSocket
	// captures has its own output, and then the log of each service.
	captures []*capture
	// orphans come to us if the supervisor is killed. It is nil in a PID namespace, which dies with it.
	orphans *processTree
	// token is the path of the one that was issued, if any.
	token string
}

// streams are a supervisor's standard ones, which its launch inherits.
type streams struct {
	// input is nil for none, and output is nil if it goes with the errors.
	input, output *os.File
	errors        io.Writer
	// logs has one for each service.
	logs []io.Writer
}

// withHome tells a supervisor where the config is, unless the operator passes that on as they spelled it.
func withHome(env environ.Env, dir home.Dir) environ.Env {
	if _, passed := env["FORNAX_HOME"]; !passed {
		env["FORNAX_HOME"] = string(dir)
	}
	return env
}

func spawnSupervisor(tier record.Tier, network bool, env environ.Env, std streams) (*child, error) {
	control, theirs, err := newControlSocket()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	c := &child{control: control}
	var pipes []*os.File
	for _, to := range append([]io.Writer{std.errors}, std.logs...) {
		captured, err := newCapture(to)
		if err != nil {
			c.close()
			return nil, err
		}
		c.captures = append(c.captures, captured)
		pipes = append(pipes, captured.in)
	}
	if !tiers.Backend(tier).Traits().PIDNamespace {
		c.orphans = newProcessTree()
	}
	c.cmd = &exec.Cmd{
		Path:        self(),
		Args:        []string{supervisorName},
		Env:         env.List(),
		Dir:         "/",
		Stdout:      cmp.Or(std.output, pipes[0]),
		Stderr:      pipes[0],
		ExtraFiles:  append([]*os.File{theirs}, pipes[1:]...),
		SysProcAttr: tiers.Backend(tier).SupervisorAttr(network),
	}
	if std.input != nil {
		c.cmd.Stdin = std.input
	}
	if err := c.cmd.Start(); err != nil {
		c.close()
		return nil, setUpFailure(tiers.Backend(tier).StartError(err))
	}
	for _, captured := range c.captures {
		captured.start()
	}
	return c, nil
}

// close takes what is left in the pipes.
func (c *child) close() {
	c.control.close()
	for _, captured := range c.captures {
		captured.finish()
	}
}

// instruct sends the request, with a token that shows where it comes from.
func (c *child) instruct(dir home.Dir, r request) error {
	r.Executor = sandbox.Self()
	r.MostTasks = int(limits.MostTasks())
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	proof := token{home: dir, request: text}
	if err := proof.issue(); err != nil {
		return err
	}
	c.token = proof.path()
	return c.control.sendRequest(text)
}

// stop asks the supervisor to end its run, and kills it if it does not.
func (c *child) stop() {
	c.control.send(stopByte)
	time.AfterFunc(grace+backstop, func() { _ = c.cmd.Process.Kill() }) // it may have ended already
}

// awaitSandbox hands on the listeners, and returns the checkout. That is nil if the sandbox does not stand.
func (c *child) awaitSandbox(launch gate.Launch, listeners func(Listeners)) *os.File {
	files := c.control.receiveFiles()
	if len(files) == 0 {
		return nil
	}
	serveListeners(launch, files[1:], listeners)
	return files[0]
}

// awaitOutcome waits for the supervisor's reply.
func (c *child) awaitOutcome(tier record.Tier, timeout time.Duration, tree *os.File) (Outcome, error) {
	// The supervisor keeps its own time. This is for one that the command has stopped.
	overdue := time.AfterFunc(timeout+2*grace+backstop, c.stop)
	last, heard := c.control.receiveReply()
	timedOut := !overdue.Stop()

	var failure error
	switch {
	case !heard:
		last.Run = record.Run{Sandbox: record.Sandbox{Tier: tier}, TimedOut: timedOut}
	case last.Refused != "":
		failure = last.Refused
	case last.Failure != nil:
		failure = *last.Failure
	}
	if failure != nil {
		_ = tree.Close() // there may be none
		return Outcome{}, failure
	}
	last.Tree = tree
	return last.Outcome, nil
}

// end returns once the supervisor and all that it started are gone, and their output is read.
func (c *child) end() {
	c.control.close()
	_ = c.cmd.Wait() // the reply says how it went
	if c.orphans != nil {
		c.orphans.kill()
	}
	c.close()
	os.Remove(c.token) // unless the supervisor has redeemed it
}
