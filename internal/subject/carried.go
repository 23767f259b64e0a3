package subject

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// OfCommit describes a commit's own tree, with some paths carried over from the working tree. None
// of them may be the commit's. The tree is dirty if the commit's rules do not ignore what they hold.
func OfCommit(
	ctx context.Context, checkout string, store *gitobj.Store, commit gitobj.Commit, carried []string,
) *record.Subject {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	subject := record.Subject{Source: record.FromCommit, Commit: gitobj.Recorded(commit.Hash), Carried: carried}
	walk := &comparison{ctx: ctx}
	top := location{repo: &repository{store: store, top: checkout}}
	for _, path := range carried {
		if err := walk.carried(top, commit.Tree, path); err != nil {
			return walk.conclude(subject, err)
		}
	}
	return walk.conclude(subject, nil)
}

// carried gathers the rules on the way down to a path, and then judges it as any untracked one.
func (c *comparison) carried(at location, tree gitobj.Hash, path string) error {
	entries, err := at.repo.store.Tree(tree)
	if err != nil {
		return err
	}
	names := strings.Split(path, "/")
	for depth, name := range names {
		at, err = at.withRules(entries)
		if err != nil {
			return err
		}
		at = at.child(name)
		if depth == len(names)-1 {
			break
		}
		at.ignored = at.ignored || at.ignores.Match(at.path, true)
		entries, err = subtree(at.repo.store, entries, name)
		if err != nil {
			return err
		}
	}
	info, err := os.Lstat(at.onDisk())
	if err != nil {
		return err
	}
	return c.untracked(at, fs.FileInfoToDirEntry(info))
}

// subtree returns the entries of the directory of that name, or none if there is no such directory.
func subtree(store *gitobj.Store, entries []gitobj.Entry, name string) ([]gitobj.Entry, error) {
	i := slices.IndexFunc(entries, func(entry gitobj.Entry) bool { return entry.Name == name })
	if i < 0 || entries[i].Mode != gitobj.ModeTree {
		return nil, nil
	}
	return store.Tree(entries[i].Hash)
}
