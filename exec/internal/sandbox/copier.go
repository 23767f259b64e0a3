package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxCopyDepth is how deep a copied tree may be. Each level holds two directories open.
	maxCopyDepth = 128
	copiers      = 4
	blockSize    = 512
)

// A treatment is what a copier does with one entry.
type treatment int

const (
	copied treatment = iota
	linked           // a symlink leads to the original
	skipped
)

// A copier adds one tree to another. What is there already stays, and no symlink is followed in
// either, since the command may have written both. Modes and modification times are kept.
type copier struct {
	// treat is given a path relative to the tree's top.
	treat func(path string) treatment
	// retarget, if not nil, may change where a copied symlink leads.
	retarget func(target string) string
	// keepsDirModes is unset to make every directory writable.
	keepsDirModes bool
}

// copyInto adds the tree at from to the directory to.
func (c copier) copyInto(to *os.File, from string) error {
	source, err := os.OpenFile(from, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	job := &copyJob{copier: c, crew: newCrew(copiers)}
	return job.entries(source, to, "")
}

// copyEntry adds one entry of the directory from to the directory to. path is its name for treat.
func (c copier) copyEntry(from, to *os.File, path string) error {
	job := &copyJob{copier: c, crew: newCrew(copiers)}
	return job.entry(from, to, path)
}

// A copyJob is one use of a copier.
type copyJob struct {
	copier
	crew crew
}

func (j *copyJob) entries(from, to *os.File, dir string) error {
	if strings.Count(dir, "/") >= maxCopyDepth {
		return fmt.Errorf("%.100s... is more than %d directories deep", from.Name(), maxCopyDepth)
	}
	entries, err := from.ReadDir(-1)
	if err != nil {
		return err
	}
	return j.crew.each(entries, func(entry fs.DirEntry) error {
		return j.entry(from, to, filepath.Join(dir, entry.Name()))
	})
}

func (j *copyJob) entry(from, to *os.File, path string) error {
	err := j.place(from, to, path)
	// The original may vanish as we go: a checkout is in use.
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (j *copyJob) place(from, to *os.File, path string) error {
	name := filepath.Base(path)
	how := j.treat(path)
	if how == skipped {
		return nil
	}
	var stat unix.Stat_t
	err := unix.Fstatat(descriptor(from), name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EACCES) { // the command could not search the original's directory either
		return nil
	}
	if err != nil {
		return failed("stat", path, err)
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		return j.symlink(from, to, name)
	case how == linked:
		return failed("link", path, unix.Symlinkat(filepath.Join(from.Name(), name), descriptor(to), name))
	case kind == unix.S_IFDIR:
		return j.directory(from, to, path, &stat)
	case kind == unix.S_IFREG:
		return copyFile(from, to, name, &stat)
	}
	return nil // sockets, FIFOs and devices lead to the host
}

func (j *copyJob) symlink(from, to *os.File, name string) error {
	buffer := make([]byte, unix.PathMax)
	size, err := unix.Readlinkat(descriptor(from), name, buffer)
	if err != nil {
		return failed("readlink", name, err)
	}
	target := string(buffer[:size])
	if j.retarget != nil {
		target = j.retarget(target)
	}
	return failed("link", name, unix.Symlinkat(target, descriptor(to), name))
}

func (j *copyJob) directory(from, to *os.File, path string, stat *unix.Stat_t) error {
	name := filepath.Base(path)
	made, err := makeDir(to, name)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
		return fs.ErrExist
	}
	if err != nil {
		return err
	}
	defer made.Close()
	source, err := openDir(from, name)
	if errors.Is(err, unix.EACCES) { // the command could not read the original either
		return made.Chmod(0)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	if err := j.entries(source, made, path); err != nil || !j.keepsDirModes {
		return err
	}
	return keepMetadata(made, to, name, stat)
}

// makeDir opens a directory, which it makes if need be.
func makeDir(parent *os.File, name string) (*os.File, error) {
	if err := unix.Mkdirat(descriptor(parent), name, 0o755); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, failed("mkdir", filepath.Join(parent.Name(), name), err)
	}
	return openDir(parent, name)
}

func copyFile(from, to *os.File, name string, stat *unix.Stat_t) error {
	made, err := openAt(to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	defer made.Close()
	source, err := openAt(from, name, unix.O_RDONLY|unix.O_NONBLOCK)
	if errors.Is(err, unix.EACCES) { // the command could not read the original either
		return made.Chmod(0)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	if err := copyData(made, source, stat); err != nil {
		return err
	}
	return keepMetadata(made, to, name, stat)
}

// copyData copies with copy_file_range on Linux, which makes a reflink where the file system has them.
func copyData(to, from *os.File, stat *unix.Stat_t) error {
	if stat.Blocks*blockSize >= stat.Size {
		_, err := io.Copy(to, io.LimitReader(from, stat.Size))
		return err
	}
	// Holes stay holes, or a small checkout could fill the disk.
	for end := int64(0); end < stat.Size; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err != nil {
			return err
		}
		end, err = from.Seek(start, unix.SEEK_HOLE)
		if err != nil {
			return err
		}
		if err := copyRange(to, from, start, end); err != nil {
			return err
		}
	}
	return to.Truncate(stat.Size)
}

func copyRange(to, from *os.File, start, end int64) error {
	for _, f := range []*os.File{to, from} {
		if _, err := f.Seek(start, io.SeekStart); err != nil {
			return err
		}
	}
	_, err := io.Copy(to, io.LimitReader(from, end-start))
	return err
}

func keepMetadata(made, parent *os.File, name string, stat *unix.Stat_t) error {
	if err := made.Chmod(fs.FileMode(stat.Mode).Perm()); err != nil {
		return err
	}
	times := []unix.Timespec{stat.Atim, stat.Mtim}
	return failed("touch", name, unix.UtimesNanoAt(descriptor(parent), name, times, unix.AT_SYMLINK_NOFOLLOW))
}
