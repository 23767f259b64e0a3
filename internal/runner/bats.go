package runner

import (
	"encoding/hex"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const batsName record.Runner = "bats"

// Its output is TAP, to which hooks/bats.bash adds each test's file and tries.
var batsRunner = runner{
	name: batsName,
	at:   afterProgram("bats"),
	hook: &hook{
		point: func(env *environment) {
			expandsToItself := strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`")
			env.offer("BASH_ENV", expandsToItself.Replace(env.path("bats.bash")))
		},
		files: func(*environment) map[string]string { return map[string]string{"bats.bash": source("bats.bash")} },
	},
	linger:   reportGrace, // it does not wait for its --report-formatter
	steering: []string{"BATS_LIB_PATH", "BATS_TEST_RETRIES", "BATS_TEST_TIMEOUT"},

	newParser: newTAPParser,
	signs: []sign{
		misused("Error: Bad command line option", "Usage: bats"),
		misused("Error: Must specify at least one <test>"),
		misused("bats: ", " does not exist"),
	},
	missing: missingBatsLibrary,

	only: func(tests []record.Case) []string { return []string{"--filter", "^" + anyOf(tests) + "$"} },

	presets: func() []Preset {
		words := admitted{
			flags: []string{
				"-r", "-t", "-T", "--recursive", "--tap", "--timing", "--print-output-on-failure", "-f=.+",
				"--filter=.+", `--filter-tags=[\w:,!-]+`, "-j=" + number, "--jobs=" + number,
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("bats", words.runnerRule("bats", "bats"))
	},
}

var noBatsLibrary = pattern(`Could not find library '([^']+)'|Could not find '.*/(bats-\w+)/load`)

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

var batsEscape = pattern(`-[0-9a-f]{2}`)

// readBatsMark reads "bats TRY FUNCTION FILE". The function is "test_" and the test's name, encoded.
func readBatsMark(mark string) (batsTry, bool) {
	words := strings.SplitN(mark, " ", 4)
	if len(words) < 4 || words[0] != string(batsName) {
		return batsTry{}, false
	}
	name := strings.ReplaceAll(strings.TrimPrefix(words[2], "test_"), "_", " ")
	name = batsEscape().ReplaceAllStringFunc(name, func(escape string) string {
		character, _ := hex.DecodeString(escape[1:]) // the pattern matched
		return string(character)
	})
	return batsTry{number: atoi(words[1]), test: test{suite: words[3], name: name}}, true
}
