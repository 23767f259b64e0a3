package gitobj

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sort"
	"strings"
)

// The layout of a version 2 index: a header, the fan-out, and then tables of names, checksums and offsets.
const (
	indexHeader = "\xfftOc\x00\x00\x00\x02"
	fanoutSize  = 256 * 4
	namesStart  = int64(len(indexHeader) + fanoutSize)
	hashSize    = 20
	largeOffset = 1 << 31
)

// A packIndex is searched in place. A damaged one yields content that fails its hash.
type packIndex struct {
	file io.ReaderAt
	// fanout[b] counts the names whose first byte is at most b.
	fanout [256]uint32
}

func readPackIndex(file io.ReaderAt) (*packIndex, error) {
	start := make([]byte, namesStart)
	if _, err := file.ReadAt(start, 0); err != nil {
		return nil, err
	}
	table, ok := bytes.CutPrefix(start, []byte(indexHeader))
	if !ok {
		return nil, errors.New("not a version 2 pack index")
	}
	index := &packIndex{file: file}
	_, err := binary.Decode(table, binary.BigEndian, index.fanout[:])
	return index, err
}

// fill reads from the index. What cannot be read stays as it was.
func (x *packIndex) fill(buffer []byte, offset int64) []byte {
	_, _ = x.file.ReadAt(buffer, offset)
	return buffer
}

func (x *packIndex) name(position int64) Hash {
	return Hash(x.fill(make([]byte, hashSize), namesStart+position*hashSize))
}

// seek returns the position of the first name that is not below hash, and whether it is hash.
func (x *packIndex) seek(hash Hash) (int64, bool) {
	var low int64
	if hash[0] > 0 {
		low = int64(x.fanout[hash[0]-1])
	}
	high := max(low, int64(x.fanout[hash[0]]))
	name := make([]byte, hashSize)
	position, found := sort.Find(int(high-low), func(i int) int {
		return bytes.Compare(hash[:], x.fill(name, namesStart+(low+int64(i))*hashSize))
	})
	return low + int64(position), found
}

// find returns where in the pack an object begins.
func (x *packIndex) find(hash Hash) (int64, bool) {
	const checksumSize = 4
	position, found := x.seek(hash)
	if !found {
		return 0, false
	}
	total := int64(x.fanout[255])
	offsets := namesStart + total*(hashSize+checksumSize)
	offset := int64(binary.BigEndian.Uint32(x.fill(make([]byte, 4), offsets+position*4)))
	if offset < largeOffset {
		return offset, true
	}
	largeOffsets := offsets + total*4
	return int64(binary.BigEndian.Uint64(x.fill(make([]byte, 8), largeOffsets+(offset-largeOffset)*8))), true
}

func (x *packIndex) startingWith(prefix string) []Hash {
	lowest, _ := ParseHash(prefix + strings.Repeat("0", 2*hashSize-len(prefix)))
	first, _ := x.seek(lowest)
	var hashes []Hash
	for position := first; position < min(first+maxMatches, int64(x.fanout[255])); position++ {
		if hash := x.name(position); strings.HasPrefix(hash.String(), prefix) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
