package kept

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/input"
)

// block is the least that a file is taken to occupy.
const block = 4096

var errNoRoom = errors.New("no room")

// neverKept are parts of the caches. The tools make each again from the rest.
var neverKept = []string{
	"go-mod/cache/vcs",    // needs empty directories, which an entry does not hold
	"cargo-git/checkouts", // may need symlinks, likewise
	"cargo-target",        // holds what build scripts made
	"npx",                 // holds programs under names that say nothing of their content
}

func occupied(info fs.FileInfo) int64 {
	return max(block, (info.Size()+block-1)/block*block)
}

// walkFiles visits each regular file under top, by its relative path. It follows no link.
func walkFiles(ctx context.Context, top string, visit func(name string, info fs.FileInfo) error) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		name, _ := filepath.Rel(top, path)
		if entry.IsDir() && slices.Contains(neverKept, name) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info)
	})
}

// newFiles lists the files of additions that base, which may be empty, lacks or has otherwise.
func newFiles(ctx context.Context, additions, base string, room int64) ([]string, error) {
	if _, err := os.Lstat(additions); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	err := walkFiles(ctx, additions, func(name string, info fs.FileInfo) error {
		if base != "" && isUnchanged(info, filepath.Join(base, name)) {
			return nil
		}
		if info.Size() > room || occupied(info) > room {
			return errNoRoom
		}
		room -= occupied(info)
		names = append(names, name)
		return nil
	})
	return names, err
}

func isUnchanged(info fs.FileInfo, oldPath string) bool {
	old, err := os.Lstat(oldPath)
	return err == nil && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime())
}

// A draft is the files of an entry that is being made.
type draft struct {
	files string
	room  int64
	bytes int64
	count int
}

// fill copies the added files, and links those of base that they do not replace. Copies, since the
// run goes on, and in some tiers its tests can write to the originals.
func (d *draft) fill(ctx context.Context, additions string, added []string, base string) error {
	if err := os.Mkdir(d.files, 0o755); err != nil {
		return err
	}
	if len(added) > 0 {
		if err := d.copyAll(ctx, additions, added); err != nil {
			return err
		}
	}
	if base == "" {
		return nil
	}
	return walkFiles(ctx, base, func(name string, info fs.FileInfo) error {
		err := d.place(name, func(path string) error { return os.Link(filepath.Join(base, name), path) })
		if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		if err != nil {
			return err
		}
		return d.charge(info)
	})
}

func (d *draft) copyAll(ctx context.Context, additions string, names []string) error {
	root, err := os.OpenRoot(additions)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.copyFile(root, name); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) copyFile(additions *os.Root, name string) error {
	from, info, err := input.Open(additions.OpenFile, name)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := d.charge(info); err != nil {
		return err
	}
	return d.place(name, func(path string) error {
		to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
		if err != nil {
			return err
		}
		defer to.Close()
		if _, err := io.CopyN(to, from, info.Size()); err != nil {
			return err
		}
		if err := to.Close(); err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, info.ModTime())
	})
}

// place makes a file, and the directories above it if they are missing.
func (d *draft) place(name string, create func(path string) error) error {
	path := filepath.Join(d.files, name)
	if err := create(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return create(path)
}

func (d *draft) charge(info fs.FileInfo) error {
	d.count++
	d.bytes += occupied(info)
	if d.bytes > d.room {
		return errNoRoom
	}
	return nil
}
