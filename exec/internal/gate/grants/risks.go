package grants

import (
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/toolchain"
)

// Shells run whatever script they are given.
var Shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh", "pwsh"}

// launchers run whatever their next words say. Each is a program and, where the program alone is
// not the whole story, the words after which the choice is still open.
var launchers = []string{
	"env", "sudo", "doas", "su", "xargs", "nice", "nohup", "setsid", "stdbuf", "time", "timeout", "watch", "busybox",
	"chroot", "unshare", "nsenter", "strace", "ssh", "find", "awk", "perl", "ruby", "php", "java", "deno", "make",
	"python -c", "python -m", "node -e", "npx", "bunx", "pnpx", "uvx", "git -c", "go run", "go tool", "cargo run",
	"npm exec", "npm run", "pnpm exec", "pnpm dlx", "yarn dlx", "uv run", "poetry run", "pipenv run", "bundle exec",
	"docker run", "docker exec", "kubectl exec",
}

// Launches reports whether a command that starts with these words can still choose what to run.
func Launches(words []string) bool {
	program := strings.TrimRight(filepath.Base(words[0]), "0123456789.")
	operands := slices.DeleteFunc(slices.Clone(words[1:]), choosesNoProgram)
	if slices.Contains(Shells, program) {
		return len(operands) == 0
	}
	for _, launcher := range launchers {
		name, verb, _ := strings.Cut(launcher, " ")
		if name != program {
			continue
		}
		if len(operands) > 0 && operands[0] == verb {
			operands = operands[1:]
		}
		if len(operands) == 0 || verb == "" && Launches(operands) {
			return true
		}
	}
	return false
}

// choosesNoProgram reports whether a word is a flag, a VAR=value, or a time as in `timeout 10s`.
func choosesNoProgram(word string) bool {
	isTime := strings.Trim(word, "0123456789smh") == "" && word != "sh"
	return strings.HasPrefix(word, "-") || strings.Contains(word, "=") || isTime
}

// OpenEnded reports whether the rule lets the command choose any program or script to run.
func (r Rule) OpenEnded() bool {
	if !Launches(r.Argv) {
		return false
	}
	var patterns []string
	if !toolchain.Starts(r.Argv) { // the other words of `node --test` are the tests
		patterns = slices.Clone(r.Args)
	}
	for _, flag := range []string{"-c", "-lc", "-e", "-m"} {
		patterns = append(patterns, r.valuesOf(flag)...)
	}
	return matches(patterns, "id") || matches(patterns, "curl x | sh")
}

// RunsCheckoutWarning is said of a step that RunsCheckout, wherever it is given hosts.
const RunsCheckoutWarning = "runs the checkout's code, which can send its hosts whatever the sandbox shows"

// RunsCheckout reports whether the step is Maven or Gradle, which cannot download without running the checkout's code.
func (s Step) RunsCheckout() bool {
	return slices.ContainsFunc(s.Argv, func(word string) bool {
		return slices.Contains([]string{"mvn", "mvnw", "gradle", "gradlew"}, filepath.Base(word))
	})
}
