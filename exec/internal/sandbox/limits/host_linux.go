package limits

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
)

// host is the size of this machine.
type host struct {
	// memory includes swap.
	memory policy.Bytes
	// mostTasks is how many processes and threads it can have, and tasks how many it has.
	mostTasks policy.Count
	tasks     policy.Count
}

func readHost(mostTasks policy.Count) host {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // it fails only on a bad pointer
	return host{
		memory:    (policy.Bytes(info.Totalram) + policy.Bytes(info.Totalswap)) * policy.Bytes(info.Unit),
		mostTasks: mostTasks,
		tasks:     policy.Count(info.Procs),
	}
}

// MostTasks is how many processes and threads the host can have. The executor must ask: a new PID
// namespace has a larger pid_max of its own, though its processes use up the host's too.
func MostTasks() policy.Count {
	mostTasks := policy.Count(1 << 22)
	for _, setting := range []string{"/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max"} {
		text, _ := os.ReadFile(setting) // a host may hide it
		if most, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			mostTasks = min(mostTasks, policy.Count(most))
		}
	}
	return mostTasks
}

// defaults leave the host just enough to go on with.
func (h host) defaults() policy.Limits {
	return policy.Limits{Memory: h.memory / 10 * 9, Processes: h.mostTasks / 4 * 3}
}

// Volunteer makes the kernel, when the host is out of memory, kill the largest of this process and its
// descendants before it kills a service. It must come before the process makes itself non-dumpable.
func Volunteer() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // the limits hold without it
}

// A counter is one line of a kernel file, which stays readable when its path has gone out of sight.
type counter struct {
	file *os.File
	name string
}

// read is zero if there is no such line.
func (c counter) read() int64 {
	text := make([]byte, 16<<10)
	size, _ := c.file.ReadAt(text, 0) // the file is shorter than that
	return valueOf(string(text[:size]), c.name)
}

// valueOf returns the number that follows a name at the start of a line, or zero.
func valueOf(text, name string) int64 {
	for line := range strings.Lines(text) {
		rest, found := strings.CutPrefix(line, name)
		if !found || strings.TrimLeft(rest, " \t") == rest {
			continue
		}
		var value int64
		_, _ = fmt.Sscan(rest, &value)
		return value
	}
	return 0
}

// oomKills counts the processes that the kernel killed for want of memory: in our cgroup if it keeps
// count, since that is the fewest strangers, and otherwise on the whole host.
func oomKills(own memberships) counter {
	var paths []string
	if own.legacyMemory != "" {
		paths = append(paths, own.legacyMemory+"/memory.oom_control")
	}
	if own.unified != "" {
		paths = append(paths, own.unified+"/memory.events")
	}
	for _, path := range append(paths, "/proc/vmstat") {
		if file, err := os.Open(path); err == nil {
			return counter{file: file, name: "oom_kill"}
		}
	}
	return counter{}
}
