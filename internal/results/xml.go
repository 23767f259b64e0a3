package results

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

const maxAttributes = 10_000

var errManyAttributes = fmt.Errorf("an element has more attributes than the limit of %d", maxAttributes)

// An xmlDecoder reads XML as runners really write it.
type xmlDecoder struct {
	tokens *xml.Decoder
	meter  *attributeMeter
}

func newXMLDecoder(file io.Reader) *xmlDecoder {
	filtered := &controlFilter{from: bufio.NewReader(transform.NewReader(file, input.Decoder()))}
	d := &xmlDecoder{meter: &attributeMeter{Reader: bufio.NewReader(filtered)}}
	d.tokens = xml.NewDecoder(d.meter)
	d.tokens.CharsetReader = d.recode
	return d
}

// recode reads the rest in the encoding that the file declares.
func (d *xmlDecoder) recode(label string, rest io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf") { // input.Decoder has decoded it, to get this far
		return rest, nil
	}
	recoded, err := charset.NewReaderLabel(label, d.meter.Reader)
	if err != nil {
		return nil, err
	}
	d.meter = &attributeMeter{Reader: bufio.NewReader(recoded)}
	d.tokens.CharsetReader = nil // a second declaration is not XML, and would stack decoders
	return d.meter, nil
}

func (d *xmlDecoder) next() (xml.Token, error) {
	*d.meter = attributeMeter{Reader: d.meter.Reader, previous: d.meter.previous}
	return d.tokens.Token()
}

// An attributeMeter follows the bytes of one token. encoding/xml holds all of a tag's attributes at once, in
// thirty times their size.
type attributeMeter struct {
	*bufio.Reader
	previous byte
	// opened is set after the token's first "<", and inTag if that began neither a comment nor CDATA.
	opened, inTag bool
	// quote is the one that began the value that is being read, or zero.
	quote  byte
	values int
}

func (m *attributeMeter) ReadByte() (byte, error) {
	c, err := m.Reader.ReadByte()
	if err != nil {
		return 0, err
	}
	switch {
	case !m.opened:
		m.opened = m.previous == '<'
		m.inTag = m.opened && c != '!'
	case !m.inTag || c != '"' && c != '\'':
	case m.quote == 0:
		m.quote = c
		m.values++
	case m.quote == c:
		m.quote = 0
	}
	m.previous = c
	if m.values > maxAttributes {
		return 0, errManyAttributes
	}
	return c, nil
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
