package committree

import (
	"bytes"
	"context"

	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
)

// MaxPatch bounds a patch, as it was saved.
const MaxPatch = 16 << 20

// Apply applies a patch, or a series of them, to a commit's listing. The result is that commit with edits.
func (l *Lister) Apply(ctx context.Context, base *Listing, saved []byte) (Merged, error) {
	patch, err := git.ParsePatch(saved)
	if err != nil {
		return Merged{}, badPatch(err)
	}
	commit := base.Commit().Hash
	if err := base.stage(); err != nil {
		return Merged{}, l.refusal(commit, err)
	}
	conflicts, err := l.repo.Apply(ctx, patch)
	if err != nil {
		return Merged{}, badPatch(err)
	}
	if len(conflicts) > 0 {
		return Merged{Conflicts: conflicts}, base.blameLineEnds(ctx, patch, conflicts)
	}
	tree, err := l.repo.StoreIndex(ctx)
	if err != nil {
		return Merged{}, l.refusal(commit, err)
	}
	if err := l.repo.CheckSources(ctx, tree, commit); err != nil {
		return Merged{}, l.refusal(commit, err)
	}
	patched, err := base.withTree(ctx, tree)
	return Merged{Listing: patched}, err
}

const patchHint = "save it with `git diff --binary --no-color --output=FILE`"

func badPatch(err error) record.Result {
	return resultOr(err, record.Because(record.BadTree, "the patch is refused: %v", err).Try(patchHint))
}

// blameLineEnds returns an error that names the cause, if a patch and a file that it does not fit differ in line ends.
func (l *Listing) blameLineEnds(ctx context.Context, patch git.Patch, conflicts []string) error {
	for _, name := range conflicts {
		blob, err := l.fileAt(name).blob(ctx, git.MaxInMemory)
		if err == nil && blob != nil && bytes.Contains(blob, []byte("\r\n")) != patch.HasCRLF() {
			return record.Because(record.MergeConflict,
				"the patch does not apply to %.200q, and only one of the two has lines that end in CRLF", name).
				Try(patchHint)
		}
	}
	return nil
}
