package git

import (
	"context"
	"strings"

	"fornax-acquire-exec/internal/git/githead"
)

// BranchFor names the branch that someone would be on who checked out a revision: the revision's own if it is a branch,
// and otherwise the checkout's. It is empty if that has none.
func (r *Repository) BranchFor(ctx context.Context, revision string) string {
	isRef := func(ref string) bool {
		_, err := r.Resolve(ref)
		return err == nil
	}
	_, ofRemote, _ := strings.Cut(revision, "/")
	switch {
	case isBranchName(revision) && isRef("refs/heads/"+revision):
		return revision
	case isBranchName(ofRemote) && isRef("refs/remotes/"+revision):
		return ofRemote
	}
	if _, current, _ := r.Head(ctx); isBranchName(current) {
		return current
	}
	return ""
}

func isBranchName(name string) bool {
	return name != "" && name != "HEAD" && githead.ValidRefName("refs/heads/"+name)
}
