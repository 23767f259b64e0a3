package rerun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/roots"
)

// AskProgram runs the operator's approval command with a request on stdin, and returns nil if it
// exits 0. The argv comes only from the config. It runs unconfined, so nothing of it may come from
// the checkout at place, which is zero for a CI query.
func AskProgram(ctx context.Context, c *config.Config, permit policy.Permit, place roots.Place, request []byte, out io.Writer) error {
	if err := errors.Join(permit.Covers(policy.ProcessSpawn), closeOnExec()); err != nil {
		return err
	}
	if place.Checkout == "" {
		place = surroundings(c)
	}
	env := sandbox.ParseEnv(os.Environ())
	for _, name := range grants.TokenVariables {
		delete(env, name)
	}
	env["PATH"], env["PWD"] = outsidePath(env["PATH"], place), string(c.Home)
	argv := c.Approval.Command
	candidates := []string{roots.Join(string(c.Home), argv[0])}
	if !strings.Contains(argv[0], "/") {
		candidates = nil
		for _, dir := range filepath.SplitList(env["PATH"]) {
			candidates = append(candidates, filepath.Join(dir, argv[0]))
		}
	}
	at := slices.IndexFunc(candidates, executable)
	if at < 0 || place.Controls(candidates[at]) {
		return fmt.Errorf("there is no program %s outside the checkout", argv[0])
	}
	family := newFamily()
	defer family.kill()
	cmd := exec.CommandContext(ctx, candidates[at], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = string(c.Home), env.List(), &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(request), out, out, 100*time.Millisecond
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) { // that one follows exit 0
		return err
	}
	return nil
}

// nowhere is a place that controls no path.
var nowhere = roots.Place{Dir: os.DevNull, Checkout: os.DevNull}

// surroundings is the checkout in which the operator stands, if any. Its programs may be on PATH.
func surroundings(c *config.Config) roots.Place {
	cwd, _ := os.Getwd() // with none, PATH can have nothing in it
	cwd = roots.Real(cwd)
	top := roots.Checkout(cwd, func(string) bool { return true })
	_, err := os.Lstat(filepath.Join(top, ".git"))
	if err != nil && !c.Roots.Holds(top) || roots.Within(roots.Real(string(c.Home)), top) {
		return nowhere
	}
	return roots.Place{Dir: cwd, Checkout: top}
}
