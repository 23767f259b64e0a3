package committree

import (
	"context"
	"fmt"

	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/gitrules"
	"fornax-acquire-exec/internal/input"
)

const maxLinkTarget = 4095

// measure learns each file's size from its header, so that a tree which expands hugely is refused unwritten.
func (l *lister) measure() error {
	err := inBatches(l.ctx, l.files, func(ctx context.Context, batch []file) error {
		for i := range batch {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if err := l.measureFile(&batch[i]); err != nil {
				return fmt.Errorf("%q: %w", batch[i].path, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	l.sizes = make(map[gitobj.Hash]int64, len(l.files))
	for _, f := range l.files {
		if f.pointer == nil {
			l.sizes[f.hash] = f.size
		}
		l.bytes += f.size
		if l.bytes > maxBytes {
			return fmt.Errorf("its files together are larger than the limit of %s", input.Size(maxBytes))
		}
	}
	return nil
}

func (l *lister) measureFile(f *file) error {
	if f.conversion.LFS {
		pointer, isPointer, err := gitrules.ReadPointer(f.module.store, f.hash)
		if err != nil {
			return err
		}
		if isPointer {
			f.pointer = &pointer
			f.size = pointer.Size
			return l.checkLFS(*f)
		}
	}
	size, err := l.blobSize(*f)
	if err != nil {
		return err
	}
	if f.mode == gitobj.ModeSymlink && (size == 0 || size > maxLinkTarget) {
		return fmt.Errorf("a link's target must have 1 to %d bytes", maxLinkTarget)
	}
	f.size = size
	return nil
}

func (l *lister) blobSize(f file) (int64, error) {
	if size, known := l.repository.last.sizes[f.hash]; known {
		return size, nil
	}
	return f.module.store.Size(f.hash)
}
