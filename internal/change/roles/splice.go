package roles

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

var errSyntax = errors.New("the file's syntax is not understood")

// An outline says which parts of a text are exchanged with another version's.
type outline struct {
	text string
	// pieces are in order, and do not overlap.
	pieces []piece
	// anchors say where in each block a new piece goes. The block of the whole file is "".
	anchors map[string]int
}

type piece struct {
	label
	start, end int
}

// A label finds a piece in another version of the text.
type label struct{ block, name string }

// splicer joins texts whose pieces are the judge.
func splicer(cut func(text string) (outline, error)) func(code, judge []byte) ([]byte, error) {
	return func(code, judge []byte) ([]byte, error) {
		frame, err := cut(wholeLines(code))
		if err != nil {
			return nil, err
		}
		from, err := cut(wholeLines(judge))
		if err != nil {
			return nil, err
		}
		return splice(frame, from), nil
	}
}

func wholeLines(data []byte) string {
	text := string(decoded(data))
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// splice replaces one text's pieces with another's. A piece of a block that the frame lacks is left out.
func splice(frame, from outline) []byte {
	type edit struct {
		start, end int
		text       string
	}
	var edits []edit
	places := map[label][]int{}
	for _, p := range frame.pieces {
		places[p.label] = append(places[p.label], len(edits))
		edits = append(edits, edit{start: p.start, end: p.end})
	}
	for _, p := range from.pieces {
		text := from.text[p.start:p.end]
		if free := places[p.label]; len(free) > 0 {
			edits[free[0]].text = text
			places[p.label] = free[1:]
		} else if anchor, found := frame.anchors[p.block]; found {
			edits = append(edits, edit{start: anchor, end: anchor, text: text})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var joined []byte
	done := 0
	for _, e := range edits {
		joined = append(joined, frame.text[done:e.start]...)
		joined = append(joined, e.text...)
		done = e.end
	}
	return append(joined, frame.text[done:]...)
}

var (
	// iniSection knows every line end that Python does.
	iniSection   = lazy.Regexp(`(?:\A|[\n\r\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}])(\[[^\]\[\n]*\])`)
	judgeSection = lazy.Regexp(`^\[\s*(tool:pytest|pytest|tox|testenv|coverage:|nosetests|aliases)|pytest11`)
)

func cutSetupCfg(text string) (outline, error) {
	o := outline{text: text, anchors: map[string]int{"": len(text)}}
	headers := iniSection().FindAllStringSubmatchIndex(text, -1)
	for i, header := range headers {
		start := header[2]
		end := len(text)
		if i+1 < len(headers) {
			end = headers[i+1][2]
		}
		if judgeSection().MatchString(text[start:end]) {
			o.pieces = append(o.pieces, piece{label{name: text[start:header[3]]}, start, end})
		}
	}
	return o, nil
}

// sourceList matches a variable that holds nothing but sources, objects and libraries.
var sourceList = lazy.Regexp(`(?m)^(\w+)[ \t]*[:+?]?=(?:[ \t]|\\\r?\n)*` +
	`(?:(?:(?:[\w./+-]|\$\(\w+\)/)+\.(?:[chsSoa]|cc|[ch]pp|cxx|la|go|rs|java|f90)|-l[\w+-]+)(?:[ \t]|\\\r?\n)+)*` +
	`(?:(?:[\w./+-]|\$\(\w+\)/)+\.(?:[chsSoa]|cc|[ch]pp|cxx|la|go|rs|java|f90)|-l[\w+-]+)[ \t]*\r?\n`)

// joinMakefile takes all of a makefile for harness but its lists of sources, so there the pieces are the code.
func joinMakefile(code, judge []byte) ([]byte, error) {
	return splice(cutMakefile(wholeLines(judge)), cutMakefile(wholeLines(code))), nil
}

func cutMakefile(text string) outline {
	o := outline{text: text, anchors: map[string]int{"": 0}}
	for _, at := range sourceList().FindAllStringSubmatchIndex(text, -1) {
		if !testingName().MatchString(text[at[0]:at[1]]) {
			o.pieces = append(o.pieces, piece{label{name: text[at[2]:at[3]]}, at[0], at[1]})
		}
	}
	return o
}
