package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
}

func (t reportFS) Open(name string) (fs.File, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	return t.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func (t reportFS) Stat(name string) (fs.FileInfo, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	return t.Root.Stat(name)
}

// walkGlob visits the files that match.
func walkGlob(ctx context.Context, root *os.Root, g toolchain.Glob, visit func(dir reportFS, path string)) error {
	if root == nil {
		return errors.New("the checkout cannot be read after the run")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, reportTimeout, errTooSlow)
	defer cancel()
	dir := reportFS{Root: root, ctx: ctx}
	found := 0
	err := doublestar.GlobWalk(dir, string(g), func(path string, _ fs.DirEntry) error {
		found++
		if found > maxReports {
			return fmt.Errorf("more than the limit of %d files match", maxReports)
		}
		visit(dir, path)
		return context.Cause(ctx)
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return cmp.Or(err, context.Cause(ctx))
}
