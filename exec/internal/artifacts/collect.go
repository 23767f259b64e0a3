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
)

// A Collector gathers the artifacts of one attempt. Its runs may go on at once.
type Collector struct {
	globs   []toolchain.Glob
	staging string

	mu    sync.Mutex
	taken []document.Artifact
	left  []document.LeftArtifact
	bytes int64
}

// NewCollector keeps what it takes in staging, which no run can see.
func NewCollector(globs []toolchain.Glob, staging string) *Collector {
	return &Collector{globs: globs, staging: staging}
}

// Before has the times of the files that match before a run, in each tree that its files come from.
type Before []results.Stamps

// Look notes the files that are there already. What it cannot see, a run cannot have been given either.
func (c *Collector) Look(ctx context.Context, trees ...string) Before {
	var before Before
	for _, tree := range trees {
		root, err := os.OpenRoot(tree)
		if err != nil {
			continue
		}
		for _, glob := range c.globs {
			stamps, _ := results.Stamp(ctx, root, glob) // Take meets the same error, and reports it
			before = append(before, stamps)
		}
		root.Close()
	}
	return before
}

func (b Before) has(path string, modified int64) bool {
	return slices.ContainsFunc(b, func(stamps results.Stamps) bool {
		old, existed := stamps[path]
		return existed && old == modified
	})
}

// Take copies the matching files that a run wrote, to be delivered under dir. None of its processes may be alive.
func (c *Collector) Take(ctx context.Context, tree *os.Root, before Before, dir string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := map[string]bool{}
	for _, glob := range c.globs {
		after, err := results.Stamp(ctx, tree, glob)
		maps.DeleteFunc(after, before.has)
		if err != nil {
			c.leave(filepath.Join(dir, string(glob)), err)
			continue
		}
		if len(after) == 0 {
			c.leave(filepath.Join(dir, string(glob)), errors.New("the run wrote no such file"))
		}
		for _, path := range slices.Sorted(maps.Keys(after)) {
			if seen[path] {
				continue
			}
			seen[path] = true
			if err := c.take(tree, path, filepath.Join(dir, path)); err != nil {
				c.leave(filepath.Join(dir, path), err)
			}
		}
	}
}

func (c *Collector) take(tree *os.Root, path, as string) error {
	switch {
	case !utf8.ValidString(path):
		return errors.New("its name is not UTF-8")
	case isInRepository(path):
		return errors.New("it is in a .git")
	case hasLink(tree, path):
		return errors.New("it is a symlink, or lies behind one")
	case len(c.taken) == maxFiles:
		return fmt.Errorf("it is past the limit of %d files", maxFiles)
	}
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
	hash := sha256.New()
	size, err := create(os.OpenFile, c.staged(len(c.taken)), io.TeeReader(io.LimitReader(file, info.Size()), hash))
	if err != nil {
		return errors.Join(err, os.Remove(c.staged(len(c.taken))))
	}
	c.bytes += size
	digest := record.Digest(hex.EncodeToString(hash.Sum(nil)))
	c.taken = append(c.taken, document.Artifact{Path: as, Bytes: size, SHA256: digest})
	return nil
}

// staged is where the file that was taken as number i waits.
func (c *Collector) staged(i int) string { return filepath.Join(c.staging, fmt.Sprint(i)) }

func (c *Collector) leave(path string, why error) {
	if pathErr, ok := errors.AsType[*fs.PathError](why); ok {
		why = pathErr.Err
	}
	if len(c.left) < maxLeft {
		c.left = append(c.left, document.LeftArtifact{Path: path, Why: why.Error()})
	}
}

// Forget drops all that has been taken.
func (c *Collector) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = os.RemoveAll(c.staging) // if a file stays, the next one of its number is reported
	c.taken = nil
	c.left = nil
	c.bytes = 0
}

// isInRepository is true of a path at which git would obey a file.
func isInRepository(path string) bool {
	return slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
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

// create writes a new file. No mask has been applied to what it holds, so only its owner may read it.
func create(open input.Opener, path string, content io.Reader) (int64, error) {
	file, err := open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}
