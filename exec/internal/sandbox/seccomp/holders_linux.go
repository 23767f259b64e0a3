//go:build amd64 || arm64

package seccomp

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// socketAt is the inode of the socket that a link in /proc/PID/fd leads to.
func socketAt(link string) (uint64, error) {
	target, err := os.Readlink(link)
	if err != nil {
		return 0, err
	}
	number, isSocket := strings.CutPrefix(target, "socket:[")
	if !isSocket {
		return 0, unix.ENOTSOCK
	}
	return strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 64)
}

// findHolders takes from missing the sockets that a process of the run has open, and notes where. It reports
// whether the rest may be in an SCM_RIGHTS message that no one has received yet.
func findHolders(missing map[uint64]*kept) (inFlight bool) {
	if len(missing) == 0 {
		return false
	}
	// The makers are all that we know of on a kernel that does not list children.
	var queue []string
	for _, k := range missing {
		queue = append(queue, strconv.Itoa(k.maker))
	}
	queue = append(queue, childrenOf("self")...)
	searched := map[string]bool{}
	for i := 0; i < len(queue) && len(missing) > 0; i++ {
		pid := queue[i]
		if searched[pid] {
			continue
		}
		searched[pid] = true
		inFlight = searchProcess(pid, missing) || inFlight
		queue = append(queue, childrenOf(pid)...)
	}
	return inFlight && len(missing) > 0
}

func searchProcess(pid string, missing map[uint64]*kept) (inFlight bool) {
	descriptors, _ := os.ReadDir("/proc/" + pid + "/fd") // it may have just ended
	for _, descriptor := range descriptors {
		link := fmt.Sprintf("/proc/%s/fd/%s", pid, descriptor.Name())
		inode, err := socketAt(link)
		if err != nil {
			continue
		}
		if k := missing[inode]; k != nil {
			k.holder = link
			delete(missing, inode)
		}
		info, _ := os.ReadFile(fmt.Sprintf("/proc/%s/fdinfo/%s", pid, descriptor.Name()))
		if _, waiting, isUnix := strings.Cut(string(info), "scm_fds: "); isUnix && !strings.HasPrefix(waiting, "0") {
			inFlight = true
		}
	}
	return inFlight
}

func childrenOf(pid string) []string {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children") // the pattern is well formed
	var children []string
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have just ended
		children = append(children, strings.Fields(string(text))...)
	}
	return children
}
