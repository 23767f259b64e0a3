package rerun

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// self names this very binary, even if its file has been replaced.
func self() string { return "/proc/self/exe" }

// widen lets a command write more before it must wait for us, if the kernel agrees.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, pipeSize) }

func children(pid int) []int {
	var pids []int
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(tasks) // it may have just ended
	for _, thread := range threads {
		text, _ := os.ReadFile(tasks + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(text)) {
			if child, _ := strconv.Atoi(field); child > 1 {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
