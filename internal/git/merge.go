package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/record"
)

// A Merge is what git makes of two commits. Just one of its fields is set.
type Merge struct {
	// FastForward means that the base is an ancestor of the side.
	FastForward bool
	Tree        Hash
	Conflicts   []string
}

// Merge merges side into base, as `git merge` does without any config or attributes.
func (r *Repository) Merge(ctx context.Context, base, side Hash) (Merge, error) {
	if err := r.nameSides(base, side); err != nil {
		return Merge{}, err
	}
	// This fails without a word if there is no ancestor. The merge then says why.
	printed, ancestorsErr := r.run(ctx, r.withoutRefs, gitcmd.MergeBases, nil)
	ancestors := parseHashes(printed)
	if ancestorsErr == nil && slices.Contains(ancestors, base) {
		return Merge{FastForward: true}, nil
	}
	merge, err := r.mergeTrees(ctx)
	if err != nil || len(merge.Conflicts) > 0 {
		return merge, err
	}
	if ancestorsErr != nil {
		return Merge{}, ancestorsErr
	}
	return merge, r.CheckSources(ctx, merge.Tree, append(ancestors, base, side)...)
}

// nameSides tells git what to merge, and where a shallow clone's history ends.
func (r *Repository) nameSides(base, side Hash) error {
	files := map[string][]Hash{gitcmd.BaseRef: {base}, gitcmd.SideRef: {side}, "shallow": r.Shallow()}
	for name, commits := range files {
		var lines []byte
		for _, commit := range commits {
			lines = fmt.Appendln(lines, commit)
		}
		if err := r.writePrivate(name, lines); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repository) mergeTrees(ctx context.Context) (Merge, error) {
	output, err := r.run(ctx, r.withoutRefs, gitcmd.Merge, nil)
	fields := strings.Split(strings.TrimRight(output, "\x00"), "\x00")
	tree, hasTree := ParseHash(fields[0])
	failure, gitFailed := errors.AsType[gitFailure](err)
	switch {
	case err != nil && !gitFailed:
		return Merge{}, err
	case hasTree && len(fields) > 1:
		return Merge{Conflicts: fields[1:]}, nil
	case hasTree && err == nil:
		return Merge{Tree: tree}, nil
	case hasTree: // a conflict that is in no one file, as when a directory was split and the other side adds to it
		return Merge{Conflicts: []string{"."}}, nil
	case err == nil:
		return Merge{}, fmt.Errorf("git's answer %.100q cannot be read", output)
	}
	return Merge{}, r.explainMerge(failure)
}

func (r *Repository) explainMerge(failure gitFailure) error {
	unrelated := strings.Contains(failure.complaints, "refusing to merge unrelated histories")
	switch {
	case strings.Contains(failure.complaints, "usage: git merge-tree"):
		return record.Because(record.TreeUnavailable, "this host's git is too old to merge without a working tree").
			Try("install git 2.38 or newer, or judge this side as it is, with --no-merge")
	case unrelated && len(r.Shallow()) > 0:
		return record.Because(record.UnknownCommit, "the history ends before this side and the base meet").
			Try("%s", r.historyHint())
	case unrelated:
		return record.Because(record.BadCommit, "this side and the base have no history in common").
			Try("name another --base, or judge this side as it is, with --no-merge")
	case r.Partial():
		return fmt.Errorf("%w; perhaps an object %w", failure, ErrMissing)
	}
	return failure
}

// parseHashes returns the hashes among the words of a text.
func parseHashes(text string) []Hash {
	var hashes []Hash
	for word := range strings.FieldsSeq(text) {
		if hash, ok := ParseHash(word); ok {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
