package grants

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"

	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/termtext"
)

// A Rule is a strict grant: what it does not list is refused.
type Rule struct {
	Name   string   `toml:"name"`
	Reason string   `toml:"reason"`
	Argv   []string `toml:"argv"`
	Flags  []string `toml:"flags"`
	Args   []string `toml:"args"`
	// Roots, if there are any, are the only places where the rule admits a command.
	Roots   []string   `toml:"roots"`
	Allows  [][]string `toml:"allows"`
	Refuses [][]string `toml:"refuses"`

	SHA256   string   `toml:"sha256"`
	Approval bool     `toml:"approval"`
	Timeout  Duration `toml:"timeout"`
	MinTests int      `toml:"min_tests"`
	policy.Limits

	Permissions
}

// A Duration is a positive time with a unit. A bare number would be ambiguous.
type Duration time.Duration

// MaxDuration is the limit of every timeout and wait.
const MaxDuration = 24 * time.Hour

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 || parsed > MaxDuration {
		return fmt.Errorf(`%q is not a time such as "90s" or "10m", above zero and at most 24h`, text)
	}
	*d = Duration(parsed)
	return nil
}

// miss is nil if the rule admits argv.
func (r Rule) miss(argv []string) *miss {
	name := fmt.Sprintf("rule %q", r.Name)
	if m := startMiss(name, r.Argv, argv); m != nil {
		return m
	}
	for i := len(r.Argv); i < len(argv); i++ {
		word := argv[i]
		if !strings.HasPrefix(word, "-") {
			if !matches(r.Args, word) {
				return &miss{i, "it matches none of the args of " + name}
			}
			continue
		}
		flag, value, joined := strings.Cut(word, "=")
		if !joined && slices.Contains(r.Flags, word) {
			continue
		}
		patterns := r.valuesOf(flag)
		if len(patterns) == 0 {
			return &miss{i, "it is not among the flags of " + name}
		}
		if !joined {
			if i+1 == len(argv) || strings.HasPrefix(argv[i+1], "-") {
				return &miss{i, name + " wants a value after it"}
			}
			i++
			value = argv[i]
		}
		if !matches(patterns, value) {
			return &miss{i, fmt.Sprintf("%s does not allow that value for %s", name, flag)}
		}
	}
	return nil
}

func (r Rule) valuesOf(flag string) []string {
	var patterns []string
	for _, entry := range r.Flags {
		if pattern, ok := strings.CutPrefix(entry, flag+"="); ok {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// compiled caches patterns. Most are never needed, and compiling all would slow every start.
var compiled = struct {
	sync.Mutex
	patterns map[string]*regexp.Regexp
}{patterns: map[string]*regexp.Regexp{}}

// matches reports whether any pattern matches the whole word.
func matches(patterns []string, word string) bool {
	compiled.Lock()
	defer compiled.Unlock()
	for _, pattern := range patterns {
		if compiled.patterns[pattern] == nil {
			whole, err := regexp.Compile(`\A(?:` + pattern + `)\z`)
			if err != nil {
				continue
			}
			compiled.patterns[pattern] = whole
		}
		if compiled.patterns[pattern].MatchString(word) {
			return true
		}
	}
	return false
}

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
