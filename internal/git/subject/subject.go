// Package subject says which code a checkout holds, by comparing its files with its commit's.
// It believes no index, no exclude file and no rule that is not committed.
package subject

import (
	"context"
	"fmt"
	"slices"
	"time"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
)

// patience is how long files are compared before the question is left open.
const patience = 10 * time.Second

var errTooSlow = fmt.Errorf("comparing the files took more than %s", patience)

// OfWorktree describes a checkout. What it cannot tell within patience it leaves null, with a note.
func OfWorktree(ctx context.Context, repo *git.Repository) (*record.Subject, *Stamps) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	head, branch, err := repo.Head(ctx)
	if err != nil {
		return unnamed(branch, err), Unversioned(ctx, repo.Checkout())
	}
	// The commit is named only once it has been read, and has hashed to that name.
	top, err := repo.TreeOf(ctx, head)
	if err != nil {
		return unnamed(branch, err), Unversioned(ctx, repo.Checkout())
	}
	subject := record.Subject{Source: record.FromWorktree, Commit: head.Recorded(), Branch: branch}
	walk := &comparison{ctx: ctx, harmless: append(slices.Concat(byproducts, dependencies), goPrograms(subject.Commit))}
	return walk.conclude(subject, walk.checkout(repo.Checkout(), "", repo, top)), &walk.stamps
}

// Unversioned stamps a checkout that has no commit to compare with, as far as it can within patience.
func Unversioned(ctx context.Context, top string) *Stamps {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	walk := &comparison{ctx: ctx, harmless: slices.Concat(byproducts, dependencies), difference: "there is no commit"}
	_ = walk.directory(location{repo: &repository{top: top}}, nil) // nothing is claimed of what it did not reach
	return &walk.stamps
}

func unnamed(branch string, cause error) *record.Subject {
	note := "could not name the commit: " + cause.Error()
	return &record.Subject{Source: record.FromWorktree, Branch: branch, Note: note}
}

// conclude adds to a subject what the comparison found. A difference stands even if it ended in an error.
func (c *comparison) conclude(subject record.Subject, err error) *record.Subject {
	switch {
	case c.difference != "":
		subject.Dirty = new(true)
		subject.Note = c.difference
	case err != nil:
		subject.Note = err.Error()
	default:
		subject.Dirty = new(false)
	}
	if c.sawIgnored || err == nil {
		subject.IgnoredFiles = new(c.sawIgnored)
	}
	if c.sawIgnored {
		subject.Ignored = append([]string{}, c.ignored[:min(len(c.ignored), record.MaxIgnored)]...)
		subject.IgnoredTruncated = len(c.ignored) > record.MaxIgnored
	}
	return &subject
}
