package sandbox

import "syscall"

// A Backend is one tier. Package tiers finds it by its name.
type Backend interface {
	Traits() Traits
	// SupervisorAttr is how the executor must start the supervisor.
	SupervisorAttr(network bool) *syscall.SysProcAttr
	// StartError classes the error of that start: it is ErrRefused if the host does not give the tier.
	StartError(err error) error
	// Enter is the supervisor's first call.
	Enter(executor Identity) error
	// Prepare does the whole set-up for the view's group, in the supervisor. It may replace that process's root.
	Prepare(view View) (*Confinement, error)
}

// Traits are what is true of every run in a tier.
type Traits struct {
	// OwnLoopback is set if a run without the network has a loopback of its own.
	OwnLoopback bool
	// OwnSharedMemory is set if /dev/shm is the run's alone.
	OwnSharedMemory bool
	// PIDNamespace is set if the supervisor is PID 1, so that all it started dies with it.
	PIDNamespace bool
	// KeepsCheckoutPath is set if even a copy or a commit appears at the checkout's own path.
	KeepsCheckoutPath bool
	// Unconfined is set if the command can write wherever the user can.
	Unconfined bool
}
