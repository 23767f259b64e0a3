package subject

import (
	"context"
	"io/fs"
	"os"
	"strings"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
)

// OfCommit describes a commit's own tree, with some paths carried over from the working tree. None
// of them may be the commit's. The tree is dirty if the commit's rules do not ignore what they hold.
func OfCommit(ctx context.Context, repo *git.Repository, commit git.Commit, carried []string) *record.Subject {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	subject := record.Subject{Source: record.FromCommit, Commit: commit.Hash.Recorded(), Carried: carried}
	// A carried cache was made from the working tree, which may be any other code.
	walk := &comparison{ctx: ctx, harmless: dependencies}
	top := location{repo: &repository{store: repo, top: repo.Checkout()}}
	for _, path := range carried {
		if err := walk.carried(top, commit.Tree, path); err != nil {
			return walk.conclude(subject, err)
		}
	}
	return walk.conclude(subject, nil)
}

// carried gathers the rules on the way down to a path, and then judges it as any untracked one.
func (c *comparison) carried(at location, tree git.Hash, path string) error {
	entries, err := at.repo.store.Tree(c.ctx, tree)
	if err != nil {
		return err
	}
	names := strings.Split(path, "/")
	for depth, name := range names {
		at, err = at.withRules(c.ctx, entries)
		if err != nil {
			return err
		}
		at = at.child(name)
		if depth == len(names)-1 {
			break
		}
		at.ignored = at.ignored || at.ignores.Match(at.path, true)
		entries, err = at.repo.store.Subtree(c.ctx, entries, name)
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
