package limits

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

const (
	sharedMemory = "/dev/shm"
	// spareTasks is how many the user's other programs may start before the backstop can bite too early.
	spareTasks = 2048
)

// A Meter bounds and measures one run. Its methods are called in the order in which they stand here.
type Meter struct {
	// configured is what the operator set. limits has the defaults too.
	configured policy.Limits
	limits     policy.Limits
	host       host
	// blind is set where the kernel does not list a process's children.
	blind bool

	cgroup         *cgroup // nil unless one is delegated
	volumes        []*volume
	shm            *volume // nil if there is none
	ownsShm        bool
	oomKills       counter
	oomKillsBefore int64
	began          int64 // on the clock that stamps files

	members  iter.Seq[int]
	watchers sync.WaitGroup
	ended    chan struct{}
	// These two belong to the watcher of processes until it has returned.
	peak         record.Usage
	lastQuickSum policy.Bytes

	stopOnce sync.Once
	exceeded chan struct{}
	stopped  *record.Result
}

// Open must come while the host's files are still in sight. The first place is the scratch directory.
func Open(configured policy.Limits, mostTasks policy.Count, places []Place) (*Meter, error) {
	m := &Meter{
		configured: configured,
		host:       readHost(mostTasks),
		ended:      make(chan struct{}),
		exceeded:   make(chan struct{}),
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		m.blind = true
		return m, cannotEnforce(configured, "this kernel does not list a process's children")
	}
	for _, place := range places {
		v, err := openVolume(place)
		if err != nil {
			return nil, fmt.Errorf("watching the disk: %w", err)
		}
		m.volumes = append(m.volumes, v)
	}
	defaults := m.host.defaults()
	m.limits.Memory = cmp.Or(configured.Memory, defaults.Memory)
	m.limits.Processes = cmp.Or(configured.Processes, defaults.Processes)

	own := readMemberships()
	m.cgroup, _ = newCgroup(own, m.limits, configured.Memory != 0) // without one, the watchers do it all
	m.oomKills = oomKills(own)
	m.oomKillsBefore = m.oomKills.read()
	return m, nil
}

// Begin comes once the sandbox stands, just before the command. ownsShm says that /dev/shm is the run's alone.
func (m *Meter) Begin(ownsShm bool) {
	if m.blind {
		return
	}
	m.shm, _ = openVolume(Place{Root: sharedMemory}) // a host may have none
	m.ownsShm = ownsShm
	for _, v := range m.volumes {
		v.atStart = v.room()
	}
	m.limits.Disk = cmp.Or(m.configured.Disk, m.volumes[0].usable())
	if m.configured.Disk != 0 {
		m.began = nextFileTime()
	}
}

// Attr is how the command must be started: in a session of its own, and in the run's cgroup.
func (m *Meter) Attr() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if m.cgroup != nil {
		attr.UseCgroupFD = true
		attr.CgroupFD = int(m.cgroup.dir.Fd())
	}
	return attr
}

// DropCgroup does without the cgroup, and reports whether there was one. A container may delegate one
// and forbid the call that starts a process in it.
func (m *Meter) DropCgroup() bool {
	if m.cgroup == nil {
		return false
	}
	m.cgroup.remove()
	m.cgroup = nil
	return true
}

// Watch returns a channel that closes when the run must be killed.
func (m *Meter) Watch(members iter.Seq[int]) <-chan struct{} {
	if m.blind {
		return nil
	}
	m.members = members
	m.watchers.Go(m.watchProcesses)
	m.watchers.Go(m.watchDisk)
	return m.exceeded
}

// Backstop has the kernel refuse forks well past the limit, in case a fork bomb starves the watcher. It
// counts all the user's processes, and root is exempt, so it cannot be the limit itself. It is for each process that
// the supervisor starts, before that can be reaped.
func (m *Meter) Backstop(pid int) {
	var inherited unix.Rlimit
	if m.blind || unix.Getrlimit(unix.RLIMIT_NPROC, &inherited) != nil {
		return
	}
	most := uint64(m.host.tasks + m.limits.Processes + spareTasks)
	lowered := unix.Rlimit{Cur: min(inherited.Cur, most), Max: min(inherited.Max, most)}
	_ = unix.Prlimit(pid, unix.RLIMIT_NPROC, &lowered, nil) // it may have ended already
}

// End comes when the run's processes are all reaped. failed says that the command did not exit with 0.
func (m *Meter) End(failed bool) Report {
	close(m.ended)
	m.watchers.Wait()
	usage := reapedUsage()
	if m.blind {
		return Report{Usage: &usage}
	}
	usage.PeakMemoryBytes = max(usage.PeakMemoryBytes, m.peak.PeakMemoryBytes)
	usage.PeakProcesses = max(usage.PeakProcesses, m.peak.PeakProcesses)
	limits := &record.Limits{
		MemoryBytes: int64(m.limits.Memory),
		Processes:   int(m.limits.Processes),
		DiskBytes:   int64(m.limits.Disk),
		EnforcedBy:  record.BySupervisor,
	}
	if m.cgroup != nil {
		limits.EnforcedBy = record.ByCgroup
	}
	stopped := cmp.Or(m.stopped, m.cgroupBreach())
	if stopped == nil {
		stopped = m.diskBreach()
	}
	if stopped == nil && failed {
		stopped = m.hostShortage()
	}
	return Report{Limits: limits, Usage: &usage, Stopped: stopped}
}

// hostShortage is what may have made a command fail through no fault of its code.
func (m *Meter) hostShortage() *record.Result {
	killed := m.oomKills.read() > m.oomKillsBefore
	if m.cgroup != nil {
		killed = m.cgroup.oomKills().read() > 0
	}
	if killed {
		return killedByKernel()
	}
	if m.shm != nil && m.shm.growth() > 0 && m.shm.full() != nil {
		return sharedMemoryFull()
	}
	for _, v := range m.volumes {
		if full := v.full(); full != nil {
			return full
		}
	}
	return nil
}

// Close removes the run's cgroup.
func (m *Meter) Close() { m.DropCgroup() }
