package results

import (
	"strconv"
	"strings"
)

// A parser reads one runner's part of the output, line by line.
type parser interface {
	read(*line) lineMatch
	// end is called when the output ends. It returns any text that the screen has yet to get.
	end() string
}

// A lineMatch is a parser's answer to a line. While one parser wants more, no other sees the output, so that a
// test may print what looks like another runner's results.
type lineMatch int

const (
	// unmatched says that the line is not this parser's.
	unmatched lineMatch = iota
	// matched says that the line was the parser's last for now.
	matched
	// wantsMore says that the next line is the parser's too.
	wantsMore
)

// A line is one line of output. A parser may change what is passed on for it.
type line struct {
	// text has neither the line's ending nor its colours.
	text string
	// mark is what a hook wrote after markPrefix.
	mark           string
	recorded, show []byte
}

// hasAnyPrefix reports whether text starts with one of the prefixes.
func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// atoi reads digits that a pattern has matched. Nothing at all is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func lineAt(text string, at int) string {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	return strings.TrimSpace(line[:min(len(line), maxMessage)])
}

// parserOf returns the run's parser of that type, if the output has called for one.
func parserOf[P parser](r *Run) (found P, exists bool) {
	for _, p := range r.stream.order {
		if found, exists = p.(P); exists {
			break
		}
	}
	return found, exists
}
