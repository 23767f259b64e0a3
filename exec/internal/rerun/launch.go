package rerun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

// backstop is how much longer than the grace period we wait for a supervisor that was told to stop.
const backstop = 3 * time.Second

// An order tells a supervisor what to do. With no Request, it only tries the tier's set-up.
type order struct {
	Request  Request
	Tier     record.Tier
	Dirs     sandbox.Dirs
	Executor sandbox.Identity
	Secrets  [][]byte
}

// An ending is a supervisor's one reply.
type ending struct {
	record.Run
	// SetUp is why the tier cannot be used, and Refusal why the command was not started.
	SetUp   setUpError
	Refusal *record.Result
	tree    *os.File
}

// A setUpError means that the host refused a tier, and that the command was not started.
type setUpError string

func (e setUpError) Error() string { return string(e) }

// ticket is the file whose existence shows that the executor wrote an order, after the gates, the
// approval and the ledger. The supervisor removes it, so it serves once.
func ticket(dir home.Dir, order []byte) string {
	return dir.State("ticket-" + string(record.Sum(order)))
}

func (j *Job) launch(ctx context.Context, o order, out io.Writer) (ending, error) {
	var issued string
	defer func() { os.Remove(issued) }()
	issue := func() ([]byte, error) {
		if o.Executor = sandbox.Self(); o.Tier != record.Process {
			o.Secrets = j.secrets()
		}
		text, err := json.Marshal(o)
		issued = ticket(j.config.Home, text)
		if err = errors.Join(err, os.WriteFile(issued, nil, 0o600)); err != nil {
			return nil, record.Because(record.LedgerUnavailable, "%v", err)
		}
		return text, nil
	}
	// The supervisor keeps its own time. This is for one that the command has stopped.
	ctx, cancel := context.WithTimeout(ctx, j.request.Timeout+grace+backstop)
	defer cancel()
	env := append(j.env.List(), "FORNAX_HOME="+string(j.config.Home))
	end, err := supervised(ctx, sandbox.SupervisorAttr(o.Tier, j.NeedsNetwork()), env, issue, out)
	if end.Sandbox.Tier == "" {
		end.Sandbox.Tier, end.TimedOut = o.Tier, errors.Is(ctx.Err(), context.DeadlineExceeded)
	}
	return end, err
}

// TryTier does a tier's whole set-up on an empty directory, and runs nothing in it.
func TryTier(ctx context.Context, tier record.Tier) (record.Sandbox, error) {
	scratch, err := sandbox.NewScratch(nowhere, "")
	if err != nil {
		return record.Sandbox{}, err
	}
	defer scratch.Close()
	issue := func() ([]byte, error) {
		return json.Marshal(order{Tier: tier, Dirs: sandbox.Dirs{Scratch: scratch.Path}, Executor: sandbox.Self()})
	}
	end, err := supervised(ctx, sandbox.SupervisorAttr(tier, false), sandbox.ParseEnv(os.Environ()).Allowed(nil).List(), issue, io.Discard)
	if err == nil && end.Sandbox.Tier == "" {
		err = errors.New("the supervisor died")
	}
	return end.Sandbox, err
}

// supervised starts a supervisor and sees it to its end. The socket between us carries the order
// and the reply, and is the lifeline: when it closes, the supervisor kills all that it started.
func supervised(ctx context.Context, attr *syscall.SysProcAttr, env []string, issue func() ([]byte, error), out io.Writer) (ending, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return ending{}, err
	}
	defer ours.Close()
	output, err := newCapture(out)
	if err != nil {
		return ending{}, errors.Join(err, theirs.Close())
	}
	defer output.finish()
	family := newFamily()
	cmd := &exec.Cmd{
		Path: self(), Args: []string{supervisorName}, Env: env, Dir: "/", SysProcAttr: attr,
		Stdout: output.in, Stderr: output.in, ExtraFiles: []*os.File{theirs},
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return ending{}, setUpError(fmt.Sprintf("starting the supervisor: %v", errors.Unwrap(err)))
	}
	output.start()
	defer func() {
		_ = cmd.Wait() // the reply says how it went
		family.kill()  // what a killed supervisor left has come to us
	}()
	order, err := issue() // made while the supervisor starts up
	if err != nil {
		ours.Close()
		return ending{}, err
	}
	if _, err := ours.Write(append(order, '\n')); err != nil {
		return ending{}, setUpError("the supervisor did not start")
	}
	defer context.AfterFunc(ctx, func() {
		_, _ = ours.Write([]byte{stopByte}) // it may have ended already
		time.AfterFunc(grace+backstop, func() { _ = cmd.Process.Kill() })
	})()

	end := receive(ours)
	switch {
	case end.SetUp != "":
		return end, end.SetUp
	case end.Refusal != nil:
		return end, *end.Refusal
	}
	return end, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline"), nil
}

// send writes a reply: one byte that may carry a descriptor, then JSON.
func send(socket *os.File, end ending) error {
	var rights []byte
	if end.tree != nil {
		rights = unix.UnixRights(int(end.tree.Fd()))
	}
	if err := unix.Sendmsg(int(socket.Fd()), []byte{' '}, rights, nil, 0); err != nil {
		return err
	}
	return json.NewEncoder(socket).Encode(end)
}

// receive returns the zero ending, which has no exit status, if the supervisor dies without a reply.
func receive(socket *os.File) ending {
	var end ending
	control := make([]byte, unix.CmsgSpace(4))
	size, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		_, size, _, _, err = unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, 0)
	}
	if err != nil || json.NewDecoder(socket).Decode(&end) != nil {
		return ending{}
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:size]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			end.tree = os.NewFile(uintptr(fds[0]), "checkout")
		}
	}
	return end
}
