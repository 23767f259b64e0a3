package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

// The limits of finding and reading reports.
const (
	maxReport  = 128 << 20
	maxReports = 20_000
	maxGlob    = 1024
	patience   = time.Minute
)

var errTooSlow = fmt.Errorf("finding and reading the reports took more than %s", patience)

// A Glob matches JUnit files from the top of a directory tree, and never outside it.
type Glob string

// ParseGlob reads a pattern as typed in the working directory.
func ParseGlob(typed string, place roots.Place) (Glob, error) {
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	glob := filepath.Join(literal.Replace(place.Relative()), typed)
	if filepath.IsAbs(typed) {
		glob, _ = filepath.Rel(place.Checkout, roots.Real(typed))
	}
	// Each pair of braces, and each **, multiplies the work of matching.
	isCostly := len(typed) > maxGlob || strings.Count(typed, "{") > 4 || strings.Count(typed, "**") > 2
	if isCostly || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
		return "", record.Because(record.BadReportPath, "--junit %q is not a valid pattern inside the checkout", typed).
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
	if root == nil {
		return errors.New("the checkout cannot be read after the run")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	found := 0
	err := doublestar.GlobWalk(tree{root, ctx}, string(g), func(path string, _ fs.DirEntry) error {
		found++
		if found > maxReports {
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

// readJUnit adds the results in the reports that match. One that is missing, unreadable or left from before
// makes the run incomplete.
func (r *Run) readJUnit(ctx context.Context, root *os.Root, g Glob, before Stamps) {
	found := false
	reader := newJUnitReader(r, junitName)
	err := g.walk(ctx, root, func(path string) {
		found = true
		r.readReport(root, path, func(file io.Reader, info fs.FileInfo) error {
			stamp, existed := before[path]
			if existed && stamp == info.ModTime().UnixNano() || r.predates(info) {
				return errors.New("it is left from before the run")
			}
			return reader.read(file)
		})
	})
	if err != nil {
		r.cutShort(err.Error())
	} else if !found {
		r.cutShort("the run wrote no report that matches " + string(g))
	}
}

// predates reports whether a file was last written before the run began, as by a prepare step.
func (r *Run) predates(info fs.FileInfo) bool {
	written := info.ModTime()
	if written.Nanosecond() == 0 { // its file system may keep only whole, or even, seconds
		written = written.Add(2 * time.Second)
	}
	return written.Before(r.began)
}

func (r *Run) readReport(root *os.Root, path string, read func(io.Reader, fs.FileInfo) error) {
	unusable := func(err error) { r.cutShort(fmt.Sprintf("the report %s cannot be used: %v", path, err)) }
	file, info, err := input.Open(root.OpenFile, path)
	if err != nil {
		unusable(err)
		return
	}
	defer file.Close()
	if info.Size() > maxReport {
		unusable(fmt.Errorf("it is larger than the limit of %s", input.Size(maxReport)))
		return
	}
	if err := read(io.LimitReader(file, maxReport), info); err != nil {
		unusable(err)
	}
}

// notModules are directories in which no build tool leaves its reports, and which can be large.
var notModules = []string{
	".git", ".gradle", "node_modules", "src/main", "src/test", "classes", "test-classes", "intermediates",
}

func isNoModule(dir string) bool {
	return slices.ContainsFunc(notModules, func(last string) bool { return strings.HasSuffix("/"+dir, "/"+last) })
}

// readBuildReports reads the TEST-*.xml files that this run wrote in or below directories of these names. Those
// of other modules and earlier runs are none of its business.
func (r *Run) readBuildReports(end Ending, runner record.Runner, dirs ...string) {
	if end.Tree.Root == nil || end.JUnit != "" {
		return
	}
	ctx, cancel := context.WithTimeoutCause(end.Context, patience, errTooSlow)
	defer cancel()
	reader := newJUnitReader(r, runner)
	isReportsDir := func(name string) bool { return slices.Contains(dirs, name) }
	err := fs.WalkDir(tree{end.Tree.Root, ctx}, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return context.Cause(ctx)
		}
		if entry.IsDir() && isNoModule(name) {
			return fs.SkipDir
		}
		isReport, _ := path.Match("TEST-*.xml", entry.Name())
		if !isReport || !slices.ContainsFunc(strings.Split(name, "/"), isReportsDir) {
			return nil
		}
		r.readReport(end.Tree.Root, name, func(file io.Reader, info fs.FileInfo) error {
			if r.predates(info) || info.ModTime().After(time.Now()) {
				return nil
			}
			r.claim(runner)
			return reader.read(file)
		})
		return context.Cause(ctx)
	})
	if err != nil {
		r.cutShort(err.Error())
	}
}
