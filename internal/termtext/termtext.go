// Package termtext makes untrusted text safe to show: nothing that passes through it can drive a
// terminal or hide from the reader.
package termtext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// visible reports whether r leaves a mark that a reader can see, or is a plain space.
func visible(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= ' ' && r != 0x7f
	}
	const blankBraille = 0x2800
	return unicode.IsPrint(r) && r != blankBraille &&
		!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func escape(s, keep string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case strings.ContainsRune(keep, r), visible(r) && (r != utf8.RuneError || size > 1):
			b.WriteString(s[:size])
		case size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case r > 0xffff:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		s = s[size:]
	}
	return b.String()
}

// Line escapes every control and invisible character, line breaks included.
func Line(s string) string { return escape(s, "") }

// Block is Line for text of several lines: it keeps line feeds and tabs and drops carriage returns.
func Block(s string) string { return escape(strings.ReplaceAll(s, "\r", ""), "\n\t") }

// Word quotes s as a shell would need it, so that its bounds and content are beyond doubt.
func Word(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@%+=:,./-", r)
	}
	switch {
	case Line(s) != s: // a shell that lacks $'...' would end the word at \'
		return "$'" + Line(strings.NewReplacer(`\`, `\\`, `'`, `\x27`).Replace(s)) + "'"
	case s == "" || strings.ContainsFunc(s, special):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return s
}

// Command shows an argv as quoted words.
func Command(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = Word(word)
	}
	return strings.Join(words, " ")
}

// Shorten cuts s to at most n characters, the last of them an ellipsis.
func Shorten(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return string(runes[:max(n-1, 0)]) + "…"
	}
	return s
}

// JSON encodes v on one line, with a \u escape for each character that Line would escape.
func JSON[T any](v T) ([]byte, error) {
	var plain bytes.Buffer
	enc := json.NewEncoder(&plain)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	text := plain.Bytes()[:plain.Len()-1] // without the line feed
	if !slices.ContainsFunc(text, func(c byte) bool { return c >= 0x7f }) {
		return text, nil
	}
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if visible(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out, nil
}

// A Writer passes a stream through Block, even when a character is split between writes.
type Writer struct {
	To      io.Writer
	partial []byte
}

func (w *Writer) Write(p []byte) (int, error) {
	w.partial = append(w.partial, p...)
	end := len(w.partial)
	for i := max(end-utf8.UTFMax+1, 0); i < end; i++ {
		if !utf8.FullRune(w.partial[i:]) {
			end = i
		}
	}
	_, err := io.WriteString(w.To, Block(string(w.partial[:end])))
	w.partial = append(w.partial[:0], w.partial[end:]...)
	return len(p), err
}
