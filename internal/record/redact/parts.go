package redact

import (
	"strings"
	"unicode"
)

// Tools print parts of a value: they cut it short, wrap it, or keep its two ends. A part is masked
// when it could hardly be anything but the secret's.
const (
	// shortPart is enough of a secret if it is not ordinary words. pytest keeps 12 characters at an end.
	shortPart = 10
	// longPart is enough even if it is. No common word is so long.
	longPart = 20
)

// ellipses are what tools put where they have cut a value.
var ellipses = []string{"...", "…"}

// parts returns the needles for the parts of one line of a secret.
func parts(line string) []needle {
	var needles []needle
	for at := 0; at+shortPart <= len(line); at++ {
		if !isOrdinary(line, at, at+shortPart) {
			needles = append(needles, needle{text: line[at : at+shortPart]})
			continue
		}
		// These two are the first and the last long parts that hold this one.
		for _, from := range []int{at, at + shortPart - longPart} {
			from = max(min(from, len(line)-longPart), 0)
			if long := line[from:min(from+longPart, len(line))]; isVaried(long) {
				needles = append(needles, needle{text: long})
			}
		}
	}
	return needles
}

// ends returns the needles for a secret's start before an ellipsis, and for its end after one.
func ends(line string) []needle {
	var needles []needle
	for length := minSecret; length < min(longPart, len(line)); length++ {
		cut := len(line) - length
		for _, dots := range ellipses {
			if !isWholeWord(line, 0, length) {
				needles = append(needles, needle{text: line[:length] + dots, keepLast: len(dots)})
			}
			if !isWholeWord(line, cut, len(line)) {
				needles = append(needles, needle{text: dots + line[cut:], keepFirst: len(dots)})
			}
		}
	}
	return needles
}

// isOrdinary reports whether line[from:to] might well be in a text that never saw the secret.
func isOrdinary(line string, from, to int) bool {
	part := line[from:to]
	if !isVaried(part) {
		return true
	}
	around := line[max(from-longPart, 0):min(to+longPart, len(line))]
	for run := range strings.FieldsFuncSeq(around, isSeparator) {
		if len(run) > longPart && strings.Contains(run, part) && isWord(run) {
			return false // random letters of one case
		}
	}
	for run := range strings.FieldsFuncSeq(part, isSeparator) {
		if !isWord(run) && !isSmallNumber(run) {
			return false
		}
	}
	return true
}

// isVaried is false for padding and ruled lines.
func isVaried(text string) bool {
	const enough = 4
	var seen [256]bool
	distinct := 0
	for _, c := range []byte(text) {
		if !seen[c] {
			seen[c] = true
			distinct++
		}
	}
	return distinct >= enough
}

func isSeparator(r rune) bool { return r <= unicode.MaxASCII && !alnum(byte(r)) }

// isWord reports whether text is letters in lower case or upper case, or a capital and then lower case.
func isWord(text string) bool {
	hasOther := strings.ContainsFunc(text, func(r rune) bool { return isSeparator(r) || unicode.IsDigit(r) })
	if hasOther || text == "" {
		return false
	}
	hasLower := strings.ContainsFunc(text, unicode.IsLower)
	return !hasLower || strings.LastIndexFunc(text, unicode.IsUpper) <= 0
}

// isWholeWord reports whether line[from:to] is one word that the line does not continue.
func isWholeWord(line string, from, to int) bool {
	continuesBefore := from > 0 && isWord(line[from-1:to])
	continuesAfter := to < len(line) && isWord(line[from:to+1])
	return isWord(line[from:to]) && !continuesBefore && !continuesAfter
}

// isSmallNumber is true for a year or a port.
func isSmallNumber(text string) bool { return len(text) <= 5 && strings.Trim(text, "0123456789") == "" }

// withoutPlace drops what only says where something is, and so is shared with harmless text: all of
// a file's path, and a URL's scheme and authority. A URL's password is a secret of its own.
func withoutPlace(value string) string {
	if rest, absolute := strings.CutPrefix(value, "/"); absolute {
		if top, _, nested := strings.Cut(rest, "/"); nested && len(top) >= 3 && isWord(top) {
			return ""
		}
	}
	if scheme, rest, isURL := strings.Cut(value, "://"); isURL && !strings.ContainsAny(scheme, " \n\"") {
		if authorityEnd := strings.IndexAny(rest, "/?"); authorityEnd >= 0 {
			return rest[authorityEnd:]
		}
		return ""
	}
	return value
}
