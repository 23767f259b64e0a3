package gitobj

import (
	"bytes"
	"errors"
	"fmt"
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

const maxName = 255

// An Entry is one name in a tree.
type Entry struct {
	Name string
	Mode Mode
	Hash Hash
}

// Tree reads a tree. Each name is one safe part of a path, and appears once.
func (s *Store) Tree(hash Hash) ([]Entry, error) {
	content, err := s.Read(KindTree, hash, maxStructure)
	if err != nil {
		return nil, err
	}
	entries, err := parseTree(content)
	if err != nil {
		return nil, fmt.Errorf("tree %s %w", hash, err)
	}
	return entries, nil
}

func parseTree(content []byte) ([]Entry, error) {
	var entries []Entry
	seen := map[string]bool{}
	for len(content) > 0 {
		head, rest, _ := bytes.Cut(content, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, known := parseMode(digits)
		if !known || len(rest) < len(Hash{}) {
			return nil, errors.New("is malformed")
		}
		if !safeName(name) {
			return nil, fmt.Errorf("has the unsafe name %.80q", name)
		}
		if seen[name] {
			return nil, fmt.Errorf("has the name %q twice", name)
		}
		seen[name] = true
		entries = append(entries, Entry{Name: name, Mode: mode, Hash: Hash(rest)})
		content = rest[len(Hash{}):]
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

func safeName(name string) bool {
	if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") {
		return false
	}
	return len(name) <= maxName && !strings.Contains(name, "/")
}

// File returns the content of the regular file of that name among a tree's entries, or nil if there is none.
func (s *Store) File(entries []Entry, name string, limit int64) ([]byte, error) {
	for _, entry := range entries {
		if entry.Name != name || !entry.Mode.IsFile() {
			continue
		}
		content, err := s.Read(KindBlob, entry.Hash, limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return content, nil
	}
	return nil, nil
}
