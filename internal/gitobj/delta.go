package gitobj

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"fornax-acquire-exec/internal/input"
)

const (
	maxDeltas = 4096 // git's own limit
	// maxDeltaWork bounds the bytes that are inflated and built on the way to one object.
	maxDeltaWork = 2 << 30
	maxCached    = 32 << 20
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
		p.bases.put(place{p, next.offset}, built)
	}
	return built, nil
}

// chain returns the deltas that lead from an offset to an object that is whole or cached, and that object.
func (p *pack) chain(offset int64) (wholeObject, []link, error) {
	var chain []link
	for len(chain) <= maxDeltas {
		if base, ok := p.bases.get(place{p, offset}); ok {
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
		p.bases.put(place{p, offset}, base)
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

// A place is where an object is stored.
type place struct {
	pack   *pack
	offset int64
}

// A baseCache keeps objects that other deltas are likely to need. When it is full, it starts afresh.
type baseCache struct {
	mutex   sync.Mutex
	objects map[place]wholeObject
	bytes   int
}

func (c *baseCache) get(at place) (wholeObject, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found, ok := c.objects[at]
	return found, ok
}

func (c *baseCache) put(at place, built wholeObject) {
	const overhead = 100 // of an entry in the map
	cost := cap(built.content) + overhead
	if cost > maxCached {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.objects == nil || c.bytes+cost > maxCached {
		c.objects = map[place]wholeObject{}
		c.bytes = 0
	}
	c.objects[at] = built
	c.bytes += cost
}
