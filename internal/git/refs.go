package git

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/git/githead"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const maxShallow = 16 << 20

// Head returns the commit that is checked out, and its branch unless the head is detached. It starts git only for
// the reftable format.
func (r *Repository) Head(ctx context.Context) (commit Hash, branch string, err error) {
	recorded, branch, err := githead.Read(r.Repo)
	if !errors.Is(err, githead.ErrNeedsGit) {
		return Hash(recorded), branch, err
	}
	output, err := r.run(ctx, r.withRefs, gitcmd.Head, nil)
	if err != nil {
		return "", "", err
	}
	name, ref, _ := strings.Cut(strings.TrimSpace(output), "\n")
	commit, ok := ParseHash(name)
	if !ok {
		return "", "", githead.ErrNoCommit
	}
	if ref == "HEAD" {
		return commit, "", nil
	}
	return commit, strings.TrimPrefix(ref, "refs/heads/"), nil
}

// Tags returns the tags as the lines of a packed-refs file.
func (r *Repository) Tags(ctx context.Context) (string, error) {
	return r.run(ctx, r.withRefs, gitcmd.Tags, nil)
}

// DefaultBranch returns the full name of the clone's default branch. Its errors are record.Results.
func (r *Repository) DefaultBranch() (string, error) {
	output, err := r.run(r.ctx, r.withRefs, gitcmd.DefaultBranches, nil)
	if result, ok := errors.AsType[record.Result](err); ok {
		return "", result
	}
	if err != nil {
		return "", record.Because(record.BadCommit, "the default branch cannot be read: %v", err)
	}
	branches := map[string]string{}
	for line := range strings.SplitSeq(output, "\n") {
		ref, target, _ := strings.Cut(line, " ")
		branches[ref] = cmp.Or(target, ref)
	}
	for _, ref := range gitcmd.DefaultBranchRefs {
		if branch, exists := branches[ref]; exists {
			return branch, nil
		}
	}
	return "", record.Because(record.UnknownCommit,
		"this clone has no default branch: there is no origin/HEAD, and no main or master").
		Try("fetch the branch that the change would be merged into, and name it with --base")
}

// Shallow returns the commits whose parents a shallow clone left out.
func (r *Repository) Shallow() []Hash {
	text, _ := input.File(input.Inside(r.Common), "shallow", maxShallow) // without the file there are none
	return parseHashes(string(text))
}
