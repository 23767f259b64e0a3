// Package process is the backend of the process tier, which confines nothing.
package process

import (
	"syscall"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/relocate"
)

// Backend is a sandbox.Backend whose supervisor is an ordinary process.
type Backend struct{}

// Traits implements sandbox.Backend.
func (Backend) Traits() sandbox.Traits { return sandbox.Traits{Unconfined: true} }

// SupervisorAttr asks only for a session.
func (Backend) SupervisorAttr(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// StartError is never a refusal, since the start asks nothing of the host.
func (Backend) StartError(err error) error { return err }

// Enter has nothing to do.
func (Backend) Enter(sandbox.Identity) error { return nil }

// Prepare leaves the command in the user's own directories, unless it needs a copy.
func (Backend) Prepare(view sandbox.View) (*sandbox.Confinement, error) {
	c := sandbox.NewConfinement(view.Spec)
	c.Protections.ProcessTree = sandbox.SeesChildren()
	hasSteps := relocate.HasSteps(view.Spec)
	if view.Dirs.Source == "" && !view.CopyTree && !hasSteps {
		return c, nil
	}
	if _, err := relocate.Apply(c, view, relocate.Options{NewHome: hasSteps, LinkSiblings: true}); err != nil {
		return nil, err
	}
	return c, nil
}
