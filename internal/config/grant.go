package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/policy"
)

const template = `# fornax-acquire-exec runs nothing that both gates do not allow.
# Check this file with: fornax-acquire-exec doctor

# Gate 1, host policy: the kinds of side effect that are allowed. A rerun needs
# "process_spawn" and a CI query "network_call". Fornax reads this table too.
[experiment]
allowed_side_effects = []

# A command's working directory must be inside one of these.
[acquisition]
allowed_roots = []

# Gate 2, executor grants: the repositories below, and the rules that follow.
[acquisition_exec]
allowed_ci_repos = []
# sandbox = "auto"      # or "required" (namespaces or nothing), "off"
# repo_trust = "never"  # or "ask", "flag": for commands in .fornax-exec.toml
# pass_env = []         # variables for the child, beyond those of toolchains
`

// Wanted is what `init` was asked to grant.
type Wanted struct {
	Roots   []string
	Rules   []grants.Rule
	CIRepos []string
	Network bool
}

// Grant returns the text of c with what is wanted added, and its comments and other tables kept.
// When c has no file, it starts from a commented template.
func (c *Config) Grant(want Wanted) (string, error) {
	data := c.Text
	if data == nil {
		data = []byte(template)
	}
	have, err := Parse(c.Home, data)
	if err != nil {
		return "", err
	}
	decoded, _ := input.Text(data) // Parse has just done the same
	text := string(decoded)

	var effects []policy.Effect
	if len(want.Rules) > 0 {
		effects = append(effects, policy.ProcessSpawn)
	}
	if len(want.CIRepos) > 0 || want.Network {
		effects = append(effects, policy.NetworkCall)
	}
	text = extend(text, "experiment", "allowed_side_effects", have.Policy.Allowed, effects)
	text = extend(text, "acquisition", "allowed_roots", have.Roots, want.Roots)
	text = extend(text, "acquisition_exec", "allowed_ci_repos", have.CIRepos, want.CIRepos)
	for _, rule := range want.Rules {
		rule.Network = want.Network
		at := slices.IndexFunc(have.Grants.Rules, func(r grants.Rule) bool { return r.Name == rule.Name })
		switch {
		case at < 0:
			text += ruleText(rule)
		case want.Network && !have.Grants.Rules[at].Network:
			text = openNetwork(text, rule.Name)
		}
	}
	if err := c.checkGranted(text, have, want); err != nil {
		return "", err
	}
	return text, nil
}

// checkGranted makes sure that editing the text did what was meant.
func (c *Config) checkGranted(text string, before *Config, want Wanted) error {
	after, err := Parse(c.Home, []byte(text))
	if err != nil && c.Text == nil {
		return err
	}
	if err != nil {
		return fmt.Errorf("the additions do not merge into the present file, so add them by hand: %w", err)
	}
	for _, rule := range want.Rules {
		granted := func(r grants.Rule) bool { return r.Name == rule.Name && (r.Network || !want.Network) }
		if !slices.ContainsFunc(after.Grants.Rules, granted) {
			return fmt.Errorf("set network = true in rule %q by hand", rule.Name)
		}
	}
	if len(missing(after.Roots, slices.Concat(before.Roots, want.Roots))) > 0 || len(missing(after.CIRepos, want.CIRepos)) > 0 ||
		!reflect.DeepEqual(after.Grants.Prefixes, before.Grants.Prefixes) {
		return errors.New("the additions do not merge into the present file, so add them by hand")
	}
	return nil
}

func missing[T comparable](have, want []T) []T {
	var absent []T
	for _, item := range want {
		if !slices.Contains(have, item) && !slices.Contains(absent, item) {
			absent = append(absent, item)
		}
	}
	return absent
}

// extend adds to the list at table.key what it lacks.
func extend[T ~string](text, table, key string, have, want []T) string {
	add := missing(have, want)
	if len(add) == 0 {
		return text
	}
	if at := regexp.MustCompile(`(?m)^[ \t]*(` + table + `\.)?` + key + `[ \t]*=[ \t]*`).FindStringIndex(text); at != nil {
		// The array ends at the first bracket that makes it parse.
		for end := at[1]; end < len(text); end++ {
			var old struct{ V []T }
			if text[end] == ']' && toml.Unmarshal([]byte("V = "+text[at[1]:end+1]), &old) == nil {
				return text[:at[1]] + appended(text[at[1]:end+1], old.V, add) + text[end+1:]
			}
		}
	}
	line := key + " = " + input.TOMLList(slices.Concat(have, add)) + "\n"
	text += "\n"
	if at := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*` + table + `[ \t]*\].*\n`).FindStringIndex(text); at != nil {
		return text[:at[1]] + line + strings.TrimSuffix(text[at[1]:], "\n")
	}
	return text + "[" + table + "]\n" + line
}

// appended adds items to the text of an array. One on several lines keeps its layout and comments.
func appended[T ~string](array string, old, add []T) string {
	if strings.Contains(array, "\n") {
		items := input.TOMLList(add)
		for _, comma := range []string{"", ","} {
			longer := array[:len(array)-1] + comma + "  " + items[1:len(items)-1] + ",\n]"
			if toml.Unmarshal([]byte("V = "+longer), new(struct{ V []T })) == nil {
				return longer
			}
		}
	}
	return input.TOMLList(slices.Concat(old, add))
}

func openNetwork(text, rule string) string {
	name := regexp.MustCompile(`(?m)^[ \t]*name[ \t]*=[ \t]*["']` + regexp.QuoteMeta(rule) + `["'].*\n`)
	return name.ReplaceAllString(text, "${0}network = true\n")
}

func ruleText(rule grants.Rule) string {
	text := fmt.Sprintf("\n[[acquisition_exec.rule]]\nname = %s\nreason = %s\nargv = %s\n",
		input.TOMLString(rule.Name), input.TOMLString(rule.Reason), input.TOMLList(rule.Argv))
	text += patternsText("flags", rule.Flags) + patternsText("args", rule.Args)
	if rule.Network {
		text += "network = true\n"
	}
	return text
}

// patternsText wraps a preset's patterns, as literal strings so that they read as they match.
func patternsText(key string, patterns []string) string {
	if len(patterns) == 0 {
		return ""
	}
	text, line := key+" = [\n", " "
	for _, pattern := range patterns {
		if len(line)+len(pattern) > 74 && line != " " {
			text, line = text+line+"\n", " "
		}
		line += " '" + pattern + "',"
	}
	return text + line + "\n]\n"
}
