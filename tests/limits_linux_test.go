package tests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// holdMemory is a command that holds so many MiB for so many seconds.
func holdMemory(mebibytes int, seconds float64) string {
	return fmt.Sprintf(`python3 -c 'import time; held = b"x" * (%d << 20); time.sleep(%g)'`, mebibytes, seconds)
}

// limit adds keys to the shell's rule, which is last in the config.
func (w *world) limit(keys string) {
	path := w.fornax + "/config.toml"
	w.write(path, w.read(path)+keys+"\n")
}

// exceeds reruns a script that a limit must stop. Left alone, each would print "survived" and pass.
func (w *world) exceeds(key, script string) *document.Record {
	w.Helper()
	r := w.attempt(3, record.LimitExceeded, "rerun", "--", "sh", "-c", script+"; echo survived")
	assert.Equal(w, record.Inconclusive, r.Verdict)
	assert.Contains(w, r.Hint, key)
	assert.NotContains(w, r.Runs[0].Output, "survived")
	assert.Nil(w, r.Evidence)
	return r
}

func TestLimitsBoundTheWholeRun(t *testing.T) {
	needProgram(t, "python3")
	everyTier(t, func(w *world) {
		w.limit("max_memory = '100MiB'\nmax_processes = 30\nmax_disk = '8MiB'")
		worker := holdMemory(40, 30)
		r := w.exceeds("max_memory", fmt.Sprintf("(setsid %[1]s &); %[1]s & %[1]s", worker))
		want := record.Limits{
			MemoryBytes: 100 << 20, Processes: 30, DiskBytes: 8 << 20, EnforcedBy: record.BySupervisor,
		}
		assert.Equal(w, &want, r.Runs[0].Limits)
		assert.Greater(w, r.Runs[0].Usage.PeakMemoryBytes, want.MemoryBytes)

		b := w.newBrood()
		w.exceeds("max_processes", "for i in $(seq 40); do (setsid sleep "+b.mark+" &); done; sleep 30")
		assert.Zero(w, b.alive())

		w.exceeds("max_disk", "for f in a b c; do head -c 3M /dev/zero > $f; done; sleep 30")
	})
}

func TestLimitsSeeWhatIsEasyToMiss(t *testing.T) {
	needProgram(t, "python3")
	const python = "python3 -c 'import ctypes, os, tempfile, threading, time\n%s'"
	bothSandboxes(t, func(w *world) {
		w.limit("max_memory = '100MiB'\nmax_processes = 30\nmax_disk = '8MiB'")
		w.exceeds("max_processes", fmt.Sprintf(python,
			"for i in range(40): threading.Thread(target=time.sleep, args=[30]).start()"))
		w.exceeds("max_memory", fmt.Sprintf(python, `def hold():
    time.sleep(0.2); held = b"x" * (120 << 20); time.sleep(30)
threading.Thread(target=hold).start(); ctypes.CDLL(None).pthread_exit(0)`))
		w.exceeds("max_disk", fmt.Sprintf(python,
			"f = tempfile.TemporaryFile(); f.write(bytes(9 << 20)); time.sleep(30)"))
		w.exceeds("max_disk", "head -c 9M /dev/zero > ~/file; sleep 30")
		w.attempt(3, record.LimitExceeded, "rerun", "--", "sh", "-c", "fallocate -l 9M file")
	})
}

func TestRunsWithinTheirLimitsAreLeftAlone(t *testing.T) {
	needProgram(t, "python3")
	bothSandboxes(t, func(w *world) {
		w.limit("max_memory = '100MiB'\nmax_processes = 30\nmax_disk = '8MiB'")
		w.write("there-before", w.noise(12<<20))
		w.write("forks.py", `import os, time
shared = b"x" * (50 << 20)
for i in range(4):
    if os.fork() == 0: break
time.sleep(1.5)`)
		run := w.passes("head -c 6M /dev/zero > file; truncate -s 1G sparse; python3 forks.py")
		assert.InDelta(w, 70<<20, run.Usage.PeakMemoryBytes, 25<<20, "pages that forks share count once")
		assert.GreaterOrEqual(w, run.Usage.PeakProcesses, 5)
		w.attempt(0, "", "rerun", "--repeat", "3", "--", "sh", "-c", "head -c 6M /dev/zero > ~/file-$$-$(date +%N)")
		w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", "seq 1 > /dev/full; exit 137")
	})
}

