package grants

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fornax-acquire-exec/exec/internal/gate/policy"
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

	// Entry is the index of the config's entry that the rule comes from.
	Entry int `toml:"-"`
}

// Admits reports whether the rule admits argv, wherever its roots are.
func (r Rule) Admits(argv []string) bool { return r.miss(argv) == nil }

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
			if runnerExpands(argv, value) {
				return &miss{i, "the runner would not take it as the value of " + flag}
			}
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

// matches reports whether any pattern matches the whole word. Validate has seen to it that no pattern can
// break out of the anchors.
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
