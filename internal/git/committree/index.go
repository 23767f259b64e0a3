package committree

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git"
)

type indexEntry struct {
	path string
	mode git.Mode
	hash git.Hash
	// assumeUnchanged keeps git from comparing a file in LFS with its pointer.
	assumeUnchanged bool
}

// encodeIndex writes a version 2 index. Its times and sizes are zero, so git looks at the content.
func encodeIndex(format git.Format, entries []indexEntry) []byte {
	const (
		beforeMode  = 24 // two times, the device and the inode
		afterMode   = 12 // the owner, the group and the size
		assumeValid = 0x8000
		alignment   = 8
		usualEntry  = 112
	)
	byPath := func(a, b indexEntry) int { return strings.Compare(a.path, b.path) }
	if !slices.IsSortedFunc(entries, byPath) {
		entries = slices.SortedFunc(slices.Values(entries), byPath)
	}
	index := make([]byte, 0, usualEntry*len(entries))
	index = append(index, "DIRC\x00\x00\x00\x02"...)
	index = binary.BigEndian.AppendUint32(index, uint32(len(entries)))
	for _, entry := range entries {
		start := len(index)
		flags := uint16(len(entry.path))
		if entry.assumeUnchanged {
			flags |= assumeValid
		}
		index = append(index, make([]byte, beforeMode)...)
		index = binary.BigEndian.AppendUint32(index, uint32(entry.mode))
		index = append(index, make([]byte, afterMode)...)
		index, _ = hex.AppendDecode(index, []byte(entry.hash)) // a Hash is hex
		index = binary.BigEndian.AppendUint16(index, flags)
		index = append(index, entry.path...)
		index = append(index, make([]byte, alignment-(len(index)-start)%alignment)...)
	}
	sum := format.NewFast()
	sum.Write(index)
	return sum.Sum(index)
}
