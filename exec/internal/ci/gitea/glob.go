package gitea

import (
	"regexp"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const (
	maxPatterns   = 200
	maxGlobLength = 1024
)

// compileGlob reads a required context as Gitea does: * and ? cross slashes, and there are [sets] and {a,b}.
func compileGlob(glob string) (*regexp.Regexp, error) {
	if len(glob) > maxGlobLength {
		return nil, record.Because(record.Incomplete, "a pattern is past the limit of %d bytes", maxGlobLength)
	}
	// A token is an escaped character, a set, or any one character.
	tokens := regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])+\]|.`)
	var expression strings.Builder
	openBraces := 0
	for _, token := range tokens.FindAllString(glob, -1) {
		switch {
		case token == "*":
			expression.WriteString(".*")
		case token == "?":
			expression.WriteString(".")
		case token == "{":
			openBraces++
			expression.WriteString("(?:")
		case token == "}" && openBraces > 0:
			openBraces--
			expression.WriteString(")")
		case token == "," && openBraces > 0:
			expression.WriteString("|")
		case token == "[" || token == `\`:
			return nil, badGlob(glob)
		case strings.HasPrefix(token, "[!"):
			expression.WriteString("[^" + token[2:])
		case strings.HasPrefix(token, "["):
			expression.WriteString(token)
		default:
			expression.WriteString(regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		}
	}
	pattern, err := regexp.Compile("^(?s:" + expression.String() + ")$")
	if err != nil {
		return nil, badGlob(glob)
	}
	return pattern, nil
}

func badGlob(glob string) error {
	return record.Because(record.Incomplete, "the required pattern %q is not a valid glob", glob).
		Try("mend it in the branch's protection")
}
