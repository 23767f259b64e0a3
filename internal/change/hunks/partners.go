package hunks

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// maxGroup is the most hunks that are undone together.
const maxGroup = 32

// position matches a file and a line, as compilers write them.
var position = lazy.Regexp(`([^\s/\\:"'(\[]+\.\w+)(?::\[?|\(|", line )(\d+)`)

// findNeeds adds to a hunk's needs those that use a name which it introduces, those that dropped a name which its
// removed lines use, and those to which a declaration that it drops has moved.
func (s *Set) findNeeds(h *hunk) {
	// One more than fits is enough to show that the group is too large.
	add := func(others []*hunk) { h.needs = append(h.needs, others[:min(len(others), maxGroup+1)]...) }
	for n := range h.introduces {
		add(s.users[n])
	}
	for n := range used(h.file.Path, h.removed).without(h.drops) {
		add(s.droppedBy[n])
	}
	for n := range h.drops {
		add(s.introducedBy[n])
	}
	h.needs = inOrder(h.needs)
}

// mayBreak says whether undoing a group may fail a test by nothing but bad syntax or a missing name. A compiler would
// have said so.
func mayBreak(group []*hunk) bool {
	isOutside := func(h *hunk) bool { return !slices.Contains(group, h) }
	return slices.ContainsFunc(group, func(h *hunk) bool {
		return h.file.language.interpreted && (h.provides || h.piece || slices.ContainsFunc(h.needs, isOutside))
	})
}

// widened returns a group whose undoing did not build, together with the hunks that it needs and those that the
// compiler blames. It returns nil if there are none, or too many.
func (s *Set) widened(group []*hunk, output string) []*hunk {
	wider := inOrder(slices.Concat(group, s.atBlamedLines(group, output), s.declaringBlamedNames(group, output)))
	for i := 0; i < len(wider) && len(wider) <= maxGroup; i++ {
		for _, needed := range wider[i].needs {
			if len(wider) <= maxGroup && !slices.Contains(wider, needed) {
				wider = append(wider, needed)
			}
		}
	}
	if len(wider) == len(group) || len(wider) > maxGroup {
		return nil
	}
	return inOrder(wider)
}

// atBlamedLines returns the hunks at the lines that a compiler names.
func (s *Set) atBlamedLines(group []*hunk, output string) []*hunk {
	var blamed []*hunk
	for _, match := range position().FindAllStringSubmatch(output, maxGroup) {
		number, _ := strconv.Atoi(match[2]) // one that is too large is in no hunk
		files := s.filesNamed[match[1]]
		if len(files) > 1 {
			// Of several files with that name, one that has been edited is the likeliest.
			files = nil
			for _, h := range group {
				if path.Base(h.file.Path) == match[1] {
					files = append(files, h.file)
				}
			}
		}
		for _, f := range files {
			if h := f.hunkAt(number, group); h != nil {
				blamed = append(blamed, h)
			}
		}
	}
	return blamed
}

// hunkAt returns the hunk that added a line of the file, as it is numbered once a group is undone.
func (f *file) hunkAt(number int, group []*hunk) *hunk {
	for _, h := range group {
		if h.file != f || number < h.line {
			continue
		}
		restored := strings.Count(h.undo.text, "\n")
		if number < h.line+restored {
			return nil
		}
		number += h.size() - restored
	}
	after, _ := slices.BinarySearchFunc(f.hunks, number+1, func(h *hunk, n int) int { return cmp.Compare(h.line, n) })
	if after > 0 && number < f.hunks[after-1].line+f.hunks[after-1].size() {
		return f.hunks[after-1]
	}
	return nil
}

// size is the number of the hunk's lines on this side.
func (h *hunk) size() int { return bytes.Count(h.file.After[h.undo.start:h.undo.end], []byte("\n")) }

// declaringBlamedNames returns the hunks that changed the declaration of a name which both a compiler and the group
// mention.
func (s *Set) declaringBlamedNames(group []*hunk, output string) []*hunk {
	said := map[string]bool{}
	for _, text := range words(output) {
		said[text] = true
	}
	var blamed []*hunk
	for _, h := range group {
		for n := range used(h.file.Path, slices.Concat(h.removed, h.added)) {
			if declarers := s.redeclaredBy[n]; said[n.text] && len(declarers) <= maxGroup {
				blamed = append(blamed, declarers...)
			}
		}
	}
	return blamed
}

func inOrder(hunks []*hunk) []*hunk {
	slices.SortFunc(hunks, func(a, b *hunk) int { return cmp.Compare(a.index, b.index) })
	return slices.Compact(hunks)
}
