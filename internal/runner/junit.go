package runner

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

const maxXMLDepth = 256

// A junitCase is a <testcase> as far as it has been read.
type junitCase struct {
	id      test
	seconds *float64
	status  record.Status
	retries int
	todo    bool
	excerpt *redact.Clip
}

// junitReader reads one report. It counts cases and ignores the totals in headers.
type junitReader struct {
	run     *Run
	stack   []string
	suites  []string
	current *junitCase
	held    *junitCase // the previous case, until it is clear that it was not retried
	// explaining is the depth of the failure whose text is being read, or zero.
	explaining int
}

func (r *Run) readXML(file io.Reader) error {
	dec := xml.NewDecoder(&controlFilter{from: bufio.NewReader(transform.NewReader(file, input.Decoder()))})
	dec.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // input.Decoder has dealt with it
			return text, nil
		}
		return charset.NewReaderLabel(label, text)
	}
	j, rooted := junitReader{run: r}, false
	defer func() { j.release(nil) }()
	for {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) && rooted {
			return nil
		}
		if err != nil {
			return fmt.Errorf("not whole XML: %w", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if name := t.Name.Local; len(j.stack) == 0 && name != "testsuites" && name != "testsuite" {
				return errors.New("its root is neither <testsuites> nor <testsuite>")
			}
			if len(j.stack) == maxXMLDepth {
				return fmt.Errorf("nested deeper than the limit of %d", maxXMLDepth)
			}
			rooted = true
			j.start(t)
		case xml.CharData:
			if j.explaining > 0 {
				_, _ = j.current.excerpt.Write(t) // a Clip takes everything
			}
		case xml.EndElement:
			j.finish()
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}

func (j *junitReader) start(e xml.StartElement) {
	j.stack = append(j.stack, e.Name.Local)
	c := j.current
	switch name := e.Name.Local; {
	case name == "testsuite":
		j.suites = append(j.suites, attribute(e, "name"))
	case name == "testcase":
		if c != nil { // a case inside a case
			j.release(c)
		}
		j.current, j.explaining = j.newCase(e), 0
	case c == nil && (name == "failure" || name == "error"): // of a suite or an enclosing case
		j.run.fail(test{name: strings.Join(j.suites, " > ")})
	case c == nil:
	case name == "skipped":
		if c.todo = attribute(e, "type") == "todo"; c.status == record.CasePassed {
			c.status = record.CaseSkipped
		}
	case slices.Contains([]string{"failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun"}, name):
		if name == "failure" || name == "error" {
			c.status = record.CaseFailed
		} else {
			c.retries++
		}
		message := attribute(e, "message")
		j.run.buildFailed = j.run.buildFailed || message == "collection failure"
		if c.excerpt == nil {
			c.excerpt, j.explaining = j.run.newExcerpt(), len(j.stack)
			_, _ = io.WriteString(c.excerpt, message+"\n") // a Clip takes everything
		}
	}
}

func (j *junitReader) newCase(e xml.StartElement) *junitCase {
	c := &junitCase{id: test{strings.Join(j.suites, " > "), attribute(e, "name")}, status: record.CasePassed}
	if class := attribute(e, "classname"); class != "" && class != c.id.name {
		c.id.name = class + "." + c.id.name
	}
	if seconds, err := strconv.ParseFloat(attribute(e, "time"), 64); err == nil {
		c.seconds = &seconds
	}
	// GoogleTest, CTest and others put the result in an attribute.
	for _, word := range []string{attribute(e, "result"), attribute(e, "status")} {
		switch strings.ToLower(word) {
		case "fail", "failed", "failure", "error":
			c.status = record.CaseFailed
		case "notrun", "disabled", "skipped", "suppressed", "ignored", "pending":
			c.status = record.CaseSkipped
		}
	}
	return c
}

func (j *junitReader) finish() {
	if j.explaining == len(j.stack) {
		j.explaining = 0
	}
	switch j.stack[len(j.stack)-1] {
	case "testsuite":
		j.suites = j.suites[:len(j.suites)-1]
	case "testcase":
		if j.current != nil {
			j.release(j.current)
		}
		j.current, j.explaining = nil, 0
	}
	j.stack = j.stack[:len(j.stack)-1]
}

// release counts the held case, and holds next in its place.
func (j *junitReader) release(next *junitCase) {
	r, c := j.run, j.held
	if j.held = next; c == nil {
		return
	}
	if c.todo || c.id.name == "" && c.status == record.CasePassed { // pytest writes a bare case for a test that was cut short
		c.status = record.CaseSkipped
	}
	// pytest's names are unique, and it writes each failed try as a bare case before the last.
	if next != nil && next.id == c.id && r.runner.name == "pytest" && c.status == record.CasePassed {
		c.status = record.CaseFailed
	}
	// Elsewhere a name that comes again is a retry if it has only failed so far, and else another test.
	if h, seen := r.seen(c.id); seen && (h.passed || !h.failed) {
		r.namesakes++
		c.id.suite += " #" + strconv.Itoa(r.namesakes+1)
	}
	for range c.retries {
		r.add(c.id, record.CaseFailed, nil)
	}
	r.add(c.id, c.status, c.seconds)
	r.explain(c.id, c.excerpt)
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
			p[n], n, f.inColour = c, n+1, false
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
		number, base = hex, 16
	}
	c, err := strconv.ParseUint(number, base, 5)
	if !closed || !numeric || err != nil || c == '\t' || c == '\n' || c == '\r' {
		return '&'
	}
	_, _ = f.from.Discard(len(digits) + 1) // it was peeked
	return byte(c)
}
