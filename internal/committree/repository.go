// Package committree writes a commit's files out of the object store, as git would check them out.
// Git is never run and the user's checkout is only read. A commit is first listed, which checks its
// names and its size; nothing is written until all of that has passed. Errors are record.Results.
package committree

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// A Repository is a checkout's repository, open for reading. One goroutine uses it at a time.
type Repository struct {
	checkout   string
	allowed    fspath.Filter
	store      *gitobj.Store
	submodules map[gitobj.Repo]*gitobj.Store
	// last is the latest listing. The next one reads only the trees and sizes that it lacks.
	last *Listing
}

// Open opens the repository of a checkout.
func Open(checkout string, allowed fspath.Filter) (*Repository, error) {
	repo, err := gitobj.Find(checkout, allowed)
	if err != nil {
		return nil, record.Because(record.BadCommit, "%s has no commits to run: %v", checkout, err)
	}
	return &Repository{
		checkout:   checkout,
		allowed:    allowed,
		store:      repo.Open(allowed),
		submodules: map[gitobj.Repo]*gitobj.Store{},
		last:       &Listing{},
	}, nil
}

// Close releases the repository's files.
func (r *Repository) Close() {
	r.store.Close()
	for _, store := range r.submodules {
		store.Close()
	}
}

// Store reads the repository's own objects.
func (r *Repository) Store() *gitobj.Store { return r.store }

// Resolve returns the commit that a typed revision names.
func (r *Repository) Resolve(revision string) (gitobj.Commit, error) {
	commit, err := r.store.Resolve(revision)
	if errors.Is(err, gitobj.ErrMissing) {
		return gitobj.Commit{}, record.Because(record.UnknownCommit, "%.100q: %v", revision, err).
			Try("%s", r.historyHint())
	}
	if err != nil {
		return gitobj.Commit{}, record.Because(record.BadCommit, "%.100q: %v", revision, err)
	}
	return commit, nil
}

func (r *Repository) historyHint() string {
	if len(r.store.Repo.Shallow()) > 0 {
		return "this is a shallow clone: fetch its history with `git fetch --unshallow`"
	}
	return "check the name, or fetch it with `git fetch --tags origin`; a remote's branch is origin/NAME"
}

// FirstParents returns the commits from good to bad, both included.
func (r *Repository) FirstParents(ctx context.Context, good, bad gitobj.Commit) ([]gitobj.Hash, error) {
	tooSlow := record.Because(record.BadCommit, "reading the history took more than the limit of %s", listPatience)
	ctx, cancel := context.WithTimeoutCause(ctx, listPatience, tooSlow)
	defer cancel()
	if good.Hash == bad.Hash {
		return nil, record.Because(record.BadCommit, "the good and the bad commit are both %s", short(bad.Hash))
	}
	line, err := r.walk(ctx, bad, func(hash gitobj.Hash) bool { return hash == good.Hash })
	if err != nil {
		return nil, err
	}
	if line[len(line)-1] != good.Hash {
		return nil, r.offTheLine(ctx, good, line)
	}
	slices.Reverse(line)
	return line, nil
}

// walk lists a commit and its first parents, up to the one that is sought or else to the root.
func (r *Repository) walk(
	ctx context.Context, commit gitobj.Commit, sought func(gitobj.Hash) bool,
) ([]gitobj.Hash, error) {
	line := []gitobj.Hash{commit.Hash}
	for !sought(commit.Hash) && len(commit.Parents) > 0 {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if len(line) > gitobj.MaxHistory {
			return nil, record.Because(record.BadCommit,
				"the good commit is not within the limit of %d first parents of the bad one", gitobj.MaxHistory)
		}
		parent, err := r.store.Commit(commit.Parents[0])
		if errors.Is(err, gitobj.ErrMissing) {
			return nil, record.Because(record.UnknownCommit, "the history ends at %s, before the good commit",
				short(commit.Hash)).Try("%s", r.historyHint())
		}
		if err != nil {
			return nil, record.Because(record.BadCommit, "%v", err)
		}
		commit = parent
		line = append(line, commit.Hash)
	}
	return line, nil
}

// offTheLine explains that good is not among the bad commit's first parents, which are in line.
func (r *Repository) offTheLine(ctx context.Context, good gitobj.Commit, line []gitobj.Hash) record.Result {
	refusal := record.Because(record.BadCommit, "the good commit, %s, is not among the first parents of %s",
		short(good.Hash), short(line[0]))
	onLine := make(map[gitobj.Hash]bool, len(line))
	for _, hash := range line {
		onLine[hash] = true
	}
	branch, err := r.walk(ctx, good, func(hash gitobj.Hash) bool { return onLine[hash] })
	if err != nil {
		return refusal
	}
	fork := branch[len(branch)-1]
	if fork == line[0] {
		return refusal.Try("the good commit is the newer one: swap --good and --bad")
	}
	if onLine[fork] {
		return refusal.Try("the two last shared %s: if the tests passed there, give it as --good", short(fork))
	}
	return refusal
}

func short(commit gitobj.Hash) string { return gitobj.Recorded(commit).Short() }

// refusal tells what must be fetched, and trouble with the host, from a tree that is at fault itself.
func (r *Repository) refusal(commit gitobj.Hash, err error) record.Result {
	if result, ok := errors.AsType[record.Result](err); ok {
		return result
	}
	unavailable := record.Because(record.TreeUnavailable, "%s cannot be written out: %v", short(commit), err)
	if errors.Is(err, gitobj.ErrMissing) && r.store.Partial() {
		return unavailable.Try("this is a partial clone: fetch all its files with " +
			"`git fetch --refetch --no-filter origin`")
	}
	if errors.Is(err, gitobj.ErrMissing) {
		return unavailable.Try("fetch it with `git fetch --refetch origin`; " +
			"objects that are borrowed from outside the allowed roots are not read")
	}
	if _, ofTheHost := errors.AsType[syscall.Errno](err); ofTheHost {
		return unavailable
	}
	return record.Because(record.BadTree, "%s is refused: %v", short(commit), err)
}
