// Package config loads the operator's config.toml, which Fornax shares.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

const maxConfig = 1 << 20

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
	Settings
}

// Settings is the [acquisition_exec] table, apart from its command grants.
type Settings struct {
	CIRepos    []string           `toml:"allowed_ci_repos"`
	APIURL     string             `toml:"github_api_url"`
	CISources  []record.CISource  `toml:"ci_sources"`
	PassEnv    []string           `toml:"pass_env"`
	SigningKey string             `toml:"signing_key"`
	Sandbox    policy.SandboxMode `toml:"sandbox"`
	RepoTrust  RepoTrust          `toml:"repo_trust"`
	Approval   Approval           `toml:"approval"`
	policy.Limits
}

// Approval is the [acquisition_exec.approval] table.
type Approval struct {
	Provider    record.Provider `toml:"provider"`
	Command     []string        `toml:"command"`
	RequiredFor []record.Probe  `toml:"required_for"`
	Timeout     grants.Duration `toml:"timeout"`
}

type file struct {
	Experiment struct {
		Allowed []policy.Effect `toml:"allowed_side_effects"`
	} `toml:"experiment"`
	Acquisition struct {
		Roots []string `toml:"allowed_roots"`
	} `toml:"acquisition"`
	Exec struct {
		Commands []string      `toml:"allowed_commands"`
		Rules    []grants.Rule `toml:"rule"`
		Settings
	} `toml:"acquisition_exec"`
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
	return record.Because(record.ConfigInvalid, "%s: %v", path, err).Try("nothing runs until the file is mended; `fornax-acquire-exec doctor` checks it")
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
	data, err := input.Bytes(f, maxConfig)
	if err != nil {
		return nil, invalid(path, err)
	}
	return data, nil
}

// Parse validates the text of a config.
func Parse(dir home.Dir, data []byte) (*Config, error) {
	var f file
	// As in Fornax, this one effect is allowed until the key says otherwise. It starts nothing.
	f.Experiment.Allowed = []policy.Effect{policy.WorktreeMutation}
	f.Exec.Settings = Settings{
		APIURL: "https://api.github.com", CISources: slices.Clone(record.CISources), Sandbox: policy.SandboxAuto, RepoTrust: TrustNever,
		Approval: Approval{Provider: record.NoProvider, Timeout: grants.Duration(2 * time.Minute)},
	}
	if err := input.TOML(data, &f, func(key toml.Key) bool { return key[0] == "acquisition_exec" }); err != nil {
		return nil, err
	}
	c := &Config{
		Home: dir, Text: data, Settings: f.Exec.Settings, Roots: f.Acquisition.Roots,
		Policy: policy.Policy{File: dir.Config(), Allowed: f.Experiment.Allowed},
		Grants: grants.Grants{Rules: f.Exec.Rules},
	}
	for _, command := range f.Exec.Commands {
		// A blank entry would be a prefix of everything, so it grants nothing.
		if words := strings.Fields(command); len(words) > 0 {
			c.Grants.Prefixes = append(c.Grants.Prefixes, words)
		}
	}
	err := errors.Join(
		input.OneOf("experiment.allowed_side_effects", policy.Effects, c.Policy.Allowed...),
		absolute("acquisition.allowed_roots", c.Roots),
		c.validate(),
		c.validateRules(),
	)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *Settings) validate() error {
	const table = "acquisition_exec."
	faults := []error{
		input.OneOf(table+"sandbox", policy.SandboxModes, s.Sandbox),
		input.OneOf(table+"repo_trust", []RepoTrust{TrustNever, TrustAsk, TrustFlag}, s.RepoTrust),
		input.OneOf(table+"ci_sources", record.CISources, s.CISources...),
		input.OneOf(table+"approval.required_for", record.Probes, s.Approval.RequiredFor...),
		input.OneOf(table+"approval.provider",
			[]record.Provider{record.NoProvider, record.TerminalProvider, record.CommandProvider, record.AutoProvider}, s.Approval.Provider),
		passable(table+"pass_env", s.PassEnv),
	}
	fault := func(key, text string) { faults = append(faults, fmt.Errorf("%s%s: %s", table, key, text)) }
	if len(s.CISources) == 0 {
		fault("ci_sources", "it needs at least one source")
	}
	for _, repo := range s.CIRepos {
		if !validRepo(repo) {
			fault("allowed_ci_repos", fmt.Sprintf("%q is not OWNER/NAME", repo))
		}
	}
	if !validAPIURL(s.APIURL) {
		fault("github_api_url", "it must be an https URL, or http on loopback, with no user, query or fragment")
	}
	if (s.Approval.Provider == record.CommandProvider) != (grants.CheckArgv(s.Approval.Command) == nil) {
		fault("approval.command", `provider = "command" needs it, as an argv array, and no other provider takes it`)
	}
	if s.SigningKey != "" {
		key := []string{s.SigningKey}
		faults = append(faults, absolute(table+"signing_key", key))
		s.SigningKey = key[0]
	}
	return errors.Join(faults...)
}

