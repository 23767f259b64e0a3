package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
)

// Its hook is hooks/ava.js.
var avaRunner = runner{
	name:    Ava,
	flagsAt: afterProgram("ava"),
	hook:    &nodeHook,

	selectArgs: func(tests []record.Case) []string {
		// ava's versions escape these differently. A wildcard in their place matches in all of them.
		wildcards := strings.NewReplacer("!", "*", `\`, "*")
		var words []string
		for _, title := range selectors(tests) {
			words = append(words, "--match="+wildcards.Replace(title))
		}
		return words
	},
	hookSelects: true,

	presets: func() []Preset {
		return nodeRules("ava", allowedWords{
			flags: []string{
				"-s", "--serial", "-v", "--verbose", "-t", "--tap", "--fail-fast", "--no-worker-threads", "-m=.+",
				"--match=.+", "-c=" + number, "--concurrency=" + number, `-T=\d+m?s?`, `--timeout=\d+m?s?`,
			},
			args: []string{localPath},
		})
	},
}
