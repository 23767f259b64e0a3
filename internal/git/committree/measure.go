package committree

import (
	"fmt"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
)

// measure learns each file's size from its header, so that a tree which expands hugely is refused unwritten.
func (b *builder) measure() error {
	sizes, err := b.blobSizes()
	if err != nil {
		return err
	}
	b.lister.sizes = sizes
	for i := range b.files {
		f := &b.files[i]
		f.size = sizes[f.hash]
		if err := b.checkFile(f); err != nil {
			return fmt.Errorf("%q: %w", f.path, err)
		}
		if f.size > maxBytes-b.bytes {
			return errTooManyBytes
		}
		b.bytes += f.size
	}
	return nil
}

// blobSizes asks each repository once, for all the sizes that the listing before did not have.
func (b *builder) blobSizes() (map[git.Hash]int64, error) {
	sizes := make(map[git.Hash]int64, len(b.files))
	unknown := map[*git.Repository][]git.Hash{}
	for _, f := range b.files {
		if size, known := b.lister.sizes[f.hash]; known {
			sizes[f.hash] = size
		} else {
			unknown[f.module.repo] = append(unknown[f.module.repo], f.hash)
		}
	}
	for repo, hashes := range unknown {
		found, err := repo.Sizes(b.ctx, git.KindBlob, hashes...)
		if err != nil {
			return nil, err
		}
		for i, hash := range hashes {
			sizes[hash] = found[i]
		}
	}
	return sizes, nil
}

// checkFile checks the size of a link, and gives a file in LFS its pointer and the size of its content.
func (b *builder) checkFile(f *file) error {
	if f.mode == git.ModeSymlink && (f.size == 0 || f.size > git.MaxLinkTarget) {
		return fmt.Errorf("a link's target must have 1 to %d bytes", git.MaxLinkTarget)
	}
	if !f.conversion.LFS || f.size > gitrules.MaxPointerBytes {
		return nil
	}
	pointer, isPointer, err := gitrules.ReadPointer(b.ctx, f.module.repo, f.hash)
	if err != nil || !isPointer {
		return err
	}
	f.pointer = &pointer
	f.size = pointer.Size
	return b.checkLFS(*f)
}
