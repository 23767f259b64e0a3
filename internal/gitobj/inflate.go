package gitobj

import (
	"bufio"
	"compress/flate"
	"io"
	"sync"
)

// An inflater decompresses one object. Making one costs more than most objects do, so they are reused.
type inflater struct {
	source *bufio.Reader
	stream io.Reader
	single [1]byte
}

var inflaters = sync.Pool{New: func() any {
	source := bufio.NewReader(nil)
	return &inflater{source: source, stream: flate.NewReader(source)}
}}

// inflate starts on a zlib stream. It skips zlib's own header and checksum: the object's hash is checked.
func inflate(compressed io.Reader) (*inflater, error) {
	const zlibHeader = 2
	z := inflaters.Get().(*inflater)
	z.source.Reset(compressed)
	if _, err := z.source.Discard(zlibHeader); err != nil {
		return nil, err
	}
	return z, z.stream.(flate.Resetter).Reset(z.source, nil)
}

func (z *inflater) Read(p []byte) (int, error) { return z.stream.Read(p) }

func (z *inflater) ReadByte() (byte, error) {
	_, err := io.ReadFull(z.stream, z.single[:])
	return z.single[0], err
}

// Close hands z on to the next object.
func (z *inflater) Close() error {
	inflaters.Put(z)
	return nil
}
