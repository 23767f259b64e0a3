// Package gitscript makes repositories for tests, with real git and away from the user's settings.
package gitscript

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Run runs a shell script in dir, and returns its output without the last line's end.
func Run(t require.TestingT, dir, script string) string {
	var complaints strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Stderr = &complaints
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=/nonexistent",
		"LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=t",
		"GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t",
		"GIT_COMMITTER_EMAIL=t@example.com",
	}
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", script, out, &complaints)
	return strings.TrimSuffix(string(out), "\n")
}

// NeedLFS skips a test on a host without git-lfs.
func NeedLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		lacks(t, "git-lfs")
	}
}

// lacks skips a test. In CI nothing may be skipped.
func lacks(t *testing.T, program string) {
	if os.Getenv("FORNAX_TEST_NO_SKIP") != "" {
		t.Fatal("this host lacks " + program)
	}
	t.Skip("this host lacks " + program)
}
