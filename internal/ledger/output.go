package ledger

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"
	"slices"

	"fornax-acquire-exec/internal/record"
)

// maxStoredOutput bounds the work of reading one entry. No release has stored half as much.
const maxStoredOutput = 16 << 30

// An output is a JSON array of what a record's commands printed. It is kept apart from the record so
// that it can be pruned, and it is always streamed, since JSON can be six times as long as its text.
type output struct {
	packed []byte // gzip, as in the database
	plain  []byte // as in an export
}

// A measurement is the size and digest of an output's JSON.
type measurement struct {
	size   int64
	digest record.Digest
}

// A meter measures what is written to it.
type meter struct {
	hash hash.Hash
	size int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	return m.hash.Write(p)
}

func (m *meter) measurement() measurement {
	return measurement{size: m.size, digest: record.Digest(hex.EncodeToString(m.hash.Sum(nil)))}
}

// packOutput returns zero values if nothing was printed.
func packOutput(texts []record.Masked) (output, measurement, error) {
	if !slices.ContainsFunc(texts, func(text record.Masked) bool { return text != "" }) {
		return output{}, measurement{}, nil
	}
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return output{}, measurement{}, err
	}
	m := &meter{hash: sha256.New()}
	if err := writeArray(io.MultiWriter(m, packer), texts); err != nil {
		return output{}, measurement{}, err
	}
	if err := packer.Close(); err != nil {
		return output{}, measurement{}, err
	}
	return output{packed: packed.Bytes()}, m.measurement(), nil
}

// writeArray writes what termtext.JSON gives for texts, a piece at a time.
func writeArray(w io.Writer, texts []record.Masked) error {
	opening := `["`
	for _, text := range texts {
		if _, err := io.WriteString(w, opening); err != nil {
			return err
		}
		opening = `","`
		if err := text.WriteEscaped(w); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, `"]`)
	return err
}

// absent is true when nothing was printed, or the output was pruned.
func (o output) absent() bool { return o.packed == nil && o.plain == nil }

func (o output) reader() (io.Reader, error) {
	if o.packed == nil {
		return bytes.NewReader(o.plain), nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(o.packed))
	if err != nil {
		return nil, err
	}
	return io.LimitReader(unpacked, maxStoredOutput), nil
}

func (o output) copyTo(w io.Writer) error {
	r, err := o.reader()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return err
}

func (o output) measure() (measurement, error) {
	m := &meter{hash: sha256.New()}
	if err := o.copyTo(m); err != nil {
		return measurement{}, err
	}
	return m.measurement(), nil
}

// fill gives each field its text.
func (o output) fill(fields []*record.Masked) error {
	if o.absent() {
		return nil
	}
	r, err := o.reader()
	if err != nil {
		return err
	}
	array := json.NewDecoder(r)
	if _, err := array.Token(); err != nil {
		return err
	}
	for _, field := range fields {
		if !array.More() {
			break
		}
		if err := array.Decode(field); err != nil {
			return err
		}
	}
	return nil
}
