// Package subject says which code a checkout holds. It reads git's files itself, because running
// git would run whatever the checkout's config names. It believes no index, config or exclude file.
package subject

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

// Patience is how long Read compares files before it leaves the question open.
const Patience = 10 * time.Second

const (
	maxPointer    = 4 << 10
	maxPackedRefs = 256 << 20
	maxSymrefs    = 5
)

// A Repo is where git keeps a checkout's own state, and what its worktrees share. Both are real paths.
type Repo struct{ Dir, Common string }

// ErrNoRepo is returned for a checkout without a .git.
var ErrNoRepo = errors.New("not a git repository")

// pointer resolves a file that holds a path. It is empty if there is no such file.
func pointer(file, prefix string) string {
	text, err := readIn(filepath.Dir(file), filepath.Base(file), maxPointer)
	path, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if err != nil || !ok {
		return ""
	}
	return roots.Real(roots.Join(filepath.Dir(file), path))
}

// Find locates a checkout's repository. It may lie outside the allowed roots only if it names this
// checkout as its worktree, which the checkout cannot arrange by itself.
func Find(checkout string, allowed roots.Roots) (Repo, error) {
	link := filepath.Join(checkout, ".git")
	info, err := os.Stat(link)
	if errors.Is(err, fs.ErrNotExist) {
		return Repo{}, ErrNoRepo
	}
	repo := Repo{Dir: roots.Real(link)}
	if err != nil || !info.IsDir() {
		repo.Dir = pointer(link, "gitdir: ")
	}
	if repo.Dir == "" {
		return Repo{}, errors.New(".git is neither a directory nor a link to one")
	}
	if repo.Common = pointer(filepath.Join(repo.Dir, "commondir"), ""); repo.Common == "" {
		repo.Common = repo.Dir
	}
	if !repo.Linked(checkout) && (!allowed.Holds(repo.Dir) || !allowed.Holds(repo.Common)) {
		return Repo{}, errors.New(".git leads outside the allowed roots")
	}
	return repo, nil
}

// Linked reports whether the repository lies outside the checkout and names it as a worktree.
func (r Repo) Linked(checkout string) bool {
	return !roots.Within(r.Dir, checkout) && filepath.Dir(r.Dir) == filepath.Join(r.Common, "worktrees") &&
		pointer(filepath.Join(r.Dir, "gitdir"), "") == filepath.Join(checkout, ".git")
}

func readIn(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return input.File(root.OpenFile, name, limit)
}

// Head returns the commit that is checked out, and its branch unless the head is detached.
func (r Repo) Head() (commit record.Commit, branch string, err error) {
	text, err := readIn(r.Dir, "HEAD", maxPointer)
	for range maxSymrefs {
		ref, symbolic := strings.CutPrefix(strings.TrimSpace(string(text)), "ref: ")
		if commit, ok := record.ParseCommit(ref); ok && commit.Full() && !symbolic {
			return commit, branch, nil
		}
		if err != nil || !symbolic || !strings.HasPrefix(ref, "refs/") || ref == "refs/heads/.invalid" {
			break
		}
		branch = strings.TrimPrefix(ref, "refs/heads/")
		if text, err = readIn(r.Common, ref, maxPointer); err != nil {
			packed, _ := readIn(r.Common, "packed-refs", maxPackedRefs)
			end := bytes.Index(packed, []byte(" "+ref+"\n"))
			if end < 0 {
				return "", branch, errors.New("the branch has no commit yet")
			}
			text, err = packed[bytes.LastIndexByte(packed[:end], '\n')+1:end], nil
		}
	}
	return "", branch, errors.New("HEAD cannot be read; the reftable and SHA-256 formats are not supported")
}

func (r Repo) open(allowed roots.Roots) *objects {
	o, own := &objects{}, filepath.Join(r.Common, "objects")
	alternates, _ := readIn(r.Common, "objects/info/alternates", maxPointer)
	for dir := range strings.Lines(own + "\n" + string(alternates)) {
		if dir = roots.Real(roots.Join(own, strings.TrimSpace(dir))); dir == own || allowed.Holds(dir) {
			o.add(dir)
		}
	}
	return o
}

// Read describes a checkout. What it cannot tell within Patience it leaves null, with a note.
func Read(ctx context.Context, checkout string, allowed roots.Roots) *record.Subject {
	s := &record.Subject{}
	repo, err := Find(checkout, allowed)
	if err == nil {
		s.Commit, s.Branch, err = repo.Head()
	}
	if err != nil {
		s.Note = err.Error()
		return s
	}
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, fmt.Errorf("comparing the files took more than %s", Patience))
	defer cancel()
	c := newComparison(ctx, allowed)
	err = c.finish(c.checkout(checkout, "", repo, plumbing.NewHash(string(s.Commit))))
	switch {
	case c.difference != "":
		s.Dirty, s.Note = new(true), c.difference
	case err != nil:
		s.Note = err.Error()
	default:
		s.Dirty = new(false)
	}
	if c.ignored || err == nil {
		s.IgnoredFiles = &c.ignored
	}
	return s
}
