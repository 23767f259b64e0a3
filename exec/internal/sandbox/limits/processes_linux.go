package limits

import (
	"iter"
	"os"
	"strconv"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/gate/policy"
)

// vforkTime is long enough for a new child to stop sharing all its parent's memory.
const vforkTime = 20 * time.Millisecond

// memory is what cannot be given back to the host on demand. Mapped files can, so they do not count.
type memory struct {
	private policy.Bytes
	shared  policy.Bytes
}

func (m memory) plus(other memory) memory {
	return memory{private: m.private + other.private, shared: m.shared + other.shared}
}

// total takes the files in a /dev/shm of the run's own, which may be the very memory that it shares.
func (m memory) total(sharedFiles policy.Bytes) policy.Bytes {
	return m.private + max(m.shared, sharedFiles)
}

// A process is what its status file says.
type process struct {
	// dir is its directory in /proc, or that of a thread if the first has ended.
	dir     string
	threads policy.Count
	// resident counts in full the pages that it shares with other processes.
	resident memory
}

// A census is the processes of a run at one time.
type census struct {
	processes []process
	threads   policy.Count
	resident  memory
}

// takeCensus stops once it has counted more than most threads, so that it ends before a fork bomb does.
func takeCensus(members iter.Seq[int], most policy.Count) census {
	var c census
	for pid := range members {
		p := readProcess(pid)
		c.processes = append(c.processes, p)
		c.threads += p.threads
		c.resident = c.resident.plus(p.resident)
		if c.threads > most {
			break
		}
	}
	return c
}

// readProcess is zero for a process that has ended.
func readProcess(pid int) process {
	dir := "/proc/" + strconv.Itoa(pid)
	status := readText(dir + "/status")
	threads := policy.Count(valueOf(status, "Threads:"))
	if threads > 1 && !strings.Contains(status, "\nRssAnon:") {
		dir = anotherThread(dir, pid)
		status = readText(dir + "/status")
	}
	resident := memory{
		private: kibibytes(status, "RssAnon:") + kibibytes(status, "VmSwap:"),
		shared:  kibibytes(status, "RssShmem:"),
	}
	return process{dir: dir, threads: threads, resident: resident}
}

func anotherThread(dir string, pid int) string {
	threads, _ := os.ReadDir(dir + "/task") // it may have just ended
	for _, thread := range threads {
		if thread.Name() != strconv.Itoa(pid) {
			return dir + "/task/" + thread.Name()
		}
	}
	return dir
}

// share divides each page among the processes that have it. That takes the kernel a walk of all of them.
func (p process) share() memory {
	rollup, err := os.ReadFile(p.dir + "/smaps_rollup")
	if os.IsPermission(err) {
		return p.resident
	}
	text := string(rollup) // empty if it has ended
	return memory{
		private: kibibytes(text, "Pss_Anon:") + kibibytes(text, "SwapPss:"),
		shared:  kibibytes(text, "Pss_Shmem:"),
	}
}

// exactMemory counts each page once. A child that vfork made shows all its parent's memory as its own
// until it executes a program, so each process counts with the lesser of two readings.
func (c census) exactMemory() memory {
	if len(c.processes) <= 1 {
		return c.resident
	}
	first := make([]memory, len(c.processes))
	for i, p := range c.processes {
		first[i] = p.share()
	}
	time.Sleep(vforkTime)
	var sum memory
	for i, p := range c.processes {
		second := p.share()
		sum.private += min(first[i].private, second.private)
		sum.shared += min(first[i].shared, second.shared)
	}
	return sum
}

func readText(path string) string {
	text, _ := os.ReadFile(path) // its process may have just ended
	return string(text)
}

func kibibytes(text, name string) policy.Bytes { return policy.Bytes(valueOf(text, name)) * policy.KiB }
