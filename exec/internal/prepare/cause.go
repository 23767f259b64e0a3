package prepare

import (
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/termtext"
)

// maxCause is how many characters of a step's output a message quotes.
const maxCause = 240

// cause is the line of a failed step's output that best says why, or "" if it printed nothing. It is only for people
// to read, and decides nothing.
func cause(output string) string {
	isEnd := func(c rune) bool { return c == '\n' || c == '\r' }
	lines := slices.DeleteFunc(strings.FieldsFunc(output, isEnd), regexp.MustCompile(saysNothing).MatchString)
	if len(lines) == 0 {
		return ""
	}
	chosen := lines[len(lines)-1]
	for _, pattern := range causePatterns {
		if at := slices.IndexFunc(lines, regexp.MustCompile(pattern).MatchString); at >= 0 {
			chosen = lines[at]
			break
		}
	}
	return termtext.Shorten(strings.Join(strings.Fields(chosen), " "), maxCause)
}

// saysNothing matches blank lines, warnings, and what npm and make print around an error.
const saysNothing = `^\s*$|^(?i:\s*(npm )?warn(ing)?\b)|^g?make(\[\d+\])?: (Leaving|\*\*\* \[)|` +
	`^npm (error|ERR!)\s*($|(code|errno|syscall|path) |A complete log)`

// causePatterns match a line that gives a cause, the most telling first.
var causePatterns = []string{
	// CMake gives the cause below a line that only says where.
	`^  (Could NOT find |Could not find a package configuration file|No CMAKE_\w+ could be found)`,
	compilerError,
	`^[\w.]+(Error|Exception): `,
	`(?i)^\W*(npm |cmake )?(error|fatal|err)(\b|_)`,
}
