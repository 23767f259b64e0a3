package ledger

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"sync"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/prunable"
)

// maxPart bounds the work of reading one entry. No release has stored half as much.
const maxPart = 16 << 30

// A part is the JSON of one class of a record's text. It is kept apart from the record so that it can
// be pruned, and it is always streamed, since JSON can be six times as long as its text.
type part struct {
	packed []byte // gzip, as in the database
	plain  []byte // as in an export
}

// A measurement is the size and digest of a part's JSON.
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

// packers are reused, since making one takes longer than packing a usual record.
var packers = sync.Pool{New: func() any {
	packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return packer
}}

// pack returns zero values if there is no text.
func pack(texts []prunable.Text) (part, measurement, error) {
	if len(texts) == 0 {
		return part{}, measurement{}, nil
	}
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	m := &meter{hash: sha256.New()}
	if err := writeObject(io.MultiWriter(m, packer), texts); err != nil {
		return part{}, measurement{}, err
	}
	if err := packer.Close(); err != nil {
		return part{}, measurement{}, err
	}
	return part{packed: packed.Bytes()}, m.measurement(), nil
}

// writeObject writes each text under its pointer. The salt goes when the texts do, so that nobody can
// then test guesses at them against the signed digest.
func writeObject(w io.Writer, texts []prunable.Text) error {
	buffered := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for Flush
	fmt.Fprintf(buffered, `{"salt":"%s`, rand.Text())
	for _, text := range texts {
		fmt.Fprintf(buffered, `","%s":"`, text.At)
		if err := text.Value.WriteEscaped(buffered); err != nil {
			return err
		}
	}
	fmt.Fprint(buffered, `"}`)
	return buffered.Flush()
}

// absent is true when there was no such text, or it was pruned.
func (p part) absent() bool { return p.packed == nil && p.plain == nil }

func (p part) reader() (io.Reader, error) {
	if p.packed == nil {
		return bytes.NewReader(p.plain), nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(p.packed))
	if err != nil {
		return nil, err
	}
	return io.LimitReader(unpacked, maxPart), nil
}

func (p part) copyTo(w io.Writer) error {
	r, err := p.reader()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return err
}

func (p part) measure() (measurement, error) {
	m := &meter{hash: sha256.New()}
	if err := p.copyTo(m); err != nil {
		return measurement{}, err
	}
	return m.measurement(), nil
}

// check returns the size of the part's JSON, if that has the digest which was signed.
func (p part) check(class document.Prunable, signed record.Digest) (int64, error) {
	if p.absent() {
		return 0, nil
	}
	measured, err := p.measure()
	if err != nil {
		return 0, fmt.Errorf("its %q is damaged: %w", class, err)
	}
	if measured.digest != signed {
		return 0, fmt.Errorf("its %q %w", class, errEdited)
	}
	return measured.size, nil
}

// elements calls decode until the part's object or array has been read.
func (p part) elements(decode func(*json.Decoder) error) error {
	if p.absent() {
		return nil
	}
	r, err := p.reader()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(r)
	_, err = decoder.Token()
	for err == nil && decoder.More() {
		err = decode(decoder)
	}
	return err
}

// addTo reads a part of version 2.
func (p part) addTo(texts map[prunable.Pointer]record.Masked) error {
	return p.elements(func(object *json.Decoder) error {
		token, err := object.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		var value record.Masked
		err = object.Decode(&value)
		texts[prunable.Pointer(name)] = value
		return err
	})
}

// fill reads the output of version 1, which has a text for each of the fields.
func (p part) fill(fields []*record.Masked) error {
	return p.elements(func(array *json.Decoder) error {
		field := new(record.Masked)
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return array.Decode(field)
	})
}
