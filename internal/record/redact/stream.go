package redact

import "io"

// A Stream masks text on its way to a writer. It holds back only what could still become a secret.
type Stream struct {
	redactor *Redactor
	to       io.Writer
	text     []byte // up to reach bytes already sent, then what is held back
	sent     int
	masked   []byte // kept so that each write need not allocate
}

// Stream returns a Stream that writes to w. Close sends what is still held back.
func (r *Redactor) Stream(w io.Writer) *Stream { return &Stream{redactor: r, to: w} }

func (s *Stream) Write(p []byte) (int, error) {
	s.text = append(s.text, p...)
	found := s.redactor.scanSoFar(s.text)
	return len(p), s.send(found, found.settled)
}

// Close ends the text.
func (s *Stream) Close() error { return s.send(s.redactor.scan(s.text), len(s.text)) }

func (s *Stream) send(found *scan, end int) error {
	if end <= s.sent {
		return nil
	}
	s.masked = found.window(s.masked[:0], s.sent, end)
	_, err := s.to.Write(s.masked)
	s.sent = min(end, reach)
	s.text = append(s.text[:0], s.text[end-s.sent:]...)
	return err
}
