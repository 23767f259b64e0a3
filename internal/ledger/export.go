package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// The size limits of a line of an export, and of each of its members but the record and the parts.
const (
	maxLine         = 256 << 20
	maxHeaderMember = 1 << 20
)

// Export writes each entry as a line of JSON, and calls leftOut for each that it cannot write whole.
// One whose only fault is in a part is written without that, as if pruned, so that the chain holds.
func Export(w io.Writer, entries iter.Seq2[*Entry, error], leftOut func(error)) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for e, err := range entries {
		if err != nil {
			leftOut(err)
			continue
		}
		object, err := termtext.JSON(e)
		if err != nil {
			leftOut(e.broken(fmt.Errorf("its record is damaged: %w", err)))
			continue
		}
		// A bufio.Writer keeps its first error, so the last write reports any.
		_, _ = out.Write(bytes.TrimSuffix(object, []byte("}")))
		room := maxLine - int64(len(object)+len(`,"names":,"output":`+"\r\n"))
		for _, member := range []struct {
			part
			class  document.Prunable
			signed record.Digest
		}{{e.names, document.Names, e.NamesSHA256}, {e.output, document.Output, e.OutputSHA256}} {
			size, err := member.check(member.class, member.signed)
			if err == nil && size > room {
				err = fmt.Errorf("its %q is larger than a line's limit of %s (each step's own entry has its part)",
					member.class, input.Size(maxLine))
			}
			if err != nil {
				leftOut(e.broken(fmt.Errorf("%w; the entry was exported without it", err)))
				continue
			}
			room -= size
			if err := writeMember(out, member.class, member.part); err != nil {
				return err
			}
		}
		if _, err := out.WriteString("}\n"); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeMember(w *bufio.Writer, name document.Prunable, p part) error {
	if p.absent() {
		return nil
	}
	fmt.Fprintf(w, `,"%s":`, name)
	return p.copyTo(w)
}

// ReadExport yields the entries of an export.
func ReadExport(r io.Reader) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		lines := bufio.NewReaderSize(transform.NewReader(r, input.Decoder()), 64<<10)
		for {
			line, err := input.Line(lines, maxLine)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(bytes.TrimSpace(line)) > 0 && !yield(parseLine(line)) {
				return
			}
		}
	}
}

// members lists those of a line. The decoder takes the last of a name, in any letter case, so without
// this a line could verify by one member and show another to whoever reads the export.
type members struct {
	Version      short `json:"version"`
	Seq          short `json:"seq"`
	Prev         short `json:"prev"`
	Kind         short `json:"kind"`
	ID           short `json:"id"`
	StartedMS    short `json:"started_ms"`
	Probe        short `json:"probe"`
	Verdict      short `json:"verdict"`
	Reason       short `json:"reason"`
	Commit       short `json:"commit"`
	Summary      short `json:"summary"`
	RecordSHA256 short `json:"record_sha256"`
	OutputSHA256 short `json:"output_sha256"`
	KeyID        short `json:"key_id"`
	NamesSHA256  short `json:"names_sha256"`
	Signature    short `json:"signature"`
	Record       once  `json:"record"`
	Output       once  `json:"output"`
	Names        once  `json:"names"`
}

// A once takes any value, but no second one.
type once struct{ given bool }

func (o *once) UnmarshalJSON([]byte) error {
	if o.given {
		return errors.New("it has two members of one name")
	}
	o.given = true
	return nil
}

// A short is a once for a member that a message may quote.
type short struct{ once }

func (s *short) UnmarshalJSON(value []byte) error {
	if len(value) > maxHeaderMember {
		return fmt.Errorf("a member of its header is larger than the limit of %s", input.Size(maxHeaderMember))
	}
	return s.once.UnmarshalJSON(value)
}

func parseLine(line []byte) (*Entry, error) {
	if err := json.Unmarshal(line, &members{}); err != nil {
		return nil, err
	}
	var exported struct {
		Entry
		Output json.RawMessage `json:"output"`
		Names  json.RawMessage `json:"names"`
	}
	if err := json.Unmarshal(line, &exported); err != nil {
		return nil, err
	}
	exported.output.plain = exported.Output
	exported.names.plain = exported.Names
	return &exported.Entry, nil
}
