package results

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

var rspecFormat = format{
	name:          toolchain.RSpec,
	newParser:     func(r *Run) parser { return rspecParser{run: r} },
	startPrefixes: startingWithDigit(""),
	diagnostics: []diagnostic{
		cannotFetch("Could not find ", "Run `bundle install`"),
		cannotFetch("Bundler::GemNotFound"),
		cannotFetch("is not yet checked out", "`bundle install`"),
		cannotFetch("bundler: command not found: "),
		usageError("invalid option: ", "Please use --help for a listing of valid options"),
	},
	missing: missingGem,
}

var rspecTotals = lazy.Regexp(
	`^(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?(, \d+ errors? occurred outside of examples)?$`)

// An rspecParser reads the closing counts of an RSpec that its hook did not reach.
type rspecParser struct{ run *Run }

func (p rspecParser) read(l *line) lineMatch {
	totals := rspecTotals().FindStringSubmatch(l.text)
	if totals == nil {
		return unmatched
	}
	failed := atoi(totals[2])
	pending := atoi(totals[3])
	p.run.noteRunner(toolchain.RSpec)
	p.run.addTotal(toolchain.RSpec, "passed", atoi(totals[1])-failed-pending)
	p.run.addTotal(toolchain.RSpec, "failed", failed)
	p.run.addTotal(toolchain.RSpec, "pending", pending)
	if totals[4] != "" {
		p.run.buildFailed = true
	}
	return matched
}

func (rspecParser) end() string { return "" }

var (
	noRubyFile = lazy.Regexp(`cannot load such file -- (\S+)`)
	noGem      = lazy.Regexp(`Bundler::GemNotFound:\s+Could not find (?:gem ')?([\w.-]+)`)
)

// missingGem names a gem that Bundler lacks, or a file that could not be required and of which the checkout has
// no part.
func missingGem(text string, tree Checkout) string {
	if match := noGem().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	match := noRubyFile().FindStringSubmatch(text)
	if match == nil || hasAnyPrefix(match[1], "/", ".") || strings.HasSuffix(match[1], "_helper") {
		return ""
	}
	top, _, _ := strings.Cut(match[1], "/")
	if tree.has("lib/"+top, "lib/"+top+".rb", "spec/"+top, "spec/"+top+".rb") {
		return ""
	}
	return match[1]
}
