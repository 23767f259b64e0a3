package gitrules

import "fornax-acquire-exec/internal/gitobj"

// Enter returns the rules for a directory of a commit, given those of its parent and the entries of its tree.
func (i *Ignores) Enter(store *gitobj.Store, dir string, entries []gitobj.Entry) (*Ignores, error) {
	text, err := store.File(entries, ".gitignore", MaxRuleBytes)
	if err != nil || len(text) == 0 {
		return i, err
	}
	return i.With(dir, text)
}

// Enter returns the rules for a directory of a commit, given those of its parent and the entries of its tree.
func (a *Attributes) Enter(store *gitobj.Store, dir string, entries []gitobj.Entry) (*Attributes, error) {
	text, err := store.File(entries, ".gitattributes", MaxRuleBytes)
	if err != nil || len(text) == 0 {
		return a, err
	}
	return a.With(dir, text)
}

// ReadPointer returns false for a blob that is not a pointer, which LFS checks out as it is.
func ReadPointer(store *gitobj.Store, blob gitobj.Hash) (Pointer, bool, error) {
	const maxPointerBytes = 1024
	size, err := store.Size(blob)
	if err != nil || size > maxPointerBytes {
		return Pointer{}, false, err
	}
	text, err := store.Read(gitobj.KindBlob, blob, maxPointerBytes)
	if err != nil {
		return Pointer{}, false, err
	}
	pointer, ok := parsePointer(text)
	return pointer, ok, nil
}
