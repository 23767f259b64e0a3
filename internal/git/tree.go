package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// A Mode says what a tree's entry is.
type Mode uint32

// The modes.
const (
	ModeTree       Mode = 0o040000
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// IsFile reports whether m is a regular file's.
func (m Mode) IsFile() bool { return m == ModeFile || m == ModeExecutable }

func (m Mode) fileMode() fs.FileMode {
	switch m {
	case ModeTree, ModeSubmodule:
		return fs.ModeDir | 0o755
	case ModeSymlink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(m).Perm()
}

const (
	// MaxLinkTarget bounds the target of a symlink.
	MaxLinkTarget    = 4095
	maxName          = 255
	maxCachedEntries = 500_000
)

// An Entry is one name in a tree.
type Entry struct {
	Name string
	Mode Mode
	Hash Hash
}

// A treeCache keeps the trees that were read, since commits share most of theirs. When it is full, it starts afresh.
type treeCache struct {
	trees   map[Hash][]Entry
	entries int
}

func (c *treeCache) put(hash Hash, entries []Entry) {
	if c.trees == nil || c.entries > maxCachedEntries {
		*c = treeCache{trees: map[Hash][]Entry{}}
	}
	c.trees[hash] = entries
	c.entries += 1 + len(entries)
}

// Tree reads a tree. Each name is one safe part of a path, and appears once. The caller must not change the result.
func (r *Repository) Tree(ctx context.Context, hash Hash) ([]Entry, error) {
	if entries, ok := r.trees.trees[hash]; ok {
		return entries, nil
	}
	content, err := r.Read(ctx, KindTree, hash, maxStructure)
	if err != nil {
		return nil, err
	}
	entries, err := parseTree(content, len(hash)/2)
	if err != nil {
		return nil, fmt.Errorf("tree %s %w", hash, err)
	}
	r.trees.put(hash, entries)
	return entries, nil
}

func parseTree(content []byte, hashSize int) ([]Entry, error) {
	var entries []Entry
	seen := map[string]bool{}
	for len(content) > 0 {
		head, rest, _ := bytes.Cut(content, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, known := parseMode(digits)
		if !known || len(rest) < hashSize {
			return nil, errors.New("is malformed")
		}
		if !safeName(name) {
			return nil, fmt.Errorf("has the unsafe name %.80q", name)
		}
		if seen[name] {
			return nil, fmt.Errorf("has the name %q twice", name)
		}
		seen[name] = true
		entries = append(entries, Entry{Name: name, Mode: mode, Hash: Hash(hex.EncodeToString(rest[:hashSize]))})
		content = rest[hashSize:]
	}
	return entries, nil
}

// parseMode also accepts what early versions of git wrote: leading zeros, and files of mode 664.
func parseMode(digits string) (Mode, bool) {
	const typeBits, regular, ownerExecutes = 0o170000, 0o100000, 0o100
	number, err := strconv.ParseUint(digits, 8, 16)
	if err != nil {
		return 0, false
	}
	switch kind := Mode(number & typeBits); kind {
	case ModeTree, ModeSymlink, ModeSubmodule:
		return kind, true
	case regular:
		if number&ownerExecutes != 0 {
			return ModeExecutable, true
		}
		return ModeFile, true
	}
	return 0, false
}

// SafePath reports whether a tree may have a file at that path.
func SafePath(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return !safeName(name) })
}

func safeName(name string) bool {
	if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") {
		return false
	}
	return len(name) <= maxName && !strings.Contains(name, "/")
}

// entryNamed returns a zero Entry if there is none of that name.
func entryNamed(entries []Entry, name string) Entry {
	i := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Name == name })
	if i < 0 {
		return Entry{}
	}
	return entries[i]
}

// Subtree returns the entries of the directory of that name among a tree's, or none if there is no such directory.
func (r *Repository) Subtree(ctx context.Context, entries []Entry, name string) ([]Entry, error) {
	entry := entryNamed(entries, name)
	if entry.Mode != ModeTree {
		return nil, nil
	}
	return r.Tree(ctx, entry.Hash)
}

// File returns the content of the regular file of that name among a tree's entries, or nil if there is none.
func (r *Repository) File(ctx context.Context, entries []Entry, name string, limit int64) ([]byte, error) {
	entry := entryNamed(entries, name)
	if !entry.Mode.IsFile() {
		return nil, nil
	}
	content, err := r.Read(ctx, KindBlob, entry.Hash, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}
