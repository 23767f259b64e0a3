package results

import (
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

var rspecFormat = format{
	name: toolchain.RSpec,
	diagnostics: []diagnostic{
		cannotFetch("Could not find ", "Run `bundle install`"),
		cannotFetch("Bundler::GemNotFound"),
		cannotFetch("bundler: command not found: "),
		usageError("invalid option: ", "Please use --help for a listing of valid options"),
	},
	missing: missingGem,
}

var noRubyFile = pattern(`cannot load such file -- (\S+)`)

// missingGem names a file that could not be required and of which the checkout has no part.
func missingGem(text string, tree Checkout) string {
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
