package sandbox

import (
	"os"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/record"
)

// A Confinement is a sandbox that a Backend has prepared.
type Confinement struct {
	record.Sandbox
	// Checkout is the path at which the command sees the checkout, and HostCheckout the one at which the user does.
	Checkout     string
	HostCheckout string
	// Moved are the variables that name another place in the sandbox. One that is empty is unset.
	Moved environ.Env
	// JavaProperties tell Java of those places, as NAME="VALUE", since it reads neither HOME nor TMPDIR.
	JavaProperties []string
	Restrictions
	// Unmount takes away the mounts, which would keep the scratch space from being removed.
	Unmount func()
}

// Restrictions are what package privileges applies to the thread that starts the command.
type Restrictions struct {
	// Capabilities are the bits of those that root's child keeps, besides the ones over files.
	Capabilities uint32
	// StartsNobody lets root start processes as another user, until it calls privileges.KeepUser.
	StartsNobody bool
	// Ruleset is the Landlock ruleset, or nil.
	Ruleset *os.File
	// Seccomp is set to filter system calls. Sockets is then what the filter lets the command make.
	Seccomp bool
	Sockets seccomp.Network
	// Reach is what its sockets may connect to, if they are LoopbackOnly.
	Reach seccomp.Reach
	// SharesProcesses is as in seccomp.Filter.
	SharesProcesses bool
	// Guards need Seccomp.
	Guards []Guard
}

// A Guard gives a protection by answering system calls in the kernel's place. Not every host lets it.
type Guard struct {
	Handlers []seccomp.Handler
	// InForce is called if the host does, to record the protection.
	InForce func(*record.Protections)
}

// NewConfinement is one that changes nothing, for a Backend to fill in.
func NewConfinement(spec Spec) *Confinement {
	return &Confinement{
		Sandbox:      record.Sandbox{Tier: spec.Tier},
		Checkout:     spec.Place.Checkout,
		HostCheckout: spec.Place.Checkout,
		Moved:        environ.Env{},
		Unmount:      func() {},
	}
}

// SetJavaProperty adds to JavaProperties.
func (c *Confinement) SetJavaProperty(name, path string) {
	c.JavaProperties = append(c.JavaProperties, name+`="`+path+`"`)
}
