package rerun

import (
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

// A RunSpec picks one run out of those that a Plan allows.
type RunSpec struct {
	Launch gate.LaunchID
	// Dirs are the executor's own: scratch space, a commit's tree, the kept caches. No Plan names them.
	Dirs scratch.Dirs
	// ProxyPassword is what a step with hosts must show to its proxy.
	ProxyPassword string
}

// A request is all that a supervisor is told. It works out the permissions for itself, from Plan or Git.
// With neither, it only tries the tier's set-up.
type request struct {
	RunSpec
	Tier record.Tier
	Plan *planRequest
	Git  *gitRequest

	Executor sandbox.Identity
	// MostTasks is the size of the host, as seen from outside the new namespaces.
	MostTasks int
}

// A planRequest is what a Plan was made from, beside the config.
type planRequest struct {
	Request gate.Request
	Facts   gate.Facts
	Hashed  gate.Fingerprint
	Salt    gate.Salt
	// Digest is what the supervisor's own Plan must have.
	Digest record.Digest
}

func requestFor(plan gate.Plan) *planRequest {
	host := plan.Host()
	return &planRequest{
		Request: plan.Terms().Request,
		Facts:   plan.Facts(),
		Hashed:  host.Hashed,
		Salt:    host.Salt,
		Digest:  plan.Digest(),
	}
}

// A gitRequest asks for the built-in observe.
type gitRequest struct {
	Checkout string
	Call     gitcmd.Call
}

// A token is a file whose existence shows that a request comes from an executor of this home. The
// supervisor removes it, so it serves once.
type token struct {
	home    home.Dir
	request []byte
}

func (t token) path() string {
	return t.home.State("token-" + string(record.Sum(t.request)))
}

func (t token) issue() error {
	if err := t.home.MakeState(); err != nil {
		return record.Because(record.LedgerUnavailable, "%v", err)
	}
	if err := os.WriteFile(t.path(), nil, 0o600); err != nil {
		return record.Because(record.LedgerUnavailable, "%v", err)
	}
	return nil
}

func (t token) redeem() error {
	if t.home.CheckState() != nil || os.Remove(t.path()) != nil {
		return record.Because(record.PolicyRefused, "the executor did not issue this order")
	}
	return nil
}

// An Outcome is how a run ended. With neither an exit code nor a signal, that is not known.
type Outcome struct {
	Run record.Run
	// Program is the file that was started.
	Program record.Program
	// Argv and Relocated are as in gate.Filled, with the checkout at the path that the user knows.
	Argv, Relocated []string
	// Stopped, if not nil, is the limit that ended the run.
	Stopped *record.Result
	// Tree is the checkout as the command left it, or nil. The caller closes it.
	Tree *os.File `json:"-"`
	// TreePath is where the command saw it.
	TreePath string
}

// A reply is a supervisor's last word.
type reply struct {
	Outcome
	// Refused is why the host refuses the tier, and Failure any other reason why nothing was started.
	Refused TierRefused
	Failure *record.Result
}

// TierRefused means that the host refuses a tier for good, and that nothing was started.
type TierRefused string

func (e TierRefused) Error() string { return string(e) }
