package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/roots"
)

// maxIncludes is git's own limit on how deep config files include each other.
const maxIncludes = 10

// trustCheckout hands git the operator's safe.directory entries for a checkout that is another
// user's. The files that hold them are out of sight, because they hold credentials too.
func (b *Box) trustCheckout(spec Spec) {
	isForeign := func(name string) bool {
		info, err := os.Lstat(filepath.Join(b.known, name))
		return err == nil && home.Owner(info) != os.Geteuid()
	}
	if !isForeign(".") && !isForeign(".git") {
		return
	}
	count, _ := strconv.Atoi(b.Env["GIT_CONFIG_COUNT"]) // the operator may have passed some
	for _, dir := range safeDirectories(spec.Env, b.known) {
		b.Env["GIT_CONFIG_KEY_"+strconv.Itoa(count)] = "safe.directory"
		b.Env["GIT_CONFIG_VALUE_"+strconv.Itoa(count)] = dir
		count++
		b.Env["GIT_CONFIG_COUNT"] = strconv.Itoa(count)
	}
}

// safeDirectories lists the entries of the user's git config that bear on a checkout.
func safeDirectories(env Env, checkout string) []string {
	var entries []string
	for _, file := range []string{locate(env, "", "$XDG_CONFIG_HOME/git/config"), locate(env, "", ".gitconfig")} {
		entries = readSafeDirectories(entries, file, env["HOME"], maxIncludes)
	}
	return slices.DeleteFunc(entries, func(entry string) bool {
		parent, isPattern := strings.CutSuffix(entry, "/*")
		coversIt := entry == "*" || isPattern && roots.Within(checkout, parent)
		return !coversIt && !roots.Within(entry, checkout)
	})
}

// readSafeDirectories adds a file's entries to those so far. An empty one takes them all back.
func readSafeDirectories(entries []string, file, userHome string, depth int) []string {
	text, err := input.File(os.OpenFile, file, maxSettings)
	if err != nil || depth == 0 {
		return entries
	}
	settings := config.New()
	text = bytes.TrimPrefix(text, []byte("\ufeff"))               // as git does
	_ = config.NewDecoder(bytes.NewReader(text)).Decode(settings) // what came before a fault still counts
	for _, section := range settings.Sections {
		switch {
		case section.IsName("include"):
			for _, included := range section.OptionAll("path") {
				path := roots.Join(filepath.Dir(file), moved(included, "~", userHome))
				entries = readSafeDirectories(entries, path, userHome, depth-1)
			}
		case section.IsName("safe"):
			for _, entry := range section.OptionAll("directory") {
				entries = append(entries, moved(entry, "~", userHome))
				if entry == "" {
					entries = nil
				}
			}
		}
	}
	return entries
}
