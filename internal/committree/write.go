package committree

import (
	"bytes"
	"context"
	"io"
	"path"
	"sync"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/gitobj"
)

type copyBuffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (l *Listing) create(ctx context.Context, parent int, f file) error {
	if f.mode == gitobj.ModeSymlink {
		var target bytes.Buffer
		if err := l.copyContent(&target, f); err != nil {
			return err
		}
		return unix.Symlinkat(target.String(), parent, path.Base(f.path))
	}
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL | unix.O_CLOEXEC
	fd, err := unix.Openat(parent, path.Base(f.path), flags, uint32(f.mode&0o777))
	if err != nil {
		return err
	}
	if err := l.copyContent(newFile{ctx: ctx, fd: fd}, f); err != nil {
		unix.Close(fd)
		return err
	}
	return unix.Close(fd)
}

// copyContent writes what the file holds in a checkout.
func (l *Listing) copyContent(w io.Writer, f file) error {
	buffer := buffers.Get().(*copyBuffer)
	defer buffers.Put(buffer)
	switch {
	case f.module == nil:
		_, err := w.Write(f.content)
		return err
	case f.pointer != nil:
		return copyLFS(w, f, buffer[:])
	case !f.conversion.CRLF && !f.conversion.Ident:
		return f.module.store.CopyBlob(w, f.hash, f.size, buffer[:])
	}
	blob, err := f.module.store.Read(gitobj.KindBlob, f.hash, min(f.size, gitobj.MaxInMemory))
	if err != nil {
		return err
	}
	if f.conversion.Ident && bytes.Contains(blob, []byte("$Id")) {
		return l.unsupported(f.path, "ident")
	}
	_, err = w.Write(f.conversion.CheckOut(blob))
	return err
}

// A newFile is written with bare system calls: those of os.File would double the cost of a small file.
type newFile struct {
	ctx context.Context
	fd  int
}

func (f newFile) Write(data []byte) (int, error) {
	for written := 0; written < len(data); {
		if err := context.Cause(f.ctx); err != nil {
			return written, err
		}
		count, err := unix.Write(f.fd, data[written:])
		if err != nil {
			return written, err
		}
		written += count
	}
	return len(data), nil
}
