package roles

import (
	"iter"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// values yields the groups of each match of a key, and the value after it, in JSON, a script, YAML, TOML or INI alike.
func values(key lazy.Pattern, text string) iter.Seq2[[]string, string] {
	return func(yield func([]string, string) bool) {
		done := 0
		for _, at := range key().FindAllStringIndex(text, -1) {
			if at[0] < done {
				continue
			}
			done = at[1] + valueLength(text[at[1]:])
			if !yield(key().FindStringSubmatch(text[at[0]:at[1]]), text[at[1]:done]) {
				return
			}
		}
	}
}

// nextKey matches a line that no longer belongs to the value above it.
var nextKey = lazy.Regexp(`^\n(?:[^ \t\r\n-]|[ \t]*["']?[\w-]+["']?(?::\s| =|="))`)

// valueLength finds the end of a value: outside its brackets, a comma, a closing bracket or the line of another key.
func valueLength(text string) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case strings.IndexByte(")]}", c) >= 0:
			depth--
			if depth < 0 {
				return i
			}
		case depth == 0 && (c == ',' || c == '\n' && nextKey().MatchString(text[i:])):
			return i
		}
	}
	return len(text)
}
