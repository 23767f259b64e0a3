// Package sandbox makes the kernel confine a command. It starts nothing: the supervisor in package
// rerun calls Prepare, and then Restrict on the thread from which it starts the command.
package sandbox

import (
	"os"
	"runtime"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// A Spec is what one run may see and do.
type Spec struct {
	Tier      record.Tier
	Place     fspath.Place
	Dirs      Dirs
	Env       environ.Env
	Program   string
	Network   bool
	WriteTree bool
	CopyTree  bool
	Stage     Stage
	Readable  []string
	// Hidden is secrets, which stay out of sight whatever else is visible.
	Hidden []string
}

// A Stage says what becomes of a run's writes.
type Stage int

// The stages.
const (
	// Testing is the command. What it writes to the checkout, no other run sees.
	Testing Stage = iota
	// Preparing is a prepare step. The later steps and runs of its site see what it writes.
	Preparing
	// Keeping is a prepare step whose additions to the caches may outlive the invocation.
	Keeping
)

// An Identity is who and where a process is.
type Identity struct {
	UID, GID     int
	PIDNamespace string
}

// Self is this process's Identity.
func Self() Identity {
	namespace, _ := os.Readlink("/proc/self/ns/pid") // empty where there is none
	return Identity{os.Geteuid(), os.Getegid(), namespace}
}

// SeesChildren reports whether the kernel lists a process's children. Outside a PID namespace, that
// is how a whole tree is found and killed.
func SeesChildren() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
}

// Tiers lists the tiers that a mode allows on this system, in the order in which to try them.
func Tiers(mode policy.SandboxMode) []record.Tier {
	switch {
	case mode == policy.SandboxRequired:
		return []record.Tier{record.Namespaces}
	case mode == policy.SandboxOff || runtime.GOOS != "linux":
		return []record.Tier{record.Process}
	}
	return []record.Tier{record.Namespaces, record.Landlock}
}

// A Box is a confinement that is ready for its command.
type Box struct {
	record.Sandbox
	Env environ.Env
	// Checkout is the path at which the command sees the checkout.
	Checkout string
	// known is the path at which the user does.
	known string
	// ruleset is the Landlock ruleset to apply, or nil.
	ruleset *os.File
	mounted []string
}

// Path is where the command sees a path of the host. It differs only for one in the checkout.
func (b *Box) Path(path string) string { return moved(path, b.known, b.Checkout) }

// Paths is Path for the values of variables, and for each entry of those that are lists.
func (b *Box) Paths(env environ.Env) environ.Env {
	after := environ.Env{}
	for name, value := range env {
		if strings.Contains(b.known, ":") { // then no list can hold it
			after[name] = b.Path(value)
			continue
		}
		entries := strings.Split(value, ":")
		for i, entry := range entries {
			entries[i] = b.Path(entry)
		}
		after[name] = strings.Join(entries, ":")
	}
	return after
}

func newBox(spec Spec) *Box {
	checkout := spec.Place.Checkout
	return &Box{Sandbox: record.Sandbox{Tier: spec.Tier}, Env: spec.Env, Checkout: checkout, known: checkout}
}
