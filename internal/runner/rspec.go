package runner

import (
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const rspecName record.Runner = "rspec"

// Its hook is hooks/rspec.rb.
var rspecRunner = runner{
	name: rspecName,
	at:   afterProgram("rspec"),
	hook: &hook{
		point: func(env *environment) {
			env.extend("SPEC_OPTS", " ", "--require "+termtext.Word(env.path("fornax_rspec.rb")))
		},
		files: func(*environment) map[string]string { return map[string]string{"fornax_rspec.rb": source("rspec.rb")} },
	},
	wraps:     []string{"bundle", "rake", "ruby"},
	toolchain: &rubyToolchain,
	steering:  []string{"SPEC_OPTS", "RUBYOPT", "RUBYLIB", "RAILS_ENV", "BUNDLE_GEMFILE", "BUNDLE_WITHOUT"},

	signs: []sign{
		cannotFetch("Could not find ", "Run `bundle install`"),
		cannotFetch("Bundler::GemNotFound"),
		cannotFetch("bundler: command not found: "),
		misused("invalid option: ", "Please use --help for a listing of valid options"),
	},
	missing: missingGem,

	only:        operands,
	hookNarrows: true,

	presets: func() []Preset {
		words := admitted{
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

var noRubyFile = pattern(`cannot load such file -- (\S+)`)

// missingGem names a file that could not be required and of which the checkout has no part.
func missingGem(text string, tree Checkout) string {
	match := noRubyFile().FindStringSubmatch(text)
	if match == nil || hasAnyPrefix(match[1], "/", ".") || strings.HasSuffix(match[1], "_helper") {
		return ""
	}
	top, _, _ := strings.Cut(match[1], "/")
	if tree.has("lib/"+top, "lib/"+top+".rb", "spec/"+top, "spec/"+top+".rb") {
		return ""
	}
	return match[1]
}
