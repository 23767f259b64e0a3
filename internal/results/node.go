package results

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

var npmFormat = format{
	diagnostics: []diagnostic{
		cannotFetch("npm ", "request to http", "EAI_AGAIN"),
		cannotFetch("npm ", "request to http", "ENOTFOUND"),
		cannotFetch("npm ", "request to http", "ENETUNREACH"),
		cannotFetch("npm ", "code ENOTCACHED"),
		cannotFetch("npx canceled due to missing packages"),
		cannotFetch("but node_modules missing"),
		cannotFetch("ERR_PNPM_UNSUPPORTED_ENGINE"),
		cannotFetch("ERR_PNPM_BAD_PM_VERSION"),
		cannotFetch("Couldn't find the node_modules state file"),
		usageError("Missing script: "),
		usageError(`error toolchain.Command "`, `" not found.`),
		usageError("Could not read package.json"),
		foundNoTests("Error: no test specified"),
	},
	missing: missingNodeModule,
}

var (
	noNodeModule = lazy.Regexp(
		`(?:Cannot find (?:module|package) ['"]|Failed to (?:load url |resolve import "))([^'"\s]+)`)
	noProgram = lazy.Regexp(`(?m)^\S*sh: (?:\d+: |line \d+: )?(\S+): (?:command )?not found$`)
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

var jestFormat = format{
	name:          toolchain.Jest,
	newParser:     byTotals(toolchain.Jest, `^Tests: +(\d+ [a-z]+, )*\d+ total$|^No tests found, exiting with code`),
	mayPrintTAP:   true,
	startPrefixes: []string{"Tests:  ", "Test Suites: ", "Snapshots: ", "No tests found"},
	diagnostics: []diagnostic{
		cannotFetch("Validation Error:", "Preset ", " not found"),
		cannotFetch("Validation Error:", "Test environment ", " cannot be found"),
		cannotFetch("Validation Error:", "Module ", " option was not found"),
		usageError("Unrecognized option ", "Unrecognized CLI Parameter"),
		foundNoTests("No tests found, exiting with code"),
	},
}

var vitestFormat = format{
	name: toolchain.Vitest,
	newParser: byTotals(toolchain.Vitest,
		`^ +Tests  (\d+ .* \(\d+\)|no tests)$|^No test files found, exiting with code`),
	mayPrintTAP:   true,
	startPrefixes: []string{"      Tests  ", " Test Files  ", "  Snapshots  ", "No test files found"},
	diagnostics: []diagnostic{
		cannotFetch("MISSING DEPENDENCY"),
		usageError("CACError: "),
		foundNoTests("No test files found"),
	},
}

var mochaFormat = format{
	name:          toolchain.Mocha,
	newParser:     byTotals(toolchain.Mocha, `^  \d+ (passing \(\d+\w+\)|pending|failing)$`),
	mayPrintTAP:   true,
	startPrefixes: indentedCounts,
	diagnostics: []diagnostic{
		usageError("Error: Not enough arguments following: "),
		foundNoTests("Error: No test files found"),
	},
}

// Where the hook does not reach `node --test`, its TAP or its closing counts are read.
var nodeFormat = format{
	name:          toolchain.Node,
	newParser:     func(r *Run) parser { return nodeParser{run: r} },
	mayPrintTAP:   true,
	startPrefixes: []string{markPrefix + "node", "ℹ tests "},
	diagnostics:   []diagnostic{usageError("node: bad option: "), usageError("Could not find '")},
}

var nodeTotal = lazy.Regexp(`^ℹ ([a-z]+) (\d{1,9})$`)

// A nodeParser keeps the spec reporter's text, with what the tests print, from other parsers. It reads the closing
// counts, for when no process has loaded the hook.
type nodeParser struct{ run *Run }

func (n nodeParser) read(l *line) lineMatch {
	total := nodeTotal().FindStringSubmatch(l.text)
	switch {
	case total != nil && total[1] == "cancelled" && n.run.journal.hasReported(toolchain.Node):
		// It is also node's word for a file that was running when we stopped it. The hook tells of real failures.
		if total[2] != "0" {
			n.run.toolFailure = "node says that a test was cancelled"
		}
	case total != nil:
		n.run.noteRunner(toolchain.Node)
		n.run.addTotal(toolchain.Node, total[1], atoi(total[2]))
	case strings.HasPrefix(l.text, "ℹ duration_ms "):
		return matched
	case strings.HasPrefix(l.text, "ℹ tests "):
		return unmatched
	}
	return wantsMore
}

func (nodeParser) end() string { return "" }
