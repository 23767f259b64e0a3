package gitobj

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"os"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const (
	maxPackedRefs = 256 << 20
	maxSymrefs    = 5
	maxTags       = 100_000
	maxShallow    = 16 << 20
)

var (
	errNoRef     = errors.New("the branch has no commit yet")
	errBadFormat = errors.New("HEAD cannot be read; the reftable and SHA-256 formats are not supported")
)

// Head returns the commit that is checked out, and its branch unless the head is detached.
func (r Repo) Head() (commit record.Commit, branch string, err error) {
	hash, ref, err := r.head()
	branch = strings.TrimPrefix(ref, "refs/heads/")
	if err != nil {
		return "", branch, err
	}
	return Recorded(hash), branch, nil
}

func (r Repo) head() (hash Hash, ref string, err error) {
	text, err := readIn(r.Dir, "HEAD", maxPointer)
	if err != nil {
		return Hash{}, "", errBadFormat
	}
	return r.follow(string(text))
}

// follow resolves the content of a ref. It also returns the last ref that it was led to.
func (r Repo) follow(content string) (hash Hash, ref string, err error) {
	for range maxSymrefs {
		content = strings.TrimSpace(content)
		if hash, ok := ParseHash(content); ok {
			return hash, ref, nil
		}
		target, symbolic := strings.CutPrefix(content, "ref: ")
		// With the reftable format, HEAD names this branch.
		if !symbolic || !strings.HasPrefix(target, "refs/") || target == "refs/heads/.invalid" {
			break
		}
		ref = target
		content, err = r.readRef(ref)
		if err != nil {
			return Hash{}, ref, err
		}
	}
	return Hash{}, ref, errBadFormat
}

func (r Repo) readRef(ref string) (string, error) {
	if text, err := readIn(r.Common, ref, maxPointer); err == nil {
		return string(text), nil
	}
	for name, content := range r.packedRefs() {
		if string(name) == ref {
			return string(content), nil
		}
	}
	return "", errNoRef
}

// packedRefs yields the name and the content of each packed ref.
func (r Repo) packedRefs() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, content []byte) bool) {
		packed, _ := readIn(r.Common, "packed-refs", maxPackedRefs) // without the file there are none
		for line := range bytes.Lines(packed) {
			content, name, ok := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
			if ok && !yield(name, content) {
				return
			}
		}
	}
}

// Tags returns the tags that can be read, by their full names.
func (r Repo) Tags() map[string]Hash {
	tags := map[string]Hash{}
	add := func(name string, content []byte) {
		hash, ok := ParseHash(string(bytes.TrimSpace(content)))
		if ok && strings.HasPrefix(name, "refs/tags/") && validRefName(name) && len(tags) < maxTags {
			tags[name] = hash
		}
	}
	for name, content := range r.packedRefs() {
		add(string(name), content)
	}
	root, err := os.OpenRoot(r.Common + "/")
	if err != nil {
		return tags
	}
	defer root.Close()
	if info, err := root.Lstat("refs/tags"); err != nil || !info.IsDir() {
		return tags
	}
	_ = fs.WalkDir(root.FS(), "refs/tags", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := readIn(r.Common, name, maxPointer) // an unreadable tag is left out
			add(name, content)
		}
		return nil
	})
	return tags
}

// Shallow returns the commits whose parents a shallow clone left out.
func (r Repo) Shallow() []Hash {
	text, _ := readIn(r.Common, "shallow", maxShallow) // without the file there are none
	var commits []Hash
	for word := range strings.FieldsSeq(string(text)) {
		if commit, ok := ParseHash(word); ok {
			commits = append(commits, commit)
		}
	}
	return commits
}

// validRefName refuses the names that git gives another meaning, or that could lead elsewhere.
func validRefName(name string) bool {
	special := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	if strings.ContainsFunc(name, special) || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' {
			return false
		}
	}
	return true
}
