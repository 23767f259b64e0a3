package git

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"
)

// changePatience bounds applying a series, and checking the sources of a tree.
const changePatience = 5 * time.Minute

// CheckSources hashes what git may have read of some commits to make a tree: all that they have and it has not.
// Git does not check what it merges or patches, and what it makes of a swapped object has a valid name.
func (r *Repository) CheckSources(ctx context.Context, made Hash, commits ...Hash) error {
	tooSlow := fmt.Errorf("checking the changed files took more than the limit of %s", changePatience)
	ctx, cancel := context.WithTimeoutCause(ctx, changePatience, tooSlow)
	defer cancel()
	s := sources{repo: r, seen: map[treePair]bool{}, blobs: map[Hash]bool{}}
	for _, commit := range commits {
		tree, err := r.TreeOf(ctx, commit)
		if err != nil {
			return err
		}
		s.add(treePair{source: tree, made: made})
	}
	for i := 0; i < len(s.queue); i++ {
		if err := s.compare(ctx, s.queue[i]); err != nil {
			return err
		}
	}
	return r.checkBlobs(ctx, slices.Sorted(maps.Keys(s.blobs)))
}

// A treePair is one directory in a source, and in the tree that was made. The latter may lack it.
type treePair struct{ source, made Hash }

// sources gathers the blobs in which pairs of trees differ.
type sources struct {
	repo  *Repository
	queue []treePair
	seen  map[treePair]bool
	blobs map[Hash]bool
}

func (s *sources) add(pair treePair) {
	if !s.seen[pair] {
		s.seen[pair] = true
		s.queue = append(s.queue, pair)
	}
}

func (s *sources) compare(ctx context.Context, pair treePair) error {
	entries, err := s.repo.Tree(ctx, pair.source)
	if err != nil {
		return err
	}
	made := map[string]Entry{}
	if pair.made != "" {
		madeEntries, err := s.repo.Tree(ctx, pair.made)
		if err != nil {
			return err
		}
		for _, entry := range madeEntries {
			made[entry.Name] = entry
		}
	}
	for _, entry := range entries {
		other := made[entry.Name]
		switch {
		case entry == other || entry.Mode == ModeSubmodule:
		case entry.Mode != ModeTree:
			s.blobs[entry.Hash] = true
		case other.Mode == ModeTree:
			s.add(treePair{source: entry.Hash, made: other.Hash})
		default:
			s.add(treePair{source: entry.Hash})
		}
	}
	return context.Cause(ctx)
}

// checkBlobs passes over a blob that is missing, as in a partial clone. Git cannot have read that one.
func (r *Repository) checkBlobs(ctx context.Context, hashes []Hash) error {
	return r.contents.ask(ctx, asNames(hashes), func(i int, found answer, content io.Reader) error {
		if found.absent != nil {
			return nil
		}
		return copyChecked(io.Discard, content, hashes[i], found.size)
	})
}
