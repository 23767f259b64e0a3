package results

import (
	"encoding/hex"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

// The output of bats is TAP, to which the hook adds each test's file and tries.
var batsFormat = format{
	name:      toolchain.Bats,
	newParser: newTAPParser,
	diagnostics: []diagnostic{
		usageError("Error: Bad command line option", "Usage: bats"),
		usageError("Error: Must specify at least one <test>"),
		usageError("bats: ", " does not exist"),
	},
	missing: missingBatsLibrary,
}

// batsFocusWarning comes before the tests, on stderr.
const batsFocusWarning = "WARNING: This test run only contains tests tagged `bats:focus`!"

var noBatsLibrary = lazy.Regexp(`Could not find library '([^']+)'|Could not find '.*/(bats-\w+)/load`)

func missingBatsLibrary(text string, _ Checkout) string {
	if match := noBatsLibrary().FindStringSubmatch(text); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// A batsTry is what the hook tells before a test is tried.
type batsTry struct {
	number int
	test   test
}

var batsEscape = lazy.Regexp(`-[0-9a-f]{2}`)

// readBatsMark reads "bats TRY FUNCTION FILE". The function is "test_" and the test's name, encoded.
func readBatsMark(mark string) (batsTry, bool) {
	words := strings.SplitN(mark, " ", 4)
	if len(words) < 4 || words[0] != string(toolchain.Bats) {
		return batsTry{}, false
	}
	name := strings.ReplaceAll(strings.TrimPrefix(words[2], "test_"), "_", " ")
	name = batsEscape().ReplaceAllStringFunc(name, func(escape string) string {
		character, _ := hex.DecodeString(escape[1:]) // the pattern matched
		return string(character)
	})
	return batsTry{number: atoi(words[1]), test: test{suite: words[3], name: name}}, true
}
