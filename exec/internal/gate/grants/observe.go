package grants

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/toolchain"
)

// Observe marks a rule whose commands change nothing that a user would notice, and so may really
// run in a preview.
type Observe string

var observeKinds = []Observe{"local_read", "remote_read", "cache_write", "scratch_write"}

// notObserves are commands known to change something or print a credential, by program. An entry that ends in *
// does so whatever follows. Those of the test runners' programs are in the runners' own files.
var notObserves = map[string][]string{
	"git": {
		"add *", "am *", "apply *", "checkout *", "cherry-pick *", "clean *", "clone *", "commit *", "credential *",
		"fetch *", "gc *", "init *", "maintenance *", "merge *", "mv *", "prune *", "pull *", "push *", "rebase *",
		"repack *", "reset *", "restore *", "revert *", "rm *", "switch *", "update-index *", "update-ref *",
		"branch topic", "branch -d *", "branch -D *", "branch -f *", "branch -m *", "branch --delete *", "tag v1",
		"tag -d *", "stash", "stash push *", "stash pop *", "stash drop *", "stash clear", "config user.name x",
		"config --list *", "config -l *", "config --get-regexp http", "remote -v", "remote get-url *",
		"remote add *", "remote remove *", "remote prune *", "remote set-url *", "remote update *", "worktree add *",
		"worktree prune *", "worktree remove *", "submodule update *", "reflog expire *", "reflog delete *",
		"symbolic-ref HEAD refs/heads/topic", "diff --output=file *", "log --output=file *", "show --output=file *",
	},
	"gh": {
		"auth token *", "auth login *", "auth logout *", "auth refresh *", "auth git-credential *",
		"auth status -t *", "auth status --show-token *", "config get oauth_token", "api -X POST *",
		"api -X DELETE *", "api --method POST *", "api -f name=x *", "pr checkout *", "pr close *", "pr comment *",
		"pr create *", "pr edit *", "pr merge *", "issue close *", "issue create *", "release create *",
		"repo delete *", "run cancel *", "run rerun *", "secret set *", "workflow run *",
	},
	"kubectl": {
		"apply *", "create *", "delete *", "exec *", "patch *", "get secret *", "get secrets *",
		"config view --raw *",
	},
	"docker": {"exec *", "login *", "push *", "rm *", "run *"},
	"aws": {
		"configure get *", "configure export-credentials *", "ecr get-login-password *", "sts get-session-token *",
	},
	"gcloud":    {"auth print-access-token *", "auth print-identity-token *"},
	"terraform": {"apply *", "destroy *", "init *"},
	"rm":        {"*"},
	"mv":        {"*"},
	"cp":        {"*"},
	"touch":     {"*"},
	"tee":       {"*"},
	"chmod":     {"*"},
	"printenv":  {"*"},
}

func (r Rule) validateObserve() error {
	if r.Observe == "" {
		return nil
	}
	if err := input.OneOf("observe", observeKinds, r.Observe); err != nil {
		return err
	}
	program := filepath.Base(r.Argv[0])
	switch {
	case len(r.Argv) < 2:
		return errors.New("an observe needs at least two words of argv")
	case r.WriteTree || r.Approval:
		return errors.New("an observe cannot have write_tree or approval")
	case r.OpenEnded():
		return fmt.Errorf("an observe cannot leave open what %s runs", program)
	}
	// Judge the rule as if it named the bare program, with no global flags before the verb.
	r.Argv = slices.Concat([]string{program}, withoutGlobalFlags(r.Argv[1:]))
	for _, entry := range slices.Concat(notObserves[program], toolchain.Changes(program)) {
		known := program + " " + entry
		if r.admitsLike(strings.Split(known, " ")) {
			const fault = "it admits `%s`, which changes something or prints a credential, so it cannot be an observe"
			return fmt.Errorf(fault, known)
		}
	}
	return nil
}

func withoutGlobalFlags(words []string) []string {
	valued := []string{"-C", "-c", "-R", "--git-dir", "--work-tree"}
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// admitsLike reports whether the rule admits a known command, or one whose last word * stands for anything.
func (r Rule) admitsLike(known []string) bool {
	if known[len(known)-1] != "*" {
		return r.miss(known) == nil
	}
	known = known[:len(known)-1]
	// The harmful words may stand anywhere after the verb, so they are also tried after the rule's own.
	rest := slices.DeleteFunc(slices.Clone(known), func(word string) bool { return slices.Contains(r.Argv, word) })
	sameVerb := len(known) == 1 || len(r.Argv) == 1 || r.Argv[1] == known[1]
	return sameVerb && r.miss(slices.Concat(r.Argv, rest)) == nil
}
