package git

import (
	"context"
	"errors"
	"fmt"
	"io"

	"fornax-acquire-exec/internal/input"
)

const (
	// maxStructure bounds a commit, a tree or a tag.
	maxStructure = 32 << 20
	// MaxInMemory bounds a file that has to be held whole.
	MaxInMemory = 128 << 20
)

// ErrTooLarge is returned for an object that is past the caller's limit.
var ErrTooLarge = errors.New("is larger than the limit")

// Read returns an object of that kind and at most limit bytes, once it has hashed to its name.
func (r *Repository) Read(ctx context.Context, kind Kind, hash Hash, limit int64) ([]byte, error) {
	contents, err := r.ReadAll(ctx, kind, []Hash{hash}, limit)
	if err != nil {
		return nil, err
	}
	return contents[0], nil
}

// ReadAll is Read for many objects, and much faster than reading each.
func (r *Repository) ReadAll(ctx context.Context, kind Kind, hashes []Hash, limit int64) ([][]byte, error) {
	contents := make([][]byte, len(hashes))
	err := r.contents.ask(ctx, asNames(hashes), func(i int, found answer, content io.Reader) error {
		if err := found.check(kind, hashes[i], limit); err != nil {
			return err
		}
		contents[i] = make([]byte, found.size)
		_, err := io.ReadFull(content, contents[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, hash := range hashes {
		if hash.Format().HashOf(kind, contents[i]) != hash {
			return nil, wrongHash(hash)
		}
	}
	return contents, nil
}

// CopyBlob writes a blob of at most limit bytes to w. After an error, what was written must not be used.
func (r *Repository) CopyBlob(ctx context.Context, w io.Writer, hash Hash, limit int64) error {
	return r.contents.ask(ctx, []string{string(hash)}, func(_ int, found answer, content io.Reader) error {
		if err := found.check(KindBlob, hash, limit); err != nil {
			return err
		}
		return copyChecked(w, content, hash, found.size)
	})
}

func copyChecked(w io.Writer, blob io.Reader, hash Hash, size int64) error {
	sum := hash.Format().New()
	sum.Write(KindBlob.Header(size))
	if _, err := io.Copy(io.MultiWriter(w, sum), blob); err != nil {
		return err
	}
	if Sum(sum) != hash {
		return wrongHash(hash)
	}
	return nil
}

// Sizes returns the sizes that objects of one kind claim, without reading them.
func (r *Repository) Sizes(ctx context.Context, kind Kind, hashes ...Hash) ([]int64, error) {
	sizes := make([]int64, len(hashes))
	err := r.sizes.ask(ctx, asNames(hashes), func(i int, found answer, _ io.Reader) error {
		sizes[i] = found.size
		return found.check(kind, hashes[i], found.size)
	})
	return sizes, err
}

func (a answer) check(kind Kind, hash Hash, limit int64) error {
	switch {
	case a.absent != nil:
		return fmt.Errorf("object %s %w", hash, a.absent)
	case a.kind != kind:
		return fmt.Errorf("object %s is a %.20s, not a %s", hash, a.kind, kind)
	case a.size > limit:
		return fmt.Errorf("object %s %w of %s", hash, ErrTooLarge, input.Size(limit))
	}
	return nil
}

func wrongHash(hash Hash) error {
	return fmt.Errorf("the content of object %s does not match its name", hash)
}

func asNames(hashes []Hash) []string {
	names := make([]string, len(hashes))
	for i, hash := range hashes {
		names[i] = string(hash)
	}
	return names
}
