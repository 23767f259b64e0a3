package git

import (
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/git/gitdir"
)

// Lenders lists the object directories that a repository borrows from, as far as they can be read. The repository
// chooses them, so they are only for telling the operator.
func Lenders(repo gitdir.Repo) []string {
	dirs := []string{filepath.Join(repo.Common, "objects")}
	for i := 0; i < min(len(dirs), maxObjectDirs); i++ {
		lenders, _ := readAlternates(dirs[i])
		for _, lender := range lenders {
			if !slices.Contains(dirs, lender) {
				dirs = append(dirs, lender)
			}
		}
	}
	return dirs[1:]
}
