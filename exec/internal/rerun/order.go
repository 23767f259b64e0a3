package rerun

import (
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

// An Order picks one run out of those that a Plan allows.
type Order struct {
	// Step is zero for the command, and otherwise counts the prepare steps from 1.
	Step int
	Tier record.Tier
	// Dirs are the executor's own: scratch space, a commit's tree, the kept caches. No Plan names them.
	Dirs scratch.Dirs
	// ProxyPassword is what a step with hosts must show to its proxy.
	ProxyPassword string
}

// launch returns what the order starts, if the Plan has such a thing.
func (o Order) launch(terms gate.Terms) (gate.Launch, error) {
	switch {
	case o.Step == 0:
		return terms.Command, nil
	case o.Step < 0 || o.Step > len(terms.Prepare):
		return gate.Launch{}, record.Because(record.PolicyRefused, "the plan has no prepare step %d", o.Step)
	}
	return terms.Prepare[o.Step-1], nil
}

// A brief is all that a supervisor is told. The supervisor works out the permissions from the Request,
// and takes only the Order on the executor's word. With no Request, it only tries the tier's set-up.
type brief struct {
	Order
	Request *gate.Request
	Hashed  gate.Fingerprint
	// Plan is the digest that the supervisor's own decision must have.
	Plan     record.Digest
	Executor sandbox.Identity
	// MostTasks is the size of the host, as seen from outside the new namespaces.
	MostTasks int
}

// A ticket is a file whose existence shows that a brief comes from an executor of this home. The
// supervisor removes it, so it serves once.
type ticket struct {
	home  home.Dir
	brief []byte
}

func (t ticket) path() string {
	return t.home.State("ticket-" + string(record.Sum(t.brief)))
}

func (t ticket) issue() error {
	if err := os.WriteFile(t.path(), nil, 0o600); err != nil {
		return record.Because(record.LedgerUnavailable, "%v", err)
	}
	return nil
}

func (t ticket) redeem() error {
	if t.home.CheckState() != nil || os.Remove(t.path()) != nil {
		return record.Because(record.PolicyRefused, "the executor did not issue this order")
	}
	return nil
}

// An Ending is how a run ended. With neither an exit code nor a signal, that is not known.
type Ending struct {
	Run record.Run
	// Program is the file that was started.
	Program record.Program
	// Stopped, if not nil, is the limit that ended the run.
	Stopped *record.Result
	// Tree is the checkout as the command left it, or nil. The caller closes it.
	Tree *os.File `json:"-"`
	// TreePath is where the command saw it.
	TreePath string
}

// A reply is a supervisor's last word.
type reply struct {
	Ending
	// Refused is why the host refuses the tier, and Failure any other reason why nothing was started.
	Refused TierRefused
	Failure *record.Result
}

// TierRefused means that the host refuses a tier for good, and that nothing was started.
type TierRefused string

func (e TierRefused) Error() string { return string(e) }
