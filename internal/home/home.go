// Package home finds the operator's Fornax home and keeps our files in it private.
package home

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fornax-acquire-exec/internal/record"
)

// A Dir is the absolute path of a Fornax home. It need not exist yet.
type Dir string

// Locate returns $FORNAX_HOME, else ~/.fornax. It never looks at the working directory.
func Locate() (Dir, error) {
	path := os.Getenv("FORNAX_HOME")
	if path == "" && os.Getenv("HOME") != "" {
		path = filepath.Join(os.Getenv("HOME"), ".fornax")
	}
	if !filepath.IsAbs(path) {
		return "", record.Because(record.ConfigUnsafe, "the Fornax home %q is not an absolute path", path).
			Try("set FORNAX_HOME, or HOME, to an absolute path")
	}
	if info, err := os.Stat(path); err == nil {
		if err := Trusted(path, info); err != nil {
			return "", err
		}
	}
	return Dir(filepath.Clean(path)), nil
}

// Config is the path of the configuration file.
func (d Dir) Config() string { return filepath.Join(string(d), "config.toml") }

// State is the path of a file in the executor's private folder.
func (d Dir) State(name ...string) string {
	return filepath.Join(append([]string{string(d), "acquire-exec"}, name...)...)
}

// DefaultKey is the path of the signing key that is made on first use.
func (d Dir) DefaultKey() string { return d.State("signing-key.pem") }

// MakeState creates the private folder if need be, checks it, and removes what a killed Create left.
func (d Dir) MakeState() error {
	if err := os.MkdirAll(d.State(), 0o700); err != nil {
		return err
	}
	if err := d.CheckState(); err != nil {
		return err
	}
	sweep(d.State())
	sweep(d.State("approvals"))
	sweep(string(d))
	return nil
}

// CheckState fails unless the private folder is ours alone.
func (d Dir) CheckState() error {
	info, err := os.Stat(d.State())
	if err != nil {
		return err
	}
	if Owner(info) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s must belong to this user and have mode 0700", d.State())
	}
	return nil
}

// Owner is the uid that owns a file.
func Owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// RootOwns reports whether a file belongs to root. In a user namespace that does not map root,
// root's files have another uid: the one that /proc has.
func RootOwns(info fs.FileInfo) bool {
	if Owner(info) == 0 {
		return true
	}
	proc, err := os.Stat("/proc")
	return err == nil && Owner(info) == Owner(proc)
}

// Trusted fails for a file that a stranger could have written.
func Trusted(path string, info fs.FileInfo) error {
	if Owner(info) != os.Geteuid() && !RootOwns(info) {
		return record.Because(record.ConfigUnsafe, "%s belongs to uid %d, not to this user or root", path, Owner(info)).
			Try("change its owner, or set FORNAX_HOME to a home of your own")
	}
	if info.Mode().Perm()&0o002 != 0 {
		return record.Because(record.ConfigUnsafe, "%s is world-writable", path).
			Try("check what it holds, then run chmod o-w on it")
	}
	return nil
}
