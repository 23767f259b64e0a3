package gitobj

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"

	"github.com/go-git/go-git/v5/plumbing"

	"fornax-acquire-exec/internal/input"
)

// maxEntryHeader has room for a kind, a size and the name of a base.
const maxEntryHeader = 32

// A pack holds many objects, each either whole or as a delta against another.
type pack struct {
	index *packIndex
	data  io.ReaderAt
	// bases has the objects that other deltas are likely to need.
	bases *cache[wholeObject]
	files []*os.File
}

// A packEntry is the header of one object in a pack.
type packEntry struct {
	kind Kind
	// size is that of the inflated data, which for a delta is not the object's.
	size int64
	// start is the offset of the compressed data, and base that of a delta's base.
	start, base int64
}

func (s *Store) openPack(root *os.Root, stem string) (*pack, error) {
	indexFile, _, err := input.Open(root.OpenFile, stem+".idx")
	if err != nil {
		return nil, err
	}
	index, err := readPackIndex(&blockFile{file: indexFile, blocks: &s.blocks})
	if err != nil {
		indexFile.Close()
		return nil, err
	}
	data, _, err := input.Open(root.OpenFile, stem+".pack")
	if err != nil {
		indexFile.Close()
		return nil, err
	}
	return &pack{
		index: index,
		data:  &blockFile{file: data, blocks: &s.blocks},
		bases: &s.bases,
		files: []*os.File{indexFile, data},
	}, nil
}

func (p *pack) close() {
	for _, file := range p.files {
		file.Close()
	}
}

// entry reads a header. Its first byte holds a bit for "more follows", the kind, and four bits of the size.
func (p *pack) entry(offset int64) (packEntry, error) {
	buffer := make([]byte, maxEntryHeader)
	length, _ := p.data.ReadAt(buffer, offset) // the pack may end sooner
	if length == 0 {
		return packEntry{}, errBadHeader
	}
	entry := packEntry{kind: Kind(buffer[0] >> 4 & 7), size: int64(buffer[0] & 15)}
	rest := bytes.NewReader(buffer[1:length])
	if buffer[0]&0x80 != 0 {
		upper, err := binary.ReadUvarint(rest)
		if err != nil || upper >= 1<<56 {
			return packEntry{}, errBadHeader
		}
		entry.size |= int64(upper) << 4
	}
	if entry.kind.IsDelta() {
		base, err := p.readBase(rest, entry.kind, offset)
		if err != nil {
			return packEntry{}, err
		}
		entry.base = base
	}
	entry.start = offset + int64(length-rest.Len())
	return entry, nil
}

// readBase reads where a delta's base is, which is given by its name or by how far back it lies.
func (p *pack) readBase(header *bytes.Reader, kind Kind, offset int64) (int64, error) {
	if kind == plumbing.REFDeltaObject {
		var name Hash
		if _, err := io.ReadFull(header, name[:]); err != nil {
			return 0, errBadHeader
		}
		base, found := p.index.find(name)
		if !found {
			return 0, errors.New("the base of its delta is not in its pack")
		}
		return base, nil
	}
	distance := int64(-1)
	for distance < 1<<48 {
		next, err := header.ReadByte()
		if err != nil {
			break
		}
		distance = (distance+1)<<7 | int64(next&0x7f)
		if next&0x80 == 0 {
			return offset - distance, nil
		}
	}
	return 0, errBadHeader
}

func (p *pack) inflate(entry packEntry) (*inflater, error) {
	return inflate(io.NewSectionReader(p.data, entry.start, math.MaxInt64-entry.start))
}

// size returns the size that the object at an offset claims.
func (p *pack) size(offset int64) (int64, error) {
	entry, err := p.entry(offset)
	if err != nil || !entry.kind.IsDelta() {
		return entry.size, err
	}
	stream, err := p.inflate(entry)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	return resultSize(stream)
}

// open streams an object that is stored whole, and builds one that is stored as a delta.
func (p *pack) open(offset int64) (object, error) {
	entry, err := p.entry(offset)
	if err != nil {
		return object{}, err
	}
	if !entry.kind.IsDelta() {
		stream, err := p.inflate(entry)
		return object{kind: entry.kind, size: entry.size, content: stream}, err
	}
	built, err := p.build(offset)
	if err != nil {
		return object{}, err
	}
	content := io.NopCloser(bytes.NewReader(built.content))
	return object{kind: built.kind, size: int64(len(built.content)), content: content}, nil
}

// inflated returns all of an entry's data.
func (p *pack) inflated(entry packEntry) ([]byte, error) {
	stream, err := p.inflate(entry)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return readExactly(stream, entry.size, MaxInMemory)
}
