package committree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/git"
)

// maxPrefetched bounds a blob that is read with the others of its batch. A larger one is streamed.
const maxPrefetched = 128 << 10

// createAll writes files. While one worker reads its batch from git, the others write theirs.
func (l *Listing) createAll(ctx context.Context, root *os.Root, files []file) error {
	return inBatches(ctx, files, func(ctx context.Context, batch []file) error {
		batch = slices.Clone(batch) // the blobs are dropped with it
		if err := prefetch(ctx, batch); err != nil {
			return err
		}
		return forEach(ctx, root, batch, l.create)
	})
}

// prefetch gives the small files of a batch their blobs.
func prefetch(ctx context.Context, batch []file) error {
	small := map[*git.Repository][]*file{}
	for i, f := range batch {
		if f.content == nil && f.pointer == nil && f.size <= maxPrefetched {
			small[f.module.repo] = append(small[f.module.repo], &batch[i])
		}
	}
	for repo, files := range small {
		hashes := make([]git.Hash, len(files))
		for i, f := range files {
			hashes[i] = f.hash
		}
		blobs, err := repo.ReadAll(ctx, git.KindBlob, hashes, maxPrefetched)
		if err != nil {
			return err
		}
		for i, f := range files {
			if int64(len(blobs[i])) != f.size {
				return fmt.Errorf("%q: its size is not the one that was listed", f.path)
			}
			f.content = blobs[i]
		}
	}
	return nil
}

func (l *Listing) create(ctx context.Context, parent int, f file) error {
	if f.mode == git.ModeSymlink {
		var target bytes.Buffer
		if err := l.copyContent(ctx, &target, f); err != nil {
			return err
		}
		return unix.Symlinkat(target.String(), parent, path.Base(f.path))
	}
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL | unix.O_CLOEXEC
	fd, err := unix.Openat(parent, path.Base(f.path), flags, uint32(f.mode&0o777))
	if err != nil {
		return err
	}
	if err := l.copyContent(ctx, newFile{ctx: ctx, fd: fd}, f); err != nil {
		unix.Close(fd)
		return err
	}
	return unix.Close(fd)
}

// copyContent writes what the file holds in a checkout.
func (l *Listing) copyContent(ctx context.Context, w io.Writer, f file) error {
	if f.pointer != nil {
		return copyLFS(w, f)
	}
	if f.content == nil && !f.conversion.CRLF && !f.conversion.Ident {
		return f.module.repo.CopyBlob(ctx, w, f.hash, f.size)
	}
	blob, err := f.blob(ctx, min(f.size, git.MaxInMemory))
	if err != nil {
		return err
	}
	if f.conversion.Ident && bytes.Contains(blob, []byte("$Id")) {
		return l.unsupported(f.path, "ident")
	}
	_, err = w.Write(f.conversion.CheckOut(blob))
	return err
}

// blob returns the file as it is stored, or as it was taken from the working tree. A zero file gives nil.
func (f file) blob(ctx context.Context, limit int64) ([]byte, error) {
	if f.content != nil || f.module == nil {
		return f.content, nil
	}
	return f.module.repo.Read(ctx, git.KindBlob, f.hash, limit)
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
