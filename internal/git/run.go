package git

import (
	"context"
	"fmt"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/input"
)

const maxOutput = 64 << 20

// run runs one command to its end, in a private repository. It returns what git printed even if git then failed.
func (r *Repository) run(
	ctx context.Context, private func() (gitcmd.Call, error), command gitcmd.Command, stdin []byte,
) (string, error) {
	call, err := private()
	if err != nil {
		return "", err
	}
	call.Command = command
	ctx, cancel := context.WithTimeoutCause(ctx, maxSilence, errSilent)
	defer cancel()
	process, err := r.options.Start(ctx, call)
	if err != nil {
		return "", err
	}
	go func() {
		_, _ = process.Stdin.Write(stdin) // if this fails, git has ended, and its status says why
		process.Stdin.Close()
	}()
	output, readErr := input.Bytes(process.Stdout, maxOutput)
	failure := explain(process.Stop())
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	if readErr != nil {
		return "", fmt.Errorf("git's answer for %q cannot be read: %w", command, readErr)
	}
	return string(output), failure
}
