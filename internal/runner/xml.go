package runner

import (
	"bufio"
	"encoding/xml"
	"io"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

// newXMLDecoder reads XML as runners really write it.
func newXMLDecoder(file io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(&controlFilter{from: bufio.NewReader(transform.NewReader(file, input.Decoder()))})
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // input.Decoder has dealt with it
			return text, nil
		}
		return charset.NewReaderLabel(label, text)
	}
	return decoder
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// controlFilter drops the colour codes and control characters that runners write although XML forbids them.
type controlFilter struct {
	from     *bufio.Reader
	inColour bool
}

func (f *controlFilter) Read(p []byte) (int, error) {
	for n := 0; n < len(p); {
		c, err := f.from.ReadByte()
		if err != nil {
			return n, err
		}
		if c == '&' {
			c = f.control()
		}
		switch {
		case c == 0x1b:
			f.inColour = true
		case f.inColour && strings.IndexByte("[0123456789;", c) >= 0:
		case f.inColour && (c == 'm' || c == 'K'):
			f.inColour = false
		case c >= ' ' || c == '\t' || c == '\n' || c == '\r':
			p[n] = c
			n++
			f.inColour = false
		}
	}
	return len(p), nil
}

// control consumes a reference to a forbidden character and returns that character, or else returns '&'.
func (f *controlFilter) control() byte {
	ahead, _ := f.from.Peek(len("#x0000001b;"))
	digits, _, closed := strings.Cut(string(ahead), ";")
	number, numeric := strings.CutPrefix(digits, "#")
	base := 10
	if hex, ok := strings.CutPrefix(number, "x"); ok {
		number = hex
		base = 16
	}
	c, err := strconv.ParseUint(number, base, 5)
	if !closed || !numeric || err != nil || c == '\t' || c == '\n' || c == '\r' {
		return '&'
	}
	_, _ = f.from.Discard(len(digits) + 1) // it was peeked
	return byte(c)
}
