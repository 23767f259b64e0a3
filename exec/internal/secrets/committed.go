package secrets

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/input"
)

// An Opener gives the checkout's repository, the same each time, or nil. It is called only if git must be asked.
type Opener func() *git.Repository

// Cleaned returns what a run is to be shown in the place of each file that holds a credential of git's, by its real
// path. A config can name any file, so what may be part of the commit under test is never replaced.
func (f Found) Cleaned(ctx context.Context, open Opener) map[string][]byte {
	cleaned := maps.Clone(f.cleaned)
	maps.DeleteFunc(cleaned, func(path string, _ []byte) bool { return f.mayBeCommitted(ctx, open, path) })
	return cleaned
}

func (f Found) mayBeCommitted(ctx context.Context, open Opener, path string) bool {
	if !fspath.Within(path, f.checkout) || strings.Contains(path[len(f.checkout):], "/.git/") {
		return false
	}
	for dir := filepath.Dir(path); dir != f.checkout; dir = filepath.Dir(dir) {
		if fspath.LookAt(filepath.Join(dir, ".git")).Found {
			return true
		}
	}
	_, err := secretsFile{top: f.checkout, repo: f.Repos[f.checkout], path: path}.committed(ctx, open())
	return !errors.Is(err, errNotCommitted)
}

// Values returns all that is to be masked. What is committed is no secret, even where a file that is not repeats it.
func (f Found) Values(ctx context.Context, open Opener) ([]string, error) {
	values := map[string]bool{}
	for _, file := range f.files {
		for _, value := range file.values {
			values[value] = true
		}
	}
	for _, file := range f.files {
		committed, err := file.committed(ctx, open())
		if file.unread && err == nil {
			continue
		}
		if file.tooLarge != nil && !errors.Is(err, errCommittedAndLarge) {
			return nil, file.tooLarge
		}
		for _, value := range valuesIn(file.path, committed) {
			delete(values, value)
		}
	}
	for _, value := range f.credentials {
		values[value] = true
	}
	size := 0
	for value := range values {
		size += len(value)
	}
	if size > maxSecretText {
		return nil, pastLimit("the checkout's secrets are larger than the limit of %s, so they cannot be masked",
			input.Size(maxSecretText))
	}
	return slices.Sorted(maps.Keys(values)), nil
}

var (
	errNotCommitted      = errors.New("the commit has no such file")
	errCommittedAndLarge = errors.New("the committed file is past the limit too")
)

// committed returns the file as HEAD has it.
func (f secretsFile) committed(ctx context.Context, repository *git.Repository) ([]byte, error) {
	if repository == nil || f.repo == (gitdir.Repo{}) {
		return nil, gitdir.ErrNoRepo
	}
	if f.repo != repository.Repo {
		repository = repository.Submodule(f.repo)
	}
	head, _, err := repository.Head(ctx)
	if err != nil {
		return nil, err
	}
	files, err := repository.Files(head)
	if err != nil {
		return nil, err
	}
	name := f.path[len(f.top)+1:]
	info, err := fs.Stat(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNotCommitted
	}
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFile {
		return nil, errCommittedAndLarge
	}
	return fs.ReadFile(files, name)
}
