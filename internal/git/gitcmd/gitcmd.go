// Package gitcmd lists every way in which we start the host's git. The words are fixed: a revision or
// any other untrusted text reaches git only on its standard input.
package gitcmd

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/environ"
)

// A Command names one of the fixed command lines.
type Command string

// The commands.
const (
	// Contents prints each object that a line of its input names.
	Contents Command = "contents"
	// Info prints only the hash, the type and the size.
	Info Command = "info"
	// Head prints the commit that is checked out and its ref, or nothing if there is none.
	Head Command = "head"
	// Tags prints the hash and the full name of each tag.
	Tags Command = "tags"
	// DefaultBranches prints those of the DefaultBranchRefs that exist, each with the ref that it leads to, if any.
	DefaultBranches Command = "default-branches"
	// MergeBases prints the best common ancestors of BaseRef and SideRef.
	MergeBases Command = "merge-bases"
	// Merge prints the tree of the merge of SideRef into BaseRef, and then the paths that conflict.
	Merge Command = "merge"
	// Apply applies the patch on its input to the index.
	Apply Command = "apply"
	// ApplyUnprefixed is Apply for a patch whose paths have no prefixes, such as a/ and b/.
	ApplyUnprefixed Command = "apply-unprefixed"
	// WriteTree stores the index as a tree, and prints its hash.
	WriteTree Command = "write-tree"
)

// The refs of a private repository by which git is told what to merge.
const (
	BaseRef = "refs/merge/base"
	SideRef = "refs/merge/side"
)

// DefaultBranchRefs are where a clone's default branch may be, the likeliest first.
var DefaultBranchRefs = []string{
	"refs/remotes/origin/HEAD",
	"refs/remotes/origin/main",
	"refs/remotes/origin/master",
	"refs/heads/main",
	"refs/heads/master",
}

var arguments = map[Command][]string{
	Contents: {"cat-file", "--batch"},
	Info:     {"cat-file", "--batch-check"},
	Head:     {"rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD"},
	Tags:     {"for-each-ref", "--count=100000", "--format=%(objectname) %(refname)", "refs/tags"},

	DefaultBranches: append([]string{"for-each-ref", "--format=%(refname) %(symref)"}, DefaultBranchRefs...),
	MergeBases:      {"merge-base", "--all", BaseRef, SideRef},
	Merge:           {"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", BaseRef, SideRef},
	Apply:           {"apply", "--cached", "--whitespace=nowarn", "-p1"},
	ApplyUnprefixed: {"apply", "--cached", "--whitespace=nowarn", "-p0"},
	WriteTree:       {"write-tree"},
}

// Argv is nil for a Command that is not one of ours.
func (c Command) Argv() []string {
	if arguments[c] == nil {
		return nil
	}
	return slices.Concat([]string{"git"}, arguments[c])
}

// A Call is one start of git.
type Call struct {
	Command Command
	// GitDir is a bare repository of our own making, in the scratch space. It is all that git can write.
	GitDir string
	// Objects are the object directories of the checkout's repository. They are all that git sees of it.
	Objects []string
	// Worktree is set if git is to use a linked worktree's own refs too. It is the name of a directory in GitDir.
	Worktree string
}

// Env is the whole of git's environment, but for PATH. It leaves git no config but that of GitDir.
func (c Call) Env() environ.Env {
	return environ.Env{
		"GIT_DIR":                filepath.Join(c.GitDir, c.Worktree),
		"GIT_CONFIG_NOSYSTEM":    "1",
		"GIT_CONFIG_GLOBAL":      "/dev/null",
		"GIT_ATTR_NOSYSTEM":      "1",
		"GIT_NO_REPLACE_OBJECTS": "1",
		"GIT_NO_LAZY_FETCH":      "1",
		"LC_ALL":                 "C",
		// A ref whose object is missing is left out of a list.
		"GIT_REF_PARANOIA": "0",
		// Git refuses to build an object of more than 128 MiB in memory, whatever size a pack claims.
		"GIT_ALLOC_LIMIT": "129m",
	}
}

// A Process is git while it runs.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	// Stop ends git if it still runs. It returns nil if git had exited 0, and otherwise an error that
	// holds what git said on its standard error. Once Stdout has ended, that is git's own status, not that of
	// being ended. It must be called, and may be called again.
	Stop func() error
}

// Start starts git, confined. Its errors are record.Results: ProgramNotFound if the host has no git.
// When ctx ends, so does git.
type Start func(ctx context.Context, call Call) (*Process, error)
