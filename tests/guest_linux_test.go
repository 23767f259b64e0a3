package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// guestInit leaves the kernel's first file system, from which no process can pivot.
const guestInit = `#!/usr/bin/busybox sh
/usr/bin/busybox --install -s /usr/bin
insmod /overlay.ko
mkdir /new; mount -t tmpfs -o mode=755 none /new; mv /etc /scenes /new; cp -a /usr /bin /new
exec switch_root /new /bin/sh /scenes`

// guestScenes prints a line for each scene: its name, and what the product printed.
const guestScenes = `mkdir -p /proc /sys /dev /tmp /src /home/.fornax; chmod 1777 /tmp
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; echo +memory +pids > cgroup.subtree_control
ln -s /proc/self/fd /dev/fd; ip link set lo up
cat > /home/.fornax/config.toml <<'END'
experiment.allowed_side_effects = ['process_spawn']
acquisition.allowed_roots = ['/src']
[[acquisition_exec.rule]]
reason = 'test'
argv = ['sh']
flags = ['-c=(?s).+']
max_memory = '64MiB'
max_processes = 12
END
chown -R user: /home /src

# scene NAME ARG... runs the product as an ordinary user, alone in the cgroup NAME.
scene() {
	name=$1; shift; mkdir -p $name
	enter='echo $$ > $0/cgroup.procs; cd /src; exec su user -c "exec fornax-acquire-exec \"\$@\"" -- - "$@"'
	echo "$name $(sh -c "$enter" $name "$@" 2>/dev/null | tr -d '\n')"
}
delegated() { mkdir $1; chown -R user: $1; probe delegate $1; scene "$@"; }

delegated within rerun --repeat 2 -- sh -c 'cat /proc/self/cgroup >&2; probe errnos >/dev/null'
echo left $(ls -d within/*/)
delegated memory rerun -- sh -c 'dd if=/dev/zero of=/dev/null bs=100M count=1; echo survived'
delegated processes rerun -- sh -c '(for i in $(seq 20); do sleep 60 & echo forked; done); exit 0'
delegated doctor doctor
mkdir container; echo 56M > container/memory.max
scene container rerun -- sh -c 'dd if=/dev/zero of=/dev/null bs=60M count=1; exit 1'
poweroff -f`

// bootGuest runs guestScenes in a virtual machine with no network and no disk, and returns each one's line.
func bootGuest(w *world) map[string]string {
	guest := os.Getenv("FORNAX_TEST_TOOLS") + "/guest"
	kernels, _ := filepath.Glob(guest + "/boot/vmlinuz-*") // the pattern is sound
	if len(kernels) == 0 {
		lacking(w.T, "a kernel for a virtual machine; see .ci/needs/limits.sh")
	}
	w.write("init", guestInit)
	w.write("scenes", guestScenes)
	w.write("etc/passwd", "root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/home:/bin/sh\n")
	w.write("etc/group", "root:x:0:\nuser:x:1000:\n")
	w.env = append(w.env, "GUEST="+guest)
	w.sh(`mkdir -p usr/bin; ln -s usr/bin bin
		for program in busybox probe fornax-acquire-exec; do cp "$(command -v $program)" usr/bin; done
		cp "$GUEST"/lib/modules/*/kernel/fs/overlayfs/overlay.ko .
		find . | cpio --quiet -o -H newc -R 0:0 > "$TMPDIR/initrd"`)

	ctx, cancel := context.WithTimeout(w.Context(), 10*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, "qemu-system-x86_64",
		"-accel", "tcg", "-m", "512", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", kernels[0], "-initrd", w.tmp+"/initrd", "-append", "console=ttyS0 loglevel=0 panic=-1",
	).CombinedOutput()
	require.NoError(w, err, "%s", out)
	w.Logf("%s", out)
	scenes := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		scenes[name] = text
	}
	return scenes
}

// TestCgroupsAndTheOOMKiller needs a kernel of its own, since it must not touch this machine's cgroups.
func TestCgroupsAndTheOOMKiller(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the virtual machine is amd64")
	}
	needProgram(t, "qemu-system-x86_64")
	needProgram(t, "busybox")
	needProgram(t, "cpio")
	needProbe(t)
	scenes := bootGuest(parallelWorld(t))
	scene := func(name string, reason record.Reason, enforcer record.Enforcer) *document.Record {
		r, err := parseRecord(scenes[name])
		require.NoError(t, err, name)
		require.Equal(t, reason, r.Reason, name)
		assert.Equal(t, enforcer, r.Runs[0].Limits.EnforcedBy, name)
		return r
	}

	assert.Contains(t, scene("within", "", record.ByCgroup).Runs[1].Output, "/within/fornax-run-")
	assert.Equal(t, "within/executor/", scenes["left"], "each run's cgroup is removed")

	memory := scene("memory", record.LimitExceeded, record.ByCgroup)
	assert.Contains(t, memory.Message, "64MiB of memory")
	assert.NotContains(t, memory.Runs[0].Output, "survived")

	processes := scene("processes", record.LimitExceeded, record.ByCgroup)
	assert.Contains(t, processes.Hint, "max_processes")
	assert.Less(t, strings.Count(string(processes.Runs[0].Output), "forked"), 12, "the kernel refused the rest")

	assert.Contains(t, scenes["doctor"], "enforced by a cgroup")
	assert.Contains(t, scene("container", record.LimitExceeded, record.BySupervisor).Message, "the kernel killed")
}
