// Package githead reads which commit is checked out, without starting git.
package githead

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

	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	maxPackedRefs = 256 << 20
	maxSymrefs    = 5
)

var (
	// ErrNeedsGit is returned where only git can read the refs.
	ErrNeedsGit = errors.New("the refs are in the reftable format, which only git can read")
	// ErrNoCommit is returned for a branch that does not exist yet.
	ErrNoCommit = errors.New("the branch has no commit yet")

	errBadHead = errors.New("HEAD cannot be read")
)

// Reftable reports whether the refs are in the reftable format. Git then keeps a placeholder in HEAD.
func Reftable(r gitdir.Repo) bool {
	text, _ := input.File(input.Inside(r.Dir), "HEAD", gitdir.MaxPointer) // without the file there is no placeholder
	return strings.TrimSpace(string(text)) == "ref: refs/heads/.invalid"
}

// Read returns the commit that is checked out, and its branch unless the head is detached.
func Read(r gitdir.Repo) (commit record.Commit, branch string, err error) {
	if Reftable(r) {
		return "", "", ErrNeedsGit
	}
	text, err := input.File(input.Inside(r.Dir), "HEAD", gitdir.MaxPointer)
	if err != nil {
		return "", "", errBadHead
	}
	content := string(text)
	for range maxSymrefs {
		content = strings.TrimSpace(content)
		if commit, ok := record.ParseCommit(strings.ToLower(content)); ok && commit.Full() {
			return commit, branch, nil
		}
		ref, symbolic := strings.CutPrefix(content, "ref: ")
		if !symbolic || !strings.HasPrefix(ref, "refs/") || !ValidRefName(ref) {
			break
		}
		branch = strings.TrimPrefix(ref, "refs/heads/")
		content, err = readRef(r, ref)
		if err != nil {
			return "", branch, err
		}
	}
	return "", branch, errBadHead
}

// readRef looks among the packed refs only if the ref has no file, since a packed one may be out of date.
func readRef(r gitdir.Repo, ref string) (string, error) {
	text, err := input.File(input.Inside(r.Common), ref, gitdir.MaxPointer)
	if err == nil {
		return string(text), nil
	}
	if !lacksFile(r, ref) {
		return "", fmt.Errorf("%s cannot be read: %w", ref, err)
	}
	packed, err := packedRef(r, ref)
	if err != nil {
		return "", fmt.Errorf("packed-refs cannot be read: %w", err)
	}
	if packed == "" {
		return "", ErrNoCommit
	}
	return packed, nil
}

// lacksFile reports whether a ref has no file of its own. A directory of its name holds other refs.
func lacksFile(r gitdir.Repo, ref string) bool {
	info, err := os.Lstat(r.Common + "/" + ref)
	if err == nil {
		return info.IsDir()
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// packedRef returns the content of a packed ref, or "" if there is none of that name.
func packedRef(r gitdir.Repo, ref string) (string, error) {
	root, err := os.OpenRoot(r.Common + "/")
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, info, err := input.Open(root.OpenFile, "packed-refs")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info.Size() > maxPackedRefs {
		return "", fmt.Errorf("it is larger than the limit of %s", input.Size(maxPackedRefs))
	}
	lines := bufio.NewScanner(io.LimitReader(file, maxPackedRefs))
	for lines.Scan() {
		content, name, _ := bytes.Cut(bytes.TrimSpace(lines.Bytes()), []byte(" "))
		if string(name) == ref {
			return string(content), nil
		}
	}
	return "", lines.Err()
}

// ValidRefName refuses the names that git gives another meaning, or that could lead elsewhere.
func ValidRefName(name string) bool {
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
