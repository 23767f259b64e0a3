// Package config loads the operator's config.toml, which Fornax shares.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	// MaxSize is the most bytes that a config may have.
	MaxSize = 1 << 20

	defaultMaxCache = 10 << 30
)

// RepoTrust says what becomes of a repository's command that no grant allows.
type RepoTrust string

// The rungs of the ladder.
const (
	TrustNever RepoTrust = "never"
	TrustAsk   RepoTrust = "ask"
	TrustFlag  RepoTrust = "flag"
)

// Config is a validated configuration. With no file, it denies everything.
type Config struct {
	Home   home.Dir
	Text   []byte // nil when there is no file
	Policy policy.Policy
	Roots  roots.Roots
	Grants grants.Grants
	// Entries are the rules as they are written, of which Grants has what they stand for.
	Entries []grants.Entry
	Settings
}

// Settings is the [acquisition_exec] table, apart from its command grants.
type Settings struct {
	PassEnv    []string           `toml:"pass_env"`
	SigningKey string             `toml:"signing_key"`
	Sandbox    policy.SandboxMode `toml:"sandbox"`
	RepoTrust  RepoTrust          `toml:"repo_trust"`
	Approval   Approval           `toml:"approval"`
	MaxCache   policy.Bytes       `toml:"max_cache"`
	policy.Limits
	Forges
}

// Approval is the [acquisition_exec.approval] table.
type Approval struct {
	Provider    record.Provider `toml:"provider"`
	Command     []string        `toml:"command"`
	RequiredFor []record.Probe  `toml:"required_for"`
	Timeout     grants.Duration `toml:"timeout"`
}

// Covers reports whether every attempt of a probe needs approval. Whatever runs a command is made of reruns.
func (a Approval) Covers(probe record.Probe) bool {
	runsCommand := probe != record.QueryCIStatus && probe != record.Sequence
	reruns := runsCommand && slices.Contains(a.RequiredFor, record.RerunTest)
	return reruns || slices.Contains(a.RequiredFor, probe)
}

type file struct {
	Experiment struct {
		Allowed []policy.Effect `toml:"allowed_side_effects"`
	} `toml:"experiment"`
	Acquisition struct {
		Roots []string `toml:"allowed_roots"`
	} `toml:"acquisition"`
	Exec struct {
		Commands []string       `toml:"allowed_commands"`
		Rules    []grants.Entry `toml:"rule"`
		Settings
	} `toml:"acquisition_exec"`
}

// LoadOwn is Load for the Fornax home of this process.
func LoadOwn() (*Config, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return Load(dir)
}

// Load reads the config in dir and puts it under the host's ceiling.
func Load(dir home.Dir) (*Config, error) {
	data, err := read(dir.Config())
	if err != nil {
		return nil, err
	}
	c, err := Parse(dir, data)
	if err != nil {
		return nil, invalid(dir.Config(), err)
	}
	c.Policy.Ceiling = policy.LoadCeiling(policy.CeilingFile)
	c.Sandbox = c.Policy.Ceiling.Stricter(c.Sandbox)
	return c, nil
}

func invalid(path string, err error) error {
	return record.Because(record.ConfigInvalid, "%s: %v", path, err).
		Try("nothing runs until the file is mended; `fornax-acquire-exec doctor` checks it")
}

func read(path string) ([]byte, error) {
	f, info, err := input.Open(os.OpenFile, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, invalid(path, errors.Unwrap(err))
	}
	defer f.Close()
	if err := home.Trusted(path, info); err != nil {
		return nil, err
	}
	data, err := input.Bytes(f, MaxSize)
	if err != nil {
		return nil, invalid(path, err)
	}
	return append([]byte{}, data...), nil // nil stands for no file, and not for an empty one
}

