package gitobj

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"fornax-acquire-exec/internal/input"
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
		// With the reftable format, HEAD names refs/heads/.invalid.
		if !symbolic || !strings.HasPrefix(target, "refs/") || !validRefName(target) {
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

// readRef looks among the packed refs only if the ref has no file, since a packed one may be out of date.
func (r Repo) readRef(ref string) (string, error) {
	text, err := readIn(r.Common, ref, maxPointer)
	if err == nil {
		return string(text), nil
	}
	if !r.lacksFile(ref) {
		return "", fmt.Errorf("%s cannot be read: %w", ref, err)
	}
	packed := ""
	err = r.visitPackedRefs(func(name, content []byte) bool {
		if string(name) == ref {
			packed = string(content)
		}
		return packed == ""
	})
	if err != nil {
		return "", fmt.Errorf("packed-refs cannot be read: %w", err)
	}
	if packed == "" {
		return "", errNoRef
	}
	return packed, nil
}

// lacksFile reports whether a ref has no file of its own. A directory of its name holds other refs.
func (r Repo) lacksFile(ref string) bool {
	info, err := os.Lstat(r.Common + "/" + ref)
	if err == nil {
		return info.IsDir()
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// visitPackedRefs gives visit the name and the content of each packed ref, for as long as it returns true.
func (r Repo) visitPackedRefs(visit func(name, content []byte) bool) error {
	root, err := os.OpenRoot(r.Common + "/")
	if err != nil {
		return err
	}
	defer root.Close()
	file, info, err := input.Open(root.OpenFile, "packed-refs")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > maxPackedRefs {
		return fmt.Errorf("it is larger than the limit of %s", input.Size(maxPackedRefs))
	}
	lines := bufio.NewScanner(io.LimitReader(file, maxPackedRefs))
	for lines.Scan() {
		content, name, isRef := bytes.Cut(bytes.TrimSpace(lines.Bytes()), []byte(" "))
		if isRef && !visit(name, content) {
			return nil
		}
	}
	return lines.Err()
}

// Tags returns the tags that can be read, by their full names.
func (r Repo) Tags() map[string]Hash {
	tags := map[string]Hash{}
	add := func(name string, content []byte) {
		hash, ok := ParseHash(string(bytes.TrimSpace(content)))
		isTag := strings.HasPrefix(name, "refs/tags/") && len(name) <= maxRevision && validRefName(name)
		if ok && isTag && len(tags) < maxTags {
			tags[name] = hash
		}
	}
	_ = r.visitPackedRefs(func(name, content []byte) bool { // what cannot be read is left out
		add(string(name), content)
		return len(tags) < maxTags
	})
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
