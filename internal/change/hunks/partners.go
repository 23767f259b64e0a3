package hunks

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxOutput is how much of a compiler's output is read.
const maxOutput = 64 << 10

// position matches a file and a line, as compilers write them.
var position = regexp.MustCompile(`([^\s/\\:"'(\[]+\.\w+)(?::\[?|\(|", line )(\d+)`)

// needed returns a hunk together with those that restore the names which its removed lines use.
func (s *Set) needed(h *hunk) []*hunk {
	group := []*hunk{h}
	for n := range used(h.file.Path, h.removed) {
		if other := s.droppedBy[n]; other != nil {
			group = append(group, other)
		}
	}
	return inOrder(group)
}

// widened adds to a group whose undoing did not build the hunks that the compiler blames: those at a line that it
// names, and those that declare a name which both it and the group mention.
func (s *Set) widened(group []*hunk, output string) []*hunk {
	output = output[:min(len(output), maxOutput)]
	blamed := map[string][]int{}
	for _, match := range position.FindAllStringSubmatch(output, -1) {
		number, _ := strconv.Atoi(match[2]) // one that is too large is in no hunk
		blamed[match[1]] = append(blamed[match[1]], number)
	}
	said := map[string]bool{}
	for _, text := range words(output) {
		said[text] = true
	}
	mentioned := names{}
	inGroup := map[*hunk]bool{}
	for _, h := range group {
		inGroup[h] = true
		for n := range used(h.file.Path, slices.Concat(h.removed, h.added)) {
			mentioned[n] = said[n.text]
		}
	}

	wider := slices.Clone(group)
	shifts := map[*file]int{} // how far the undoing has moved the lines that follow
	for _, h := range s.hunks {
		size := strings.Count(string(h.file.After[h.undo.start:h.undo.end]), "\n")
		if inGroup[h] {
			shifts[h.file] += strings.Count(h.undo.text, "\n") - size
			continue
		}
		first := h.line + shifts[h.file]
		within := func(number int) bool { return first <= number && number < first+size }
		if slices.ContainsFunc(blamed[path.Base(h.file.Path)], within) || h.declaresAny(mentioned) {
			wider = append(wider, h)
		}
	}
	return inOrder(wider)
}

func (h *hunk) declaresAny(wanted names) bool {
	for n := range declared(h.file.Path, h.removed) {
		if wanted[n] {
			return true
		}
	}
	return false
}

func inOrder(hunks []*hunk) []*hunk {
	slices.SortFunc(hunks, func(a, b *hunk) int { return a.index - b.index })
	return slices.Compact(hunks)
}
