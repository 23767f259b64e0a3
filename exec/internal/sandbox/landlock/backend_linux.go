// Package landlock is the backend that enforces a view with Landlock and seccomp alone, where the host
// gives no namespaces.
package landlock

import (
	"os"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/hostname"
	"fornax-acquire-exec/exec/internal/sandbox/metadata"
	"fornax-acquire-exec/exec/internal/sandbox/process"
	"fornax-acquire-exec/exec/internal/sandbox/relocate"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

const sharedMemory = "/dev/shm"

// Backend is a sandbox.Backend. Its supervisor is started as the process tier's is.
type Backend struct{ process.Backend }

// Traits has none of what needs a namespace.
func (Backend) Traits() sandbox.Traits { return sandbox.Traits{} }

// Prepare gives the command new directories, and a ruleset that allows only those and the view.
func (Backend) Prepare(view sandbox.View) (*sandbox.Confinement, error) {
	c := sandbox.NewConfinement(view.Spec)
	r, err := newRuleset(c, allRights)
	if err != nil {
		return nil, err
	}
	secrets := make(chan []string, 1)
	go func() { secrets <- sandbox.SystemSecrets(view.Spec, sandbox.Etc, sandbox.LocalEtc) }()
	access, err := relocate.Apply(c, view, relocate.Options{NewHome: true, LinkSiblings: len(view.Readable) > 0})
	if err != nil {
		return nil, err
	}
	tmp := view.Dirs.InRun("t")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, err
	}
	c.Moved["TMPDIR"] = tmp
	c.SetJavaProperty("java.io.tmpdir", tmp)
	access.Writable = append(access.Writable, tmp)

	r.secrets = slices.Concat(view.Masked, view.Dirs.Withheld(), <-secrets)
	if err := r.allowView(view, access); err != nil {
		return nil, err
	}
	c.Seccomp = true
	c.SharesProcesses = true
	writable := r.classifyWritable(view)
	c.Guards = append(c.Guards, metadata.Guards(writable)...)
	c.Sockets = seccomp.LoopbackOnly
	c.Reach.OpenSocket = metadata.OwnSockets(writable)
	if hosts, err := hostname.Read(); err == nil {
		c.Reach.OwnName = hosts.Outward()
	}
	if view.Network {
		c.Sockets = seccomp.AnySocket
	}
	c.Protections = record.Protections{
		ProcessTree: sandbox.SeesChildren(),
		Checkout:    c.LandlockABI >= abiTruncate && !view.WritesInPlace(),
		HostWrites:  c.LandlockABI >= abiTruncate,
		HostReads:   true,
		HostSockets: c.LandlockABI >= ABISockets,
		Signals:     c.LandlockABI >= ABIScopes,
	}
	return c, nil
}

// allowView grants the view, and what was laid out in place of mounts.
func (r *ruleset) allowView(view sandbox.View, access relocate.Access) error {
	r.gaps = []string{view.Dirs.Scratch}
	var shown []string
	for path, k := range view.Paths {
		if k == sandbox.ReadOnly {
			shown = append(shown, path)
		} else if k != sandbox.Cached {
			r.gaps = append(r.gaps, path)
		}
	}
	// The host's /dev/shm is open because process pools need it, so what is not the command's must be cut out.
	for _, path := range view.Hidden {
		secret := fspath.Real(path)
		if fspath.Within(secret, sharedMemory) && !fspath.Within(view.Place.Checkout, secret) {
			r.secrets = append(r.secrets, secret)
		}
	}
	// The Fornax home is a secret, yet it holds the kept caches and may hold the scratch space.
	ours := func(path string) bool {
		return fspath.Within(path, view.Dirs.Scratch) || view.Dirs.Kept != "" && fspath.Within(path, view.Dirs.Kept)
	}
	for rights, paths := range map[uint64][]string{
		readRights:  slices.Concat(shown, access.Readable),
		writeRights: slices.Concat(sandbox.Devices, []string{sharedMemory}, access.Writable),
	} {
		for _, path := range paths {
			grant := r.allow
			if ours(path) {
				grant = r.add
			}
			if err := grant(rights, path); err != nil {
				return err
			}
		}
	}
	return r.add(readRights, "/proc")
}

// classifyWritable says whose the places are that the ruleset lets the command write. The devices are the host's.
func (r *ruleset) classifyWritable(view sandbox.View) metadata.Writable {
	writable := metadata.Writable{Truncation: r.handled&ll.AccessFSTruncate == 0}
	for _, path := range r.writable {
		resolved := fspath.Real(path)
		switch {
		case fspath.Within(path, view.Dirs.Scratch):
			writable.Private = append(writable.Private, resolved)
		case view.WritesInPlace() && fspath.Within(path, view.Place.Checkout):
			writable.InPlace = append(writable.InPlace, resolved)
		case fspath.Within(path, sharedMemory):
			writable.Shared = append(writable.Shared, resolved)
		}
	}
	return writable
}
