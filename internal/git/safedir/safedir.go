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

	"github.com/go-git/go-git/v5/plumbing/format/config"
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
	text := transform.NewReader(bytes.NewReader(data), input.Decoder())
	settings := config.New()
	_ = config.NewDecoder(text).Decode(settings) // what came before a fault still counts
	for _, section := range settings.Sections {
		switch {
		case section.IsName("include"):
			for _, included := range section.OptionAll("path") {
				path := fspath.Join(filepath.Dir(file), expandTilde(included, userHome))
				entries = read(entries, path, userHome, depth-1)
			}
		case section.IsName("safe"):
			for _, entry := range section.OptionAll("directory") {
				entries = append(entries, expandTilde(entry, userHome))
				if entry == "" {
					entries = nil
				}
			}
		}
	}
	return entries
}

func expandTilde(path, userHome string) string {
	if !fspath.Within(path, "~") {
		return path
	}
	return userHome + strings.TrimPrefix(path, "~")
}
