package limits

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"fornax-acquire-exec/exec/internal/gate/policy"
)

// Describe says, for doctor, which limits a run has when its rule sets none, and what enforces them.
// advice is empty unless the operator could do better.
func Describe(configured policy.Limits) (summary, advice string) {
	limits := readHost(MostTasks()).defaults()
	limits.Memory = cmp.Or(configured.Memory, limits.Memory)
	limits.Processes = cmp.Or(configured.Processes, limits.Processes)
	disk := "nearly all the free disk"
	if configured.Disk != 0 {
		disk = configured.Disk.String() + " of disk"
	}
	summary = fmt.Sprintf("%s of memory, %d processes and threads, %s", limits.Memory, limits.Processes, disk)

	MakeRoom()
	trial, err := newCgroup(readMemberships(), limits, true)
	if err == nil {
		trial.remove()
		return summary + "; enforced by a cgroup", ""
	}
	summary += "; watched by the supervisor"
	if errors.Is(err, errNotDelegated) {
		return summary, "for the kernel to enforce them, start it under `" + delegateCommand() + "`"
	}
	return summary, fmt.Sprintf("the delegated cgroup cannot be used: %v", err)
}

func delegateCommand() string {
	if os.Geteuid() == 0 {
		return "systemd-run --scope -p Delegate=yes"
	}
	return "systemd-run --user --scope -p Delegate=yes"
}
