package landlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/dirfd"
	"fornax-acquire-exec/internal/fspath"
)

// The Landlock versions that brought what we use.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiIoctl    = 5
	ABIScopes   = 6
	ABISockets  = 9
)

const (
	readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev
	// Connecting to a socket from outside the sandbox is granted nowhere.
	writeRights = allRights &^ (ll.AccessFSResolveUnix | ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	allRights   = ll.AccessFSResolveUnix<<1 - 1
)

// laterRights are those that the first Landlock did not know, by the version that brought each.
var laterRights = map[int]uint64{
	abiRefer:    ll.AccessFSRefer,
	abiTruncate: ll.AccessFSTruncate,
	abiIoctl:    ll.AccessFSIoctlDev,
	ABISockets:  ll.AccessFSResolveUnix,
}

// A ruleset is a Landlock ruleset in the making. go-landlock's own would restrict every thread.
type ruleset struct {
	fd      int
	handled uint64
	// secrets are denied, with all that they hold.
	secrets []string
	// gaps get nothing from a grant above them, but may have grants of their own.
	gaps []string
	// writable are the paths that were given writeRights.
	writable []string
}

// newRuleset denies the rights that this kernel knows, and signals and abstract sockets that lead out.
func newRuleset(c *sandbox.Confinement, denied uint64) (*ruleset, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, sandbox.AsRefusal(fmt.Errorf("landlock: %w", err))
	}
	for since, right := range laterRights {
		if abi < since {
			denied &^= right
		}
	}
	attr := ll.RulesetAttr{HandledAccessFS: denied}
	if abi >= ABIScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return nil, fmt.Errorf("landlock: %w", err)
	}
	c.LandlockABI = abi
	c.Ruleset = os.NewFile(uintptr(fd), "landlock")
	return &ruleset{fd: fd, handled: denied}, nil
}

// add grants rights on all that is under each path.
func (r *ruleset) add(rights uint64, paths ...string) error {
	for _, path := range paths {
		if err := r.addOne(rights, path); err != nil {
			return fmt.Errorf("landlock: %s: %w", path, err)
		}
	}
	return nil
}

func (r *ruleset) addOne(rights uint64, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) { // then the command cannot reach it either
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if rights == writeRights {
		r.writable = append(r.writable, path)
	}
	if !dirfd.IsDir(fd) {
		rights &= fileRights
	}
	if rights&r.handled == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights & r.handled, ParentFd: fd}, 0)
}

// allow is add, short of the secrets and gaps. Landlock has no exceptions, so it grants each
// sibling on the way to one.
func (r *ruleset) allow(rights uint64, paths ...string) error {
	for _, path := range paths {
		if slices.ContainsFunc(r.secrets, func(secret string) bool { return fspath.Within(path, secret) }) {
			continue
		}
		if err := r.allowAround(rights, path, slices.Concat(r.secrets, r.gaps)); err != nil {
			return err
		}
	}
	return nil
}

func (r *ruleset) allowAround(rights uint64, path string, exceptions []string) error {
	var below []string
	for _, exception := range exceptions {
		if exception != path && fspath.Within(exception, path) {
			below = append(below, exception)
		}
	}
	if len(below) == 0 {
		return r.add(rights, path)
	}
	if err := r.add(ll.AccessFSReadDir, path); err != nil {
		return err
	}
	entries, _ := os.ReadDir(path) // what we cannot list stays denied
	for _, entry := range entries {
		sibling := filepath.Join(path, entry.Name())
		if entry.Type() == fs.ModeSymlink || slices.Contains(below, sibling) {
			continue
		}
		if err := r.allowAround(rights, sibling, below); err != nil {
			return err
		}
	}
	return nil
}

// Scope adds to namespaces what they leave open, where Landlock can: signals to the supervisor,
// the host's sockets that lie in a visible directory or in a shared network, and FIFOs in the system's.
func Scope(c *sandbox.Confinement, writable []string) error {
	if abi, _ := ll.LandlockGetABIVersion(); abi < ABIScopes {
		return nil
	}
	r, err := newRuleset(c, ll.AccessFSResolveUnix|ll.AccessFSRefer|ll.AccessFSWriteFile)
	if err != nil {
		return err
	}
	if err := r.add(ll.AccessFSRefer, "/"); err != nil {
		return err
	}
	return r.add(ll.AccessFSWriteFile, writable...)
}
