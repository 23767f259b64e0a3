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
	"strings"
	"syscall"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
)

// AskProgram runs the operator's approval command with a request on stdin, and returns nil if it
// exits 0. The argv comes only from the config. It runs unconfined, so nothing of it may come from
// the checkout at place, which is zero for a CI query.
func AskProgram(ctx context.Context, c *config.Config, place fspath.Place, request []byte, out io.Writer) error {
	if err := c.Policy.Allows(policy.ProcessSpawn); err != nil {
		return err
	}
	if err := closeOnExec(); err != nil {
		return err
	}
	if place.Checkout == "" {
		place = surroundings(c)
	}
	env := environ.Parse(os.Environ())
	for _, name := range c.TokenVariables() {
		delete(env, name)
	}
	env["PATH"] = gate.OutsidePath(env["PATH"], place)
	env["PWD"] = string(c.Home)
	argv := c.Approval.Command
	program := findApprover(argv[0], env)
	if program == "" || place.Controls(program) {
		return fmt.Errorf("there is no program %s outside the checkout", argv[0])
	}

	tree := newProcessTree()
	defer tree.kill()
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir = string(c.Home)
	cmd.Env = env.List()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin = bytes.NewReader(request)
	cmd.Stdout = out
	cmd.Stderr = out
	cmd.WaitDelay = 100 * time.Millisecond
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it exited 0, and left a child that holds its output open
	}
	return err
}

// closeOnExec keeps the descriptors that we inherited from the approver.
func closeOnExec() error {
	open, err := openDescriptors()
	for _, fd := range open {
		if fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// findApprover returns "" if there is no such program.
func findApprover(name string, env environ.Env) string {
	dirs := filepath.SplitList(env["PATH"])
	if strings.Contains(name, "/") {
		dirs = []string{env["PWD"]}
	}
	for _, dir := range dirs {
		if path := fspath.Join(dir, name); gate.Executable(path) {
			return path
		}
	}
	return ""
}

// surroundings is the checkout in which the operator stands, if any. Its programs may be on PATH.
func surroundings(c *config.Config) fspath.Place {
	cwd, _ := os.Getwd() // with none, PATH can have nothing in it
	cwd = fspath.Real(cwd)
	top := fspath.Checkout(cwd, func(string) bool { return true })
	_, err := os.Lstat(filepath.Join(top, ".git"))
	isCheckout := err == nil || c.Roots.Holds(top)
	holdsHome := fspath.Within(fspath.Real(string(c.Home)), top)
	if !isCheckout || holdsHome {
		return nowhere
	}
	return fspath.Place{Dir: cwd, Checkout: top}
}
