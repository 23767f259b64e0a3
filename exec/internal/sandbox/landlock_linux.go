package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/roots"
)

// The Landlock versions that brought what we use.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiIoctl    = 5
	abiScopes   = 6
	abiSockets  = 9
)

const (
	readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	// Connecting to a socket from outside the sandbox is granted nowhere.
	writeRights = (ll.AccessFSResolveUnix - 1) &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
)

// landlockABI is zero or less without Landlock.
func landlockABI() int {
	abi, _ := ll.LandlockGetABIVersion()
	return abi
}

// rules is a Landlock ruleset in the making. go-landlock's own would restrict every thread.
type rules struct {
	fd      int
	handled uint64
	secrets []string
}

// newRules denies the rights that this kernel knows, and signals and abstract sockets that lead out.
func (b *Box) newRules(denied uint64) (*rules, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, hostsAnswer(fmt.Errorf("landlock: %w", err))
	}
	for since, right := range map[int]uint64{
		abiRefer: ll.AccessFSRefer, abiTruncate: ll.AccessFSTruncate, abiIoctl: ll.AccessFSIoctlDev, abiSockets: ll.AccessFSResolveUnix,
	} {
		if abi < since {
			denied &^= right
		}
	}
	attr := ll.RulesetAttr{HandledAccessFS: denied}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return nil, fmt.Errorf("landlock: %w", err)
	}
	b.LandlockABI, b.ruleset = abi, os.NewFile(uintptr(fd), "landlock")
	return &rules{fd: fd, handled: denied}, nil
}

func (r *rules) add(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // what we cannot open stays denied
	}
	defer unix.Close(fd)
	if !isDir(fd) {
		rights &= fileRights
	}
	if err := ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights & r.handled, ParentFd: fd}, 0); err != nil {
		return fmt.Errorf("landlock: %s: %w", path, err)
	}
	return nil
}

// allow grants rights under path, but not on the secrets there. Landlock has no exceptions, so it
// grants each sibling on the way to a secret.
func (r *rules) allow(path string, rights uint64) error {
	if slices.ContainsFunc(r.secrets, func(secret string) bool { return roots.Within(path, secret) }) {
		return nil
	}
	if !slices.ContainsFunc(r.secrets, func(secret string) bool { return roots.Within(secret, path) }) {
		return r.add(path, rights)
	}
	err := r.add(path, ll.AccessFSReadDir)
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			err = errors.Join(err, r.allow(filepath.Join(path, entry.Name()), rights))
		}
	}
	return err
}

// scope adds to the namespaces what they leave open, where Landlock can: signals to the supervisor,
// and the host's sockets that lie in a visible directory or in a shared network.
func (b *Box) scope() error {
	if landlockABI() < abiScopes {
		return nil
	}
	r, err := b.newRules(ll.AccessFSResolveUnix | ll.AccessFSRefer)
	if err != nil {
		return err
	}
	return r.add("/", ll.AccessFSRefer)
}

// fence confines the command to the view with Landlock alone. Nothing can be overlaid, so the
// checkout is writable and the caches are not.
func (b *Box) fence(v *view) error {
	r, err := b.newRules(ll.AccessFSResolveUnix<<1 - 1)
	if err != nil {
		return err
	}
	v.paths["/dev/shm"] = cache // the host's own, so any secret in it must be fenced off
	r.secrets = slices.DeleteFunc(v.secrets(), func(secret string) bool { return roots.Within(v.spec.Dirs.Scratch, secret) })
	home, tmp := filepath.Join(v.spec.Dirs.Scratch, "home"), v.spec.Dirs.run("t")
	err = errors.Join(os.MkdirAll(home, 0o700), os.Mkdir(tmp, 0o700), r.add("/proc", readRights))
	for _, path := range slices.Concat(devices, []string{"/dev/shm", home, tmp, v.spec.Dirs.Reports(), v.spec.Place.Checkout}) {
		err = errors.Join(err, r.allow(path, writeRights))
	}
	for path, k := range v.paths {
		if k == readOnly || k == cache {
			err = errors.Join(err, r.allow(path, readRights))
		}
	}
	b.moveHome(v, home)
	b.Env["TMPDIR"] = tmp
	b.Env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(b.Env["JAVA_TOOL_OPTIONS"] + ` -Djava.io.tmpdir="` + tmp + `"`)
	held := &b.Protections
	held.HostReads, held.HostWrites = true, b.LandlockABI >= abiTruncate
	held.Signals, held.HostSockets = b.LandlockABI >= abiScopes, b.LandlockABI >= abiSockets
	return err
}

// moveHome gives the command a new HOME in which links stand for the toolchains of the old one.
func (b *Box) moveHome(v *view, home string) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	for _, tool := range toolchains {
		path := tool.locate(b.Env)
		name, inHome := strings.CutPrefix(path, filepath.Clean(b.Env["HOME"])+"/")
		switch {
		case tool.kind == buildCache:
			relocate(b.Env, tool, home)
		case inHome && v.follow(path).found && v.shows(v.follow(path).real):
			_ = errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.Symlink(path, name)) // an earlier repeat may have
		}
	}
	delete(b.Env, "XDG_CACHE_HOME")
	b.Env["HOME"] = home
}

func (b *Box) enforce() error {
	if b.ruleset == nil {
		return nil
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(int(b.ruleset.Fd()), 0))
}
