package results

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxLine is the longest line that is parsed. A longer one is only passed on.
	maxLine = 64 << 10
	// markPrefix starts a line that a hook of ours wrote. It is left out of the output.
	markPrefix = "# fornax-acquire-exec: "
)

// Output is where a run's output goes, in readable form.
type Output struct {
	// Record gets all of it.
	Record io.Writer
	// Screen, if not nil, gets what the runner would have shown without our flags, or with Verbose all of it.
	Screen  io.Writer
	Verbose bool
}

// A parser reads one runner's part of the output, line by line.
type parser interface {
	read(*line) tenure
	// end is called when the output ends. It returns any text that the screen has yet to get.
	end() string
}

// A tenure is a parser's claim on the output. While one parser holds it no other sees it, so that a test may
// print what looks like another runner's results.
type tenure int

const (
	// declined says that the line is not this parser's.
	declined tenure = iota
	// released says that the line was the parser's last for now.
	released
	// held says that the next line is the parser's too.
	held
)

// A line is one line of output. A parser may change what is passed on for it.
type line struct {
	// text has neither the line's ending nor its colours.
	text string
	// mark is what a hook wrote after markPrefix.
	mark           string
	recorded, show []byte
}

// An opener is a start of a line at which a runner's parser is offered the output.
type opener struct {
	start  []byte
	format *format
}

// openers has the openers by their first byte.
var openers = sync.OnceValue(func() *[256][]opener {
	var table [256][]opener
	for _, f := range formats {
		for _, start := range f.openers {
			table[start[0]] = append(table[start[0]], opener{start: []byte(start), format: f})
		}
	}
	table['#'] = append(table['#'], opener{start: []byte(markPrefix)})
	// A colour can precede any of them, and Maven has one inside its first bracket.
	table[0x1b] = append(table[0x1b], opener{start: []byte("\x1b")})
	table['['] = append(table['['], opener{start: []byte("[\x1b")})
	return &table
})

// A stream splits a run's output into lines, and gives each to the parser that it belongs to.
type stream struct {
	run *Run
	to  Output

	parsers map[*format]parser
	order   []parser
	// holder has the tenure. If pinned, the command is its runner, and it never loses it.
	holder parser
	pinned bool
	// hooked counts the runners that are reporting to the journal. Their output is not parsed.
	hooked int

	partial []byte // the start of a line that has not ended
	sent    int    // how much of partial has been passed on
	skip    bool   // the rest of this line is not parsed

	recorded, shown []byte // what this write passes on
}

func (s *stream) parser(f *format) parser {
	if s.parsers[f] == nil {
		s.parsers[f] = f.newParser(s.run)
		s.order = append(s.order, s.parsers[f])
	}
	return s.parsers[f]
}

func (s *stream) write(p []byte) error {
	for len(p) > 0 {
		if n := s.unparsed(p); n > 0 {
			if err := s.passOn(p[:n]); err != nil {
				return err
			}
			p = p[n:]
			continue
		}
		end := bytes.IndexByte(p, '\n') + 1
		if end == 0 {
			s.hold(p)
			break
		}
		s.partial = append(s.partial, p[:end]...)
		s.endLine()
		p = p[end:]
	}
	return s.flush()
}

// unparsed counts the bytes at the start of p that no parser needs to see. It is all that most output costs.
func (s *stream) unparsed(p []byte) int {
	if s.skip {
		end := bytes.IndexByte(p, '\n')
		if end < 0 {
			return len(p)
		}
		s.skip = false
		return end + 1
	}
	if len(s.partial) > 0 || s.holder != nil && s.hooked == 0 {
		return 0
	}
	whole := p[:bytes.LastIndexByte(p, '\n')+1]
	if s.hooked > 0 {
		if mark := bytes.Index(whole, []byte(markPrefix)); mark >= 0 {
			return bytes.LastIndexByte(whole[:mark], '\n') + 1
		}
		return len(whole)
	}
	return untilOpener(whole)
}

