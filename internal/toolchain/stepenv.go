package toolchain

import (
	"maps"
	"slices"
)

// A StepKind is a program, and then words that a step has anywhere after it. The empty kind is every step.
type StepKind []string

// The kinds of step that are meant to run none of the checkout's code.
var (
	AnyStep     = StepKind{}
	CargoFetch  = StepKind{"cargo", "fetch"}
	PnpmInstall = StepKind{"pnpm", "--ignore-scripts"}
	yarnInstall = StepKind{"yarn", "--ignore-scripts"}
	uvSync      = StepKind{"uv", "sync", "--no-build"}
)

// Matches reports whether argv is a step of this kind.
func (k StepKind) Matches(argv []string) bool {
	if len(k) == 0 {
		return true
	}
	absent := func(word string) bool { return !slices.Contains(argv, word) }
	return program(argv) == k[0] && !slices.ContainsFunc(k[1:], absent)
}

// stepVariables outrank the settings by which a checkout would have a tool run code. adr/7-keep.md explains each.
var stepVariables = []struct {
	kind StepKind
	env  map[string]string
}{
	{AnyStep, map[string]string{
		"COREPACK_ENV_FILE":                  "0",
		"COREPACK_ENABLE_UNSAFE_CUSTOM_URLS": "0",
		"MISE_SAFE":                          "1",
		"MISE_TRUSTED_CONFIG_PATHS":          "/dev/null",
		"MISE_YES":                           "0",
		"pnpm_config_pm_on_fail":             "ignore",
	}},
	{CargoFetch, map[string]string{
		"CARGO_ENCODED_RUSTFLAGS": "",
	}},
	{PnpmInstall, map[string]string{
		"GIT_ALLOW_PROTOCOL":    "none",
		"npm_config_userconfig": "~/.npmrc",
	}},
	{yarnInstall, map[string]string{
		"GIT_ALLOW_PROTOCOL":  "none",
		"GIT_DIR":             "/dev/null", // .yarnrc can put Yarn's clones, and so their settings, in the checkout
		"YARN_IGNORE_PATH":    "1",
		"YARN_IGNORE_SCRIPTS": "true",
	}},
	{uvSync, map[string]string{
		"UV_NO_INSTALL_LOCAL": "1",
	}},
}

// StepVariables are those for a step that fetches or keeps. They are no part of a preset, so that they
// also hold for the rules that a config already has.
func StepVariables(argv []string) map[string]string {
	env := map[string]string{}
	for _, entry := range stepVariables {
		if entry.kind.Matches(argv) {
			maps.Copy(env, entry.env)
		}
	}
	return env
}

// OfflineVariables are those for a step or a command that lacks the whole network. No step downloads the
// pnpm that a checkout asks for, so the host's must do. In a tree that names pnpm, any wrapper may start it.
// Other trees are spared the variables, since npm warns of one.
func OfflineVariables(argv []string, treeNamesPnpm bool) map[string]string {
	if program(argv) != "pnpm" && !treeNamesPnpm {
		return nil
	}
	return map[string]string{
		"pnpm_config_pm_on_fail":                     "ignore",
		"npm_config_manage_package_manager_versions": "false", // its name before pnpm 11
		// Before a script, pnpm installs what is missing, and would try for a minute.
		"pnpm_config_fetch_retries": "0",
	}
}
