package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func TestKillsDuringParallelRepeats(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		w.configure(shellRule)
		b := w.newBrood()
		rerun := func(repeat int) *running {
			const script = ". ./brood; sleep 0.05"
			return w.start("rerun", "--repeat", strconv.Itoa(repeat), "--jobs", "3", "--", "sh", "-c", script)
		}
		type listed struct {
			ID     record.ID
			Reason record.Reason
		}
		attempts := func() []listed {
			var list []listed
			require.NoError(w, json.Unmarshal([]byte(w.sh("fornax-acquire-exec log list")), &list))
			return list
		}
		began := time.Now()
		first := rerun(6).record(0, "")
		twoRounds := time.Since(began)

		random := seeded()
		for kill := range 8 {
			before := len(attempts())
			executor := rerun(1000) // so many that it cannot finish first
			// Every other kill comes after a command is seen to run, and the rest at any time from the start.
			hasRun := kill%2 == 0
			if hasRun {
				w.eventually("a command starts", func() bool { return b.alive() > 0 })
			}
			delay := time.Duration(random.Float64() * float64(twoRounds))
			time.Sleep(delay)
			hasRun = hasRun || b.alive() > 0
			supervisors := childrenOf(executor.Process.Pid)
			require.NoError(w, executor.Process.Kill())
			_ = executor.Wait() // it was killed

			w.eventually("the commands and their supervisors die", func() bool {
				return b.alive() == 0 && !slices.ContainsFunc(supervisors, isSupervisor)
			})
			after := attempts()
			if hasRun {
				require.Len(w, after, before+1, "killed after %s", delay)
			}
			for _, attempt := range after {
				if attempt.ID != first.ID {
					assert.Equal(w, record.Interrupted, attempt.Reason)
				}
			}
		}
		w.start("log", "verify").exits(0)
		assert.Len(w, w.start("log", "show", string(first.ID)).record(0, "").Runs, 6)
		rerun(3).record(0, "")
	})
}

// childrenOf returns their directories in /proc.
func childrenOf(pid int) []string {
	var dirs []string
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is sound
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have just ended
		for child := range strings.FieldsSeq(string(text)) {
			dirs = append(dirs, "/proc/"+child)
		}
	}
	return dirs
}

// isSupervisor is false of one that has ended, even if no one has reaped it.
func isSupervisor(dir string) bool {
	words, _ := os.ReadFile(dir + "/cmdline")
	return strings.HasPrefix(string(words), "fornax-acquire-exec-supervisor")
}
