package subject

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"fornax-acquire-exec/internal/input"
)

const (
	maxObject = 32 << 20
	maxDeltas = 4096 // git's own limit
	maxCached = 16 << 20
)

// objects reads commits and trees. go-git's storage would do it, but it trusts the sizes in a pack,
// loads whole indexes and can block on a FIFO, and this repository is not ours.
type objects struct {
	stores []*os.Root
	packs  []*pack
	cached int // bytes of delta bases that are kept
	held   int // bytes of the deltas of the chain being read
}

type pack struct {
	index, data *os.File
	scanner     *packfile.Scanner
	bases       map[int64][]byte
}

// add makes the objects under a directory readable.
func (o *objects) add(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	o.stores = append(o.stores, root)
	entries, _ := readDir(root, "pack")
	for _, entry := range entries {
		name, ok := strings.CutSuffix(filepath.Join("pack", entry.Name()), ".idx")
		if !ok {
			continue
		}
		index, _, err := input.Open(root.OpenFile, name+".idx")
		if err != nil {
			continue
		}
		data, _, err := input.Open(root.OpenFile, name+".pack")
		if err != nil {
			index.Close()
			continue
		}
		o.packs = append(o.packs, &pack{index: index, data: data, bases: map[int64][]byte{}})
	}
}

func (o *objects) close() {
	for _, p := range o.packs {
		p.index.Close()
		p.data.Close()
	}
	for _, root := range o.stores {
		root.Close()
	}
}

// read returns an object's content once it has hashed to the name, so the store need not be trusted.
func (o *objects) read(kind plumbing.ObjectType, name plumbing.Hash) ([]byte, error) {
	content, err := o.find(name)
	if err == nil && plumbing.ComputeHash(kind, content) != name {
		err = errors.New("its content does not match its name")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s cannot be read: %w", kind, name, err)
	}
	return content, nil
}

func (o *objects) find(name plumbing.Hash) ([]byte, error) {
	for _, p := range o.packs {
		if offset, ok := p.offset(name); ok {
			return o.unpack(p, offset, 0)
		}
	}
	for _, root := range o.stores {
		f, _, err := input.Open(root.OpenFile, name.String()[:2]+"/"+name.String()[2:])
		if err != nil {
			continue
		}
		defer f.Close()
		loose, err := objfile.NewReader(f)
		if err != nil {
			return nil, err
		}
		defer loose.Close()
		if _, _, err := loose.Header(); err != nil {
			return nil, err
		}
		return input.Bytes(loose, maxObject)
	}
	return nil, errors.New("it is not in the repository")
}

// offset searches a version 2 index in place. A damaged one yields content that fails its hash.
func (p *pack) offset(name plumbing.Hash) (int64, bool) {
	const fanout, names, large = 8, 8 + 256*4, 1 << 31
	at := func(offset int64, n int) []byte {
		buf := make([]byte, n)
		_, _ = p.index.ReadAt(buf, offset)
		return buf
	}
	number := func(offset int64) int64 { return int64(binary.BigEndian.Uint32(at(offset, 4))) }
	total, size := number(fanout+255*4), int64(len(name))
	i, found := sort.Find(int(total), func(i int) int { return bytes.Compare(name[:], at(names+int64(i)*size, len(name))) })
	if !found {
		return 0, false
	}
	offsets := names + total*(size+4)
	offset := number(offsets + int64(i)*4)
	if offset >= large {
		offset = int64(binary.BigEndian.Uint64(at(offsets+total*4+(offset-large)*8, 8)))
	}
	return offset, true
}

func (o *objects) unpack(p *pack, offset int64, depth int) ([]byte, error) {
	if content, ok := p.bases[offset]; ok {
		return content, nil
	}
	if p.scanner == nil {
		p.scanner = packfile.NewScanner(p.data)
	}
	header, err := p.scanner.SeekObjectHeader(offset)
	if err != nil {
		return nil, err
	}
	base, delta := header.OffsetReference, header.Type.IsDelta()
	if header.Type == plumbing.REFDeltaObject {
		base, _ = p.offset(header.Reference)
	}
	stream, err := p.scanner.ReadObject()
	if err != nil {
		return nil, err
	}
	content, err := input.Bytes(stream, maxObject)
	if err = errors.Join(err, stream.Close()); err == nil && delta {
		content, err = o.patch(p, base, content, depth)
	}
	if err == nil && depth > 0 && o.cached+len(content) < maxCached {
		p.bases[offset], o.cached = content, o.cached+len(content)
	}
	return content, err
}

func (o *objects) patch(p *pack, base int64, delta []byte, depth int) ([]byte, error) {
	sizes := bytes.NewReader(delta)
	_, _ = binary.ReadUvarint(sizes)
	size, err := binary.ReadUvarint(sizes)
	o.held += len(delta)
	defer func() { o.held -= len(delta) }()
	if err != nil || size > maxObject || depth > maxDeltas || o.held > maxObject {
		return nil, errors.New("its deltas are damaged or past the limits")
	}
	source, err := o.unpack(p, base, depth+1)
	if err != nil {
		return nil, err
	}
	return packfile.PatchDelta(source, delta)
}

// readDir never blocks on a FIFO.
func readDir(root *os.Root, name string) ([]os.DirEntry, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}
