// Package hunks cuts a change into hunks of code, and decides which edits to try in order to learn whether the tests
// hold each of them. It starts no process.
//
// It knows little of any language. Where it cannot tell, text counts as code, and a hunk stays unjudged.
package hunks

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	// A file is one hunk if it is larger than maxFileSize on either side, or would take the text that has been cut into
	// hunks past maxTotalSize.
	maxFileSize  = 1 << 20
	maxTotalSize = 16 << 20
	// An addition of more lines of code than this is judged in pieces.
	maxPieceLines = 20
)

// A File is a changed file of code. Its contents are nil on a side where it is absent.
type File struct {
	Path          string
	Before, After []byte
}

// A Set is the hunks of a change that need a test.
type Set struct {
	hunks []*hunk
	// users holds the hunks that use each name in their added lines, and formerUsers those that did in their removed.
	users, formerUsers map[name][]*hunk
	// introducedBy and droppedBy hold the hunks that add and remove each name's declaration.
	introducedBy, droppedBy map[name][]*hunk
	// redeclaredBy holds the hunks that remove or rewrite each name's declaration.
	redeclaredBy map[name][]*hunk
	// filesNamed holds the files by the last element of their paths, which is all that some compilers write.
	filesNamed map[string][]*file
}

type file struct {
	File
	language      *language
	before, after *source // nil for a file that is undone whole
	hunks         []*hunk
	goZeros       map[int]string // see zeroResults
}

type hunk struct {
	index          int // in the Set
	file           *file
	line           int
	removed, added []*line
	undo           edit
	// introduces holds the names that are no longer declared once the hunk is undone, and drops those that are again.
	introduces, drops names
	// provides says that other code, or a test, may use something that the hunk introduces.
	provides bool
	// piece says that the hunk is part of a longer addition, and may make no sense without the rest.
	piece bool
	// needs holds the hunks without which this one cannot be undone.
	needs []*hunk
}

// An edit replaces a range of a file's bytes on this side.
type edit struct {
	start, end int
	text       string
}

// Of finds the hunks of some files. Comments, formatting, prose and lists of dependencies make none.
func Of(files []File) *Set {
	s := &Set{
		users:        map[name][]*hunk{},
		formerUsers:  map[name][]*hunk{},
		introducedBy: map[name][]*hunk{},
		droppedBy:    map[name][]*hunk{},
		redeclaredBy: map[name][]*hunk{},
		filesNamed:   map[string][]*file{},
	}
	room := maxTotalSize
	byPath := func(a, b File) int { return cmp.Compare(a.Path, b.Path) }
	for _, changed := range slices.SortedFunc(slices.Values(files), byPath) {
		unchanged := bytes.Equal(changed.Before, changed.After) && (changed.Before == nil) == (changed.After == nil)
		if unchanged || needsNoTest().MatchString(strings.ToLower(changed.Path)) {
			continue
		}
		f := &file{File: changed, language: languageOf(changed.Path)}
		// That an empty file exists is a change too.
		if size := len(f.Before) + len(f.After); 0 < size && size <= room && isText(f.Before) && isText(f.After) {
			room -= size
			f.cut()
		} else {
			undo := edit{end: len(f.After), text: string(f.Before)}
			f.hunks = []*hunk{{file: f, line: 1, undo: undo, provides: true}}
		}
		s.add(f)
	}
	for _, h := range s.hunks {
		s.findNeeds(h)
	}
	return s
}

func isText(contents []byte) bool {
	return len(contents) <= maxFileSize && bytes.IndexByte(contents, 0) < 0
}

func (s *Set) add(f *file) {
	base := path.Base(f.Path)
	s.filesNamed[base] = append(s.filesNamed[base], f)
	for _, h := range f.hunks {
		h.index = len(s.hunks)
		s.hunks = append(s.hunks, h)
		h.listIn(s.introducedBy, h.introduces)
		h.listIn(s.droppedBy, h.drops)
		h.listIn(s.redeclaredBy, declared(f.Path, h.removed))
		if !h.onlyImports() {
			h.listIn(s.users, used(f.Path, h.added).without(h.introduces))
			h.listIn(s.formerUsers, used(f.Path, h.removed).without(h.drops))
		}
	}
}

