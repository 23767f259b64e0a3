// Package record has the words in which the gates, the runs and the parsers say what happened: reasons, grants, tiers,
// commits and tests. Package document puts them together as the JSON record, of which the gates know nothing.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"unicode/utf8"

	"github.com/google/uuid"

	"fornax-acquire-exec/internal/termtext"
)

// Types for text that we made or validated. Redact leaves these alone and masks every plain string.
type (
	// Format is the name of a record format.
	Format string
	// ID is a lower-case UUID.
	ID string
	// Digest is a SHA-256 in lower-case hex.
	Digest string
	// Masked is text that has already been through the redactor.
	Masked string
)

// Sum returns the Digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// NewID returns an ID that sorts by time.
func NewID() ID { return ID(uuid.Must(uuid.NewV7()).String()) }

// A Probe is a way of finding out.
type Probe string

// The probes.
const (
	RerunTest     Probe = "rerun_test"
	QueryCIStatus Probe = "query_ci_status"
	Sequence      Probe = "sequence"
	Bisect        Probe = "bisect"
	Review        Probe = "review"
	Diagnose      Probe = "diagnose"
)

// Probes lists every Probe.
var Probes = []Probe{RerunTest, QueryCIStatus, Sequence, Bisect, Review, Diagnose}

// TestsOneTree reports whether a record's runs and tests are those of its subject. A bisect's are of many commits,
// and a diagnosis's are those of a run that was chosen because it failed.
func (p Probe) TestsOneTree() bool { return p == RerunTest || p == Review }

// A Provider is a source of approvals.
type Provider string

// The providers.
const (
	NoProvider       Provider = "none"
	TerminalProvider Provider = "terminal"
	CommandProvider  Provider = "command"
	AutoProvider     Provider = "auto"
)

// WriteEscaped writes what termtext.JSON gives for m, without the quotes and a piece at a time.
func (m Masked) WriteEscaped(w io.Writer) error {
	const pieceSize = 4 << 10
	for m != "" {
		piece := m.Start(pieceSize)
		m = m[len(piece):]
		quoted, err := termtext.JSON(piece)
		if err != nil {
			return err
		}
		if _, err := w.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
	return nil
}

// Start is at most the first n bytes of m. It splits no character.
func (m Masked) Start(n int) Masked {
	if len(m) <= n {
		return m
	}
	for end := n; end > 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(m[end]) {
			return m[:end]
		}
	}
	return m[:n]
}

// Program is the file that a command's first word resolved to.
type Program struct {
	Path   string `json:"path"`
	SHA256 Digest `json:"sha256"`
}
