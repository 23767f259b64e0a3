package git

import (
	"context"
	"errors"
	"slices"
	"time"

	"fornax-acquire-exec/internal/record"
)

// The limits of one walk along parents.
const (
	maxHistory      = 100_000
	historyPatience = time.Minute
)

// FirstParents returns the commits from good to bad, both included. Each is checked against its hash, which git
// does not do as it walks. Errors are record.Results.
func (r *Repository) FirstParents(ctx context.Context, good, bad Commit) ([]Hash, error) {
	tooSlow := record.Because(record.BadCommit, "reading the history took more than the limit of %s", historyPatience)
	ctx, cancel := context.WithTimeoutCause(ctx, historyPatience, tooSlow)
	defer cancel()
	if good.Hash == bad.Hash {
		return nil, record.Because(record.BadCommit, "the good and the bad commit are both %s", bad.Hash.Short())
	}
	line, err := r.walk(ctx, bad, func(hash Hash) bool { return hash == good.Hash })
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
func (r *Repository) walk(ctx context.Context, commit Commit, sought func(Hash) bool) ([]Hash, error) {
	line := []Hash{commit.Hash}
	for !sought(commit.Hash) && len(commit.Parents) > 0 {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if len(line) > maxHistory {
			return nil, record.Because(record.BadCommit,
				"the good commit is not within the limit of %d first parents of the bad one", maxHistory)
		}
		parent, err := r.Commit(commit.Parents[0])
		if errors.Is(err, ErrMissing) {
			return nil, record.Because(record.UnknownCommit, "the history ends at %s, before the good commit",
				commit.Hash.Short()).Try("%s", r.historyHint())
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
func (r *Repository) offTheLine(ctx context.Context, good Commit, line []Hash) record.Result {
	refusal := record.Because(record.BadCommit, "the good commit, %s, is not among the first parents of %s",
		good.Hash.Short(), line[0].Short())
	onLine := make(map[Hash]bool, len(line))
	for _, hash := range line {
		onLine[hash] = true
	}
	branch, err := r.walk(ctx, good, func(hash Hash) bool { return onLine[hash] })
	if err != nil {
		return refusal
	}
	fork := branch[len(branch)-1]
	if fork == line[0] {
		return refusal.Try("the good commit is the newer one: swap --good and --bad")
	}
	if onLine[fork] {
		return refusal.Try("the two last shared %s: if the tests passed there, give it as --good", fork.Short())
	}
	return refusal
}
