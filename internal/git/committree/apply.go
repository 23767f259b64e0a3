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
	if len(conflicts) > 0 && !patch.HasCRLF() {
		return Merged{Conflicts: conflicts}, base.blameLineEnds(ctx, conflicts)
	}
	if len(conflicts) > 0 {
		return Merged{Conflicts: conflicts}, nil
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

// blameLineEnds names the cause if a file that a patch does not fit has CRLF, and the patch has lost that.
func (l *Listing) blameLineEnds(ctx context.Context, conflicts []string) error {
	for _, name := range conflicts {
		blob, err := l.fileAt(name).blob(ctx, git.MaxInMemory)
		if err == nil && bytes.Contains(blob, []byte("\r\n")) {
			return record.Because(record.MergeConflict,
				"the patch does not apply: the lines of %.200q end in CRLF, which the patch has not kept", name).
				Try(patchHint)
		}
	}
	return nil
}
