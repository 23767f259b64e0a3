package tests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

const otherProcessCases = socketCases + `
import resource, subprocess
OTHER, PRLIMIT, IOPRIO_SET, SCHED_SETATTR = %d, %d, %d, %d
CORE = resource.RLIMIT_CORE

@case
def read_limit(): resource.prlimit(OTHER, CORE)
@case
def own_limit(): resource.setrlimit(CORE, (0, 0))
@case
def other_limit(): resource.prlimit(OTHER, CORE, (0, 0))
@case
def pointer_with_no_low_half(): check(libc.syscall(PRLIMIT, OTHER, CORE, ctypes.c_void_p(1 << 32), None))

def schedule(target):
    outcomes = set()
    for change in (
        lambda: os.setpriority(os.PRIO_PROCESS, target, 19),
        lambda: os.sched_setaffinity(target, os.sched_getaffinity(0)),
        lambda: os.sched_setscheduler(target, os.SCHED_BATCH, os.sched_param(0)),
        lambda: os.sched_setparam(target, os.sched_param(0)),
        lambda: check(libc.syscall(SCHED_SETATTR, target, struct.pack("IIQi28x", 48, os.SCHED_BATCH, 0, 19), 0)),
        lambda: check(libc.syscall(IOPRIO_SET, 1, target, 3 << 13)),
    ):
        try:
            change()
            outcomes.add("ok")
        except OSError as error:
            outcomes.add(errno.errorcode[error.errno])
    return " ".join(sorted(outcomes))

thread = threading.Thread(target=time.sleep, args=[60], daemon=True)
thread.start()
child = subprocess.Popen(["sleep", "60"])
for name, target in ("other", OTHER), ("thread", thread.native_id), ("child", child.pid), ("itself", 0):
    print(name, schedule(target))
child.kill()
`

const otherProcessOutcomes = `read_limit ok
own_limit ok
other_limit EPERM
pointer_with_no_low_half EPERM
other EPERM
thread ok
child ok
itself ok
`

func TestLandlockTierLeavesOtherProcessesAlone(t *testing.T) {
	bothUsers(t, func(w *world) {
		landlockWorld(w)
		other := w.command("sleep", "120")
		require.NoError(w, other.Start())
		w.Cleanup(func() {
			_ = other.Process.Kill()
			_ = other.Wait()
		})
		w.write("cases.py", fmt.Sprintf(otherProcessCases,
			other.Process.Pid, unix.SYS_PRLIMIT64, unix.SYS_IOPRIO_SET, unix.SYS_SCHED_SETATTR))
		for _, network := range []bool{false, true} {
			w.configure(shellRule+"network = %t", network)
			assert.Equal(w, record.Masked(otherProcessOutcomes), w.passes("python3 cases.py").Output)
		}
	})
}

// Without descriptors, the supervisor cannot find what is left.
func TestARunThatCannotBeEndedIsNoPass(t *testing.T) {
	needProgram(t, "prlimit")
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	r := w.attempt(4, record.StatusLost, "rerun", "--", "sh", "-c", "sleep 60 & exec prlimit --nofile=0 --pid $PPID")
	assert.Contains(t, r.Message, "could not be killed")
}

func TestStoppingTheSupervisorGainsNoTime(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	const script = "kill -STOP $PPID; (sleep 3; kill -CONT $PPID) & sleep 2"
	w.attempt(3, record.Timeout, "rerun", "--timeout", "1s", "--", "sh", "-c", script)
}
