package secrets

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitdir"
)

// maxIncludes is how deep git itself follows them.
const maxIncludes = 10

// repository cleans the repository of a working tree, and those of its submodules.
func (s *search) repository(top string) gitdir.Repo {
	repo, err := gitdir.Find(top, s.Allowed)
	if err != nil || !s.isNew(top) {
		return repo
	}
	s.Repos[top] = repo
	s.gitDir(repo.Common, top)
	s.gitDir(repo.Dir, top)
	// A submodule may lie among the dependencies, where the search does not go.
	text, _ := s.read(filepath.Join(top, ".gitmodules"), git.MaxConfig)
	submodules, _ := git.SubmoduleNames(text) // the search still finds the others
	for path := range submodules {
		if inner := fspath.Real(filepath.Join(top, path)); fspath.Within(inner, top) {
			s.repository(inner)
		}
	}
	return repo
}

func (s *search) isNew(path string) bool {
	wasSeen := s.seen[path]
	s.seen[path] = true
	return !wasSeen
}

// gitDir cleans the files in which git keeps URLs and settings.
func (s *search) gitDir(dir, top string) {
	if !s.isNew(dir + "/") {
		return
	}
	for _, entry := range list(dir) {
		path := filepath.Join(dir, entry.Name())
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "config"): // config.worktree and editors' backups too
			s.config(path, top, 0)
		case name == "FETCH_HEAD", name == "logs", name == "remotes", name == "branches":
			s.logs(path)
		case name == "lfs":
			s.logs(filepath.Join(path, "logs"))
		case name == "modules", name == "worktrees":
			s.gitDirsIn(path, top)
		}
	}
}

// gitDirsIn goes down to each repository. A submodule's name may have slashes.
func (s *search) gitDirsIn(dir, top string) {
	for _, entry := range list(dir) {
		path := filepath.Join(dir, entry.Name())
		switch {
		case !entry.IsDir(), s.stopped():
		case fspath.LookAt(filepath.Join(path, "HEAD")).Found:
			s.gitDir(path, top)
		default:
			s.gitDirsIn(path, top)
		}
	}
}

// logs takes the logins out of the URLs in a file, or in each file below a directory.
func (s *search) logs(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		for _, entry := range list(path) {
			s.logs(filepath.Join(path, entry.Name()))
		}
		return
	}
	s.clean(path, maxLog, s.withoutLogins)
}

// config reports whether the file has a cleaned form.
func (s *search) config(path, top string, depth int) bool {
	if depth > maxIncludes {
		return false
	}
	file := configFile{search: s, path: path, top: top, depth: depth}
	return s.clean(path, maxFile, file.withoutCredentials)
}

// clean notes what a file is without its credentials, and reports whether it has any.
func (s *search) clean(path string, limit int64, without func(text string) string) bool {
	path = fspath.Real(path)
	if s.isNew(path) {
		text, err := s.read(path, limit)
		s.err = cmp.Or(s.err, err)
		if cleaned := []byte(without(string(text))); !bytes.Equal(cleaned, text) {
			s.cleaned[path] = cleaned
		}
	}
	_, has := s.cleaned[path]
	return has
}
