package git

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/input"
)

const (
	maxOutput  = 64 << 20
	maxShallow = 16 << 20
)

// Head returns the commit that is checked out, and its branch unless the head is detached. It starts git only for
// the reftable format.
func (r *Repository) Head(ctx context.Context) (commit Hash, branch string, err error) {
	recorded, branch, err := r.Repo.Head()
	if !errors.Is(err, gitdir.ErrNeedsGit) {
		return Hash(recorded), branch, err
	}
	output, err := r.output(ctx, gitcmd.Head)
	if err != nil {
		return "", "", err
	}
	name, ref, _ := strings.Cut(strings.TrimSpace(output), "\n")
	commit, ok := ParseHash(name)
	if !ok {
		return "", "", gitdir.ErrNoCommit
	}
	if ref == "HEAD" {
		return commit, "", nil
	}
	return commit, strings.TrimPrefix(ref, "refs/heads/"), nil
}

// Tags returns the tags as the lines of a packed-refs file.
func (r *Repository) Tags(ctx context.Context) (string, error) { return r.output(ctx, gitcmd.Tags) }

// Shallow returns the commits whose parents a shallow clone left out.
func (r *Repository) Shallow() []Hash {
	text, _ := input.File(input.Inside(r.Common), "shallow", maxShallow) // without the file there are none
	var commits []Hash
	for word := range strings.FieldsSeq(string(text)) {
		if commit, ok := ParseHash(word); ok {
			commits = append(commits, commit)
		}
	}
	return commits
}

// output runs a command that reads the refs and takes no input.
func (r *Repository) output(ctx context.Context, command gitcmd.Command) (string, error) {
	call, err := r.withRefs()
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
	output, readErr := input.Bytes(process.Stdout, maxOutput)
	failure := explain(process.Stop())
	return string(output), cmp.Or(context.Cause(ctx), readErr, failure)
}
