package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// billionFiles tags a commit whose nine small trees each name the next ten times.
const billionFiles = `tree=$(git rev-parse HEAD^{tree})
	for level in $(seq 9); do tree=$(seq 10 | sed "s/^/040000 tree $tree\t/" | git mktree); done
	git tag bomb $(git commit-tree -p HEAD -m bomb $tree)`

// Each input is far larger than the memory and the CPU time that the executor is given here could take in.
func TestAnOversizeInputIsRefusedUnread(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setup, words string
		exit         int
		limit        string
	}{
		"a patch":           {"truncate -s 100G ../patch", "review --base main --patch ../patch", 2, "16 MiB"},
		"an endless patch":  {"", "review --base main --patch /dev/zero", 2, "16 MiB"},
		"an untracked file": {"truncate -s 100G untracked", "review --base main", 4, "128 MiB"},
		"a tree":            {billionFiles, "review --base main --at bomb", 5, "500000"},
		"an artifact":       {"", "rerun --artifact big --artifact-dir ../out", 0, "1024 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			needProgram(t, "prlimit")
			w.configure(shellRule)
			w.withGit("touch code; save; " + c.setup)
			argv := strings.Fields("prlimit --data=1073741824 --cpu=30")
			argv = append(append(argv, binary), withScript(c.words, "truncate -s 100G big")...)
			cmd := w.command(argv...)
			out, _ := cmd.CombinedOutput()
			require.Equal(t, c.exit, cmd.ProcessState.ExitCode(), "%.3000s", out)
			assert.Contains(t, string(out), "limit of "+c.limit)
		})
	}
}
