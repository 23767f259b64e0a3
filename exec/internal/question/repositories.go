package question

import (
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/sandbox/workcopy"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// embedRepositories gives a .git to each working tree in the checkout whose repository lies outside it and owns it.
func (c *Checkout) embedRepositories(byWorktree map[string]gitdir.Repo) error {
	for _, worktree := range slices.Sorted(maps.Keys(byWorktree)) {
		repo := byWorktree[worktree]
		isOutside := !fspath.Within(repo.Dir, c.Terms.Place.Checkout)
		if !isOutside || repo.OwnObjects() == "" || c.holdsHidden(repo) || !repo.BelongsTo(worktree) {
			continue
		}
		if err := workcopy.EmbedRepository(&c.dirs, worktree, repo); err != nil {
			return record.Because(record.SandboxUnavailable, "the repository in %s cannot be shown to the run: %v",
				termtext.Word(repo.Dir), err)
		}
	}
	return nil
}

// holdsHidden reports whether a copy of a repository's files could include a secret of ours.
func (c *Checkout) holdsHidden(repo gitdir.Repo) bool {
	return slices.ContainsFunc(c.Terms.Hidden, func(hidden string) bool {
		secret := fspath.Real(hidden)
		return fspath.Within(secret, repo.Common) || fspath.Within(repo.Common, secret)
	})
}

// gitFailures are what git says without its repository or its objects, and what its callers say of that.
var gitFailures = []string{
	"not a git repository", "alternate object", "object directory", "object pack directory", "bad object",
	"no names found", "no tags can describe", "status 128", "code 128",
}

// lackedRepository explains a failure of git's, if the run could not see all of the checkout's repository.
func (w *Workspace) lackedRepository(run record.Run) (result record.Result, lacked bool) {
	output := strings.ToLower(string(run.Output))
	if !slices.ContainsFunc(gitFailures, func(phrase string) bool { return strings.Contains(output, phrase) }) {
		return record.Result{}, false
	}
	checkout := w.terms.Place.Checkout
	repo, err := gitdir.Find(checkout, func(string) bool { return true })
	if err != nil {
		return record.Result{}, false
	}
	needed := git.Lenders(repo)
	isEmbedded := slices.Contains(w.dirs.Objects, repo.OwnObjects())
	if w.dirs.Source != "" {
		if len(needed) == 0 && (isEmbedded || fspath.Within(repo.Common, checkout)) {
			return record.Result{}, false
		}
		return record.Because(record.SandboxUnavailable,
			"git failed, and the run had no history, since this checkout keeps its objects in another repository").
			Try("use a plain clone; `git repack -a -d && rm .git/objects/info/alternates` ends a borrowing"), true
	}
	if !isEmbedded || w.terms.WriteTree && !w.terms.CopyTree {
		needed = append(needed, repo.Common)
	}
	needed = slices.DeleteFunc(needed, fspath.Under(append([]string{checkout}, w.terms.Command.Readable...)...))
	if len(needed) == 0 || !run.Sandbox.Protections.HostReads {
		return record.Result{}, false
	}
	return record.Because(record.SandboxUnavailable,
		"git failed, and the run could not see %s, which the checkout's .git leads to", termtext.Command(needed)).
		Try("the checkout chooses that, so list it under readable in the rule only if the tests may read it"), true
}
