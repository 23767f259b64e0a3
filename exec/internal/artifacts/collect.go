// Package artifacts hands back files that runs wrote. They are untrusted, and so are their names.
//
// They wait in the scratch space until the last run has ended, since their directory may lie in the checkout.
package artifacts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
	"fornax-acquire-exec/internal/toolchain"
)

// The limits of one attempt.
const (
	maxFiles = 1000
	maxBytes = 1 << 30
	// maxLeft bounds the list of what did not come out.
	maxLeft = 100
	maxPath = 1024
	// searchTime is for all the globs together, before a run and again after it.
	searchTime = time.Minute
)

var errTooSlow = fmt.Errorf("finding the files took more than %s", searchTime)

// A Collector gathers the artifacts of one attempt. Its runs may go on at once.
type Collector struct {
	globs   []toolchain.Glob
	staging string
	mask    func(string) string

	mu    sync.Mutex
	taken []takenFile
	left  []leftFile
	// unlisted counts what was left once that list was full.
	unlisted int
	bytes    int64
}

// A Folder holds the files of one run. Its Name may be set at any time before they are delivered.
type Folder struct{ Name string }

type takenFile struct {
	folder *Folder
	document.Artifact
}

type leftFile struct {
	folder *Folder
	document.LeftArtifact
}

// NewCollector keeps what it takes in staging, which no run can see. Names pass through mask, on the disk too.
func NewCollector(globs []toolchain.Glob, staging string, mask func(string) string) *Collector {
	return &Collector{globs: globs, staging: staging, mask: mask}
}

// Before has the files that match before a run, in each tree that its files come from.
type Before []map[string]results.Match

// Look notes the files that are there already. One that it misses is still told by its date.
func (c *Collector) Look(ctx context.Context, trees ...string) Before {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTime, errTooSlow)
	defer cancel()
	var before Before
	for _, tree := range trees {
		root, err := os.OpenRoot(tree)
		if err != nil {
			continue
		}
		for _, glob := range c.globs {
			matches, _ := results.Find(ctx, root, glob) // Take meets the same error, and reports it
			before = append(before, matches)
		}
		root.Close()
	}
	return before
}

// has reports whether a match is as it was before the run.
func (b Before) has(path string, match results.Match) bool {
	return match.Err == nil && slices.ContainsFunc(b, func(matches map[string]results.Match) bool {
		old := matches[path].Info
		if old == nil || old.Mode().Type() != match.Info.Mode().Type() {
			return false
		}
		return !old.Mode().IsRegular() || old.ModTime().Equal(match.Info.ModTime()) // a copied symlink has a new time
	})
}

// Take copies the matching files that a run wrote in any of trees. None of its processes may be alive.
func (c *Collector) Take(ctx context.Context, run *results.Run, before Before, folder *Folder, trees ...*os.Root) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, searchTime, errTooSlow)
	defer cancel()
	seen := map[string]bool{}
	for _, glob := range c.globs {
		matches, err := findWritten(ctx, trees, glob, before)
		if err != nil {
			c.leave(folder, string(glob), err)
		}
		for _, path := range slices.Sorted(maps.Keys(matches)) {
			if seen[path] {
				continue
			}
			seen[path] = true
			found := matches[path]
			if err := c.whyNot(run, found.tree, path, found.Match); err != nil {
				c.leave(folder, path, err)
			} else if err := c.take(found.tree, path, folder); err != nil {
				c.leave(folder, path, err)
			}
		}
	}
}

type foundFile struct {
	results.Match
	tree *os.Root
}

