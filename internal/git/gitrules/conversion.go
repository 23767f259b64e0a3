package gitrules

import (
	"bytes"
	"cmp"
	"strings"
)

// Text says whether git converts a file's line ends.
type Text uint8

// The values of Text.
const (
	TextUnspecified Text = iota // it depends on core.autocrlf
	TextNever
	TextAlways
	TextAuto // unless the content looks binary
)

// A Conversion is how a file in a checkout differs from its blob. The zero value is no difference.
type Conversion struct {
	Text Text
	// CRLF is true if text is checked out with CRLF line ends.
	CRLF bool
	LFS  bool
	// Ident is true if git writes the blob's name into each $Id$.
	Ident bool
	// Unsupported is an attribute that needs a program or a character set, such as filter=git-crypt.
	Unsupported string
}

func conversionOf(values map[string]string) Conversion {
	conversion := Conversion{
		Text:  cmp.Or(textOf(values["text"]), textOf(values["crlf"])),
		LFS:   values["filter"] == "lfs",
		Ident: values["ident"] == set,
	}
	if eol := values["eol"]; conversion.Text != TextNever && (eol == "lf" || eol == "crlf") {
		conversion.Text = cmp.Or(conversion.Text, TextAlways)
		conversion.CRLF = eol == "crlf"
	}
	if encoding := values["working-tree-encoding"]; isWord(encoding) && !strings.EqualFold(encoding, "UTF-8") {
		conversion.Unsupported = "working-tree-encoding=" + encoding
	}
	if filter := values["filter"]; isWord(filter) && !conversion.LFS {
		conversion.Unsupported = "filter=" + filter
	}
	return conversion
}

func isWord(value string) bool { return value != set && value != unset && value != unspecified }

func textOf(value string) Text {
	switch value {
	case set, "input":
		return TextAlways
	case unset:
		return TextNever
	case "auto":
		return TextAuto
	}
	return TextUnspecified
}

var (
	lf   = []byte("\n")
	crlf = []byte("\r\n")
)

// CheckOut gives a blob the line ends that it has in a checkout.
func (c Conversion) CheckOut(blob []byte) []byte {
	if !c.CRLF {
		return blob
	}
	if c.Text == TextAuto && (bytes.Contains(blob, crlf) || looksBinary(blob)) {
		return blob
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(blob, crlf, lf), lf, crlf)
}

// CheckIn gives a checkout's file the line ends that `git add` would store.
func (c Conversion) CheckIn(content []byte) []byte {
	if c.Text == TextAlways || c.Text == TextAuto && !looksBinary(content) {
		return bytes.ReplaceAll(content, crlf, lf)
	}
	return content
}

// looksBinary is git's guess: a NUL, a CR without its LF, or one control character for 128 others.
func looksBinary(content []byte) bool {
	if bytes.IndexByte(content, 0) >= 0 || bytes.Count(content, []byte("\r")) != bytes.Count(content, crlf) {
		return true
	}
	var printable, control int
	for _, b := range bytes.TrimSuffix(content, []byte("\x1a")) { // DOS ended text files with that byte
		switch {
		case b == '\r' || b == '\n':
		case b == 0x7f || b < ' ' && !strings.ContainsRune("\b\t\f\x1b", rune(b)):
			control++
		default:
			printable++
		}
	}
	return printable/128 < control
}
