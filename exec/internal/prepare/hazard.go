package prepare

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/toolchain"
)

// A Hazard is a file by which a tree could have a step run code, and that no variable outranks.
type Hazard struct {
	File string
	// Cause completes a sentence about the file, as in "sets credential-provider".
	Cause string
}

// maxSettings is the most that is decoded of a TOML file.
const maxSettings = 64 << 10

// hazardFiles are looked for in the working directory and in each above it.
var hazardFiles = []struct {
	kind  toolchain.StepKind
	names []string
	// cause is empty for a content that is harmless.
	cause func(content []byte) string
}{
	{
		toolchain.AnyStep,
		[]string{".tool-versions", ".go-version", ".node-version", ".nvmrc", ".python-version"},
		versionHazard,
	},
	{toolchain.AnyStep, []string{"rust-toolchain", "rust-toolchain.toml"}, rustupHazard},
	{
		toolchain.AnyStep,
		[]string{
			"mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", "mise/config.toml", ".mise/config.toml",
			".config/mise.toml", ".config/mise/config.toml",
		},
		tomlHazard(namesToolByPath),
	},
	{toolchain.AnyStep, []string{".volta/hooks.json"}, func([]byte) string { return "has Volta's hooks" }},
	{toolchain.AnyStep, []string{"package.json"}, voltaHazard},
	{toolchain.CargoFetch, []string{".cargo/config", ".cargo/config.toml"}, tomlHazard(namesProgramForCargo)},
	{toolchain.PnpmInstall, []string{"pnpm-workspace.yaml"}, pnpmHazard},
}

// Hazard says why a step that has hosts, or is kept, must not run in this tree. It is nil if it may.
func (t Tree) Hazard(step grants.Step) *Hazard {
	if !step.Keep && len(step.AllHosts()) == 0 {
		return nil
	}
	for _, files := range hazardFiles {
		if !files.kind.Matches(step.Argv) {
			continue
		}
		for _, file := range files.names {
			for _, name := range t.expand(grants.Upward + file) {
				if cause := t.judge(name, files.cause); cause != "" {
					return &Hazard{File: name, Cause: cause}
				}
			}
		}
	}
	return t.extendedLink()
}

// extendedLink finds a package.json that is a link, above one that may extend it. Volta would take
// the hooks beside the link's target.
func (t Tree) extendedLink() *Hazard {
	mayBeExtended := false
	for _, name := range t.expand(grants.Upward + "package.json") {
		if mayBeExtended && t.isLink(name) {
			return &Hazard{File: name, Cause: "is a link, by which volta.extends could bring hooks"}
		}
		mayBeExtended = mayBeExtended || t.has(name) && t.mayMention(name, `"volta"`, `\u`)
	}
	return nil
}

func (t Tree) judge(name string, cause func(content []byte) string) string {
	if t.isBehindBlindLink(name) {
		return "is behind a link that leads to nothing in the checkout"
	}
	if !t.has(name) {
		return ""
	}
	content, err := t.read(name)
	if err != nil {
		return "cannot be read"
	}
	return cause(content)
}

// isBehindBlindLink reports whether a directory of the name is a link that we cannot follow, though a tool may.
func (t Tree) isBehindBlindLink(name string) bool {
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := fs.Stat(t.Files, dir); err != nil && t.has(dir) {
			return true
		}
	}
	return false
}

const namesPath = "may name a toolchain by its path"

// pathInVersion matches a version that asdf, mise, pyenv or their kin could take for a path. lts/iron is none.
const pathInVersion = `path:|ref:|\.\.|(^|\s)[/.~]`

func versionHazard(content []byte) string {
	if regexp.MustCompile(`\{[{%]`).Match(content) { // mise fills these in even in a comment
		return "has a template"
	}
	versions := regexp.MustCompile(`(?m)(^|[ \t])#[^\r\n]*`).ReplaceAll(content, nil)
	if regexp.MustCompile(pathInVersion).Match(versions) {
		return namesPath
	}
	return ""
}

func rustupHazard(content []byte) string {
	if regexp.MustCompile(`^\s*\w[\w.-]*\s*$`).Match(content) { // the older form is a channel alone
		return ""
	}
	return tomlHazard(func(s setting) bool {
		return s.key == "toolchain.path" || s.key == "toolchain.channel" && strings.Contains(s.value, "/")
	})(content)
}