// untilOpener returns where the first line with an opener starts, or else the end of the lines.
func untilOpener(lines []byte) int {
	// Every opener's line has one of these, so that a flood of short lines is not taken apart.
	if bytes.IndexByte(lines, ' ') < 0 && bytes.IndexByte(lines, '.') < 0 && bytes.IndexByte(lines, '=') < 0 &&
		bytes.IndexByte(lines, '\t') < 0 && bytes.IndexByte(lines, '{') < 0 {
		return len(lines)
	}
	table := openers()
	for at := 0; at < len(lines); at += bytes.IndexByte(lines[at:], '\n') + 1 {
		for _, o := range table[lines[at]] {
			if bytes.HasPrefix(lines[at:], o.start) {
				return at
			}
		}
	}
	return len(lines)
}

// hold keeps the start of a line. It is passed on at once, as progress dots must be, unless it may yet change.
func (s *stream) hold(p []byte) {
	s.partial = append(s.partial, p...)
	tooLong := len(s.partial) > maxLine
	if tooLong || !s.mayChange() {
		s.recorded = append(s.recorded, s.partial[s.sent:]...)
		s.shown = append(s.shown, s.partial[s.sent:]...)
		s.sent = len(s.partial)
	}
	if tooLong {
		s.partial = s.partial[:0]
		s.sent = 0
		s.skip = true
	}
}

func (s *stream) mayChange() bool {
	if _, isGo := s.holder.(*goParser); isGo {
		return true
	}
	for _, start := range []string{markPrefix, `# \` + markPrefix, goEventStart, goRunLine} {
		n := min(len(start), len(s.partial))
		if string(s.partial[:n]) == start[:n] {
			return true
		}
	}
	return false
}

func (s *stream) endLine() {
	l := line{recorded: s.partial, show: s.partial}
	if len(s.partial) <= maxLine {
		s.parse(&l)
	}
	if s.to.Verbose {
		l.show = l.recorded
	}
	s.recorded = append(s.recorded, l.recorded[min(s.sent, len(l.recorded)):]...)
	s.shown = append(s.shown, l.show[min(s.sent, len(l.show)):]...)
	s.partial = s.partial[:0]
	s.sent = 0
}

func (s *stream) parse(l *line) {
	l.text = uncoloured(strings.TrimRight(string(s.partial), "\r\n"))
	if at := bytes.Index(s.partial, []byte(markPrefix)); at >= 0 {
		l.mark = strings.TrimSpace(string(s.partial[at+len(markPrefix):]))
		l.recorded = bytes.TrimSuffix(s.partial[:at], []byte(`# \`)) // as node's TAP quotes it
		l.show = l.recorded
	}
	switch {
	case l.mark == "begin":
		s.hooked++
	case l.mark == "end":
		s.hooked = max(s.hooked-1, 0)
	case s.hooked > 0:
	case s.pinned:
		s.holder.read(l)
	case s.holder == nil || !s.offer(s.holder, l):
		s.open(l)
	}
}

// offer gives a line to a parser, and reports whether it took it.
func (s *stream) offer(p parser, l *line) bool {
	claim := p.read(l)
	s.holder = nil
	if claim == held {
		s.holder = p
	}
	return claim != declined
}

func (s *stream) open(l *line) {
	if l.text == "" {
		return
	}
	for _, o := range openers()[l.text[0]] {
		if o.format != nil && strings.HasPrefix(l.text, string(o.start)) && s.offer(s.parser(o.format), l) {
			return
		}
	}
}

// passOn writes text that is not parsed. It copies only what is short.
func (s *stream) passOn(text []byte) error {
	if len(text) < 4096 {
		s.recorded = append(s.recorded, text...)
		s.shown = append(s.shown, text...)
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	return s.send(text, text)
}

func (s *stream) flush() error {
	err := s.send(s.recorded, s.shown)
	s.recorded = s.recorded[:0]
	s.shown = s.shown[:0]
	return err
}

func (s *stream) send(recorded, shown []byte) error {
	if _, err := s.to.Record.Write(recorded); err != nil {
		return err
	}
	if s.to.Screen == nil || len(shown) == 0 {
		return nil
	}
	_, err := s.to.Screen.Write(shown)
	return err
}

func (s *stream) close() error {
	if len(s.partial) > 0 {
		s.endLine()
	}
	for _, p := range s.order {
		if rest := p.end(); !s.to.Verbose {
			s.shown = append(s.shown, rest...)
		}
	}
	return s.flush()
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
