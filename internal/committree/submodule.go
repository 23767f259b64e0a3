package committree

import (
	"path/filepath"

	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
)

// findSubmodule returns the store that has a submodule's commit. Since objects are checked against
// their names, it does not matter which store that is.
func (l *lister) findSubmodule(parent *module, path string, commit gitobj.Hash) (*gitobj.Store, error) {
	places, err := l.submodulePlaces(parent, path)
	if err != nil {
		return nil, err
	}
	for _, repo := range places {
		store := l.repository.openSubmodule(repo)
		if _, err := store.Size(commit); err == nil {
			return store, nil
		}
	}
	return nil, record.Because(record.TreeUnavailable, "%s needs commit %s of the submodule %q, which is not here",
		short(l.Commit().Hash), commit, path).
		Try("fetch it with `git submodule update --init --recursive`, and then " +
			"`git submodule foreach --recursive git fetch`; if only that commit has the submodule, check it out first")
}

// submodulePlaces lists the repository that is checked out at the path now, and where git keeps the
// submodule that had that path in the parent's commit.
func (l *lister) submodulePlaces(parent *module, path string) ([]gitobj.Repo, error) {
	var places []gitobj.Repo
	if repo, err := gitobj.Find(filepath.Join(l.repository.checkout, path), l.repository.allowed); err == nil {
		places = append(places, repo)
	}
	entries, err := l.tree(parent.store, parent.commit.Tree)
	if err != nil {
		return nil, err
	}
	gitmodules, err := parent.store.File(entries, ".gitmodules", gitobj.MaxConfig)
	if err != nil {
		return nil, err
	}
	names, err := gitobj.SubmoduleNames(gitmodules)
	if err != nil {
		return nil, err
	}
	if name, ok := names[parent.within(path)]; ok {
		places = append(places, parent.store.Repo.Modules(name)...)
	}
	return places, nil
}

func (r *Repository) openSubmodule(repo gitobj.Repo) *gitobj.Store {
	if r.submodules[repo] == nil {
		r.submodules[repo] = repo.Open(r.allowed)
	}
	return r.submodules[repo]
}
