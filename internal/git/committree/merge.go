package committree

import (
	"cmp"
	"context"
	"slices"

	"fornax-acquire-exec/internal/git"
)

// Merged is what a base would hold once it has a change.
type Merged struct {
	// Listing is nil if there are Conflicts.
	Listing *Listing
	// FastForward means that the base is an ancestor of the side, which is then the Listing itself.
	FastForward bool
	// Conflicts are the paths at which the change does not fit.
	Conflicts []string
}

// Merge merges side into base, which is a commit's listing. Side may have edits, such as the working tree's.
// The result is side's commit with edits.
func (l *Lister) Merge(ctx context.Context, base, side *Listing) (Merged, error) {
	if base.Commit().Hash == side.Commit().Hash {
		return Merged{Listing: side, FastForward: true}, nil
	}
	commit, err := side.storeCommit(ctx)
	if err != nil {
		return Merged{}, l.refusal(side.Commit().Hash, err)
	}
	merge, err := l.repo.Merge(ctx, base.Commit().Hash, commit)
	switch {
	case err != nil:
		return Merged{}, l.refusal(side.Commit().Hash, err)
	case merge.FastForward:
		return Merged{Listing: side, FastForward: true}, nil
	case len(merge.Conflicts) > 0:
		return Merged{Conflicts: merge.Conflicts}, nil
	}
	merged, err := side.withTree(ctx, merge.Tree)
	if err != nil {
		return Merged{}, err
	}
	return merged.withSubmoduleEdits(side), nil
}

// original is the listing of l's commit, without edits.
func (l *Listing) original() *Listing { return cmp.Or(l.committed, l) }

// storeCommit returns a commit that has l's files: its own, or else a child of it in the private repository.
func (l *Listing) storeCommit(ctx context.Context) (git.Hash, error) {
	if l.SameFiles(l.original()) {
		return l.Commit().Hash, nil
	}
	if err := l.stage(); err != nil {
		return "", err
	}
	tree, err := l.lister.repo.StoreIndex(ctx)
	if err != nil {
		return "", err
	}
	return l.lister.repo.StoreCommit(tree, l.Commit().Hash)
}

// stage puts l's files into the private repository's index. Of a submodule, that holds only the commit.
func (l *Listing) stage() error {
	top := l.modules[0]
	var index []indexEntry
	for _, entry := range top.index {
		if entry.mode == git.ModeSubmodule && l.hasDir(entry.path) {
			index = append(index, entry)
		}
	}
	for _, f := range l.files {
		if f.module.top != "" {
			continue
		}
		index = append(index, indexEntry{path: f.path, mode: f.mode, hash: f.hash})
		if f.content == nil {
			continue
		}
		if _, err := top.repo.Store(git.KindBlob, f.content); err != nil {
			return err
		}
	}
	return top.repo.SetIndex(encodeIndex(top.commit.Hash.Format(), index))
}

// withTree lists a tree that git made, as edits to l's commit.
func (l *Listing) withTree(ctx context.Context, tree git.Hash) (*Listing, error) {
	made, err := l.lister.listTree(ctx, l.Commit(), tree)
	if err != nil {
		return nil, err
	}
	made.committed = l.original()
	// A run does not see the private repository, so its .git must name only what the commit has.
	made.modules[0].trees = l.modules[0].trees
	made.modules[0].index = l.modules[0].index
	return made, nil
}

// withSubmoduleEdits adds side's edits inside submodules, of which git's merge knows nothing. An edit conflicts
// if the merge has changed the same file, or has removed its submodule.
func (l *Listing) withSubmoduleEdits(side *Listing) Merged {
	original := side.original()
	var edited, conflicts []string
	for _, change := range Changes(original, side) {
		before := original.fileAt(change.Path)
		owner := cmp.Or(side.fileAt(change.Path).module, before.module)
		if owner.top == "" || !side.hasDir(owner.top) {
			continue
		}
		edited = append(edited, change.Path)
		isKept := slices.ContainsFunc(l.modules, func(m *module) bool { return m.top == owner.top })
		if !isKept || !l.fileAt(change.Path).alike(before) {
			conflicts = append(conflicts, change.Path)
		}
	}
	if len(conflicts) > 0 {
		return Merged{Conflicts: conflicts}
	}
	return Merged{Listing: l.Taking(side, edited)}
}
