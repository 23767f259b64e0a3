package git

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg"
	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/input"
)

// MaxConfig bounds a git config or a .gitmodules.
const MaxConfig = 256 << 10

// readSetting returns the last value of a key in each subsection of a section, and under "" that in the section
// itself. go-git's own decoder searches all sections again for each line.
func readSetting(text []byte, section, key string) (map[string]string, error) {
	values := map[string]string{}
	note := func(inSection, subsection, name, value string, _ bool) error {
		if strings.EqualFold(inSection, section) && strings.EqualFold(name, key) {
			values[subsection] = value
		}
		return nil
	}
	err := gcfg.ReadWithCallback(transform.NewReader(bytes.NewReader(text), input.Decoder()), note)
	return values, err
}

// objectFormat reads the one setting that git is given. With a wrong one it finds no object.
func objectFormat(repo gitdir.Repo) Format {
	text, _ := input.File(input.Inside(repo.Common), "config", MaxConfig) // without the file the format is git's first
	values, _ := readSetting(text, "extensions", "objectformat")          // what stands before a fault still counts
	if Format(values[""]) == SHA256 {
		return SHA256
	}
	return SHA1
}

// AutoCRLF reports whether git, run here by this user, stores text with LF though no attribute says so.
// At worst it makes us overlook line ends, as git then does.
func (r *Repository) AutoCRLF() bool {
	home := os.Getenv("HOME")
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	// The first file that has the setting decides. One that cannot be read has none.
	own, _ := input.File(input.Inside(r.Common), "config", MaxConfig)
	texts := [][]byte{own}
	for _, file := range []string{home + "/.gitconfig", filepath.Join(configHome, "git/config"), "/etc/gitconfig"} {
		text, _ := input.File(os.OpenFile, file, MaxConfig)
		texts = append(texts, text)
	}
	for _, text := range texts {
		values, err := readSetting(text, "core", "autocrlf")
		if value, isSet := values[""]; err == nil && isSet {
			return slices.Contains([]string{"true", "yes", "on", "1", "input"}, strings.ToLower(value))
		}
	}
	return false
}

// SubmoduleNames reads a .gitmodules, and returns the name of the submodule at each path.
func SubmoduleNames(gitmodules []byte) (map[string]string, error) {
	paths, err := readSetting(gitmodules, "submodule", "path")
	if err != nil {
		return nil, fmt.Errorf(".gitmodules cannot be read: %w", err)
	}
	names := map[string]string{}
	delete(paths, "")
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		names[filepath.Clean(paths[name])] = name
	}
	return names, nil
}
