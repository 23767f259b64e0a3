package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/git/githead"
	"fornax-acquire-exec/internal/input"
)

// The limits of what is copied into a private repository.
const (
	maxRefFiles = 200_000
	maxRefBytes = 256 << 20
)

// privateConfig has git believe no index of the objects but each pack's own, stream large files, take
// an abbreviated hash for a commit's if it can, and read no user's attributes.
const privateConfig = `[core]
	bare = true
	commitGraph = false
	multiPackIndex = false
	bigFileThreshold = 16m
	disambiguate = committish
	attributesFile = /dev/null
`

const reftableConfig = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\trefstorage = reftable\n"

// makeWithoutRefs makes a private repository that has only the objects.
func (r *Repository) makeWithoutRefs() (gitcmd.Call, error) {
	objects, err := r.objectDirs()
	if err != nil {
		return gitcmd.Call{}, err
	}
	dir, err := os.MkdirTemp(r.options.Scratch, "git-")
	if err != nil {
		return gitcmd.Call{}, err
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var alternates strings.Builder
	for _, lender := range objects {
		alternates.WriteString(`"` + quote.Replace(lender) + "\"\n")
	}
	if err := os.Mkdir(dir+"/refs", 0o700); err != nil {
		return gitcmd.Call{}, err
	}
	return gitcmd.Call{GitDir: dir, Objects: objects}, writeFiles(dir, map[string]string{
		"HEAD":                      "ref: refs/heads/none\n",
		"config":                    r.format.Config() + privateConfig,
		"objects/" + alternatesFile: alternates.String(),
	})
}

// makeWithRefs makes a private repository that has copies of the refs too. For a linked worktree it has the same
// two levels as the original, since git keeps some refs in each.
func (r *Repository) makeWithRefs() (gitcmd.Call, error) {
	call, err := r.makeWithoutRefs()
	if err != nil {
		return gitcmd.Call{}, err
	}
	files := map[string]string{}
	if githead.Reftable(r.Repo) {
		files["config"] = r.format.Config() + privateConfig + reftableConfig
	}
	if r.Dir != r.Common {
		call.Worktree = "worktree"
		files["worktree/commondir"] = "..\n"
	}
	if err := writeFiles(call.GitDir, files); err != nil {
		return gitcmd.Call{}, err
	}
	// Loose refs come before packed-refs, so that one which git packs meanwhile is not lost.
	return call, r.copyInto(call, "*HEAD", "refs", "packed-refs", "reftable", "shallow")
}

// copyInto copies what the patterns match, on both levels, into a private repository.
func (r *Repository) copyInto(call gitcmd.Call, patterns ...string) error {
	if err := copyFiles(r.Common, call.GitDir, ".", patterns); err != nil || call.Worktree == "" {
		return err
	}
	return copyFiles(r.Dir, call.GitDir, call.Worktree, patterns)
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if err := writeFile(dir, name, strings.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// writeFile follows no link out of dir, in which git may have run already.
func writeFile(dir, name string, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// A copier copies files out of an untrusted directory, within the limits.
type copier struct {
	from *os.Root
	// gitDir is the private repository, and level the directory in it that takes the copies.
	gitDir, level string
	files         int
	bytes         int64
}

// copyFiles copies the files and directories that the patterns match. A ref that cannot be read is an error and is
// not passed over, since git would then believe an older, packed one.
func copyFiles(from, gitDir, level string, patterns []string) error {
	root, err := os.OpenRoot(from + "/")
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	c := &copier{from: root, gitDir: gitDir, level: level}
	for _, pattern := range patterns {
		for _, entry := range entries {
			if matches, _ := filepath.Match(pattern, entry.Name()); !matches { // the patterns are well-formed
				continue
			}
			if err := fs.WalkDir(root.FS(), entry.Name(), c.visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *copier) visit(name string, entry fs.DirEntry, walkErr error) error {
	c.files++
	if c.files > maxRefFiles {
		return fmt.Errorf("the refs are in more files than the limit of %d", maxRefFiles)
	}
	err := walkErr
	if walkErr == nil && !entry.IsDir() {
		err = c.copy(name)
	}
	if err == nil {
		return nil
	}
	// Git may have just packed it. A link that leads nowhere is still there.
	if _, missing := c.from.Lstat(name); errors.Is(missing, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("%.200q cannot be read: %w", name, err)
}

func (c *copier) copy(name string) error {
	file, info, err := input.Open(c.from.OpenFile, name)
	if err != nil {
		return err
	}
	defer file.Close()
	c.bytes += info.Size()
	if c.bytes > maxRefBytes {
		return fmt.Errorf("the refs are larger than the limit of %s", input.Size(maxRefBytes))
	}
	return writeFile(c.gitDir, filepath.Join(c.level, name), io.LimitReader(file, info.Size()))
}
