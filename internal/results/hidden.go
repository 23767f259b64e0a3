package results

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// maxScriptWords bounds the words of a command that are taken for the names of scripts.
const maxScriptWords = 64

// hiddenRunner names a runner that the wrapper starts and whose exit code it throws away, or is "". If no test was
// counted either, the wrapper's exit code proves nothing. The scripts are only searched; no word of them is run.
func (r *Run) hiddenRunner(tree Checkout) record.Runner {
	if !r.invocation.IsWrapper() {
		return ""
	}
	script := r.wrapperScript(tree)
	options := shellOptions{errexit: setsErrexit().MatchString(script), pipefail: strings.Contains(script, "pipefail")}
	for line := range strings.Lines(script) {
		if runner := options.runnerHiddenBy(line); runner != "" {
			return runner
		}
	}
	return ""
}

// wrapperScript joins the recipes of make's target, or else the command's words and the shell scripts that they name.
func (r *Run) wrapperScript(tree Checkout) string {
	joinLines := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r\n", "\n")
	if r.invocation.IsMake() {
		target, _ := r.invocation.FirstOperand()
		return recipesOf(joinLines.Replace(tree.text(toolchain.Makefiles...)), target)
	}
	words := r.command.Argv[:min(len(r.command.Argv), maxScriptWords)]
	script := strings.Join(words, "\n") + "\n"
	for _, word := range words {
		text := tree.text(word)
		if strings.HasSuffix(word, ".sh") || shellShebang().MatchString(text) {
			script += text
		}
	}
	return joinLines.Replace(script)
}

var (
	shellShebang = lazy.Regexp(`^#!.*sh\b`)
	// shellCommand matches one command of a line, and the operator after it. `2>&1` is part of the command.
	shellCommand = lazy.Regexp(`((?:>&|&>|[^|;&])+)(\|\||&&|[|;&]|$)`)
	// passesStatusOn matches the ways in which the rest of a line can still fail for a command that did.
	passesStatusOn = lazy.Regexp(`\b(exit|false|return|die)\b|\$\?|PIPESTATUS`)
	// endsBlock matches what follows a `;` that only closes a compound command.
	endsBlock   = lazy.Regexp(`^\s*(?:$|;|\}|fi\b|then\b|else\b|done\b)`)
	setsErrexit = lazy.Regexp(`(?:\bset|sh)\s+-[a-z]*e|errexit`)
)

// shellOptions are those that a script sets anywhere.
type shellOptions struct{ errexit, pipefail bool }

// runnerHiddenBy names a runner whose exit code one line of a script throws away, or is "".
func (o shellOptions) runnerHiddenBy(line string) record.Runner {
	command := strings.TrimLeft(line, " \t@+-")
	makeIgnoresErrors := strings.HasPrefix(line, "\t") && strings.Contains(line[:len(line)-len(command)], "-")
	if strings.HasPrefix(command, "#") {
		return ""
	}
	for _, at := range shellCommand().FindAllStringSubmatchIndex(command, maxScriptWords) {
		runner := runnerOf(command[at[2]:at[3]])
		if runner == "" {
			continue
		}
		if makeIgnoresErrors || o.hidesStatus(command[at[4]:at[5]], command[at[5]:]) {
			return runner
		}
	}
	return ""
}

// hidesStatus reports whether the operator after a command, and the rest of its line, lose its exit code.
func (o shellOptions) hidesStatus(operator, rest string) bool {
	if passesStatusOn().MatchString(rest) {
		return false
	}
	switch operator {
	case "||":
		return true
	case "|":
		return !o.pipefail || strings.Contains(rest, "||")
	case ";":
		return !endsBlock().MatchString(rest) && !o.errexit
	}
	return false
}

// onlyLists are the flags with which a runner runs no test.
var onlyLists = []string{
	"--version", "--help", "--list", "-list", "--collect-only", "--co", "--count", "-N", "--no-run", "--dry-run",
}

// runnerOf names the runner that a shell command starts, or is "".
func runnerOf(command string) record.Runner {
	words := strings.Fields(strings.TrimLeft(command, " \t({"))
	if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return slices.Contains(onlyLists, w) }) {
		return ""
	}
	return toolchain.Recognise(slices.Concat([]string{"env"}, words)).Runner() // env takes the assignments
}
