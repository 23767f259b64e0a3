package toolchain

import "strings"

// Its hook is hooks/rspec.rb.
var rspecRunner = runner{
	name:    RSpec,
	flagsAt: afterProgram("rspec"),
	hook: &hook{
		setEnv: func(env *environment) {
			requireInRSpec(env, "fornax_rspec.rb")
			if env.seed != "" {
				env.extend("SPEC_OPTS", " ", "--order rand:"+string(env.seed))
			}
		},
		files: func(*environment) map[string]string {
			return map[string]string{"fornax_rspec.rb": source("rspec.rb")}
		},
	},
	staleGuard:     &rspecSources,
	wrappers:       []string{"bundle", "rake", "ruby"},
	toolchain:      &rubyToolchain,
	influentialEnv: []string{"SPEC_OPTS", "RUBYOPT", "RUBYLIB", "RAILS_ENV", "BUNDLE_GEMFILE", "BUNDLE_WITHOUT"},

	selectArgs:  operands,
	hookSelects: true,
	seedArgs:    withSeed("--order=rand:"),
	usual:       []string{"bundle", "exec", "rspec"},

	presets: func() []Preset {
		words := allowedWords{
			flags: []string{
				"-fd", "-fp", "-b", "--backtrace", "--fail-fast", "--color", "--no-color", "-e=.+", "--example=.+",
				`-t=~?[\w:-]+`, `--tag=~?[\w:-]+`, "--seed=" + number, `--order=[\w:]+`,
				"-f=progress|documentation|p|d", "--format=progress|documentation|p|d",
			},
			args: []string{localPath},
		}
		return onePreset("rspec",
			words.runnerRule("rspec", "rspec"),
			words.runnerRule("bundle-exec-rspec", "bundle", "exec", "rspec"))
	},
}

// requireInRSpec makes RSpec load one of the hooks' files.
func requireInRSpec(env *environment, name string) {
	quoted := strings.ReplaceAll(env.path(name), `'`, `'\''`)
	env.extend("SPEC_OPTS", " ", "--require '"+quoted+"'")
}

// rubyToolchain leaves out the credentials that lie beside a user's gems.
var rubyToolchain = Toolchain{
	Installs: []Install{
		{
			Variable: "RBENV_ROOT", Path: ".rbenv", Prefixes: []string{"versions/*"},
			Parts: []string{"bin", "libexec", "shims", "rbenv.d", "version"},
		},
		{Path: ".gem", Parts: []string{"ruby"}, Credentials: []string{"credentials"}},
		{Path: "$XDG_DATA_HOME/gem", Parts: []string{"ruby"}, Credentials: []string{"credentials"}},
		{Variable: "GEM_HOME", Parts: []string{"bin", "gems", "specifications", "extensions", "bundler", "plugins"}},
	},
	Variables: []string{"RBENV_VERSION"},
}
