package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/git/gitrules"
)

const (
	maxDepth = 256
	// batchSize is the number of files that one worker takes at a time.
	batchSize = 128
)

// A comparison walks a commit's trees beside the directories, and hashes files on every core.
type comparison struct {
	ctx        context.Context
	sawIgnored bool
	// harmless describes the ignored files that are not listed in ignored.
	harmless []toolFiles
	ignored  []string
	stamps   Stamps

	mutex sync.Mutex
	// difference is the first that was found.
	difference string
}

// A repository is the checkout or one of its submodules, while it is being compared.
type repository struct {
	store *git.Repository
	// top is its directory, and shown the same as seen from the outermost checkout.
	top, shown string
	autoCRLF   func() bool
	hashers    errgroup.Group
}

// A location is a file or directory of a repository, with the committed rules that apply to it.
type location struct {
	repo *repository
	// path is as seen from the repository's top, which is "".
	path       string
	ignores    *gitrules.Ignores
	attributes *gitrules.Attributes
	// ignored is true of an ignored directory and of all that lies in it.
	ignored bool
}

func (l location) onDisk() string { return l.repo.top + "/" + l.path }

func (l location) shown() string { return path.Join(l.repo.shown, l.path) }

func (l location) child(name string) location {
	l.path = path.Join(l.path, name)
	return l
}

func (c *comparison) differs(at location, how string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.difference == "" {
		c.difference = at.shown() + " " + how
	}
}

func (c *comparison) settled() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.difference != ""
}

// checkout compares the checkout, or a submodule, with a commit's tree.
func (c *comparison) checkout(top, shown string, store *git.Repository, tree git.Hash) error {
	entries, err := store.Tree(c.ctx, tree)
	if err != nil {
		return err
	}
	repo := &repository{store: store, top: top, shown: shown, autoCRLF: sync.OnceValue(store.AutoCRLF)}
	repo.hashers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	walkErr := c.directory(location{repo: repo}, entries)
	hashErr := repo.hashers.Wait()
	return cmp.Or(walkErr, hashErr)
}

// directory compares a directory with the entries of its tree. One that git does not know has none.
func (c *comparison) directory(dir location, entries []git.Entry) error {
	if strings.Count(dir.shown(), "/") > maxDepth {
		return fmt.Errorf("directories nest deeper than the limit of %d", maxDepth)
	}
	dir, err := dir.withRules(c.ctx, entries)
	if err != nil {
		return err
	}
	present, err := c.stamps.readDir(dir, entries)
	if err != nil {
		return err
	}
	known, missing := matchUp(present, entries)
	var files []git.Entry
	for i, found := range present {
		entry := known[i]
		if entry.Mode.IsFile() && found.Type().IsRegular() {
			files = append(files, entry)
			continue
		}
		if err := context.Cause(c.ctx); err != nil {
			return err
		}
		if entry.Name != "" {
			err = c.tracked(dir.child(found.Name()), found, entry)
		} else {
			err = c.untracked(dir.child(found.Name()), found)
		}
		if err != nil {
			return err
		}
	}
	if missing != "" {
		c.differs(dir.child(missing), "is missing")
	}
	for batch := range slices.Chunk(files, batchSize) {
		dir.repo.hashers.Go(func() error { return c.files(dir, batch) })
	}
	return nil
}

// matchUp returns the tree's entry, or else a zero one, for each that is present, and the first of the tree's names
// that is not. Only that much is held while subdirectories are compared, however large the tree. present is sorted.
func matchUp(present []fs.DirEntry, entries []git.Entry) (known []git.Entry, missing string) {
	byName := func(found fs.DirEntry, name string) int { return strings.Compare(found.Name(), name) }
	known = make([]git.Entry, len(present))
	for _, entry := range entries {
		if at, isPresent := slices.BinarySearchFunc(present, entry.Name, byName); isPresent {
			known[at] = entry
		} else if missing == "" {
			missing = entry.Name
		}
	}
	return known, missing
}

// withRules adds a directory's committed rules. An edited or a new file of rules is itself a difference.
func (l location) withRules(ctx context.Context, entries []git.Entry) (location, error) {
	ignores, err := l.ignores.Enter(ctx, l.repo.store, l.path, entries)
	if err != nil {
		return location{}, err
	}
	attributes, err := l.attributes.Enter(ctx, l.repo.store, l.path, entries)
	if err != nil {
		return location{}, err
	}
	l.ignores = ignores
	l.attributes = attributes
	return l, nil
}

// tracked compares what the commit knows, apart from a regular file that still is one.
func (c *comparison) tracked(at location, found fs.DirEntry, entry git.Entry) error {
	switch {
	case found.IsDir() && entry.Mode == git.ModeTree:
		entries, err := at.repo.store.Tree(c.ctx, entry.Hash)
		if err != nil {
			return err
		}
		at.ignored = at.ignored || at.ignores.Match(at.path, true)
		return c.directory(at, entries)
	case found.IsDir() && entry.Mode == git.ModeSubmodule:
		return c.submodule(at, entry.Hash)
	}
	target, err := os.Readlink(at.onDisk())
	sameLink := err == nil && entry.Hash.Format().HashOf(git.KindBlob, []byte(target)) == entry.Hash
	if entry.Mode != git.ModeSymlink || !sameLink {
		c.differs(at, "is changed")
	}
	return nil
}

func (c *comparison) untracked(at location, found fs.DirEntry) error {
	switch {
	case at.path == ".git":
	case at.ignored || at.ignores.Match(at.path, found.IsDir()):
		c.noteIgnored(at, found)
	case c.settled() && c.isHarmless(at, found): // there is nothing more to learn in it
	case found.IsDir():
		return c.directory(at, nil)
	case found.Type().IsRegular() && IsLeftover(at.repo.top, at.path):
		c.sawIgnored = true
	default:
		c.differs(at, "is untracked")
	}
	return nil
}

func (c *comparison) submodule(at location, commit git.Hash) error {
	repo, err := gitdir.Find(at.onDisk(), at.repo.store.Allowed)
	if errors.Is(err, gitdir.ErrNoRepo) { // not checked out, which is clean only while it is empty
		return c.directory(location{repo: at.repo, path: at.path}, nil)
	}
	if err != nil {
		return err
	}
	store := at.repo.store.Submodule(repo)
	tree, err := store.TreeOf(c.ctx, commit)
	if err != nil {
		return err
	}
	return c.checkout(at.onDisk(), at.shown(), store, tree)
}
