package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// A container is run by runc as Docker would have it: the same seccomp profile, capabilities and covered
// paths, and an overlay for its root. Each field is one option of `docker run`.
type container struct {
	seccompUnconfined     bool
	systempathsUnconfined bool
	// noVolume leaves the checkout, the home and TMPDIR in the image.
	noVolume bool
	// scratchVolume is `-v /var/tmp`.
	scratchVolume bool
}

func (c container) spec(w *world, argv []string) specs.Spec {
	capabilities := &specs.LinuxCapabilities{Bounding: dockerCapabilities}
	if w.uid == 0 {
		capabilities.Permitted = dockerCapabilities
		capabilities.Effective = dockerCapabilities
	}
	env := []string{"HOME=" + w.home, "PATH=" + binDir + ":/usr/bin:/bin", "LANG=C.UTF-8"}
	mounts := []specs.Mount{
		{Destination: "/proc", Type: "proc", Source: "proc"},
		{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"mode=755"}},
		{Destination: "/dev/pts", Type: "devpts", Source: "devpts", Options: []string{"newinstance", "ptmxmode=0666"}},
		{Destination: "/dev/shm", Type: "tmpfs", Source: "shm", Options: []string{"mode=1777", "size=8m"}},
		{Destination: "/sys", Type: "sysfs", Source: "sysfs", Options: []string{"ro"}},
	}
	if c.scratchVolume {
		require.NoError(w, os.Chmod(w.tmp, os.ModeSticky|0o777))
		volume := specs.Mount{Destination: "/var/tmp", Type: "bind", Source: w.tmp, Options: []string{"bind"}}
		mounts = append(mounts, volume)
	}
	if !c.noVolume {
		mounts = append(mounts, specs.Mount{Destination: w.top, Type: "bind", Source: w.top, Options: []string{"bind"}})
	}
	for _, dir := range []string{"/usr", "/etc", binDir} {
		shown := specs.Mount{Destination: dir, Type: "bind", Source: dir, Options: []string{"bind", "ro"}}
		mounts = append(mounts, shown)
	}
	linux := &specs.Linux{Namespaces: []specs.LinuxNamespace{
		{Type: specs.PIDNamespace}, {Type: specs.MountNamespace}, {Type: specs.NetworkNamespace},
		{Type: specs.IPCNamespace}, {Type: specs.UTSNamespace},
	}}
	if !c.seccompUnconfined {
		profile, err := dockerProfile()
		require.NoError(w, err)
		linux.Seccomp = profile
	}
	if !c.systempathsUnconfined {
		linux.MaskedPaths = []string{"/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"}
		linux.ReadonlyPaths = []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"}
	}
	user := specs.User{UID: uint32(w.uid), GID: uint32(w.uid)}
	return specs.Spec{
		Version: "1.0.2",
		Root:    &specs.Root{Path: "root"},
		Process: &specs.Process{Args: argv, Cwd: w.dir, Env: env, User: user, Capabilities: capabilities},
		Mounts:  mounts,
		Linux:   linux,
	}
}

// runContainer runs in a mount namespace of its own. There the machine's cgroups are read-only, so runc,
// told that it is rootless, does without one.
const runContainer = `mkdir image changes work root image/tmp image/var image/var/tmp
	chmod 1777 image/tmp image/var/tmp
	cp -a --parents "$1" image
	for dir in bin sbin lib lib64; do ln -s usr/$dir image/$dir; done
	mount -t overlay -o lowerdir=image,upperdir=changes,workdir=work none root
	for dir in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,ro "$dir"; done
	exec runc --root state --rootless true run "$0"`

// start runs the product as the container's first process.
func (c container) start(w *world, args ...string) *running {
	w.Helper()
	needProgram(w.T, "runc")
	if os.Geteuid() != 0 {
		lacking(w.T, "root, for runc")
	}
	w.sh("true") // which gives the world's files to its user
	bundle := w.TempDir()
	config, err := json.Marshal(c.spec(w, append([]string{binary}, args...)))
	require.NoError(w, err)
	w.write(bundle+"/config.json", string(config))

	name := "fornax-test-" + unique()
	r := &running{Cmd: exec.Command("unshare", "--mount", "sh", "-ec", runContainer, name, w.top), w: w}
	r.Dir = bundle
	r.Stdout = &r.stdout
	r.Stderr = &r.stderr
	require.NoError(w, r.Start())
	return r
}

func TestInAContainerWithDockersDefaults(t *testing.T) {
	needProbe(t)
	bothUsers(t, func(w *world) {
		w.configure(shellRule + "max_memory = '64MiB'")
		kept := w.write("kept", "old")
		rerun := func(script string) *running { return container{}.start(w, "rerun", "--", "sh", "-c", script) }

		run := rerun(`set -e; echo new > kept; probe errnos
			python3 -c 'from socket import *; own = create_server(("", 0)); create_connection(own.getsockname())'
		`).record(0, "").Runs[0]
		assert.Equal(w, record.Landlock, run.Sandbox.Tier)
		assert.Empty(w, run.Sandbox.Protections.Missing())
		assert.Contains(w, run.Output, "TIOCSTI EPERM", "which Docker's profile allows")
		assert.Equal(w, "old", w.read(kept))

		assert.Contains(w, rerun(holdMemory(80, 30)).record(3, record.LimitExceeded).Hint, "max_memory")
		full := rerun("head -c 9M /dev/zero > /dev/shm/file").record(3, record.LimitExceeded)
		assert.Contains(w, full.Hint, "--shm-size")
	})
}

// TestWhatDockerNeedsForTheFullTier holds the advice in docs/sandbox.md to what happens.
func TestWhatDockerNeedsForTheFullTier(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		w.configure(shellRule)
		unconfined := container{seccompUnconfined: true, systempathsUnconfined: true}
		allInTheImage := unconfined
		allInTheImage.noVolume = true
		withScratchVolume := allInTheImage
		withScratchVolume.scratchVolume = true
		firstRun := unconfined.start(w, "rerun", "--", "sh", "-c", "true").record(0, "").Runs[0].Sandbox
		assert.Equal(w, record.Namespaces, firstRun.Tier, "in a new home: %s", firstRun.Fallback)
		for options, want := range map[container]record.Tier{
			unconfined:                    record.Namespaces,
			withScratchVolume:             record.Namespaces,
			allInTheImage:                 record.Landlock,
			{seccompUnconfined: true}:     record.Landlock,
			{systempathsUnconfined: true}: record.Landlock,
			{noVolume: true}:              record.Landlock,
		} {
			box := options.start(w, "rerun", "--", "sh", "-c", "touch made").record(0, "").Runs[0].Sandbox
			assert.Equal(w, want, box.Tier, "%+v: %s", options, box.Fallback)
		}
	})
}
