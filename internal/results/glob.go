package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/toolchain"

	"github.com/bmatcuk/doublestar/v4"
)

// The limits of finding and reading reports.
const (
	maxReports    = 20_000
	reportTimeout = time.Minute
)

var errTooSlow = fmt.Errorf("finding and reading the files took more than %s", reportTimeout)

// A reportFS is a directory in which no FIFO blocks and no symlink leads out. It can be read until ctx ends.
type reportFS struct {
	*os.Root
	ctx context.Context
	// unreadable, if not nil, is told of each path that is there and cannot be opened or examined.
	unreadable func(path string, err error)
}

func (t reportFS) note(path string, err error) {
	if t.unreadable != nil && errors.Is(err, fs.ErrPermission) {
		t.unreadable(path, err)
	}
}

func (t reportFS) Open(name string) (fs.File, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	file, err := t.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	t.note(name, err)
	return file, err
}

// ReadDir reads in parts, so that a huge directory does not outlast ctx.
func (t reportFS) ReadDir(name string) ([]fs.DirEntry, error) {
	const entriesAtOnce = 1000
	dir, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	var entries []fs.DirEntry
	for err == nil {
		var part []fs.DirEntry
		part, err = dir.(fs.ReadDirFile).ReadDir(entriesAtOnce)
		entries = append(entries, part...)
		err = cmp.Or(err, t.ctx.Err())
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	return entries, err
}

func (t reportFS) Stat(name string) (fs.FileInfo, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	info, err := t.Root.Stat(name)
	t.note(name, err)
	return info, err
}

// A Match is a file that a glob found, or a path at which the search was refused.
type Match struct {
	// Info is that of a symlink itself. It is nil if Err is not.
	Info fs.FileInfo
	Err  error
}

// Predates reports whether a file that was found is dated before the run began.
func (m Match) Predates(r *Run) bool { return m.Err == nil && r.predates(m.Info) }

// Find returns what matches in a tree, by path. With an error, it returns what it had found by then.
func Find(ctx context.Context, root *os.Root, g toolchain.Glob) (map[string]Match, error) {
	matches := map[string]Match{}
	unreadable := func(path string, err error) {
		if len(matches) < maxReports {
			matches[path] = Match{Err: err}
		}
	}
	return matches, reportFS{Root: root, ctx: ctx, unreadable: unreadable}.walk(g, func(dir reportFS, path string) {
		info, err := dir.Lstat(path)
		matches[path] = Match{Info: info, Err: err}
	})
}

// walkGlob visits the files that match.
func walkGlob(ctx context.Context, root *os.Root, g toolchain.Glob, visit func(dir reportFS, path string)) error {
	return reportFS{Root: root, ctx: ctx}.walk(g, visit)
}

func (t reportFS) walk(g toolchain.Glob, visit func(dir reportFS, path string)) error {
	if t.Root == nil {
		return errors.New("the checkout cannot be read after the run")
	}
	ctx, cancel := context.WithTimeoutCause(t.ctx, reportTimeout, errTooSlow)
	defer cancel()
	t.ctx = ctx
	found := 0
	err := doublestar.GlobWalk(t, string(g), func(path string, _ fs.DirEntry) error {
		found++
		if found > maxReports {
			return fmt.Errorf("more than the limit of %d files match", maxReports)
		}
		visit(t, path)
		return context.Cause(ctx)
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return cmp.Or(err, context.Cause(ctx))
}
