package committree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// The limits of one commit, with its submodules.
const (
	maxEntries    = 500_000
	maxBytes      = 4 << 30
	maxDepth      = 256
	maxPath       = 2048
	maxPathBytes  = 64 << 20
	maxSubmodules = 1000
	listPatience  = time.Minute
	writePatience = 10 * time.Minute
)

var (
	errTooDeep      = fmt.Errorf("its directories nest deeper than the limit of %d", maxDepth)
	errTooManyBytes = fmt.Errorf("its files together are larger than the limit of %s", input.Size(maxBytes))
)

// A Listing is all that a checkout of one commit holds, perhaps with edits. It does not change once it is made.
type Listing struct {
	lister *Lister
	// dirs is sorted, so each directory comes before those inside it.
	dirs []string
	// files is sorted by path.
	files []file
	// modules is the repository itself, and then its submodules.
	modules []*module
	bytes   int64
	// rules has an entry for each directory of the commit. The top is "".
	rules map[string]dirRules
	// committed is the commit's own listing, if this one was made from it by edits.
	committed *Listing
}

// dirRules say how the files of a directory are stored.
type dirRules struct {
	module     *module
	attributes *gitrules.Attributes
}

// A file is a regular file or a symlink.
type file struct {
	path string
	version
	module *module
	// size is the blob's, or that of the content in LFS.
	size    int64
	pointer *gitrules.Pointer
	// content is set for a blob that the repository may lack, and for a small one while it is being written.
	content []byte
}

func byPath(a, b file) int { return strings.Compare(a.path, b.path) }

// alike reports whether two files are written the same, whatever attributes they have that make no difference.
func (f file) alike(other file) bool {
	sameLineEnds := f.conversion.CRLF == other.conversion.CRLF &&
		(!f.conversion.CRLF || f.conversion.Text == other.conversion.Text)
	sameFilters := f.conversion.Ident == other.conversion.Ident && (f.pointer == nil) == (other.pointer == nil)
	return f.mode == other.mode && f.hash == other.hash && sameLineEnds && sameFilters
}

// A version is what a tree and its attributes say of a file.
type version struct {
	mode       git.Mode
	hash       git.Hash
	conversion gitrules.Conversion
}

// A module is one repository's part of a listing.
type module struct {
	// top is "" for the repository itself.
	top    string
	repo   *git.Repository
	commit git.Commit
	// root is the tree that was listed. It is the commit's, unless a merge or a patch made it.
	root git.Hash
	// trees and index are always the commit's.
	trees []git.Hash
	index []indexEntry
}

// within returns a path of the listing as the module knows it.
func (m *module) within(path string) string { return strings.TrimPrefix(path[len(m.top):], "/") }

// Commit is the commit that was listed.
func (l *Listing) Commit() git.Commit { return l.modules[0].commit }

// Bytes is the size of the files together.
func (l *Listing) Bytes() int64 { return l.bytes }

// A builder makes one Listing.
type builder struct {
	ctx context.Context
	*Listing
	paths pathCount
}

// List reads and checks a commit's trees, and finds out that every file's content is at hand.
func (l *Lister) List(ctx context.Context, hash git.Hash) (*Listing, error) {
	commit, err := l.repo.Commit(hash)
	if err != nil {
		return nil, l.refusal(hash, err)
	}
	return l.listTree(ctx, commit, commit.Tree)
}

func (l *Lister) listTree(ctx context.Context, commit git.Commit, root git.Hash) (*Listing, error) {
	tooSlow := fmt.Errorf("listing its files took more than the limit of %s", listPatience)
	ctx, cancel := context.WithTimeoutCause(ctx, listPatience, tooSlow)
	defer cancel()
	listing := &Listing{lister: l, files: make([]file, 0, len(l.sizes)), rules: map[string]dirRules{}}
	b := &builder{ctx: ctx, Listing: listing}
	if err := b.addModule(&module{repo: l.repo, commit: commit, root: root}); err != nil {
		return nil, l.refusal(commit.Hash, err)
	}
	if err := b.measure(); err != nil {
		return nil, l.refusal(commit.Hash, err)
	}
	slices.SortFunc(b.files, byPath)
	slices.Sort(b.dirs)
	return b.Listing, nil
}

func (b *builder) addModule(m *module) error {
	if len(b.modules) > maxSubmodules {
		return fmt.Errorf("it has more submodules than the limit of %d", maxSubmodules)
	}
	b.modules = append(b.modules, m)
	return b.addTree(m, m.top, m.root, nil)
}

func (b *builder) addTree(m *module, dir string, hash git.Hash, outer *gitrules.Attributes) error {
	if strings.Count(dir, "/") >= maxDepth {
		return errTooDeep
	}
	entries, err := m.repo.Tree(b.ctx, hash)
	if err != nil {
		return err
	}
	m.trees = append(m.trees, hash)
	attributes, err := outer.Enter(b.ctx, m.repo, m.within(dir), entries)
	if err != nil {
		return err
	}
	b.rules[dir] = dirRules{module: m, attributes: attributes}
	for _, entry := range entries {
		path := join(dir, entry.Name)
		if err := cmp.Or(b.paths.admit(path), context.Cause(b.ctx)); err != nil {
			return err
		}
		if err := b.addEntry(m, path, entry, attributes); err != nil {
			return err
		}
	}
	return nil
}

// A pathCount holds the paths of a listing to the limits.
type pathCount struct{ entries, bytes int }

// admit counts one more path.
func (c *pathCount) admit(path string) error {
	c.entries++
	c.bytes += len(path)
	switch {
	case strings.Count(path, "/") > maxDepth:
		return errTooDeep
	case c.entries > maxEntries:
		return fmt.Errorf("it has more files and directories than the limit of %d", maxEntries)
	case len(path) > maxPath:
		return fmt.Errorf("the path %.80q... is longer than the limit of %d bytes", path, maxPath)
	case c.bytes > maxPathBytes:
		return fmt.Errorf("its paths together are longer than the limit of %s", input.Size(maxPathBytes))
	}
	return nil
}

func (b *builder) addEntry(m *module, path string, entry git.Entry, attributes *gitrules.Attributes) error {
	if entry.Mode == git.ModeTree {
		b.dirs = append(b.dirs, path)
		return b.addTree(m, path, entry.Hash, attributes)
	}
	listed := version{mode: entry.Mode, hash: entry.Hash}
	if entry.Mode.IsFile() {
		listed.conversion = attributes.Conversion(m.within(path))
	}
	if listed.conversion.Unsupported != "" {
		return b.unsupported(path, listed.conversion.Unsupported)
	}
	m.index = append(m.index, indexEntry{
		path: m.within(path), mode: entry.Mode, hash: entry.Hash, assumeUnchanged: listed.conversion.LFS,
	})
	if entry.Mode != git.ModeSubmodule {
		b.files = append(b.files, file{path: path, version: listed, module: m})
		return nil
	}
	b.dirs = append(b.dirs, path)
	repo, err := b.findSubmodule(m, path, entry.Hash)
	if err != nil {
		return err
	}
	commit, err := repo.Commit(entry.Hash)
	if err != nil {
		return err
	}
	return b.addModule(&module{top: path, repo: repo, commit: commit, root: commit.Tree})
}

func (l *Listing) unsupported(path, attribute string) record.Result {
	return record.Because(record.TreeUnavailable, "%s cannot be written out: %q has the attribute %.100q",
		l.Commit().Hash.Short(), path, attribute).
		Try("check that commit out with git, and rerun its working tree")
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
