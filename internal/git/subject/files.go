package subject

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
)

type readBuffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(readBuffer) }}

// files compares some of a directory's regular files.
func (c *comparison) files(dir location, entries []git.Entry) error {
	parent, err := os.OpenFile(dir.onDisk(), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer parent.Close()
	buffer := buffers.Get().(*readBuffer)
	defer buffers.Put(buffer)
	for _, entry := range entries {
		if c.settled() {
			return nil
		}
		same, err := c.same(dir, int(parent.Fd()), entry, buffer)
		if err != nil {
			return fmt.Errorf("%s: %w", dir.child(entry.Name).shown(), err)
		}
		if !same {
			c.differs(dir.child(entry.Name), "is changed")
		}
	}
	return nil
}

// An openFile is read with bare system calls: those of os.File would double the cost of a small file.
type openFile struct {
	ctx    context.Context
	fd     int
	size   int64
	buffer *readBuffer
}

func (c *comparison) same(dir location, parent int, entry git.Entry, buffer *readBuffer) (bool, error) {
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(parent, entry.Name, flags, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return false, err
	}
	executable := stat.Mode&unix.S_IXUSR != 0
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || executable != (entry.Mode == git.ModeExecutable) {
		return false, nil
	}
	file := openFile{ctx: c.ctx, fd: fd, size: stat.Size, buffer: buffer}
	sum := entry.Hash.Format().NewFast()
	sum.Write(git.KindBlob.Header(file.size))
	if err := file.copyTo(sum); err != nil {
		return false, err
	}
	if git.Sum(sum) == entry.Hash {
		return true, nil
	}
	return file.convertsTo(dir.child(entry.Name), entry.Hash)
}

func (f openFile) copyTo(w io.Writer) error {
	for offset := int64(0); offset < f.size; {
		if err := context.Cause(f.ctx); err != nil {
			return err
		}
		count, err := unix.Pread(f.fd, f.buffer[:], offset)
		if err != nil {
			return err
		}
		if count == 0 {
			return io.ErrUnexpectedEOF
		}
		if _, err := w.Write(f.buffer[:count]); err != nil {
			return err
		}
		offset += int64(count)
	}
	return nil
}

// convertsTo reports whether the file differs from a blob only as git makes it: by LFS or by line ends.
func (f openFile) convertsTo(at location, blob git.Hash) (bool, error) {
	conversion := at.attributes.Conversion(at.path)
	if conversion.LFS {
		return f.isLFSContent(at.repo.store, blob)
	}
	if conversion.Text == gitrules.TextUnspecified && at.repo.autoCRLF() {
		conversion.Text = gitrules.TextAuto
	}
	isText := conversion.Text == gitrules.TextAlways || conversion.Text == gitrules.TextAuto
	if !isText || f.size > git.MaxInMemory {
		return false, nil
	}
	content := bytes.NewBuffer(make([]byte, 0, f.size))
	if err := f.copyTo(content); err != nil {
		return false, err
	}
	return blob.Format().HashOf(git.KindBlob, conversion.CheckIn(content.Bytes())) == blob, nil
}

func (f openFile) isLFSContent(store *git.Repository, blob git.Hash) (bool, error) {
	pointer, isPointer, err := gitrules.ReadPointer(f.ctx, store, blob)
	if err != nil || !isPointer || pointer.Size != f.size {
		return false, err
	}
	sum := sha256.New()
	if err := f.copyTo(sum); err != nil {
		return false, err
	}
	return hex.EncodeToString(sum.Sum(nil)) == pointer.SHA256, nil
}
