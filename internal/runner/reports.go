package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

const (
	maxReport  = 128 << 20
	maxReports = 20_000
	maxGlob    = 1024
	patience   = time.Minute
)

// A Glob matches JUnit files from the top of a directory tree, and never outside it.
type Glob string

// ParseGlob reads a pattern as typed in the working directory.
func ParseGlob(pattern string, place roots.Place) (Glob, error) {
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	glob := filepath.Join(literal.Replace(place.Relative()), pattern)
	if filepath.IsAbs(pattern) {
		glob, _ = filepath.Rel(place.Checkout, roots.Real(pattern))
	}
	// Each pair of braces, and each **, multiplies the work of matching.
	if !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) || len(pattern) > maxGlob || strings.Count(pattern, "{") > 4 || strings.Count(pattern, "**") > 2 {
		return "", record.Because(record.BadReportPath, "--junit %q is not a valid pattern inside the checkout", pattern).
			Try("give it relative to the working directory, such as 'target/surefire-reports/*.xml'")
	}
	return Glob(glob), nil
}

// tree is a directory in which no FIFO blocks and no symlink leads out.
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

func (g Glob) walk(ctx context.Context, root *os.Root, visit func(path string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("finding and reading the reports took more than %s", patience))
	defer cancel()
	n := 0
	err := doublestar.GlobWalk(tree{root, ctx}, string(g), func(path string, _ fs.DirEntry) error {
		if n++; n > maxReports {
			return fmt.Errorf("more than the limit of %d files match", maxReports)
		}
		visit(path)
		return context.Cause(ctx)
	}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return cmp.Or(err, context.Cause(ctx))
}

// Stamps holds the modification time of each report that was there before a run.
type Stamps map[string]int64

// Stamp notes the reports that are there now.
func (g Glob) Stamp(ctx context.Context, root *os.Root) (Stamps, error) {
	stamps := Stamps{}
	return stamps, g.walk(ctx, root, func(path string) {
		if info, err := root.Stat(path); err == nil {
			stamps[path] = info.ModTime().UnixNano()
		}
	})
}

// ReadJUnit adds the results in the reports under dir. One that is missing, unreadable or left
// from before makes the run incomplete.
func (r *Run) ReadJUnit(ctx context.Context, dir string, g Glob, before Stamps) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		r.incomplete = err.Error()
		return
	}
	defer root.Close()
	found := false
	err = g.walk(ctx, root, func(path string) {
		found = true
		if err := r.readReport(root, path, before); err != nil {
			r.incomplete = fmt.Sprintf("the report %s cannot be used: %v", path, err)
		}
	})
	if err != nil {
		r.incomplete = err.Error()
	} else if !found {
		r.incomplete = "the run wrote no report that matches " + string(g)
	}
}

func (r *Run) readReport(root *os.Root, path string, before Stamps) error {
	f, info, err := input.Open(root.OpenFile, path)
	if err != nil {
		return err
	}
	defer f.Close()
	if stamp, existed := before[path]; existed && stamp == info.ModTime().UnixNano() {
		return errors.New("it is left from before the run")
	}
	if info.Size() > maxReport {
		return fmt.Errorf("it is larger than the limit of %s", input.Size(maxReport))
	}
	return r.readXML(io.LimitReader(f, maxReport))
}
