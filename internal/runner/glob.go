package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// The limits of finding and reading reports.
const (
	maxReports = 20_000
	maxGlob    = 1024
	// maxSpellings bounds the patterns that a glob's braces stand for.
	maxSpellings = 10_000
	patience     = time.Minute
)

var errTooSlow = fmt.Errorf("finding and reading the reports took more than %s", patience)

// A Glob matches JUnit files from the top of a directory tree, and never outside it.
type Glob string

// ParseGlob reads a pattern as typed in the working directory.
func ParseGlob(typed string, place fspath.Place) (Glob, error) {
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	glob := filepath.Join(literal.Replace(place.Relative()), typed)
	if filepath.IsAbs(typed) {
		glob, _ = filepath.Rel(place.Checkout, fspath.Real(typed))
	}
	if isCostly(typed) || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
		return "", record.Because(record.BadReportPath, "--junit %q is not a valid pattern inside the checkout", typed).
			Try("give it relative to the working directory, such as 'target/surefire-reports/*.xml'")
	}
	return Glob(glob), nil
}

// isCostly looks at what multiplies the work of matching: each pair of braces, and each **.
func isCostly(glob string) bool {
	if len(glob) > maxGlob || strings.Count(glob, "{") > 4 || strings.Count(glob, "**") > 2 {
		return true
	}
	spellings := int64(1)
	for _, choices := range strings.Split(glob, "{")[1:] {
		spellings *= int64(strings.Count(choices, ",") + 1)
	}
	return spellings > maxSpellings
}

// tree is a directory in which no FIFO blocks and no symlink leads out. It can be read until ctx ends.
type tree struct {
	*os.Root
	ctx context.Context
}

func (t tree) Open(name string) (fs.File, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	return t.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func (t tree) Stat(name string) (fs.FileInfo, error) {
	if t.ctx.Err() != nil {
		return nil, t.ctx.Err()
	}
	return t.Root.Stat(name)
}

func (g Glob) walk(ctx context.Context, root *os.Root, visit func(dir tree, path string)) error {
	if root == nil {
		return errors.New("the checkout cannot be read after the run")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	dir := tree{Root: root, ctx: ctx}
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
