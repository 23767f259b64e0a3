// Package testname knows which parts of a test's name can move between runs. The rows of a parameterised test are named
// by their values, and those hold UUIDs, times, paths and row numbers.
package testname

import (
	"regexp"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// wildcard stands in a stable name for each part that may be made afresh.
const wildcard = "*"

var generated = lazy.Regexp(strings.Join([]string{
	`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`,         // a UUID
	`(\d{4}-\d\d-\d\d[T _])?\d\d?:\d\d:\d\d(\.\d+)?([ _]?m=\+\S+)?`, // a time
	`\b0x[[:xdigit:]]{6,}`,     // an address
	`[0-9a-f]{16,}`,            // a hash or a token
	`\d{10,}(\.\d+)?`,          // a timestamp, but not an issue's number
	`(/[\w.-]+)*/tmp/[\w./-]+`, // a temporary file
}, "|"))

// mayBeGenerated spares most names the search.
func mayBeGenerated(name string) bool {
	return strings.ContainsAny(name, "0123456789") || strings.Contains(name, "/tmp/")
}

// Stable is the name with a wildcard for each part that a run may have made afresh.
func Stable(name string) string {
	if !mayBeGenerated(name) {
		return name
	}
	return generated().ReplaceAllLiteralString(name, wildcard)
}

// Pattern is a regular expression for the names that have this one's stable name. All runners share its syntax.
func Pattern(name string) string {
	fixed := generated().Split(name, -1)
	for i, part := range fixed {
		fixed[i] = regexp.QuoteMeta(part)
	}
	return strings.Join(fixed, ".*")
}
