package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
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
	abiSockets:  ll.AccessFSResolveUnix,
}

const sharedMemory = "/dev/shm"

// landlockABI is zero or less without Landlock.
func landlockABI() int {
	abi, _ := ll.LandlockGetABIVersion()
	return abi
}

// rules is a Landlock ruleset in the making. go-landlock's own would restrict every thread.
type rules struct {
	fd      int
	handled uint64
	// secrets are denied, with all that they hold.
	secrets []string
	// holes get nothing from a grant above them, but may have grants of their own.
	holes []string
}

// newRules denies the rights that this kernel knows, and signals and abstract sockets that lead out.
func (b *Box) newRules(denied uint64) (*rules, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, hostsAnswer(fmt.Errorf("landlock: %w", err))
	}
	for since, right := range laterRights {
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
	b.LandlockABI = abi
	b.ruleset = os.NewFile(uintptr(fd), "landlock")
	return &rules{fd: fd, handled: denied}, nil
}

// add grants rights on all that is under each path.
func (r *rules) add(rights uint64, paths ...string) error {
	for _, path := range paths {
		if err := r.addOne(rights, path); err != nil {
			return fmt.Errorf("landlock: %s: %w", path, err)
		}
	}
	return nil
}

func (r *rules) addOne(rights uint64, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) { // then the command cannot reach it either
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if !isDir(fd) {
		rights &= fileRights
	}
	if rights&r.handled == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights & r.handled, ParentFd: fd}, 0)
}

// allow is add, short of the secrets and holes. Landlock has no exceptions, so it grants each
// sibling on the way to one.
func (r *rules) allow(rights uint64, paths ...string) error {
	for _, path := range paths {
		if slices.ContainsFunc(r.secrets, func(secret string) bool { return fspath.Within(path, secret) }) {
			continue
		}
		if err := r.allowAround(rights, path, slices.Concat(r.secrets, r.holes)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rules) allowAround(rights uint64, path string, exceptions []string) error {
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

// scope adds to the namespaces what they leave open, where Landlock can: signals to the supervisor,
// the host's sockets that lie in a visible directory or in a shared network, and FIFOs in the system's.
func (b *Box) scope(writable []string) error {
	if landlockABI() < abiScopes {
		return nil
	}
	r, err := b.newRules(ll.AccessFSResolveUnix | ll.AccessFSRefer | ll.AccessFSWriteFile)
	if err != nil {
		return err
	}
	if err := r.add(ll.AccessFSRefer, "/"); err != nil {
		return err
	}
	return r.add(ll.AccessFSWriteFile, writable...)
}

// prepareLandlock confines the command to the view with Landlock alone.
func prepareLandlock(spec Spec) (*Box, error) {
	b := newBox(spec)
	r, err := b.newRules(allRights)
	if err != nil {
		return nil, err
	}
	secrets := make(chan []string, 1)
	go func() { secrets <- systemSecrets(spec, etc, localEtc) }()
	h := thisHost()
	v := planView(spec, h)
	reach, err := b.arrange(spec, v, h)
	if err != nil {
		return nil, err
	}
	tmp := spec.Dirs.run("t")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, err
	}
	b.Env["TMPDIR"] = tmp
	b.addJavaProperty("java.io.tmpdir", tmp)
	reach.writable = append(reach.writable, tmp)

	r.secrets = slices.Concat(v.hidden, <-secrets)
	if err := r.fence(spec, v, reach); err != nil {
		return nil, err
	}
	b.Protections = record.Protections{
		ProcessTree: SeesChildren(),
		Checkout:    b.LandlockABI >= abiTruncate && !spec.writesInPlace(),
		HostWrites:  b.LandlockABI >= abiTruncate,
		HostReads:   true,
		HostSockets: b.LandlockABI >= abiSockets,
		Signals:     b.LandlockABI >= abiScopes,
	}
	return b, nil
}

// fence grants the view, and what was arranged in place of mounts.
func (r *rules) fence(spec Spec, v view, reach access) error {
	r.holes = []string{spec.Dirs.Scratch}
	var shown []string
	for path, k := range v.paths {
		if k == readOnly {
			shown = append(shown, path)
		} else if k != cache {
			r.holes = append(r.holes, path)
		}
	}
	// The host's /dev/shm is open because process pools need it, so what is not the command's must be cut out.
	for _, path := range spec.Hidden {
		secret := fspath.Real(path)
		if fspath.Within(secret, sharedMemory) && !fspath.Within(spec.Place.Checkout, secret) {
			r.secrets = append(r.secrets, secret)
		}
	}
	// The Fornax home is a secret, yet it holds the kept caches and may hold the scratch space.
	ours := func(path string) bool {
		return fspath.Within(path, spec.Dirs.Scratch) || spec.Dirs.Kept != "" && fspath.Within(path, spec.Dirs.Kept)
	}
	for rights, paths := range map[uint64][]string{
		readRights:  slices.Concat(shown, reach.readable),
		writeRights: slices.Concat(devices, []string{sharedMemory}, reach.writable),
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

func (b *Box) enforce() error {
	if b.ruleset == nil {
		return nil
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(int(b.ruleset.Fd()), 0))
}
