package subject

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/roots"
)

const (
	maxDepth   = 256
	maxIgnores = 1 << 20
	batch      = 128 // files for one worker at a time
)

// The modes of git's tree entries.
const (
	modeTree       = "40000"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
	modeExecutable = "100755"
)

type entry struct {
	name, mode string
	hash       plumbing.Hash
}

// A comparison walks a commit's trees beside the directories, and hashes files on every core.
type comparison struct {
	ctx     context.Context
	allowed roots.Roots
	hashers errgroup.Group
	ignored bool

	mu         sync.Mutex
	difference string
}

// A folder is one directory of the walk.
type folder struct {
	objects *objects
	dir     string   // on disk
	shown   string   // from the top of the outermost checkout
	parts   []string // from the top of its own
	ignores []gitignore.Pattern
}

func newComparison(ctx context.Context, allowed roots.Roots) *comparison {
	c := &comparison{ctx: ctx, allowed: allowed}
	c.hashers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	return c
}

func (c *comparison) finish(err error) error { return errors.Join(err, c.hashers.Wait()) }

func (c *comparison) differs(name, how string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.difference == "" {
		c.difference = name + " " + how
	}
}

func (c *comparison) settled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.difference != ""
}

func (c *comparison) checkout(dir, shown string, repo Repo, commit plumbing.Hash) error {
	o := repo.open(c.allowed)
	defer o.close()
	content, err := o.read(plumbing.CommitObject, commit)
	if err != nil {
		return err
	}
	tree, _, _ := strings.Cut(strings.TrimPrefix(string(content), "tree "), "\n")
	return c.tree(folder{objects: o, dir: dir, shown: shown}, plumbing.NewHash(tree))
}

func (f folder) entries(tree plumbing.Hash) (map[string]entry, error) {
	entries := map[string]entry{}
	if tree.IsZero() {
		return entries, nil
	}
	content, err := f.objects.read(plumbing.TreeObject, tree)
	for len(content) > 0 {
		var e entry
		head, rest, _ := bytes.Cut(content, []byte{0})
		e.mode, e.name, _ = strings.Cut(string(head), " ")
		if _, twice := entries[e.name]; twice || len(rest) < len(e.hash) {
			return nil, fmt.Errorf("tree %s is malformed", tree)
		}
		e.mode, content = strings.TrimLeft(e.mode, "0"), rest[copy(e.hash[:], rest):]
		entries[e.name] = e
	}
	return entries, err
}

func (f folder) child(name string) folder {
	return folder{f.objects, f.dir + "/" + name, path.Join(f.shown, name), append(slices.Clone(f.parts), name), slices.Clip(f.ignores)}
}

// tree compares a directory with a tree. The zero hash stands for a directory that git does not know.
func (c *comparison) tree(f folder, tree plumbing.Hash) error {
	if err := context.Cause(c.ctx); err != nil {
		return err
	}
	if strings.Count(f.shown, "/") > maxDepth {
		return fmt.Errorf("directories nest deeper than the limit of %d", maxDepth)
	}
	tracked, err := f.entries(tree)
	if err != nil {
		return err
	}
	present, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	// Only a committed .gitignore counts: a new one could ignore itself. An edited one is a difference.
	if _, ok := tracked[".gitignore"]; ok {
		text, _ := input.File(noFollow, f.dir+"/.gitignore", maxIgnores)
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
			if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
				f.ignores = append(f.ignores, gitignore.ParsePattern(line, f.parts))
			}
		}
	}
	var files []entry
	for _, found := range present {
		e, known := tracked[found.Name()]
		delete(tracked, found.Name())
		if known && found.Type().IsRegular() && strings.HasPrefix(e.mode, "100") {
			files = append(files, e)
		} else if err := errors.Join(context.Cause(c.ctx), c.other(f, found, e)); err != nil {
			return err
		}
	}
	for name := range tracked {
		c.differs(path.Join(f.shown, name), "is missing")
	}
	for some := range slices.Chunk(files, batch) {
		c.hashers.Go(func() error { return c.files(f, some) })
	}
	return nil
}

// other compares anything but a tracked regular file. e is zero if git does not know the name.
func (c *comparison) other(parent folder, found fs.DirEntry, e entry) error {
	f := parent.child(found.Name())
	switch {
	case e.mode == "" && found.Name() == ".git" && len(parent.parts) == 0:
	case e.mode == "" && gitignore.NewMatcher(f.ignores).Match(f.parts, found.IsDir()):
		c.ignored = true
	case found.IsDir() && (e.mode == "" || e.mode == modeTree):
		return c.tree(f, e.hash)
	case e.mode == "":
		c.differs(f.shown, "is untracked")
	case found.IsDir() && e.mode == modeSubmodule:
		return c.submodule(f, e.hash)
	default:
		target, err := os.Readlink(f.dir)
		if err != nil || e.mode != modeSymlink || plumbing.ComputeHash(plumbing.BlobObject, []byte(target)) != e.hash {
			c.differs(f.shown, "is changed")
		}
	}
	return nil
}

func (c *comparison) submodule(f folder, commit plumbing.Hash) error {
	repo, err := Find(f.dir, c.allowed)
	if errors.Is(err, ErrNoRepo) { // not checked out, which is clean only while it is empty
		f.ignores = nil
		return c.tree(f, plumbing.ZeroHash)
	}
	if err != nil {
		return err
	}
	return c.checkout(f.dir, f.shown, repo, commit)
}

func noFollow(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag|syscall.O_NOFOLLOW, perm)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func (c *comparison) files(f folder, entries []entry) error {
	dir, err := noFollow(f.dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	for _, e := range entries {
		if c.settled() {
			return nil
		}
		same, err := c.same(int(dir.Fd()), e, buf[:])
		if err != nil {
			return fmt.Errorf("%s: %w", path.Join(f.shown, e.name), err)
		}
		if !same {
			c.differs(path.Join(f.shown, e.name), "is changed")
		}
	}
	return nil
}

// same uses bare system calls: those of os.File would double the cost of a small file.
func (c *comparison) same(dir int, e entry, buf []byte) (bool, error) {
	fd, err := unix.Openat(dir, e.name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return false, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || (stat.Mode&0o100 != 0) != (e.mode == modeExecutable) {
		return false, nil
	}
	sum := sha1.New()
	_, _ = fmt.Fprintf(sum, "blob %d\x00", stat.Size) // a hash takes everything
	for left := stat.Size; left > 0; {
		n, err := unix.Read(fd, buf)
		if err == nil && n == 0 {
			err = io.ErrUnexpectedEOF
		}
		if err = errors.Join(err, context.Cause(c.ctx)); err != nil {
			return false, err
		}
		sum.Write(buf[:n])
		left -= int64(n)
	}
	return bytes.Equal(sum.Sum(nil), e.hash[:]), nil
}
