package gitobj

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"fornax-acquire-exec/internal/input"
)

const (
	maxDeltas = 4096 // git's own limit
	// maxDeltaWork bounds the bytes that are inflated and built on the way to one object.
	maxDeltaWork = 2 << 30
)

var errDeltaLimit = fmt.Errorf("its deltas are past the limits of %d in a chain, %s for each and %s in all",
	maxDeltas, input.Size(MaxInMemory), input.Size(maxDeltaWork))

// A wholeObject is an object in memory. Its content is shared, and never changed.
type wholeObject struct {
	kind    Kind
	content []byte
}

// A link is one delta of a chain.
type link struct {
	offset int64
	entry  packEntry
}

// build follows a chain of deltas down to a whole object, and applies them on the way back.
func (p *pack) build(offset int64) (wholeObject, error) {
	built, chain, err := p.chain(offset)
	if err != nil {
		return wholeObject{}, err
	}
	var work int64
	for _, next := range slices.Backward(chain) {
		delta, err := p.inflated(next.entry)
		if err != nil {
			return wholeObject{}, err
		}
		size, err := resultSize(bytes.NewReader(delta))
		if err != nil {
			return wholeObject{}, err
		}
		work += size + next.entry.size
		if work > maxDeltaWork {
			return wholeObject{}, errDeltaLimit
		}
		built.content, err = packfile.PatchDelta(built.content, delta)
		if err != nil {
			return wholeObject{}, err
		}
		p.bases.put(place{p.data, next.offset}, built, cap(built.content))
	}
	return built, nil
}

// chain returns the deltas that lead from an offset to an object that is whole or cached, and that object.
func (p *pack) chain(offset int64) (wholeObject, []link, error) {
	var chain []link
	for len(chain) <= maxDeltas {
		if base, ok := p.bases.get(place{p.data, offset}); ok {
			return base, chain, nil
		}
		entry, err := p.entry(offset)
		if err != nil {
			return wholeObject{}, nil, err
		}
		if entry.kind.IsDelta() {
			chain = append(chain, link{offset: offset, entry: entry})
			offset = entry.base
			continue
		}
		content, err := p.inflated(entry)
		if err != nil {
			return wholeObject{}, nil, err
		}
		base := wholeObject{kind: entry.kind, content: content}
		p.bases.put(place{p.data, offset}, base, len(content))
		return base, chain, nil
	}
	return wholeObject{}, nil, errDeltaLimit
}

// resultSize reads the start of a delta: the size of its base, and then that of its result.
func resultSize(delta io.ByteReader) (int64, error) {
	if _, err := binary.ReadUvarint(delta); err != nil {
		return 0, errBadHeader
	}
	size, err := binary.ReadUvarint(delta)
	if err != nil {
		return 0, errBadHeader
	}
	if size > MaxInMemory {
		return 0, errDeltaLimit
	}
	return int64(size), nil
}
