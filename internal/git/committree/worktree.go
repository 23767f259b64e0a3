package committree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	maxGraftFiles = 100_000
	maxGraftBytes = 256 << 20
)

// A gatherer takes a Graft from the working tree.
type gatherer struct {
	ctx      context.Context
	checkout *os.Root
	base     *Listing
	leftOut  []string
	graft    Graft
	bytes    int64
}

// GraftWorktree takes the files from the working tree, for the base that l lists. It follows no link.
// It leaves out the hidden paths, which are absolute, the carried ones, and what is ignored unless the
// base has it too.
func (l *Listing) GraftWorktree(ctx context.Context, globs Globs, hidden, carried []string) (Graft, error) {
	checkout, err := os.OpenRoot(l.lister.repo.Checkout())
	if err != nil {
		return Graft{}, record.Because(record.TreeUnavailable, "--with-tests: %v", err)
	}
	defer checkout.Close()
	g := &gatherer{ctx: ctx, checkout: checkout, base: l, graft: Graft{globs: globs}}
	for _, secret := range hidden {
		g.leftOut = append(g.leftOut, fspath.Real(secret))
	}
	for _, name := range carried {
		g.leftOut = append(g.leftOut, checkout.Name()+"/"+name)
	}
	if err := g.directory("", nil, false); err != nil {
		return Graft{}, record.Because(record.TreeUnavailable, "--with-tests: %v", err)
	}
	return g.graft, nil
}

func (g *gatherer) directory(dir string, ignores *gitrules.Ignores, ignored bool) error {
	if strings.Count(dir, "/") >= maxDepth {
		return fmt.Errorf("directories nest deeper than the limit of %d", maxDepth)
	}
	if text, err := input.File(g.checkout.OpenFile, join(dir, ".gitignore"), gitrules.MaxRuleBytes); err == nil {
		ignores, err = ignores.With(dir, text)
		if err != nil {
			return err
		}
	}
	present, err := fs.ReadDir(g.checkout.FS(), path.Clean(dir))
	if err != nil {
		return err
	}
	for _, found := range present {
		if err := context.Cause(g.ctx); err != nil {
			return err
		}
		name := join(dir, found.Name())
		isIgnored := ignored || ignores.Match(name, found.IsDir())
		switch {
		case isGitDir(found.Name()) || slices.Contains(g.leftOut, g.checkout.Name()+"/"+name):
		case isIgnored && !g.base.hasFile(name) && !slices.Contains(g.base.dirs, name):
		case found.IsDir():
			err = g.directory(name, ignores, isIgnored)
		case g.graft.globs.Pick(name):
			err = g.take(name, found.Type())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) take(name string, kind fs.FileMode) error {
	mode, content, err := g.read(name, kind)
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	g.bytes += int64(len(content))
	if g.bytes > maxGraftBytes || len(g.graft.files) >= maxGraftFiles {
		return fmt.Errorf("the files are past the limit of %d, or of %s", maxGraftFiles, input.Size(maxGraftBytes))
	}
	taken := version{mode: mode, hash: g.base.Commit().Hash.Format().HashOf(git.KindBlob, content)}
	g.graft.files = append(g.graft.files, file{path: name, version: taken, content: content})
	return nil
}

func (g *gatherer) read(name string, kind fs.FileMode) (git.Mode, []byte, error) {
	if kind == fs.ModeSymlink {
		target, err := g.checkout.Readlink(name)
		return git.ModeSymlink, []byte(target), err
	}
	opened, info, err := input.Open(g.checkout.OpenFile, name)
	if err != nil {
		return 0, nil, err
	}
	defer opened.Close()
	content, err := input.Bytes(opened, git.MaxInMemory)
	if info.Mode()&0o100 != 0 {
		return git.ModeExecutable, content, err
	}
	return git.ModeFile, content, err
}
