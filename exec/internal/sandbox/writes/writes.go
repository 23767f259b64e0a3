// Package writes lists what a run changed in its overlay or its copy of the checkout.
package writes

import (
	"bufio"
	"encoding/gob"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const maxWrites = 200

// A baseline is a private copy as it was before the run.
type baseline struct {
	Top    string
	Stamps map[string]stamp
}

// A stamp changes when a file does. A copy keeps the original's time, so even the quickest write shows.
type stamp struct {
	Mode     fs.FileMode
	Size     int64
	Modified int64
}

// stampOf is zero for what cannot be seen.
func stampOf(entry fs.DirEntry) stamp {
	if entry.IsDir() {
		return stamp{Mode: fs.ModeDir}
	}
	info, err := entry.Info()
	if err != nil {
		return stamp{}
	}
	return stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// walk visits what lies under top, in order, until visit returns false. It reports whether it saw all.
func walk(top string, visit func(name string, entry fs.DirEntry) bool) bool {
	complete := true
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			complete = false
		case path != top && !visit(strings.TrimPrefix(path, top+"/"), entry):
			complete = false
			return fs.SkipAll
		}
		return nil
	})
	return complete
}

// SaveBaseline writes to file what the copy at top is like before a run.
func SaveBaseline(file, top string) error {
	before := baseline{Top: top, Stamps: map[string]stamp{}}
	walk(top, func(name string, entry fs.DirEntry) bool {
		before.Stamps[name] = stampOf(entry)
		return true
	})
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewEncoder(f).Encode(before)
}

// List compares a copy with its baseline, if that file exists. Otherwise it reads the overlays' upper directories.
func List(baselineFile string, uppers []string) *record.Writes {
	list := &writeList{record.Writes{Paths: []string{}}}
	if f, err := os.Open(baselineFile); err == nil {
		defer f.Close()
		list.addCopy(f)
		return &list.Writes
	}
	for _, upper := range uppers {
		list.addOverlay(upper)
	}
	return &list.Writes
}

type writeList struct{ record.Writes }

// add reports whether there was room.
func (w *writeList) add(to *[]string, name string) bool {
	if len(w.Paths)+len(w.Deleted) == maxWrites {
		w.Truncated = true
		return false
	}
	*to = append(*to, name)
	return true
}

func (w *writeList) addOverlay(upper string) {
	complete := walk(upper, func(name string, entry fs.DirEntry) bool {
		if entry.Type()&fs.ModeCharDevice != 0 { // a whiteout
			return w.add(&w.Deleted, name)
		}
		return entry.IsDir() || w.add(&w.Paths, name)
	})
	w.Truncated = w.Truncated || !complete
}

func (w *writeList) addCopy(saved *os.File) {
	var before baseline
	if gob.NewDecoder(bufio.NewReader(saved)).Decode(&before) != nil {
		w.Truncated = true
		return
	}
	gone := before.Stamps
	complete := walk(before.Top, func(name string, entry fs.DirEntry) bool {
		was := gone[name]
		delete(gone, name)
		return entry.IsDir() || stampOf(entry) == was || w.add(&w.Paths, name)
	})
	if !complete { // what was not seen may not be gone
		w.Truncated = true
		return
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		if _, withItsDir := gone[filepath.Dir(name)]; !withItsDir && !w.add(&w.Deleted, name) {
			return
		}
	}
}
