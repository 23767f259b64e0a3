package results

import "fornax-acquire-exec/internal/lazy"

var shellFormat = format{
	missing: missingRunner,
}

var noRunner = lazy.Regexp(`(?m)^\S*(?:sh:|make:|make\[\d+\]:|env:|python[\d.]*: No module named) ` +
	`(?:\d+: |line \d+: )?['‘]?(?:\S*/)?` +
	`(go|cargo|pytest|pytest-3|python3?|tox|uv|poetry|node|npm|npx|pnpm|yarn|jest|vitest|mocha|tape|mvn|gradle|ctest|` +
	`meson|gotestsum|ginkgo|ruby|rake|ava|jasmine|uvu|` +
	`bundle|rspec|php|phpunit|bats|prove)['’]?(?:: (?:[Cc]ommand )?not found|: No such file or directory)?$`)

// missingRunner names a runner that a wrapper could not find.
func missingRunner(text string, _ Checkout) string {
	if match := noRunner().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
