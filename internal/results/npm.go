package results

import (
	"strings"
)

var npmFormat = format{
	signs: []sign{
		cannotFetch("npm ", "request to http", "EAI_AGAIN"),
		cannotFetch("npm ", "request to http", "ENOTFOUND"),
		cannotFetch("npm ", "request to http", "ENETUNREACH"),
		cannotFetch("npm ", "code ENOTCACHED"),
		cannotFetch("npx canceled due to missing packages"),
		cannotFetch("but node_modules missing"),
		cannotFetch("Couldn't find the node_modules state file"),
		misused("Missing script: "),
		misused(`error toolchain.Command "`, `" not found.`),
		misused("Could not read package.json"),
		foundNoTests("Error: no test specified"),
	},
	missing: missingNodeModule,
}

var (
	noNodeModule = pattern(`(?:Cannot find (?:module|package) ['"]|Failed to (?:load url |resolve import "))([^'"\s]+)`)
	noProgram    = pattern(`(?m)^\S*sh: (?:\d+: |line \d+: )?(\S+): (?:command )?not found$`)
)

// missingNodeModule names a package, or a package's program, that is not installed.
func missingNodeModule(text string, tree Checkout) string {
	if match := noProgram().FindStringSubmatch(text); match != nil && !tree.has("node_modules") {
		if strings.Contains(tree.text("package.json"), `ependencies"`) {
			return match[1]
		}
	}
	match := noNodeModule().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	name := match[1]
	if _, installed, found := strings.Cut(name, "node_modules/"); found {
		return installed
	}
	top, _, _ := strings.Cut(name, "/")
	isOwn := hasAnyPrefix(name, ".", "/", "@/", "~", "#", "$", "file:") || tree.has(top, "src/"+top)
	if isOwn {
		return ""
	}
	return name
}