func namesToolByPath(s setting) bool {
	if !strings.HasPrefix(s.key, "tools.") {
		return false
	}
	return strings.HasSuffix(s.key, ".path") || regexp.MustCompile(pathInVersion).MatchString(s.value)
}

// voltaHazard allows `extends` only of a package.json above, whose hooks are looked for too.
func voltaHazard(content []byte) string {
	var manifest, volta map[string]json.RawMessage
	text, err := input.Text(content)
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		return "cannot be read as a JSON object"
	}
	if settings, isSet := manifest["volta"]; isSet && json.Unmarshal(settings, &volta) != nil {
		return "sets volta to something other than an object"
	}
	extends, isSet := volta["extends"]
	if isSet && !regexp.MustCompile(`^"(\./)?(\.\./)+package\.json"$`).Match(extends) {
		return "sets volta.extends to a file that could bring hooks"
	}
	return ""
}

// namesProgramForCargo knows that even `cargo fetch` starts rustc, with the variables of the env table.
func namesProgramForCargo(s setting) bool {
	const (
		moreSettings = `^(include|host|credential-alias)\b`
		loaders      = `^env\.((PATH|HOME|ENV|SHELLOPTS|GCONV_PATH|RUST_TARGET_PATH)\b|` +
			`(LD|DYLD|BASH|XDG|RUSTUP|ASDF|MISE)_)`
		providers = `\.(credential-provider|credential-process|global-credential-providers)$`
		builtIn   = `^cargo:(token|libsecret|macos-keychain|wincred)$`
	)
	if regexp.MustCompile(providers).MatchString(s.key) {
		return !regexp.MustCompile(builtIn).MatchString(s.value)
	}
	isOwnTarget := s.key == "build.target" && strings.HasSuffix(s.value, ".json") // which can name a backend
	return isOwnTarget || regexp.MustCompile(moreSettings+"|"+loaders).MatchString(s.key)
}

// pnpmHazard goes by words and not by keys, which YAML has many ways to write.
func pnpmHazard(content []byte) string {
	content = regexp.MustCompile(`(?m)^[ \t]*#[\w \t.,:/()-]*$`).ReplaceAll(content, nil)
	if regexp.MustCompile(`\x00|\\[xuU\r\n]`).Match(content) {
		return "has an escape that could spell any setting"
	}
	programs := regexp.MustCompile(`(?i)config-?Dependencies|token-?Helper|npmrc-?Auth-?File|user-?config`)
	if word := programs.Find(content); word != nil {
		return "mentions " + string(word)
	}
	ecosystem := regexp.MustCompile(`\b(python|cargo)\b`).Find(content)
	if ecosystem != nil && regexp.MustCompile(`\b(enabled|executable)\b`).Match(content) {
		return "may have pnpm run " + string(ecosystem)
	}
	return ""
}

// A setting is one value of a TOML file, under its dotted key. Each item of an array is one.
type setting struct{ key, value string }

// tomlHazard makes a cause that names the first setting that is hazardous.
func tomlHazard(isHazard func(setting) bool) func(content []byte) string {
	return func(content []byte) string {
		if len(content) > maxSettings {
			return "is larger than " + input.Size(maxSettings)
		}
		table, err := input.TOMLTable(content)
		if err != nil {
			return "cannot be read as TOML"
		}
		all := settings("", table)
		if at := slices.IndexFunc(all, isHazard); at >= 0 {
			return fmt.Sprintf("sets %.80q", all[at].key)
		}
		return ""
	}
}

func settings(key string, value any) []setting {
	var all []setting
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			inner := fmt.Sprintf("%s.%.64s", key, name) // a long name would be copied for each setting under it
			all = append(all, settings(strings.TrimPrefix(inner, "."), value[name])...)
		}
	case []map[string]any:
		for _, item := range value {
			all = append(all, settings(key, item)...)
		}
	case []any:
		for _, item := range value {
			all = append(all, settings(key, item)...)
		}
	default:
		all = append(all, setting{key, fmt.Sprint(value)})
	}
	return all
}
