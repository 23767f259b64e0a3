package committree

import (
	"errors"
	"path/filepath"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/record"
)

// findSubmodule returns the repository that has a submodule's commit. Since objects are checked against
// their names, it does not matter which one that is.
func (b *builder) findSubmodule(parent *module, path string, commit git.Hash) (*git.Repository, error) {
	places, err := b.submodulePlaces(parent, path)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		repo := parent.repo.Submodule(place)
		if _, err := repo.TreeOf(b.ctx, commit); !errors.Is(err, git.ErrMissing) {
			return repo, err
		}
	}
	return nil, record.Because(record.TreeUnavailable, "%s needs commit %s of the submodule %q, which is not here",
		b.Commit().Hash.Short(), commit, path).
		Try("fetch it with `git submodule update --init --recursive`, and then " +
			"`git submodule foreach --recursive git fetch`; if only that commit has the submodule, check it out first")
}

// submodulePlaces lists the repository that is checked out at the path now, and where git keeps the
// submodule that had that path in the parent's commit.
func (b *builder) submodulePlaces(parent *module, path string) ([]gitdir.Repo, error) {
	var places []gitdir.Repo
	if repo, err := gitdir.Find(filepath.Join(b.lister.repo.Checkout(), path), b.lister.repo.Allowed); err == nil {
		places = append(places, repo)
	}
	entries, err := parent.repo.Tree(b.ctx, parent.root)
	if err != nil {
		return nil, err
	}
	gitmodules, err := parent.repo.File(b.ctx, entries, ".gitmodules", git.MaxConfig)
	if err != nil {
		return nil, err
	}
	names, err := git.SubmoduleNames(gitmodules)
	if err != nil {
		return nil, err
	}
	if name, ok := names[parent.within(path)]; ok {
		places = append(places, parent.repo.Modules(name)...)
	}
	return places, nil
}
