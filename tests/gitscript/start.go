package gitscript

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"fornax-acquire-exec/internal/git/gitcmd"
)

// Start is a gitcmd.Start for the git on PATH. It confines nothing.
func Start(ctx context.Context, call gitcmd.Call) (*gitcmd.Process, error) {
	return StartOf("git")(ctx, call)
}

// StartOf is Start for the git at that path.
func StartOf(program string) gitcmd.Start {
	return func(ctx context.Context, call gitcmd.Call) (*gitcmd.Process, error) {
		var complaints strings.Builder
		cmd := exec.CommandContext(ctx, program, call.Command.Argv()[1:]...)
		cmd.Dir = call.GitDir
		cmd.Stderr = &complaints
		for name, value := range call.Env() {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		stop := sync.OnceValue(func() error {
			// Without its pipes, git ends by itself.
			stdin.Close()
			stdout.Close()
			if err := cmd.Wait(); err != nil {
				return fmt.Errorf("%w: %s", err, &complaints)
			}
			return nil
		})
		return &gitcmd.Process{Stdin: stdin, Stdout: stdout, Stop: stop}, cmd.Start()
	}
}

// NewGit returns the directory of conda-forge's git, which knows reftable.
func NewGit(t *testing.T) string {
	dir := filepath.Join(os.Getenv("FORNAX_TEST_TOOLS"), "conda/git/bin")
	if _, err := os.Stat(dir + "/git"); err != nil {
		lacks(t, "conda-forge's git")
	}
	return dir
}
