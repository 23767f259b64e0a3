// Package committree writes a commit's files out, as git would check them out. Git's own checkout does not check
// objects against their hashes. The user's checkout is only read. A commit is first listed, which checks its
// names and its size; nothing is written until all of that has passed. Errors are record.Results.
package committree

import (
	"errors"
	"syscall"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
)

// A Lister lists the commits of one repository. One goroutine uses it at a time.
type Lister struct {
	// Branch is what every tree that is written out is on. If it is empty, their HEAD is detached.
	Branch string

	repo *git.Repository
	// sizes are those of the latest listing's blobs. The next one asks only for those that it lacks.
	sizes map[git.Hash]int64
	// tags is nil until they have been read.
	tags *string
}

// New returns a Lister for a repository, which must stay open for as long as listings are used.
func New(repo *git.Repository) *Lister { return &Lister{repo: repo} }

// resultOr returns the record.Result that err holds, if it holds one.
func resultOr(err error, otherwise record.Result) record.Result {
	if result, ok := errors.AsType[record.Result](err); ok {
		return result
	}
	return otherwise
}

// refusal tells what must be fetched, and trouble with the host, from a tree that is at fault itself.
func (l *Lister) refusal(commit git.Hash, err error) record.Result {
	if result, ok := errors.AsType[record.Result](err); ok {
		return result
	}
	unavailable := record.Because(record.TreeUnavailable, "%s cannot be written out: %v", commit.Short(), err)
	if errors.Is(err, git.ErrMissing) && l.repo.Partial() {
		return unavailable.Try("this is a partial clone: fetch all its files with " +
			"`git fetch --refetch --no-filter origin`")
	}
	if errors.Is(err, git.ErrMissing) {
		return unavailable.Try("fetch it with `git fetch --refetch origin`")
	}
	if _, ofTheHost := errors.AsType[syscall.Errno](err); ofTheHost {
		return unavailable
	}
	return record.Because(record.BadTree, "%s is refused: %v", commit.Short(), err)
}