// findWritten returns the matches that are not as before. With an error, it returns what it had found by then.
func findWritten(
	ctx context.Context, trees []*os.Root, glob toolchain.Glob, before Before,
) (map[string]foundFile, error) {
	written := map[string]foundFile{}
	for _, tree := range trees {
		matches, err := results.Find(ctx, tree, glob)
		for path, match := range matches {
			isWhiteout := match.Err == nil && match.Info.Mode()&fs.ModeCharDevice != 0 // a layer's mark of a deletion
			if !isWhiteout && !before.has(path, match) {
				written[path] = foundFile{Match: match, tree: tree}
			}
		}
		if err != nil {
			return written, err
		}
	}
	if len(written) == 0 {
		return nil, errors.New("the run wrote no such file")
	}
	return written, nil
}

// whyNot is nil if a match may come out.
func (c *Collector) whyNot(run *results.Run, tree *os.Root, path string, match results.Match) error {
	switch {
	case match.Err != nil:
		return match.Err
	case !utf8.ValidString(path):
		return errors.New("its name is not UTF-8")
	case len(path) > maxPath:
		return fmt.Errorf("its path is longer than the limit of %d bytes", maxPath)
	case isForGit(path):
		return errors.New("git could obey it: it is named HEAD, or a name in its path starts with .git")
	case match.Predates(run):
		return errors.New("it is dated before the run began")
	case len(c.taken) == maxFiles:
		return fmt.Errorf("it is past the limit of %d files", maxFiles)
	case hasLink(tree, path):
		return errors.New("it is a symlink, or lies behind one")
	case match.Info.Sys().(*syscall.Stat_t).Nlink > 1:
		return errors.New("it is a hard link")
	}
	return nil
}

func (c *Collector) take(tree *os.Root, path string, folder *Folder) error {
	file, info, err := input.Open(tree.OpenFile, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() > maxBytes-c.bytes {
		return fmt.Errorf("it is past the limit of %s in all", input.Size(maxBytes))
	}
	if err := os.MkdirAll(c.staging, 0o700); err != nil {
		return err
	}
	staging, err := os.OpenRoot(c.staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	hash := sha256.New()
	size, err := create(staging, stagedName(len(c.taken)), io.TeeReader(io.LimitReader(file, info.Size()), hash))
	if err != nil {
		return err
	}
	c.bytes += size
	digest := record.Digest(hex.EncodeToString(hash.Sum(nil)))
	c.taken = append(c.taken, takenFile{folder, document.Artifact{Path: c.mask(path), Bytes: size, SHA256: digest}})
	return nil
}

// stagedName is that under which the file that was taken as number i waits.
func stagedName(i int) string { return fmt.Sprint(i) }

func (c *Collector) leave(folder *Folder, path string, why error) {
	if len(c.left) == maxLeft {
		c.unlisted++
		return
	}
	c.left = append(c.left, leftFile{folder, c.describe(path, why)})
}

// describe names a path once, masked, and in bounded and valid text.
func (c *Collector) describe(path string, why error) document.LeftArtifact {
	if pathErr, ok := errors.AsType[*fs.PathError](why); ok {
		return c.describe(path, pathErr.Err)
	}
	path = c.mask(path)
	return document.LeftArtifact{Path: strings.ToValidUTF8(path[:min(len(path), maxPath)], "\uFFFD"), Why: why.Error()}
}

// Forget drops all that has been taken.
func (c *Collector) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = os.RemoveAll(c.staging) // if a file stays, the next one of its number is reported
	c.taken = nil
	c.left = nil
	c.unlisted = 0
	c.bytes = 0
}

// isForGit is true of a path at which git could obey a file. With a HEAD, any directory can be a bare repository.
func isForGit(path string) bool {
	path = "/" + strings.ToLower(path)
	return strings.Contains(path, "/.git") || strings.HasSuffix(path, "/head")
}

// hasLink reports whether a path, or a directory above it, is a symlink.
func hasLink(root *os.Root, path string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if info, err := root.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// create writes a new file, whole or not at all. No mask has been applied to what it holds, so only its owner may
// read it.
func create(root *os.Root, path string, content io.Reader) (int64, error) {
	file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, errors.Join(err, root.Remove(path))
	}
	return size, nil
}