// Parse validates the text of a config.
func Parse(dir home.Dir, data []byte) (*Config, error) {
	var f file
	// As in Fornax, this one effect is allowed until the key says otherwise. It starts nothing.
	f.Experiment.Allowed = []policy.Effect{policy.WorktreeMutation}
	f.Exec.Settings = Settings{
		Sandbox:   policy.SandboxAuto,
		RepoTrust: TrustNever,
		Approval:  Approval{Provider: record.NoProvider, Timeout: grants.Duration(2 * time.Minute)},
		MaxCache:  defaultMaxCache,
		Forges:    defaultForges(),
	}
	ours := func(key toml.Key) bool { return key[0] == "acquisition_exec" }
	if err := input.TOML(data, &f, ours); err != nil {
		return nil, err
	}
	c := &Config{
		Home:     dir,
		Text:     data,
		Policy:   policy.Policy{File: dir.Config(), Allowed: f.Experiment.Allowed},
		Roots:    f.Acquisition.Roots,
		Entries:  f.Exec.Rules,
		Settings: f.Exec.Settings,
	}
	for _, command := range f.Exec.Commands {
		// A blank entry would be a prefix of everything, so it grants nothing.
		if words := strings.Fields(command); len(words) > 0 {
			c.Grants.Prefixes = append(c.Grants.Prefixes, words)
		}
	}
	if err := c.complete(); err != nil {
		return nil, err
	}
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// complete spells out paths, and makes the rules that the entries stand for.
func (c *Config) complete() error {
	c.Roots = spellOutAll(c.Roots)
	if c.SigningKey != "" {
		c.SigningKey = spellOut(c.SigningKey)
	}
	uses := map[string]int{}
	for i, entry := range c.Entries {
		entry.Entry = i
		entry.Readable = spellOutAll(entry.Readable)
		entry.Roots = spellOutAll(entry.Roots)
		rules, err := entry.Rules()
		if err != nil {
			return fmt.Errorf("%srule %d: %w", table, i+1, err)
		}
		for _, rule := range rules {
			rule.Name = cmp.Or(rule.Name, fmt.Sprintf("#%d", i+1))
			uses[rule.Name]++
			if entry.Preset != "" && uses[rule.Name] > 1 {
				rule.Name += fmt.Sprintf(".%d", uses[rule.Name])
			}
			c.Grants.Rules = append(c.Grants.Rules, rule)
		}
	}
	return nil
}

// HoldsHome reports whether the Fornax home lies in dir.
func (c *Config) HoldsHome(dir string) bool { return fspath.Within(fspath.Real(string(c.Home)), dir) }

// CheckoutAround is what a grant for dir would have as its root. It never looks above an allowed root that holds dir,
// so that it widens none.
func (c *Config) CheckoutAround(dir string) string {
	return fspath.Checkout(dir, func(above string) bool {
		return !c.HoldsHome(above) && (c.Roots.Holds(above) || !c.Roots.Holds(dir))
	})
}

// ExpandTilde puts HOME in the place of a leading ~. Without an absolute HOME, the path stays as it is.
func ExpandTilde(path string) string {
	if (path == "~" || strings.HasPrefix(path, "~/")) && filepath.IsAbs(os.Getenv("HOME")) {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}

// spellOut leaves a relative path as it was written, for the message that refuses it.
func spellOut(path string) string {
	path = ExpandTilde(path)
	if !filepath.IsAbs(path) {
		return path
	}
	return filepath.Clean(path)
}

func spellOutAll(paths []string) []string {
	spelled := slices.Clone(paths)
	for i, path := range paths {
		spelled[i] = spellOut(path)
	}
	return spelled
}

// TokenVariables hold the tokens of GitHub and of the configured forges. No child is given one.
func (c *Config) TokenVariables() []string {
	names := slices.Clone(grants.TokenVariables)
	for _, forge := range c.OtherForges {
		names = append(names, forge.TokenVariable())
	}
	return names
}

// KeyFile is where the signing key is, or will be made.
func (c *Config) KeyFile() string {
	if c.SigningKey != "" {
		return c.SigningKey
	}
	return c.Home.DefaultKey()
}

// ErrHomeInCheckout marks a refusal after which nothing may be written to the home.
var ErrHomeInCheckout = errors.New("the home is inside the checkout")

// Locate resolves a working directory within the roots, and checks that the checkout has no hold
// on the operator's own files.
func (c *Config) Locate(dir string) (fspath.Place, error) {
	place, err := c.Roots.Resolve(dir)
	if err != nil {
		return fspath.Place{}, err
	}
	if place.Controls(c.Home.Config()) || place.Controls(c.Home.State()) {
		unsafe := record.Because(record.ConfigUnsafe,
			"the Fornax home %s lies inside the checkout %s, whose code could change it", c.Home, place.Checkout).
			Try("run in the project's own directory, or set FORNAX_HOME to a directory outside it")
		return fspath.Place{}, errors.Join(ErrHomeInCheckout, unsafe)
	}
	return place, nil
}
