package results

import "fornax-acquire-exec/internal/lazy"

// closingFormat reads the line with which a runner sums up a failure, where a filter such as `| tail -1` has left
// nothing by which the runner's own parser would know its output.
var closingFormat = format{
	newParser: func(r *Run) parser { return closingParser{run: r} },
	startPrefixes: []string{
		"FAIL", "test result: FAILED", "Result: FAIL", "Errors while running CTest", "[INFO] BUILD FAILURE",
		"BUILD FAILED",
	},
}

var closingFailure = lazy.Regexp(`^(?:` +
	`FAIL` + // go
	`|FAILED \((?:failures|errors|unexpected successes|skipped|expected failures)=\d+.*\)` + // unittest
	`|FAILED \S+\.py::.*` + // pytest -qq
	`|test result: FAILED\. \d+ passed; .*` + // cargo
	`|Result: FAIL` + // prove
	`|Errors while running CTest` +
	`|\[INFO\] BUILD FAILURE` + // Maven
	`|BUILD FAILED in \d.*` + // Gradle
	`)$`)

type closingParser struct{ run *Run }

func (c closingParser) read(l *line) lineMatch {
	if !closingFailure().MatchString(l.text) {
		return unmatched
	}
	if c.run.toolFailure == "" {
		c.run.toolFailure = "the output sums up a failure that no result shows: " + c.run.maskedLine(l.text)
	}
	return matched
}

func (closingParser) end() string { return "" }
