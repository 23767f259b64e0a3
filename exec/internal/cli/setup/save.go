package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
)

// Save puts text in the place of the file that c was loaded from, whole or not at all. It fails if
// that file has changed since.
func Save(c *config.Config, text string) error {
	if len(text) > config.MaxSize {
		return fmt.Errorf("the config would be larger than the limit of %s", input.Size(config.MaxSize))
	}
	if c.Text == nil {
		if err := os.MkdirAll(string(c.Home), 0o700); err != nil {
			return err
		}
		return home.Create(c.Home.Config(), []byte(text))
	}
	// A config that is a link into the user's own files stays one.
	path, err := filepath.EvalSymlinks(c.Home.Config())
	if err != nil {
		return err
	}
	dir, err := home.Lock(filepath.Dir(path), home.Exclusive)
	if err != nil {
		return err
	}
	defer dir.Close()
	old, err := checkUnchanged(path, c.Text)
	if err != nil {
		return err
	}
	if err := replace(path, text, old); err != nil {
		return err
	}
	return dir.Sync()
}

// checkUnchanged also fails for a file that this user may not write, which a rename alone would replace.
func checkUnchanged(path string, loaded []byte) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	now, err := input.Bytes(file, config.MaxSize)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(now, loaded) {
		return nil, errors.New(path + " has changed since it was read, and was left alone: run init again")
	}
	return file.Stat()
}

// replace gives the new file the owner and the mode of the old. The caller holds the directory's
// lock, so a file with the draft's name is what a killed init left.
func replace(path, text string, old fs.FileInfo) error {
	draftPath := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".init")
	if err := os.Remove(draftPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft, err := os.OpenFile(draftPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draftPath)
	defer draft.Close()
	if _, err := draft.WriteString(text); err != nil {
		return err
	}
	if err := draft.Chown(home.Owner(old), int(old.Sys().(*syscall.Stat_t).Gid)); err != nil {
		return err
	}
	if err := draft.Chmod(old.Mode().Perm()); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return os.Rename(draftPath, path)
}
