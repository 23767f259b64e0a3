package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

const maxReport = 128 << 20

// Stamps holds the modification time of each report that was there before a run.
type Stamps map[string]int64

// Stamp notes the reports that are there now.
func Stamp(ctx context.Context, root *os.Root, g toolchain.Glob) (Stamps, error) {
	stamps := Stamps{}
	return stamps, walkGlob(ctx, root, g, func(dir reportFS, path string) {
		if info, err := dir.Stat(path); err == nil {
			stamps[path] = info.ModTime().UnixNano()
		}
	})
}

// readJUnit adds the results in the reports that match. One that is missing, unreadable or left from before
// makes the run incomplete.
func (r *Run) readJUnit(ctx context.Context, root *os.Root, g toolchain.Glob, before Stamps) {
	found := false
	reader := newJUnitReader(r, junitName)
	err := walkGlob(ctx, root, g, func(dir reportFS, path string) {
		found = true
		r.readReport(dir, path, func(file io.Reader, info fs.FileInfo) error {
			stamp, existed := before[path]
			if existed && stamp == info.ModTime().UnixNano() || r.predates(info) {
				return errors.New("it is left from before the run")
			}
			return reader.read(file)
		})
	})
	if err != nil {
		r.markIncomplete(err.Error())
	} else if !found {
		r.markIncomplete("the run wrote no report that matches " + string(g))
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

func (r *Run) readReport(dir reportFS, path string, read func(io.Reader, fs.FileInfo) error) {
	unusable := func(err error) { r.markIncomplete(fmt.Sprintf("the report %s cannot be used: %v", path, err)) }
	file, info, err := input.Open(dir.OpenFile, path)
	if err != nil {
		unusable(err)
		return
	}
	defer file.Close()
	if info.Size() > maxReport {
		unusable(fmt.Errorf("it is larger than the limit of %s", input.Size(maxReport)))
		return
	}
	if err := read(timedReader{ctx: dir.ctx, from: io.LimitReader(file, maxReport)}, info); err != nil {
		unusable(err)
	}
}

// A timedReader fails once ctx has ended.
type timedReader struct {
	ctx  context.Context
	from io.Reader
}

func (t timedReader) Read(p []byte) (int, error) {
	if err := context.Cause(t.ctx); err != nil {
		return 0, err
	}
	return t.from.Read(p)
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
	ctx, cancel := context.WithTimeoutCause(end.Context, reportTimeout, errTooSlow)
	defer cancel()
	dir := reportFS{Root: end.Tree.Root, ctx: ctx}
	reader := newJUnitReader(r, runner)
	isReportsDir := func(name string) bool { return slices.Contains(dirs, name) }
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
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
		r.readReport(dir, name, func(file io.Reader, info fs.FileInfo) error {
			if r.predates(info) || info.ModTime().After(time.Now()) {
				return nil
			}
			r.noteRunner(runner)
			return reader.read(file)
		})
		return context.Cause(ctx)
	})
	if err != nil {
		r.markIncomplete(err.Error())
	}
}
