package gitobj

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"fornax-acquire-exec/internal/input"
)

// MaxConfig bounds a git config or a .gitmodules.
const MaxConfig = 256 << 10

func parseConfig(text []byte) (*config.Config, error) {
	parsed := config.New()
	err := config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF")))).Decode(parsed)
	return parsed, err
}

// AutoCRLF reports whether git, run here by this user, stores text with LF though no attribute says so.
// It is the only setting that we read. At worst it makes us overlook line ends, as git then does.
func (r Repo) AutoCRLF() bool {
	home := os.Getenv("HOME")
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	// The first file that has the setting decides. One that cannot be read has none.
	own, _ := readIn(r.Common, "config", MaxConfig)
	texts := [][]byte{own}
	for _, file := range []string{home + "/.gitconfig", filepath.Join(configHome, "git/config"), "/etc/gitconfig"} {
		text, _ := input.File(os.OpenFile, file, MaxConfig)
		texts = append(texts, text)
	}
	for _, text := range texts {
		parsed, err := parseConfig(text)
		if core := parsed.Section("core"); err == nil && core.HasOption("autocrlf") {
			value := strings.ToLower(core.Option("autocrlf"))
			return slices.Contains([]string{"true", "yes", "on", "1", "input"}, value)
		}
	}
	return false
}

// SubmoduleNames reads a .gitmodules, and returns the name of the submodule at each path.
func SubmoduleNames(gitmodules []byte) (map[string]string, error) {
	parsed, err := parseConfig(gitmodules)
	if err != nil {
		return nil, fmt.Errorf(".gitmodules cannot be read: %w", err)
	}
	names := map[string]string{}
	for _, module := range parsed.Section("submodule").Subsections {
		names[filepath.Clean(module.Option("path"))] = module.Name
	}
	return names, nil
}
