// Package safedir reads the operator's safe.directory entries, by which git trusts another user's
// checkout. Their own config files are out of a run's sight, because they hold credentials too.
package safedir

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg"
	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
)

const (
	// maxIncludes is git's own limit on how deep config files include each other.
	maxIncludes = 10
	maxConfig   = 1 << 20
)

// For returns the entries that git needs in a checkout. One of this user's own needs none.
func For(checkout string, env environ.Env) []string {
	isForeign := func(name string) bool {
		info, err := os.Lstat(filepath.Join(checkout, name))
		return err == nil && home.Owner(info) != os.Geteuid()
	}
	if !isForeign(".") && !isForeign(".git") {
		return nil
	}
	return covering(checkout, env)
}

// covering lists the entries of the user's global config that bear on a checkout.
func covering(checkout string, env environ.Env) []string {
	userHome := env["HOME"]
	configHome := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(userHome, ".config"))
	var entries []string
	for _, file := range []string{filepath.Join(configHome, "git/config"), filepath.Join(userHome, ".gitconfig")} {
		entries = read(entries, file, userHome, maxIncludes)
	}
	return slices.DeleteFunc(entries, func(entry string) bool {
		parent, isPattern := strings.CutSuffix(entry, "/*")
		coversIt := entry == "*" || isPattern && fspath.Within(checkout, parent)
		return !coversIt && !fspath.Within(entry, checkout)
	})
}

// read adds a file's entries to those so far. An empty one takes them all back.
func read(entries []string, file, userHome string, depth int) []string {
	data, err := input.File(os.OpenFile, file, maxConfig)
	if err != nil || depth == 0 {
		return entries
	}
	note := func(section, subsection, key, value string, _ bool) error {
		switch name := strings.ToLower(section + "." + key); {
		case subsection != "":
		case name == "include.path":
			included := fspath.Join(filepath.Dir(file), expandTilde(value, userHome))
			entries = read(entries, included, userHome, depth-1)
		case name == "safe.directory" && value == "":
			entries = nil
		case name == "safe.directory":
			entries = append(entries, expandTilde(value, userHome))
		}
		return nil
	}
	text := transform.NewReader(bytes.NewReader(data), input.Decoder())
	_ = gcfg.ReadWithCallback(text, note) // what came before a fault still counts
	return entries
}

func expandTilde(path, userHome string) string {
	if !fspath.Within(path, "~") {
		return path
	}
	return userHome + strings.TrimPrefix(path, "~")
}
