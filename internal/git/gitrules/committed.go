package gitrules

import (
	"context"
	"errors"

	"fornax-acquire-exec/internal/git"
)

// Enter returns the rules for a directory of a commit, given those of its parent and the entries of its tree.
func (i *Ignores) Enter(
	ctx context.Context, repo *git.Repository, dir string, entries []git.Entry,
) (*Ignores, error) {
	text, err := repo.File(ctx, entries, ".gitignore", MaxRuleBytes)
	if err != nil || len(text) == 0 {
		return i, err
	}
	return i.With(dir, text)
}

// Enter returns the rules for a directory of a commit, given those of its parent and the entries of its tree.
func (a *Attributes) Enter(
	ctx context.Context, repo *git.Repository, dir string, entries []git.Entry,
) (*Attributes, error) {
	text, err := repo.File(ctx, entries, ".gitattributes", MaxRuleBytes)
	if err != nil || len(text) == 0 {
		return a, err
	}
	return a.With(dir, text)
}

// ReadPointer returns false for a blob that is not a pointer, which LFS checks out as it is.
func ReadPointer(ctx context.Context, repo *git.Repository, blob git.Hash) (Pointer, bool, error) {
	text, err := repo.Read(ctx, git.KindBlob, blob, MaxPointerBytes)
	if errors.Is(err, git.ErrTooLarge) {
		return Pointer{}, false, nil
	}
	if err != nil {
		return Pointer{}, false, err
	}
	pointer, ok := ParsePointer(text)
	return pointer, ok, nil
}
