package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const table = "acquisition_exec."

// validate reports the faults of all keys at once, so that they can be mended at once.
func (c *Config) validate() error {
	return errors.Join(
		input.OneOf("experiment.allowed_side_effects", policy.Effects, c.Policy.Allowed...),
		absolute("acquisition.allowed_roots", c.Roots...),
		input.OneOf(table+"sandbox", policy.SandboxModes, c.Sandbox),
		input.OneOf(table+"repo_trust", []RepoTrust{TrustNever, TrustAsk, TrustFlag}, c.RepoTrust),
		c.passable(table+"pass_env", c.PassEnv),
		c.validateSigningKey(),
		c.Approval.validate(),
		c.Limits.Validate(),
		c.Forges.Validate(),
		c.validateRules(),
	)
}

func (c *Config) validateSigningKey() error {
	if c.SigningKey == "" {
		return nil
	}
	return absolute(table+"signing_key", c.SigningKey)
}

func (a Approval) validate() error {
	providers := []record.Provider{
		record.NoProvider, record.TerminalProvider, record.CommandProvider, record.AutoProvider,
	}
	if err := input.OneOf(table+"approval.provider", providers, a.Provider); err != nil {
		return err
	}
	needsCommand := a.Provider == record.CommandProvider
	hasCommand := grants.CheckArgv(a.Command) == nil
	if needsCommand != hasCommand {
		return errors.New(table +
			`approval.command: provider = "command" needs it, as an argv array, and no other provider takes it`)
	}
	return input.OneOf(table+"approval.required_for", record.Probes, a.RequiredFor...)
}

func (c *Config) validateRules() error {
	for _, rule := range c.Grants.Rules {
		err := errors.Join(
			rule.Validate(),
			c.passable("pass_env", rule.PassEnv),
			c.passable("env", slices.Sorted(maps.Keys(rule.Env))),
			absolute("readable", rule.Readable...),
			absolute("roots", rule.Roots...),
		)
		// An empty list would read as "nowhere" and act as "everywhere".
		if rule.Roots != nil && len(rule.Roots) == 0 {
			err = errors.New("roots: the list is empty; leave the key out to admit the command in every allowed root")
		}
		if err != nil {
			return fmt.Errorf("%srule %q: %w", table, rule.Name, err)
		}
	}
	return nil
}

func absolute(key string, paths ...string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
			return fmt.Errorf("%s: %q is not an absolute path, or ~/ with HOME set", key, path)
		}
	}
	return nil
}

func (c *Config) passable(key string, names []string) error {
	for _, name := range names {
		if slices.Contains(c.TokenVariables(), strings.ToUpper(name)) {
			return fmt.Errorf("%s: %s can never be passed to a child", key, name)
		}
		if name == "" || strings.ContainsAny(name, "=* \x00") {
			return fmt.Errorf("%s: %q is not a variable's name", key, name)
		}
	}
	return nil
}