func (c *Config) validateRules() error {
	for i := range c.Grants.Rules {
		rule := &c.Grants.Rules[i]
		if rule.Name == "" {
			rule.Name = fmt.Sprintf("#%d", i+1)
		}
		if err := errors.Join(rule.Validate(), passable("pass_env", rule.PassEnv), absolute("readable", rule.Readable)); err != nil {
			return fmt.Errorf("acquisition_exec.rule %q: %w", rule.Name, err)
		}
	}
	return nil
}

// ExpandTilde puts HOME in the place of a leading ~. Without an absolute HOME, the path stays as it is.
func ExpandTilde(path string) string {
	if (path == "~" || strings.HasPrefix(path, "~/")) && filepath.IsAbs(os.Getenv("HOME")) {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}

// absolute expands ~ in paths and cleans them, in place.
func absolute(key string, paths []string) error {
	for i, path := range paths {
		path = ExpandTilde(path)
		if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
			return fmt.Errorf("%s: %q is not an absolute path, or ~/ with HOME set", key, path)
		}
		paths[i] = filepath.Clean(path)
	}
	return nil
}

func passable(key string, names []string) error {
	for _, name := range names {
		if slices.Contains(grants.TokenVariables, strings.ToUpper(name)) {
			return fmt.Errorf("%s: %s can never be passed to a child", key, name)
		}
		if name == "" || strings.ContainsAny(name, "=* \x00") {
			return fmt.Errorf("%s: %q is not a variable's name", key, name)
		}
	}
	return nil
}

func validRepo(repo string) bool {
	valid := func(part string) bool {
		return strings.Trim(part, ".") != "" && strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
	}
	owner, name, _ := strings.Cut(repo, "/")
	return valid(owner) && valid(name)
}

func validAPIURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// KeyFile is where the signing key is, or will be made.
func (c *Config) KeyFile() string {
	if c.SigningKey != "" {
		return c.SigningKey
	}
	return c.Home.DefaultKey()
}

// Key loads the signing key. It makes the default one if need be, so the private folder must exist.
func (c *Config) Key() (attest.Key, error) {
	if c.SigningKey != "" {
		return attest.LoadKey(c.SigningKey)
	}
	return attest.LoadOrMakeKey(c.Home.DefaultKey())
}

// ErrHomeInCheckout marks a refusal after which nothing may be written to the home.
var ErrHomeInCheckout = errors.New("the home is inside the checkout")

// Locate resolves a working directory within the roots, and checks that the checkout has no hold
// on the operator's own files.
func (c *Config) Locate(dir string) (roots.Place, error) {
	place, err := c.Roots.Resolve(dir)
	if err == nil && (place.Controls(c.Home.Config()) || place.Controls(c.Home.State())) {
		return roots.Place{}, errors.Join(ErrHomeInCheckout,
			record.Because(record.ConfigUnsafe, "the Fornax home %s lies inside the checkout %s, whose code could change it", c.Home, place.Checkout).
				Try("run in the project's own directory, or set FORNAX_HOME to a directory outside it"))
	}
	return place, err
}
