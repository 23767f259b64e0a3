package tiers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/exec/internal/sandbox/rmtree"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

const (
	// confinedName is the argv[0] under which this test binary confines itself and runs a script.
	confinedName = "confined"
	nobody       = 65534
	exitRefused  = 77
)

func TestMain(m *testing.M) {
	if os.Args[0] != confinedName {
		os.Exit(m.Run())
	}
	err := confine(os.Args[1], os.Args[2])
	fmt.Print("set-up: ", err)
	if errors.Is(err, sandbox.ErrRefused) {
		os.Exit(exitRefused)
	}
	os.Exit(1)
}

func confine(order, script string) error {
	runtime.LockOSThread()
	var spec sandbox.Spec
	if err := json.Unmarshal([]byte(order), &spec); err != nil {
		return err
	}
	confinement, err := Prepare(spec)
	if err != nil {
		return err
	}
	if err := os.Chdir(confinement.Checkout); err != nil {
		return err
	}
	confinement.Seccomp = false // only package rerun can load the filter
	if err := privileges.Drop(confinement, seccomp.Kernel{}); err != nil {
		return err
	}
	filled := gate.Launch{Env: spec.Env}.Fill(gate.RunPaths{
		Checkout:       spec.Place.Checkout,
		CheckoutInView: confinement.Checkout,
		Moved:          confinement.Moved,
		JavaProperties: confinement.JavaProperties,
	})
	return syscall.Exec("/bin/sh", []string{"sh", "-ec", script}, filled.Env.List())
}

// A bench is a user's home and checkout, and a site in one tier.
type bench struct {
	*testing.T
	top, home, checkout string
	spec                sandbox.Spec
	uid                 int
}

// inTiers runs a test in each tier, as this user and, if that is root, as an ordinary one too.
func inTiers(t *testing.T, tiers []record.Tier, test func(*bench)) {
	t.Parallel()
	users := []int{os.Geteuid()}
	if os.Geteuid() == 0 {
		users = append(users, nobody)
	}
	for _, tier := range tiers {
		for _, uid := range users {
			t.Run(fmt.Sprint(tier, "/", uid), func(t *testing.T) { test(newBench(t, tier, uid)) })
		}
	}
}

var confinedTiers = []record.Tier{record.Namespaces, record.Landlock}

func newBench(t *testing.T, tier record.Tier, uid int) *bench {
	top, err := os.MkdirTemp("", "fornax-test-")
	require.NoError(t, err)
	top = fspath.Real(top)
	t.Cleanup(func() { require.NoError(t, rmtree.Remove(top)) })
	b := &bench{T: t, top: top, home: top + "/home", checkout: top + "/home/my repo,v1:é", uid: uid}
	b.spec = sandbox.Spec{
		Tier:   tier,
		Place:  fspath.Place{Dir: b.checkout, Checkout: b.checkout},
		Dirs:   scratch.Dirs{Scratch: top + "/scratch"},
		Env:    environ.Env{"HOME": b.home, "PATH": "/usr/bin:/bin"},
		Hidden: []string{b.home + "/.fornax"},
	}
	for _, dir := range []string{b.checkout, b.spec.Dirs.Scratch} {
		require.NoError(t, os.MkdirAll(dir, 0o755))
	}
	return b
}

func (b *bench) write(path, text string) string {
	b.Helper()
	path = fspath.Join(b.checkout, path)
	require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b, os.WriteFile(path, []byte(text), 0o755))
	return path
}

// try makes the site's next run, and returns its output.
func (b *bench) try(stage sandbox.Stage, script string) (string, error) {
	b.Helper()
	b.spec.Stage = stage
	b.spec.Dirs.Run++
	order, err := json.Marshal(b.spec)
	require.NoError(b, err)
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{confinedName, string(order), script}, Dir: "/"}
	cmd.SysProcAttr = b.attr()
	out, err := cmd.CombinedOutput()
	notStarted := errors.Is(Backend(b.spec.Tier).StartError(err), sandbox.ErrRefused)
	if notStarted || cmd.ProcessState.ExitCode() == exitRefused {
		require.Empty(b, os.Getenv("FORNAX_TEST_NO_SKIP"), "%v: %s", err, out)
		b.Skipf("this host lacks the %s tier: %v: %s", b.spec.Tier, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " "), err
}

// attr starts the child as the bench's user, who is given all the bench's files.
func (b *bench) attr() *syscall.SysProcAttr {
	attr := Backend(b.spec.Tier).SupervisorAttr(false)
	if b.uid == 0 {
		return attr
	}
	gid := os.Getegid()
	if os.Geteuid() == 0 {
		gid = nobody
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		_ = filepath.WalkDir(b.top, func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, nobody, nobody)
		})
	}
	if b.spec.Tier == record.Namespaces {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: b.uid, HostID: b.uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	}
	return attr
}

// run is try, for a script that must succeed.
func (b *bench) run(stage sandbox.Stage, script string) string {
	b.Helper()
	out, err := b.try(stage, script)
	require.NoError(b, err, out)
	return out
}

// filesIn lists the regular files under a directory.
func filesIn(dir string) []string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return nil
	})
	return names
}
