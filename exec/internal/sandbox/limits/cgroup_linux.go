package limits

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// delegateMark is how systemd, from version 251, says that a cgroup is for its processes to manage.
	delegateMark = "user.delegate"
)

// memberships are the directories of this process's cgroups. Each may be empty.
type memberships struct {
	unified      string
	legacyMemory string
}

func readMemberships() memberships {
	text, _ := os.ReadFile("/proc/self/cgroup") // a kernel may have no cgroups
	return parseMemberships(string(text))
}

func parseMemberships(text string) memberships {
	var own memberships
	for line := range strings.Lines(text) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		switch {
		case !filepath.IsAbs(path) || filepath.Clean(path) != path: // it lies outside our cgroup namespace
		case controllers == "":
			own.unified = filepath.Join(cgroupMount, path)
		case controllers == "memory":
			own.legacyMemory = filepath.Join(cgroupMount, "memory", path)
		}
	}
	return own
}

func isDelegated(dir string) bool {
	mark := make([]byte, 1)
	size, err := unix.Getxattr(dir, delegateMark, mark)
	return err == nil && size == 1 && mark[0] == '1'
}

// MakeRoom is for the executor, before it starts a supervisor. A cgroup cannot have both processes and
// limited children, so if ours is delegated and we are alone in it, we move into a leaf of it.
var MakeRoom = sync.OnceFunc(func() {
	own := readMemberships().unified
	if !isDelegated(own) {
		return
	}
	self := strconv.Itoa(os.Getpid())
	processes, err := os.ReadFile(own + "/cgroup.procs")
	if err != nil || strings.TrimSpace(string(processes)) != self {
		return
	}
	leaf := own + "/executor"
	// If either fails, the supervisor finds no cgroup, and the record says so.
	_ = os.Mkdir(leaf, 0o755)
	_ = os.WriteFile(leaf+"/cgroup.procs", []byte(self), 0)
})

// A cgroup holds one run. It lies beside ours, under a delegated one.
type cgroup struct {
	parent *os.Root
	name   string
	dir    *os.File
	// outOfMemory counts the times that its own limit was the cause, and refusedForks those of its own.
	outOfMemory  counter
	refusedForks counter
}

var errNotDelegated = errors.New("no cgroup is delegated to this process")

// newCgroup makes one with these limits. With noSwap, the run cannot get past its memory by swapping.
func newCgroup(own memberships, limits policy.Limits, noSwap bool) (*cgroup, error) {
	above := filepath.Dir(own.unified)
	if own.unified == "" || !isDelegated(above) {
		return nil, errNotDelegated
	}
	parent, err := os.OpenRoot(above)
	if err != nil {
		return nil, err
	}
	c := &cgroup{parent: parent, name: "fornax-run-" + rand.Text()}
	if err := c.build(limits, noSwap); err != nil {
		c.remove()
		return nil, fmt.Errorf("cgroup %s: %w", above, err)
	}
	return c, nil
}

func (c *cgroup) build(limits policy.Limits, noSwap bool) error {
	if err := c.parent.WriteFile("cgroup.subtree_control", []byte("+memory +pids"), 0); err != nil {
		return err
	}
	if err := c.parent.Mkdir(c.name, 0o755); err != nil {
		return err
	}
	if err := c.set("memory.max", int64(limits.Memory)); err != nil {
		return err
	}
	if err := c.set("memory.oom.group", 1); err != nil {
		return err
	}
	if err := c.set("pids.max", int64(limits.Processes)); err != nil {
		return err
	}
	if noSwap {
		// The file is absent from a kernel that keeps no account of swap.
		if err := c.set("memory.swap.max", 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return c.open()
}

func (c *cgroup) set(setting string, value int64) error {
	file, err := c.parent.OpenFile(c.name+"/"+setting, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprint(file, value)
	return err
}

func (c *cgroup) open() error {
	memoryEvents, err := c.parent.Open(c.name + "/memory.events")
	if err != nil {
		return err
	}
	c.outOfMemory = counter{file: memoryEvents, name: "oom"}
	processEvents, err := c.parent.Open(c.name + "/pids.events")
	if err != nil {
		return err
	}
	c.refusedForks = counter{file: processEvents, name: "max"}
	c.dir, err = c.parent.Open(c.name)
	return err
}

// oomKills counts its processes that the kernel killed, for its limit or for the host's.
func (c *cgroup) oomKills() counter { return counter{file: c.outOfMemory.file, name: "oom_kill"} }

func (c *cgroup) remove() {
	_ = c.parent.Remove(c.name) // what stays goes with the delegated cgroup
	c.parent.Close()
}
