// Package gitdir finds a checkout's repository and reads its HEAD, from files alone. The repository is untrusted:
// every read has a limit, and nothing waits on a FIFO.
package gitdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

// MaxPointer bounds a file that holds a path or a ref.
const MaxPointer = 4 << 10

// A Repo is where git keeps a checkout's own state, and what its worktrees share. Both are real paths.
type Repo struct{ Dir, Common string }

// ErrNoRepo is returned for a checkout without a .git.
var ErrNoRepo = errors.New("not a git repository")

// Find locates a checkout's repository. It may lie outside the allowed roots only if it names this
// checkout as its worktree, which the checkout cannot arrange by itself.
func Find(checkout string, allowed fspath.Filter) (Repo, error) {
	link := filepath.Join(checkout, ".git")
	info, err := os.Stat(link)
	if errors.Is(err, fs.ErrNotExist) {
		return Repo{}, ErrNoRepo
	}
	dir := fspath.Real(link)
	if err != nil || !info.IsDir() {
		dir = readPointer(link, "gitdir: ")
	}
	if dir == "" {
		return Repo{}, errors.New(".git is neither a directory nor a link to one")
	}
	repo := Repo{Dir: dir, Common: readPointer(filepath.Join(dir, "commondir"), "")}
	if repo.Common == "" {
		repo.Common = dir
	}
	inRoots := allowed(repo.Dir) && allowed(repo.Common)
	if !inRoots && !repo.BelongsTo(checkout) {
		return Repo{}, errors.New(".git leads outside the allowed roots")
	}
	return repo, nil
}

// Linked reports whether the repository lies outside the checkout and names it as a worktree.
func (r Repo) Linked(checkout string) bool {
	if fspath.Within(r.Dir, checkout) || filepath.Dir(r.Dir) != filepath.Join(r.Common, "worktrees") {
		return false
	}
	return readPointer(filepath.Join(r.Dir, "gitdir"), "") == filepath.Join(checkout, ".git")
}

// Modules returns the places where git may keep the submodule of that name. None leads out of r.
func (r Repo) Modules(name string) []Repo {
	var places []Repo
	for _, parent := range []string{r.Dir, r.Common} {
		modules := filepath.Join(parent, "modules")
		dir := fspath.Real(filepath.Join(modules, name))
		if fspath.Within(dir, modules) {
			places = append(places, Repo{Dir: dir, Common: dir})
		}
	}
	return places
}

// readPointer resolves a file that holds a path. It is empty if there is no such file.
func readPointer(file, prefix string) string {
	dir := filepath.Dir(file)
	text, err := input.File(input.Inside(dir), filepath.Base(file), MaxPointer)
	if err != nil {
		return ""
	}
	path, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !ok {
		return ""
	}
	return fspath.Real(fspath.Join(dir, path))
}
