package limits

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

// A watcher looks again before a run that grows this fast, in a second, could pass its limit.
const (
	memoryRate  = 4 * policy.GiB
	diskRate    = 2 * policy.GiB
	processRate = 10_000

	shortestPause = 10 * time.Millisecond
	usualPause    = 100 * time.Millisecond
	longestPause  = time.Second
	// A watcher rests this many times as long as it worked.
	restRatio = 40
)

func timeToUse[T policy.Bytes | policy.Count](headroom, rate T) time.Duration {
	seconds := min(float64(headroom)/float64(rate), usualPause.Seconds())
	return max(time.Duration(seconds*float64(time.Second)), shortestPause)
}

// pause reports whether the run is still going afterwards.
func (m *Meter) pause(length time.Duration) bool {
	select {
	case <-m.ended:
		return false
	case <-time.After(length):
		return true
	}
}

func (m *Meter) stop(why *record.Result) {
	m.stopOnce.Do(func() {
		m.stopped = why
		close(m.exceeded)
	})
}

// cpuTime measures a watcher's work. The clock on the wall would count a busy host's delays too.
func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // it fails only on bad arguments
	return time.Duration(used.Nano())
}

// watchProcesses also runs beside a cgroup: it ends a run whose forks were refused, and it takes the peaks.
func (m *Meter) watchProcesses() {
	var used policy.Bytes
	var threads policy.Count
	var rest time.Duration
	for {
		untilMemory := timeToUse(m.limits.Memory-used, memoryRate)
		untilProcesses := timeToUse(m.limits.Processes-threads, processRate)
		if !m.pause(max(min(untilMemory, untilProcesses), rest)) {
			return
		}
		before := cpuTime()
		found := takeCensus(m.members, m.limits.Processes)
		threads = found.threads
		used = m.measure(found)
		if breach := m.processBreach(used, threads); breach != nil {
			m.stop(breach)
			return
		}
		rest = min((cpuTime()-before)*restRatio, longestPause)
	}
}

// measure returns a census's memory, and keeps the peaks. The quick sum may be too high, and is enough
// while it is within the limit and has not grown much.
func (m *Meter) measure(found census) policy.Bytes {
	m.peak.PeakProcesses = max(m.peak.PeakProcesses, int(found.threads))
	var sharedFiles policy.Bytes
	if m.ownsShm && m.shm != nil {
		sharedFiles = m.shm.growth()
	}
	used := found.resident.total(sharedFiles)
	hasGrown := used > m.lastQuickSum+m.lastQuickSum/8
	tooMany := found.threads > m.limits.Processes
	if tooMany || used <= m.limits.Memory && !hasGrown {
		return used
	}
	m.lastQuickSum = used
	used = found.exactMemory().total(sharedFiles)
	m.peak.PeakMemoryBytes = max(m.peak.PeakMemoryBytes, int64(used))
	return used
}

func (m *Meter) processBreach(used policy.Bytes, threads policy.Count) *record.Result {
	// A command can lower our limit on open files, and a census would then find nothing.
	if _, err := os.ReadFile("/proc/thread-self/children"); err != nil {
		return blinded(err)
	}
	switch {
	case threads > m.limits.Processes:
		return overProcesses(m.limits.Processes, m.configured.Processes != 0)
	case used > m.limits.Memory:
		return overMemory(m.limits.Memory, m.configured.Memory != 0)
	}
	return m.cgroupBreach()
}

func (m *Meter) cgroupBreach() *record.Result {
	switch {
	case m.cgroup == nil:
		return nil
	case m.cgroup.outOfMemory.read() > 0:
		return overMemory(m.limits.Memory, m.configured.Memory != 0)
	case m.cgroup.refusedForks.read() > 0:
		return overProcesses(m.limits.Processes, m.configured.Processes != 0)
	}
	return nil
}

// watchDisk asks the file systems, which is quick. Others write to them too, so only a walk of the run's
// own files can show that it is past max_disk. One is made when they have grown enough, and now and then.
func (m *Meter) watchDisk() {
	var used, growthAtWalk policy.Bytes
	nextWalk := time.Now().Add(longestPause)
	headroom := m.limits.Disk
	for m.pause(timeToUse(headroom, diskRate)) {
		var growth policy.Bytes
		headroom = m.limits.Disk
		for _, v := range m.volumes {
			if full := v.full(); full != nil && v.isShrinking() {
				m.stop(full)
				return
			}
			growth += v.growth()
			headroom = min(headroom, v.usable())
		}
		if m.configured.Disk == 0 {
			continue
		}
		mostUsed := used + max(growth-growthAtWalk, 0)
		if mostUsed > m.configured.Disk || time.Now().After(nextWalk) {
			before := cpuTime()
			used = written(m.volumes, m.members, m.began)
			growthAtWalk = growth
			nextWalk = time.Now().Add(max((cpuTime()-before)*restRatio, longestPause))
		}
		if used > m.configured.Disk {
			m.stop(overDisk(m.configured.Disk))
			return
		}
		headroom = min(headroom, m.configured.Disk-mostUsed)
	}
}

func (m *Meter) diskBreach() *record.Result {
	if m.configured.Disk != 0 && written(m.volumes, m.members, m.began) > m.configured.Disk {
		return overDisk(m.configured.Disk)
	}
	return nil
}
