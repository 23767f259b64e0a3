// Package secrets finds the secrets that lie in a checkout: git's credentials, which a run need not see, and the
// values in files such as .env, which it may need. The checkout is untrusted. Every read has a limit, and none waits.
package secrets

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const (
	// The search goes breadth first, and no further than these.
	maxDepth = 16
	maxDirs  = 50_000

	// Past these, the checkout is refused.
	maxFile       = 1 << 20
	maxLog        = 64 << 20
	maxParsed     = 8 << 20
	maxRead       = 256 << 20
	maxSecretText = 128 << 10
)

// dependencies are the directories of other people's code. A virtualenv and a cache are told by a marker.
var (
	dependencies = []string{
		"node_modules", "bower_components", "vendor", "site-packages", "__pycache__", "Pods", ".tox", ".nox",
		".gradle", ".terraform", ".yarn", ".pnpm-store",
	}
	dependencyMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}
)

// Found is what a checkout holds.
type Found struct {
	// Repos has the repository of each working tree in the checkout, by the tree's top.
	Repos map[string]gitdir.Repo

	checkout string
	// cleaned has each file that holds a credential of git's, by its real path, as it is without them.
	cleaned     map[string][]byte
	credentials []string
	files       []secretsFile
}

// A secretsFile is a file such as .env, which may yet prove to be committed.
type secretsFile struct {
	// top is the working tree that holds it, and repo that tree's repository, if any.
	top  string
	repo gitdir.Repo
	path string
	// values is empty if the file is too large, and tooLarge then says so.
	values   []string
	tooLarge error
	// unread is set if the files before it were too large together.
	unread bool
}

// Options say where to search.
type Options struct {
	Checkout string
	// Allowed is where a repository may lie, and Hidden what is never read, whatever names it.
	Allowed fspath.Filter
	Hidden  []string
	// Home is what a ~ in git's config stands for.
	Home string
}

type search struct {
	Options
	Found
	ctx       context.Context
	isHidden  fspath.Filter
	seen      map[string]bool
	bytesRead int
	// bytesParsed counts the files such as .env, which take far longer than a reflog.
	bytesParsed int
	// err is the first limit that was passed.
	err error
}

// A directory is one that waits to be searched.
type directory struct {
	path  string
	depth int
	top   string
	repo  gitdir.Repo
}

// Find searches a checkout. It starts nothing.
func Find(ctx context.Context, options Options) (Found, error) {
	s := &search{Options: options, ctx: ctx, seen: map[string]bool{}}
	s.checkout = options.Checkout
	s.Repos = map[string]gitdir.Repo{}
	s.cleaned = map[string][]byte{}
	var hidden []string
	for _, path := range options.Hidden {
		if resolved := fspath.Real(path); !fspath.Within(options.Checkout, resolved) {
			hidden = append(hidden, resolved)
		}
	}
	s.isHidden = func(path string) bool {
		return slices.ContainsFunc(hidden, func(secret string) bool { return fspath.Within(path, secret) })
	}
	s.repository(options.Checkout)
	queue := []directory{{path: options.Checkout, top: options.Checkout}}
	for i := 0; i < min(len(queue), maxDirs) && !s.stopped(); i++ {
		queue = append(queue, s.directory(queue[i])...)
	}
	if ctx.Err() != nil {
		return Found{}, context.Cause(ctx)
	}
	return s.Found, s.err
}

func (s *search) stopped() bool { return s.err != nil || s.ctx.Err() != nil }

// directory searches one directory, and returns those in it.
func (s *search) directory(dir directory) []directory {
	entries := list(dir.path)
	isDependency := false
	for _, entry := range entries {
		if entry.Name() == ".git" {
			dir.top = dir.path
			dir.repo = s.repository(dir.path)
		}
		isDependency = isDependency || dir.depth > 0 && slices.Contains(dependencyMarkers, entry.Name())
	}
	if isDependency {
		return nil
	}
	var below []directory
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name == ".git":
		case !entry.IsDir():
			if formatOf(filepath.Base(dir.path), name) != nil {
				s.secretsFile(dir, filepath.Join(dir.path, name))
			}
		case dir.depth < maxDepth && !slices.Contains(dependencies, name):
			inner := dir
			inner.path = filepath.Join(dir.path, name)
			inner.depth++
			below = append(below, inner)
		}
	}
	return below
}

// list is empty for what cannot be listed, which a run cannot list either.
func list(path string) []fs.DirEntry {
	dir, err := os.Open(path + "/") // with the slash, a FIFO is refused and not waited on
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(-1)
	return entries
}

func (s *search) secretsFile(dir directory, path string) {
	resolved := fspath.Real(path)
	if !fspath.Within(resolved, s.Checkout) {
		return
	}
	if s.bytesParsed > maxParsed {
		err := pastLimit("the checkout's files of secrets are larger than the limit of %s", input.Size(maxParsed))
		s.files = append(s.files, secretsFile{top: dir.top, repo: dir.repo, path: path, tooLarge: err, unread: true})
		return
	}
	text, err := s.read(resolved, maxFile)
	s.bytesParsed += len(text)
	file := secretsFile{top: dir.top, repo: dir.repo, path: path, values: valuesIn(path, text), tooLarge: err}
	if len(file.values) > 0 || err != nil {
		s.files = append(s.files, file)
	}
}

// read returns nothing for what is not a regular file that a run could read. Its only error is the limit.
func (s *search) read(path string, limit int64) ([]byte, error) {
	if s.stopped() || s.isHidden(path) || !fspath.LookAt(path).Mode.IsRegular() {
		return nil, nil
	}
	file, _, err := input.Open(os.OpenFile, path)
	if err != nil {
		return nil, nil //nolint:nilerr // then a run cannot open it either
	}
	defer file.Close()
	text, err := input.Bytes(file, limit)
	if err != nil {
		return nil, pastLimit("%s cannot be searched for secrets: %v", termtext.Word(path), err)
	}
	if s.bytesRead += len(text); s.bytesRead > maxRead {
		s.err = pastLimit("the files that may hold secrets are larger than the limit of %s", input.Size(maxRead))
	}
	return text, nil
}

func pastLimit(format string, args ...any) error {
	return record.Because(record.LimitExceeded, format, args...).
		Try("move what the tests do not need out of the checkout")
}
