package toolchain

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
)

// minitestRunner has no command of its own: ruby, rake or a script starts it. Its hook is hooks/minitest.rb.
var minitestRunner = runner{
	name: Minitest,
	hook: &hook{
		setEnv: func(env *environment) { env.extend("RUBYLIB", ":", env.path("ruby")) },
		// Whichever of minitest's two entry points is required, Ruby finds ours first.
		files: func(*environment) map[string]string {
			const load = "require_relative '%s'\nFornaxMinitest.load('%s')\n"
			return map[string]string{
				"ruby/fornax_minitest.rb":  source("minitest.rb"),
				"ruby/minitest.rb":         fmt.Sprintf(load, "fornax_minitest", "minitest"),
				"ruby/minitest/autorun.rb": fmt.Sprintf(load, "../fornax_minitest", "minitest/autorun"),
			}
		},
	},
	influentialEnv: []string{"TESTOPTS", "MT_CPU"},

	selectArgs:  func(tests []record.Case) []string { return []string{"--name=/^" + anyOf(tests) + "$/"} },
	hookSelects: true,

	presets: func() []Preset {
		words := allowedWords{args: []string{"TEST=" + localPath}}
		return onePreset("minitest",
			words.runnerRule("rake-test", "rake", "test"),
			words.runnerRule("bundle-exec-rake-test", "bundle", "exec", "rake", "test"))
	},
}
