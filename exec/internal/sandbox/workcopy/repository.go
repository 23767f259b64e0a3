package workcopy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/sandbox/copytree"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
)

// The entries of a git directory that an embedded one gets. Hooks, reflogs and other worktrees stay behind.
var (
	worktreeEntries = []string{"HEAD", "index", "sharedindex.*", "config.worktree", "info", "refs", "reftable"}
	commonEntries   = []string{"config", "packed-refs", "shallow", "info", "refs", "reftable"}
)

// EmbedRepository gives a worktree whose repository lies outside the checkout a .git directory of its own, among
// the stand-ins. That works wherever the tree is shown and takes a run's writes. Only the objects are read where they
// are, and dirs notes them. The stand-ins for the repository's credentials must have been written.
func EmbedRepository(dirs *scratch.Dirs, worktree string, repo gitdir.Repo) error {
	if err := dirs.MakeStandInDir(worktree); err != nil {
		return err
	}
	root, err := os.OpenRoot(dirs.StandInFor(worktree))
	if err != nil {
		return err
	}
	defer root.Close()
	e := embedding{dirs: *dirs, root: root}
	embed := e.whole
	if repo.Dir != repo.Common {
		embed = e.linked
	}
	if err := embed(repo); err != nil {
		return err
	}
	dirs.Objects = append(dirs.Objects, repo.OwnObjects())
	return nil
}

// An embedding writes under the stand-in of one worktree.
type embedding struct {
	dirs scratch.Dirs
	root *os.Root
}

// whole is for a submodule, or a clone with --separate-git-dir.
func (e embedding) whole(repo gitdir.Repo) error {
	if err := e.copyEntries(".git", repo.Dir, slices.Concat(worktreeEntries, commonEntries)); err != nil {
		return err
	}
	for _, config := range []string{".git/config", ".git/config.worktree"} {
		if err := e.resetWorktree(config); err != nil {
			return err
		}
	}
	return e.borrow(".git", repo)
}

// linked keeps the worktree's own state apart from what it shares, as git does.
func (e embedding) linked(repo gitdir.Repo) error {
	if err := e.copyEntries(".git", repo.Dir, worktreeEntries); err != nil {
		return err
	}
	if err := e.copyEntries(".git/common", repo.Common, commonEntries); err != nil {
		return err
	}
	if err := e.root.WriteFile(".git/commondir", []byte("common\n"), 0o644); err != nil {
		return err
	}
	return e.borrow(".git/common", repo)
}

func (e embedding) copyEntries(name, from string, patterns []string) error {
	if err := e.root.Mkdir(name, 0o755); err != nil {
		return err
	}
	to, err := e.root.Open(name)
	if err != nil {
		return err
	}
	defer to.Close()
	copier := copytree.Copier{
		Substitute: standInsUnder(e.dirs, from),
		Action: func(entry string) copytree.Action {
			first, _, _ := strings.Cut(entry, "/")
			matches := func(pattern string) bool {
				matched, _ := path.Match(pattern, first) // the patterns are well-formed
				return matched
			}
			if slices.ContainsFunc(patterns, matches) {
				return copytree.Copy
			}
			return copytree.Skip
		},
	}
	return copier.CopyInto(to, from)
}

// resetWorktree outranks a core.worktree that leads from where the config was.
func (e embedding) resetWorktree(config string) error {
	file, err := e.root.OpenFile(config, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString("\n[core]\n\tworktree = ..\n")
	return err
}

func (e embedding) borrow(gitDir string, repo gitdir.Repo) error {
	return writeAlternates(e.root, gitDir+"/objects", repo.OwnObjects())
}

// writeAlternates makes an empty directory of objects that borrows the lender's.
func writeAlternates(root *os.Root, objects, lender string) error {
	for _, dir := range []string{"/info", "/pack"} {
		if err := root.MkdirAll(objects+dir, 0o755); err != nil {
			return err
		}
	}
	return root.WriteFile(objects+"/info/alternates", []byte(lender+"\n"), 0o644)
}

// copyEmbedded puts the embedded repositories in a copy of the working tree, before its .git files could come.
func (c Copy) copyEmbedded(top *os.File) error {
	standIns := c.View.Dirs.StandInFor(c.View.Place.Checkout)
	if len(c.View.Dirs.Objects) == 0 || c.View.Dirs.Source != "" || !fspath.LookAt(standIns).Found {
		return nil
	}
	return copytree.Copier{}.CopyInto(top, standIns)
}

// standInsUnder is a Copier's Substitute for a directory of the host.
func standInsUnder(dirs scratch.Dirs, top string) func(path string) string {
	withheld := dirs.Withheld()
	if len(withheld) == 0 {
		return nil
	}
	slices.Sort(withheld)
	return func(path string) string {
		original := filepath.Join(top, path)
		if _, found := slices.BinarySearch(withheld, original); !found {
			return ""
		}
		return dirs.StandInFor(original)
	}
}
