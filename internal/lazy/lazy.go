// Package lazy compiles regular expressions at their first use. Each run starts this binary again, and would otherwise
// pay for all of them.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern returns the same regular expression each time.
type Pattern func() *regexp.Regexp

// Regexp is regexp.MustCompile, put off.
func Regexp(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
