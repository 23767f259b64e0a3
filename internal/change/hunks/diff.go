package hunks

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// A span is a range of indexes into a source's lines.
type span struct{ from, to int }

// A change replaces some lines of code by others.
type change struct{ before, after span }

// changes returns the runs of lines that differ in more than their formatting.
func changes(before, after []*line) []change {
	var found []change
	for _, outer := range compare(before, after, change{span{0, len(before)}, span{0, len(after)}}) {
		// The diff matches only lines that are unique, and more are within one run than in the whole file.
		for _, c := range compare(before, after, outer) {
			if code(before[c.before.from:c.before.to]) != code(after[c.after.from:c.after.to]) {
				found = append(found, c)
			}
		}
	}
	return found
}

func code(lines []*line) string {
	var all strings.Builder
	for _, l := range lines {
		all.WriteString(l.code)
	}
	return all.String()
}

// compare returns the runs of lines that differ within a part of two sources, in O(n log n) time.
func compare(before, after []*line, within change) []change {
	// A closing bracket matches only that of the same block, so that hunks keep their brackets balanced.
	type identity struct{ code, opener string }
	numbers := map[identity]int{}
	numbered := func(lines []*line) []byte {
		var text []byte
		for _, l := range lines {
			key := identity{code: l.code}
			if l.opener != nil {
				key.opener = l.opener.code
			}
			if numbers[key] == 0 {
				numbers[key] = len(numbers) + 1
			}
			text = fmt.Appendln(text, numbers[key])
		}
		return text
	}
	old := numbered(before[within.before.from:within.before.to])
	unified := diff.Diff("", old, "", numbered(after[within.after.from:within.after.to]))
	_, unified, _ = bytes.Cut(unified, []byte("+++ \n"))

	var found []change
	x, y := within.before.from, within.after.from
	inRun := false
	for text := range bytes.Lines(unified) {
		changed := text[0] == '-' || text[0] == '+'
		if changed && !inRun {
			found = append(found, change{span{x, x}, span{y, y}})
		}
		inRun = changed
		switch text[0] {
		case '@':
			var first int
			_, _ = fmt.Sscanf(string(text), "@@ -%d,", &first) // the library wrote it
			skipped := within.before.from + max(first-1, 0) - x
			x += skipped
			y += skipped
		case '-':
			x++
			found[len(found)-1].before.to = x
		case '+':
			y++
			found[len(found)-1].after.to = y
		default:
			x++
			y++
		}
	}
	return found
}

// pieces cuts a change before each function that it adds, and wherever it has grown long, so that a test of one part
// does not answer for all. The removed lines go with the first piece.
func (c change) pieces(after []*line) []change {
	pieces := []change{c}
	for i := c.after.from + 1; i < c.after.to; i++ {
		last := &pieces[len(pieces)-1]
		l, previous := after[i], after[i-1]
		startsPart := (l.defines != "" || l.first().is("@") || (l.function == nil && previous.function != nil) ||
			(l.parent == nil && previous.imports && !l.imports)) && !previous.first().is("@")
		isLong := i-last.after.from >= maxPieceLines && c.after.to-i >= maxPieceLines/2 &&
			(l.parent == nil || l.parent == l.function) && !l.imports
		if (startsPart || isLong) && !l.continues && l.opener == nil {
			last.after.to = i
			pieces = append(pieces, change{span{c.before.to, c.before.to}, span{i, c.after.to}})
		}
	}
	return pieces
}