func (h *hunk) listIn(index map[name][]*hunk, under names) {
	for n := range under {
		index[n] = append(index[n], h)
	}
}

// cut finds the hunks of a file of text.
func (f *file) cut() {
	f.before = parse(f.language, string(f.Before))
	f.after = parse(f.language, string(f.After))
	all := changes(f.before.lines, f.after.lines)
	for i, c := range all {
		first := len(f.hunks)
		pieces := c.pieces(f.after.lines)
		for _, piece := range pieces {
			h := f.hunk(piece)
			h.piece = len(pieces) > 1
			f.hunks = append(f.hunks, h)
		}
		if i > 0 && !f.agreeBetween(all[i-1], c) {
			previous, next := f.hunks[first-1], f.hunks[first]
			previous.needs = append(previous.needs, next)
			next.needs = append(next.needs, previous)
		}
	}
	f.findDeclarations()
}

// agreeBetween says whether some line between two changes is in the same blocks and brackets on both sides. If none
// is, then one change may open what the other closes.
func (f *file) agreeBetween(a, b change) bool {
	before := f.before.lines[a.before.to:b.before.from]
	after := f.after.lines[a.after.to:b.after.from]
	for i := range min(len(before), len(after)) {
		if before[i].context == after[i].context && before[i].code == after[i].code {
			return true
		}
	}
	return false
}

func (f *file) hunk(c change) *hunk {
	h := &hunk{file: f, line: 1}
	h.removed = f.before.lines[c.before.from:c.before.to]
	h.added = f.after.lines[c.after.from:c.after.to]
	if len(h.removed) > 0 {
		h.undo.text = f.before.text[h.removed[0].start:h.removed[len(h.removed)-1].end]
	}
	switch {
	case len(h.added) > 0:
		h.line = h.added[0].number
		h.undo.start = h.added[0].start
		h.undo.end = h.added[len(h.added)-1].end
	case c.after.from < len(f.after.lines):
		next := f.after.lines[c.after.from]
		h.line = next.number
		h.undo.start = next.start
		h.undo.end = next.start
	case c.after.from > 0:
		last := f.after.lines[c.after.from-1]
		h.line = last.number
		h.undo.start = last.end
		h.undo.end = last.end
		if !strings.HasSuffix(f.after.text[:last.end], "\n") {
			h.undo.text = "\n" + h.undo.text
		}
	}
	if len(h.removed) > 0 && h.undo.end < len(f.After) && !strings.HasSuffix(h.undo.text, "\n") {
		h.undo.text += "\n"
	}
	if f.After == nil {
		h.undo.text = f.before.text
	}
	return h
}

func (h *hunk) String() string { return fmt.Sprintf("%s:%d", path.Base(h.file.Path), h.line) }

func (h *hunk) onlyImports() bool {
	lines := slices.Concat(h.removed, h.added)
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(l *line) bool { return !l.imports })
}

// onlyDeclares says that a hunk does nothing until another uses it: it imports, or adds or removes whole functions.
func (h *hunk) onlyDeclares() bool {
	lines := slices.Concat(h.removed, h.added)
	isFunctions := len(lines) > 0 && (len(h.removed) == 0 || len(h.added) == 0) && lines[0].defines != ""
	return isFunctions || h.onlyImports()
}

// undone returns the files as they are without some hunks, which are in the Set's order.
func undone(hunks []*hunk) map[string][]byte {
	edits := map[*file][]edit{}
	for _, h := range hunks {
		edits[h.file] = append(edits[h.file], h.undo)
	}
	files := map[string][]byte{}
	for f, list := range edits {
		contents := f.edited(list...)
		if f.Before == nil && (f.after == nil || len(parse(f.language, string(contents)).lines) == 0) {
			contents = nil
		}
		files[f.Path] = contents
	}
	return files
}

// edited returns this side's contents after some edits, which are in order. It never returns nil.
func (f *file) edited(edits ...edit) []byte {
	contents := []byte{}
	at := 0
	for _, e := range edits {
		contents = append(contents, f.After[at:e.start]...)
		contents = append(contents, e.text...)
		at = e.end
	}
	return append(contents, f.After[at:]...)
}
