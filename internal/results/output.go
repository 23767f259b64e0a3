package results

import (
	"bytes"
	"io"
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

// A startPrefix is a start of a line at which a runner's parser is offered the output.
type startPrefix struct {
	start  []byte
	format *format
}

// startPrefixes indexes all formats' start prefixes by their first byte.
var startPrefixes = sync.OnceValue(func() *[256][]startPrefix {
	var table [256][]startPrefix
	for _, f := range formats {
		for _, start := range f.startPrefixes {
			table[start[0]] = append(table[start[0]], startPrefix{start: []byte(start), format: f})
		}
	}
	table['#'] = append(table['#'], startPrefix{start: []byte(markPrefix)})
	// A colour can precede any of them, and Maven has one inside its first bracket.
	table[0x1b] = append(table[0x1b], startPrefix{start: []byte("\x1b")})
	table['['] = append(table['['], startPrefix{start: []byte("[\x1b")})
	return &table
})

// A stream splits a run's output into lines, and gives each to the parser that it belongs to.
type stream struct {
	run *Run
	to  Output

	parsers map[*format]parser
	order   []parser
	// current gets the next line first. If exclusive, the command is its runner, and no other parser gets any.
	current   parser
	exclusive bool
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
			s.buffer(p)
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
	if len(s.partial) > 0 || s.current != nil && s.hooked == 0 {
		return 0
	}
	whole := p[:bytes.LastIndexByte(p, '\n')+1]
	if s.hooked > 0 {
		if mark := bytes.Index(whole, []byte(markPrefix)); mark >= 0 {
			return bytes.LastIndexByte(whole[:mark], '\n') + 1
		}
		return len(whole)
	}
	return untilStartPrefix(whole)
}

// untilStartPrefix returns where the first line with a start prefix begins, or else the end of the lines.
func untilStartPrefix(lines []byte) int {
	// Every such line has one of these, so that a flood of short lines is not taken apart.
	if bytes.IndexByte(lines, ' ') < 0 && bytes.IndexByte(lines, '.') < 0 && bytes.IndexByte(lines, '=') < 0 &&
		bytes.IndexByte(lines, '\t') < 0 && bytes.IndexByte(lines, '{') < 0 && bytes.IndexByte(lines, 'F') < 0 {
		return len(lines)
	}
	table := startPrefixes()
	for at := 0; at < len(lines); at += bytes.IndexByte(lines[at:], '\n') + 1 {
		for _, o := range table[lines[at]] {
			if bytes.HasPrefix(lines[at:], o.start) {
				return at
			}
		}
	}
	return len(lines)
}

// buffer keeps the start of a line. It is passed on at once, as progress dots must be, unless it may yet change.
func (s *stream) buffer(p []byte) {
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
	if _, isGo := s.current.(*goParser); isGo {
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
	case s.exclusive:
		s.current.read(l)
	case s.current == nil || !s.offer(s.current, l):
		s.open(l)
	}
}

// offer gives a line to a parser, and reports whether it took it.
func (s *stream) offer(p parser, l *line) bool {
	match := p.read(l)
	s.current = nil
	if match == wantsMore {
		s.current = p
	}
	return match != unmatched
}

func (s *stream) open(l *line) {
	if l.text == "" {
		return
	}
	for _, o := range startPrefixes()[l.text[0]] {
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
