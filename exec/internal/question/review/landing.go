package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/compare"
	"fornax-acquire-exec/internal/change/hunks"
	"fornax-acquire-exec/internal/change/roles"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// maxCodeBytes bounds the changed files of code, on both sides together.
const maxCodeBytes = 512 << 20

// A landing is what the base would be once it has the change.
type landing struct {
	committree.Merged
	base    *committree.Listing
	subject *record.Subject
}

func (q Review) whatWouldLand(ctx context.Context, commits *question.Commits) (landing, error) {
	base, err := q.listBase(ctx, commits)
	if err != nil {
		return landing{}, err
	}
	find := q.merge
	if q.Patch != nil {
		find = q.apply
	}
	l, err := find(ctx, commits, base)
	if err != nil || len(l.Conflicts) > 0 {
		return l, err
	}
	return l, commits.Check(l.Listing)
}

func (q Review) listBase(ctx context.Context, commits *question.Commits) (*committree.Listing, error) {
	if q.Base != "" {
		return commits.ListRevision(ctx, q.Base)
	}
	branch, err := commits.DefaultBranch()
	if err != nil {
		return nil, err
	}
	return commits.ListRevision(ctx, branch)
}

func (q Review) apply(ctx context.Context, commits *question.Commits, base *committree.Listing) (landing, error) {
	merged, err := commits.Lister.Apply(ctx, base, q.Patch)
	if err != nil {
		return landing{}, err
	}
	subject := commits.Subject(ctx, base.Commit())
	subject.Patch = record.Sum(q.Patch)
	differs(subject, record.FromPatch, "a patch was applied")
	return landing{Merged: merged, base: base, subject: subject}, nil
}

func (q Review) merge(ctx context.Context, commits *question.Commits, base *committree.Listing) (landing, error) {
	committed, err := commits.ListRevision(ctx, cmp.Or(q.At, "HEAD"))
	if err != nil {
		return landing{}, err
	}
	l := landing{
		Merged:  committree.Merged{Listing: committed},
		base:    base,
		subject: commits.Subject(ctx, committed.Commit()),
	}
	note := "it was merged into the base"
	if q.At == "" {
		l.Listing, err = commits.Snapshot(ctx, committed)
		if err != nil {
			return landing{}, err
		}
		if edits := committree.Changes(committed, l.Listing); len(edits) > 0 {
			differs(l.subject, record.FromWorktree, edits[0].Path+" differs from the commit")
			note += ", with the working tree's edits"
		}
	}
	if q.NoMerge {
		return l, nil
	}
	l.Merged, err = commits.Lister.Merge(ctx, base, l.Listing)
	if err != nil {
		return landing{}, err
	}
	if !l.FastForward {
		differs(l.subject, record.FromMerge, note)
	}
	return l, nil
}

// differs marks a commit's subject as being of other files than the commit's.
func differs(subject *record.Subject, source record.TreeSource, note string) {
	subject.Source = source
	subject.Dirty = new(true)
	subject.Note = note
}

// readCode returns the changed files of code. Where one holds tests too, only its code differs.
func readCode(change compare.Change, sorting roles.Sorting) ([]hunks.File, error) {
	var files []hunks.File
	size := 0
	for _, path := range sorting.Code {
		before, beforeErr := content(change.Base.Files(), path)
		after, afterErr := content(change.Here.Files(), path)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return nil, record.Because(record.TreeUnavailable, "%.200q cannot be read: %v", path, err)
		}
		// A file that the change only claims for its tests has no halves, and all its hunks count.
		if halves, isMixed := sorting.Mixed[path]; isMixed && !bytes.Equal(halves.BaseCodeSideTests, after) {
			before = halves.BaseCodeSideTests
		}
		size += len(before) + len(after)
		if size > maxCodeBytes {
			return nil, record.Because(record.BadTree, "the changed files of code are past the limit of %s",
				input.Size(maxCodeBytes)).Try("compare the tests alone, with `rerun --against`")
		}
		files = append(files, hunks.File{Path: path, Before: before, After: after})
	}
	return files, nil
}

// content is nil for all but a regular file.
func content(files fs.FS, path string) ([]byte, error) {
	info, err := fs.Lstat(files, path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(files, path)
}