func TestPrivateSharedMemoryCountsAsMemory(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "max_memory = '32MiB'")
	w.needTier(record.Namespaces)
	w.exceeds("max_memory", "head -c 40M /dev/zero > /dev/shm/file; sleep 30")
}

func TestTheLowestLimitBindsAndDefaultsFollowTheHost(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	run := w.passes("(timeout 20 sh -c 'ulimit -t 1; while :; do :; done' &) | cat")
	var hostKiB int64
	_, err := fmt.Sscan(w.sh(`awk '/^(MemTotal|SwapTotal)/ { sum += $2 } END { print sum }' /proc/meminfo`), &hostKiB)
	require.NoError(t, err)
	assert.InEpsilon(t, hostKiB*1024*9/10, run.Limits.MemoryBytes, 0.01)
	assert.Greater(t, run.Limits.Processes, 1000)
	var hostPIDs int
	_, err = fmt.Sscan(w.read("/proc/sys/kernel/pid_max"), &hostPIDs)
	require.NoError(t, err)
	assert.Less(t, run.Limits.Processes, hostPIDs, "the run's own namespace has a larger pid_max")
	assert.Positive(t, run.Limits.DiskBytes)
	assert.Greater(t, run.Usage.CPUMS, int64(300), "an orphan's time counts")
	assert.Equal(t, record.Masked("1000\n"), w.passes("cat /proc/self/oom_score_adj").Output)

	w.configure("max_memory = '1GiB'\nmax_processes = 50\n" + shellRule + "max_memory = '2GiB'\nmax_processes = 40")
	limits := w.passes("true").Limits
	assert.EqualValues(t, 1<<30, limits.MemoryBytes)
	assert.Equal(t, 40, limits.Processes)

	for _, mistake := range []string{"max_memory = 4096", "max_disk = '4G'", "max_processes = 0"} {
		w.configure("%s", shellRule+mistake)
		w.attempt(2, record.ConfigInvalid, "rerun", "--", "sh", "-c", "true")
	}
}

func TestTheKernelRefusesForksWellPastTheLimit(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "max_processes = 10")
	var most int
	output := w.passes(`until [ "$(ulimit -p)" != ` + w.sh("ulimit -p") + ` ]; do sleep 0.1; done; ulimit -p`).Output
	_, err := fmt.Sscan(string(output), &most)
	require.NoError(t, err)
	assert.Greater(t, most, 2048)
}

func TestABlindedSupervisorStopsTheRun(t *testing.T) {
	needProgram(t, "prlimit")
	w := parallelWorld(t)
	w.configure(shellRule)
	w.needTier(record.Namespaces)
	w.attempt(4, record.StatusLost, "rerun", "--", "sh", "-c", "prlimit --nofile=0 --pid $PPID; sleep 30")
}

func TestFullScratchSpaceIsNotTheCodesFailure(t *testing.T) {
	t.Parallel()
	for want, test := range map[string]struct{ options, script string }{
		"ran out of space":  {"size=16m", "head -c 20M /dev/zero > file"},
		"ran out of room":   {"size=16m", "fallocate -l 20M file"},
		"ran out of inodes": {"nr_inodes=400", "seq 500 | xargs touch"},
	} {
		w := newWorld(t)
		w.configure(shellRule)
		w.needTier(record.Namespaces)
		// The other places for scratch space are made read-only or put in memory, so that TMPDIR is the one.
		r := w.rerunAfterMounts(`cp ~/.fornax/config.toml ~
			for dir in /tmp /var/tmp; do mount --bind $dir $dir; mount -o remount,bind,ro $dir; done
			mount -t tmpfs -o mode=700 none ~/.fornax; cp ~/config.toml ~/.fornax
			mount -t tmpfs -o `+test.options+` none "$TMPDIR"`, test.script)
		assert.Equal(t, record.LimitExceeded, r.Reason)
		assert.Contains(t, r.Message, want)
		assert.Contains(t, r.Hint, "max_disk")
	}
}
