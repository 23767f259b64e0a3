package gitobj

import (
	"errors"
	"io"
	"os"
	"sync"
)

const (
	maxCached = 32 << 20
	blockSize = 32 << 10
)

// A place is an offset in a file.
type place struct {
	file   io.ReaderAt
	offset int64
}

// A cache keeps what was read or built at some places. When it is full, it starts afresh.
type cache[T any] struct {
	mutex  sync.Mutex
	values map[place]T
	bytes  int
}

func (c *cache[T]) get(at place) (T, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	value, ok := c.values[at]
	return value, ok
}

func (c *cache[T]) put(at place, value T, size int) {
	const overhead = 100 // of an entry in the map
	if size > maxCached {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.values == nil || c.bytes+size > maxCached {
		c.values = map[place]T{}
		c.bytes = 0
	}
	c.values[at] = value
	c.bytes += size + overhead
}

// A blockFile is read in cached blocks. A system call for each small read would cost more than all
// else, and a mapped file would crash us if its owner cut it short.
type blockFile struct {
	file   *os.File
	blocks *cache[[]byte]
}

func (f *blockFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("an offset is negative")
	}
	filled := 0
	for filled < len(buffer) {
		within := offset % blockSize
		block, err := f.block(offset - within)
		if err != nil {
			return filled, err
		}
		if within >= int64(len(block)) {
			return filled, io.EOF
		}
		count := copy(buffer[filled:], block[within:])
		filled += count
		offset += int64(count)
	}
	return filled, nil
}

func (f *blockFile) block(start int64) ([]byte, error) {
	at := place{file: f, offset: start}
	if block, ok := f.blocks.get(at); ok {
		return block, nil
	}
	block := make([]byte, blockSize)
	length, err := f.file.ReadAt(block, start)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	f.blocks.put(at, block[:length], blockSize)
	return block[:length], nil
}
