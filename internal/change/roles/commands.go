package roles

import (
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

var (
	// launchers are the words that may stand before a program or its script.
	launchers = []string{
		"env", "exec", "time", "timeout", "[0-9]*", "if", "then", "else", "do", "source", ".", "$*", "run",
		"sh", "bash", "dash", "zsh", "python*", "pypy*", "node", "tsx", "ts-node", "babel-node", "bun", "deno",
		"ruby", "perl", "php", "npx", "pnpm", "yarn", "bundle", "uv", "poetry", "coverage", "c8", "nyc", "cross-env",
	}
	// fileOptions take a file of the runner's, whichever it is.
	fileOptions = []string{
		"--require", "--import", "--loader", "--experimental-loader", "--config", "--config-file", "--configuration",
		"--opts", "--options", "--file", "--makefile", "--reporter", "--reporters", "--test-reporter", "--env-file",
		"--setupFiles", "--setupFilesAfterEnv", "--globalSetup", "--test-global-setup", "--env", "--helper",
		"--bootstrap", "--rcfile", "--init-script", "--settings", "--ds", "-exec", "-toolexec", "-overlay",
	}
	// shortOptions do so only for some programs.
	shortOptions = map[string][]string{
		"-r": {"node", "mocha", "_mocha", "tape", "uvu", "ts-node", "rspec", "ruby"},
		"-c": {"jest", "vitest", "pytest*", "phpunit", "tox"},
		"-p": {"pytest*"},
		"-f": {"make", "gmake", "$(MAKE)", "nox", "rake"},
		"-s": {"mvn", "mvnw"},
		"-I": {"gradle", "gradlew"},
	}

	commandEnd  = lazy.Regexp(`[\n;&|]`)
	assignment  = lazy.Regexp(`^\w+=`)
	testingName = lazy.Regexp(`(?i)test|check|spec|\bci\b`)
)

// commands reads lines of shell, roughly.
func (f *finder) commands(dir, text string, runsHarness bool) {
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", `"`, "", `'`, "").Replace(text)
	for _, line := range commandEnd().Split(text, -1) {
		f.command(dir, strings.Fields(strings.TrimLeft(line, " \t@+-")), runsHarness)
	}
}

// command takes the files that a command's options name, and the script that it runs. Unless runsHarness is set, that
// script may be the program under test, and is taken only if it is sourced or its name speaks of testing.
func (f *finder) command(dir string, words []string, runsHarness bool) {
	options := map[string]bool{}
	awaitsProgram := true
	previous := ""
	for _, word := range words {
		if assignment().MatchString(word) {
			_, value, _ := strings.Cut(word, "=")
			if !strings.HasPrefix(value, "-") {
				continue
			}
			word = value // NODE_OPTIONS=--require
		}
		if option, value, found := strings.Cut(word, "="); found && strings.HasPrefix(option, "-") {
			previous = option
			word = value
		}
		switch {
		case slices.Contains(fileOptions, previous) || options[previous]:
			f.option(dir, word)
		case !awaitsProgram || strings.HasPrefix(word, "-"):
		case matchesAny(launchers, path.Base(word)):
		default:
			awaitsProgram = false
			if runsHarness || previous == "source" || previous == "." || testingName().MatchString(word) {
				f.script(dir, word)
			}
		}
		for option, programs := range shortOptions {
			options[option] = options[option] || matchesAny(programs, path.Base(word))
		}
		previous = word
	}
}

func (f *finder) option(dir, word string) {
	for _, name := range f.resolve(dir, word) {
		f.files[name] = true
		f.follow(name, func(text string) {
			f.settings(path.Dir(name), text)
			f.settings(dir, text)
			f.makefile(dir, text)
		})
	}
}

func (f *finder) script(dir, word string) {
	for _, name := range f.resolve(dir, word) {
		// A bare word, such as tap, is a program on the PATH, and not the product's tap.js or tap/index.js.
		isBare := !strings.ContainsAny(word, "./")
		if isBare && name != path.Join(dir, word) && path.Ext(name) != ".py" {
			continue
		}
		f.files[name] = true
		if !slices.Contains(sourceExtensions, path.Ext(name)) {
			f.follow(name, func(text string) { f.commands(dir, text, false) })
		}
	}
}

var (
	makeInclude = lazy.Regexp(`(?m)^[-s]?include[ \t]+(.*)`)
	makeRule    = lazy.Regexp(`(?m)^([^\s:=#][^:=\n]*):(?:[^=\n].*)?\n((?:(?:\t(?:.*\\\r?\n)*.*|#.*|\r?)\n)*)`)
)

// makefile takes what a makefile includes, and what it runs for a target that tests or that the command names.
func (f *finder) makefile(dir, text string) {
	for _, match := range makeInclude().FindAllStringSubmatch(text, -1) {
		for _, word := range strings.Fields(match[1]) {
			f.option(dir, word)
		}
	}
	for _, match := range makeRule().FindAllStringSubmatch(text+"\n", -1) {
		targets := match[1]
		if testingName().MatchString(targets) || slices.Contains(f.argv, targets) {
			f.commands(dir, match[2], true)
		}
	}
}
