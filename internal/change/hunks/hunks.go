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
	// A file that is larger than this on either side is one hunk.
	maxFileSize = 1 << 20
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
	// droppedBy holds the hunk that removes a name's declaration.
	droppedBy map[name]*hunk
}

type file struct {
	File
	language      *language
	before, after *source // nil for a file that is undone whole
}

type hunk struct {
	index          int // in the Set
	file           *file
	line           int
	removed, added []*line
	undo           edit
	// introduces holds the names that only this side declares, and drops those that only the base did.
	introduces, drops names
	// piece says that the hunk is part of a longer addition, and may make no sense without the rest.
	piece bool
}

// An edit replaces a range of a file's bytes on this side.
type edit struct {
	start, end int
	text       string
}

// Of finds the hunks of some files. Comments, formatting, prose and lists of dependencies make none.
func Of(files []File) *Set {
	s := &Set{users: map[name][]*hunk{}, formerUsers: map[name][]*hunk{}, droppedBy: map[name]*hunk{}}
	byPath := func(a, b File) int { return cmp.Compare(a.Path, b.Path) }
	for _, f := range slices.SortedFunc(slices.Values(files), byPath) {
		unchanged := bytes.Equal(f.Before, f.After) && (f.Before == nil) == (f.After == nil)
		if unchanged || needsNoTest.MatchString(strings.ToLower(f.Path)) {
			continue
		}
		for _, h := range hunksOf(&file{File: f, language: languageOf(f.Path)}) {
			s.add(h)
		}
	}
	return s
}

func (s *Set) add(h *hunk) {
	h.index = len(s.hunks)
	s.hunks = append(s.hunks, h)
	for n := range h.drops {
		s.droppedBy[n] = h
	}
	if h.onlyImports() {
		return
	}
	for n := range used(h.file.Path, h.added).without(h.introduces) {
		s.users[n] = append(s.users[n], h)
	}
	for n := range used(h.file.Path, h.removed).without(h.drops) {
		s.formerUsers[n] = append(s.formerUsers[n], h)
	}
}

func hunksOf(f *file) []*hunk {
	whole := []*hunk{{file: f, line: 1, undo: edit{end: len(f.After), text: string(f.Before)}}}
	for _, contents := range [][]byte{f.Before, f.After} {
		if len(contents) > maxFileSize || bytes.IndexByte(contents, 0) >= 0 {
			return whole
		}
	}
	f.before = parse(f.language, string(f.Before))
	f.after = parse(f.language, string(f.After))
	if len(f.Before) == 0 && len(f.After) == 0 {
		return whole // that it exists is the change
	}
	declaredBefore := declared(f.Path, f.before.lines)
	declaredAfter := declared(f.Path, f.after.lines)
	var hunks []*hunk
	for _, c := range changes(f.before.lines, f.after.lines) {
		pieces := c.pieces(f.after.lines)
		for _, piece := range pieces {
			h := f.hunk(piece)
			h.piece = len(pieces) > 1
			h.introduces = declared(f.Path, h.added).without(declaredBefore)
			h.drops = declared(f.Path, h.removed).without(declaredAfter)
			hunks = append(hunks, h)
		}
	}
	return hunks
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
