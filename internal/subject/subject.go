// Package subject says which code a checkout holds, by comparing its files with its commit's.
// It believes no index, no exclude file and no rule that is not committed.
package subject

import (
	"context"
	"fmt"
	"time"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// patience is how long Read compares files before it leaves the question open.
const patience = 10 * time.Second

var errTooSlow = fmt.Errorf("comparing the files took more than %s", patience)

// Read describes a checkout. What it cannot tell within patience it leaves null, with a note.
func Read(ctx context.Context, checkout string, allowed fspath.Filter) *record.Subject {
	repo, err := gitobj.Find(checkout, allowed)
	if err != nil {
		return &record.Subject{Source: record.FromWorktree, Note: err.Error()}
	}
	commit, branch, err := repo.Head()
	subject := record.Subject{Source: record.FromWorktree, Commit: commit, Branch: branch}
	if err != nil {
		subject.Note = err.Error()
		return &subject
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	hash, _ := gitobj.ParseHash(string(commit)) // Head gives a whole one
	walk := &comparison{ctx: ctx, allowed: allowed}
	return walk.conclude(subject, walk.checkout(checkout, "", repo, hash))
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
	return &subject
}
