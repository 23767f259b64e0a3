package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
)

const template = `# fornax-acquire-exec runs nothing that both gates do not allow.
# Check this file with: fornax-acquire-exec doctor

# Gate 1, host policy: the kinds of side effect that are allowed. A rerun needs
# "process_spawn", and a CI query or a download "network_call". Fornax reads this table too.
[experiment]
allowed_side_effects = []

# A command's working directory must be inside one of these.
[acquisition]
allowed_roots = []

# Gate 2, executor grants: the repositories below, and the rules that follow.
[acquisition_exec]
allowed_ci_repos = []
# sandbox = "auto"      # or "required" (namespaces or nothing), "best-effort", "off"
# repo_trust = "never"  # or "ask", "flag": for commands in .fornax-exec.toml
# pass_env = []         # variables for the child, beyond those of toolchains
`

// lineWidth is where a list is wrapped.
const lineWidth = 100

// A tableText writes the keys of a table, and leaves out each that has its default.
type tableText struct{ strings.Builder }

func (t *tableText) line(key, value string) { t.WriteString(key + " = " + value + "\n") }

func (t *tableText) text(key, value string) {
	if value != "" {
		t.line(key, input.TOMLString(value))
	}
}

func (t *tableText) flag(key string, set bool) {
	if set {
		t.line(key, "true")
	}
}

func (t *tableText) variables(key string, values map[string]string) {
	if len(values) > 0 {
		t.line(key, inlineTable(values))
	}
}

func (t *tableText) list(key string, items []string) {
	if len(items) == 0 {
		return
	}
	var spelled []string
	for _, item := range items {
		spelled = append(spelled, readable(item))
	}
	if oneLine := "[" + strings.Join(spelled, ", ") + "]"; len(key)+len(oneLine) < lineWidth {
		t.line(key, oneLine)
		return
	}
	lines := []string{" "}
	for _, item := range spelled {
		if last := lines[len(lines)-1]; last != " " && len(last)+len(item) > lineWidth {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + item + ","
	}
	t.line(key, "[\n"+strings.Join(lines, "\n")+"\n]")
}

// readable spells a string as a literal where that saves escapes, so that a pattern reads as it matches.
func readable(item string) string {
	needsEscapes := func(c rune) bool { return c == '\'' || c < ' ' || c > '~' }
	if strings.ContainsAny(item, `\"`) && !strings.ContainsFunc(item, needsEscapes) {
		return "'" + item + "'"
	}
	return input.TOMLString(item)
}

// inlineTable is for a preset's variables, whose names need no quotes.
func inlineTable(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+" = "+input.TOMLString(values[name]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// entryText writes the keys that init and presets set.
func entryText(entry grants.Entry) string {
	var t tableText
	t.WriteString("\n[[acquisition_exec.rule]]\n")
	t.text("preset", entry.Preset)
	t.text("name", entry.Name)
	t.text("reason", entry.Reason)
	t.list("argv", entry.Argv)
	t.list("flags", entry.Flags)
	t.list("args", entry.Args)
	t.list("steps_of", entry.StepsOf)
	t.list("roots", entry.Roots)
	if entry.MinTests > 0 {
		t.line("min_tests", fmt.Sprint(entry.MinTests))
	}
	t.list("path", entry.Path)
	t.variables("env", entry.Env)
	t.flag("network", entry.Network)
	return t.String() + stepsText(entry.Prepare)
}

// SpellOut returns the rules that a preset stands for, as a config could have them.
func SpellOut(preset string) (string, error) {
	rules, err := grants.Entry{Preset: preset}.Rules()
	var text strings.Builder
	for _, rule := range rules {
		text.WriteString(entryText(grants.Entry{Rule: rule}))
	}
	return strings.TrimPrefix(text.String(), "\n"), err
}

func stepsText(steps []grants.Step) string {
	var t tableText
	for _, step := range steps {
		t.WriteString("\n[[acquisition_exec.rule.prepare]]\n")
		t.list("argv", step.Argv)
		t.list("command_words", step.CommandWords)
		t.text("script", string(step.Script))
		t.variables("env", step.Env)
		t.list("when", step.When)
		t.list("mentions", step.Mentions)
		t.list("unless", step.Unless)
		t.flag("optional", step.Optional)
		t.flag("keep", step.Keep)
		t.flag("warm", step.Warm)
		t.flag("needs_host", step.NeedsHost)
		t.flag("fetch", step.Fetch)
	}
	return t.String()
}

// forgeText is a table that can be appended to any config.
func forgeText(forge config.Forge) string {
	var t tableText
	t.WriteString("\n[[acquisition_exec.forge]]\n")
	t.text("kind", string(forge.Kind))
	t.text("api_url", forge.APIURL)
	t.list("repos", forge.Repos)
	t.text("token_env", forge.TokenEnv)
	return t.String()
}
