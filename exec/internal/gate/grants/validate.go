package grants

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/stepscript"
	"fornax-acquire-exec/internal/termtext"
)

// The limits of a rule.
const (
	MaxSteps     = 32
	MaxHosts     = 256 // of one step
	maxHostPorts = 64
)

// Validate checks the rule and runs its examples.
func (r Rule) Validate() error {
	if strings.TrimSpace(r.Reason) == "" {
		return errors.New("it needs a reason")
	}
	if err := CheckArgv(r.Argv); err != nil {
		return fmt.Errorf("argv: %w", err)
	}
	if pin, err := hex.DecodeString(r.SHA256); r.SHA256 != "" && (err != nil || len(pin) != 32) {
		return errors.New("sha256 must be 64 hex digits")
	}
	if r.MinTests < 0 {
		return errors.New("min_tests cannot be below zero")
	}
	if err := r.Limits.Validate(); err != nil {
		return err
	}
	if err := r.validatePatterns(); err != nil {
		return err
	}
	if err := r.validateExamples(); err != nil {
		return err
	}
	if err := r.validatePermissions(); err != nil {
		return err
	}
	return r.validateObserve()
}

func (r Rule) validatePatterns() error {
	patterns := slices.Clone(r.Args)
	for _, entry := range r.Flags {
		if !strings.HasPrefix(entry, "-") {
			return fmt.Errorf("flags: %q does not start with -; other words belong in args", entry)
		}
		if _, pattern, ok := strings.Cut(entry, "="); ok {
			patterns = append(patterns, pattern)
		}
	}
	for _, pattern := range patterns {
		// Parsed alone, so that a stray parenthesis cannot break out of the anchors.
		if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
			return err
		}
	}
	return nil
}

func (r Rule) validateExamples() error {
	for _, example := range r.Allows {
		if m := r.miss(example); m != nil {
			return fmt.Errorf("allows: `%s` is refused at word %d: %s", termtext.Command(example), m.at+1, m.why)
		}
	}
	for _, example := range r.Refuses {
		if r.miss(example) == nil {
			return fmt.Errorf("refuses: `%s` is allowed", termtext.Command(example))
		}
	}
	return nil
}

func (p Permissions) validatePermissions() error {
	ports := slices.Compact(slices.Sorted(slices.Values(p.HostPorts)))
	switch {
	case p.WriteTree && p.CopyTree:
		return errors.New("write_tree gives the real checkout and copy_tree a copy; keep one")
	case p.Observe != "" && len(p.Prepare)+len(p.Services) > 0:
		return errors.New("an observe cannot have prepare steps or services")
	case slices.Contains(ports, 0) || len(ports) != len(p.HostPorts) || len(ports) > maxHostPorts:
		return fmt.Errorf("host_ports: give at most %d different ports, from 1 to 65535", maxHostPorts)
	}
	for name, value := range p.Env {
		if strings.ContainsRune(value, 0) {
			return fmt.Errorf("env: the value of %s has a NUL", name)
		}
	}
	for _, entry := range p.Path {
		if !filepath.IsLocal(strings.TrimPrefix(entry, "~/")) || strings.ContainsAny(entry, ":\x00") {
			return fmt.Errorf("path: %q is not a directory in the checkout or under ~/", entry)
		}
	}
	return cmp.Or(ValidateSteps(p.Prepare), validateServices(p.Services))
}

// Validate checks the step.
func (s Step) Validate() error {
	if err := CheckArgv(s.Argv); err != nil {
		return fmt.Errorf("argv: %w", err)
	}
	for _, pattern := range s.CommandWords {
		if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
			return fmt.Errorf("command_words: %w", err)
		}
	}
	if s.Warm && !s.Keep {
		return errors.New("warm needs keep = true")
	}
	if len(s.Mentions) > 0 && len(s.When) == 0 {
		return errors.New("mentions needs when, the files to look in")
	}
	if s.Script != "" && s.Script.Text() == "" {
		return fmt.Errorf("script: %q is not one of %q", s.Script, stepscript.Names())
	}
	if len(s.AllHosts()) > MaxHosts {
		return fmt.Errorf("hosts: more than the limit of %d", MaxHosts)
	}
	for _, host := range s.AllHosts() {
		if _, err := ParseHost(host); err != nil {
			return fmt.Errorf("hosts: %w", err)
		}
	}
	for _, path := range slices.Concat(s.When, s.Unless) {
		if !filepath.IsLocal(strings.TrimPrefix(path, Upward)) {
			return fmt.Errorf("when, unless: %q is not a relative path that stays in the checkout", path)
		}
	}
	return s.validateEnv()
}

func (s Step) validateEnv() error {
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") || strings.ContainsRune(value, 0) {
			return fmt.Errorf("env: %q is not a variable that can be set", name)
		}
		if slices.Contains(TokenVariables, strings.ToUpper(name)) {
			return fmt.Errorf("env: %s can never be given to a child", name)
		}
	}
	return nil
}

// ValidateSteps checks a rule's steps.
func ValidateSteps(steps []Step) error {
	if len(steps) > MaxSteps {
		return fmt.Errorf("prepare: more steps than the limit of %d", MaxSteps)
	}
	for i, step := range steps {
		if err := step.Validate(); err != nil {
			return fmt.Errorf("prepare step %d: %w", i+1, err)
		}
	}
	return nil
}
