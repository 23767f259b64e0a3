package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// launchers run the command that follows their own words and flags.
var launchers = [][]string{
	{"env"}, {"nice"}, {"npx"}, {"bunx"}, {"php"},
	{"npm", "exec"}, {"pnpm", "exec"}, {"yarn", "exec"}, {"bundle", "exec"},
	{"uv", "run"}, {"poetry", "run"}, {"pipenv", "run"}, {"pdm", "run"},
	{"go", "run"}, {"go", "tool"},
}

// valuedFlags are the launchers' flags whose value is the next word.
var valuedFlags = []string{
	"-u", "--unset", "-C", "--chdir", "-n", "-d", "-c", "-p", "--package", "-w", "--workspace", "--filter",
	"--with", "--with-editable", "--with-requirements", "--python", "--extra", "--group", "--only-group",
	"--no-group", "--project", "--directory", "--env-file", "--index", "--gemfile", "-modfile",
}

// An Invocation is what a command's words tell about the runners that it starts.
type Invocation struct {
	argv []string
	// direct is the runner that the words name, or nil. Its own words begin at start, and our flags go at flagsAt.
	direct         *runner
	start, flagsAt int
	// wrapper is set instead when the command may start any runner.
	wrapper *runner
}

// Recognise finds the runner or wrapper that a command starts, behind any launchers.
func Recognise(argv []string) Invocation {
	start := 0
	for {
		for _, r := range runners {
			if r.flagsAt != nil && r.flagsAt(argv[start:]) > 0 {
				return Invocation{argv: argv, direct: r, start: start, flagsAt: start + r.flagsAt(argv[start:])}
			}
		}
		own := launcherWords(argv[start:])
		if own == 0 {
			break
		}
		start += own
	}
	name := strings.TrimRight(program(argv[start:]), "0123456789.")
	for _, r := range runners {
		if slices.Contains(r.wrappers, name) {
			return Invocation{argv: argv, wrapper: r, start: start}
		}
	}
	isScript := strings.Contains(argv[start], "/")
	if isScript || start > 0 {
		return Invocation{argv: argv, wrapper: &shellWrappers, start: start}
	}
	return Invocation{argv: argv}
}

// Runner is the test runner that the words name, or "".
func (inv Invocation) Runner() record.Runner {
	if inv.direct == nil {
		return ""
	}
	return inv.direct.name
}

// WritesReport reports whether the runner is asked for the JUnit file ReportName.
func (inv Invocation) WritesReport() bool { return inv.direct != nil && inv.direct.reportFlag != "" }

// IsWrapper reports whether the command may start any runner.
func (inv Invocation) IsWrapper() bool { return inv.wrapper != nil }

// IsMake reports whether the command is make.
func (inv Invocation) IsMake() bool { return inv.wrapper == &makeWrapper }

// FirstOperand is the program's first word that is no flag or assignment, such as make's target.
func (inv Invocation) FirstOperand() (word string, found bool) {
	at := nextOperand(inv.argv, inv.start+1)
	if at == len(inv.argv) {
		return "", false
	}
	return inv.argv[at], true
}

// Starts reports whether the words name a test runner.
func Starts(argv []string) bool { return Recognise(argv).direct != nil }

// launcherWords counts the words before the command that argv launches. It is 0 if argv launches none.
func launcherWords(argv []string) int {
	for _, launcher := range launchers {
		if program(argv) != launcher[0] {
			continue
		}
		at := nextOperand(argv, 1)
		if len(launcher) > 1 {
			if at == len(argv) || argv[at] != launcher[1] {
				continue
			}
			at = nextOperand(argv, at+1)
		}
		if at < len(argv) {
			return at
		}
	}
	return 0
}

// nextOperand finds the first word from at on that is no flag, flag's value or assignment, or else the end.
func nextOperand(argv []string, at int) int {
	for at < len(argv) {
		switch word := argv[at]; {
		case slices.Contains(valuedFlags, word):
			at += 2
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="):
			at++
		default:
			return at
		}
	}
	return len(argv)
}

// hooks are those that the command gets.
func (inv Invocation) hooks() []*hook {
	var hooks []*hook
	for _, r := range runners {
		wanted := inv.wrapper != nil || r == inv.direct && !r.hookOnlyBehindWrappers
		if wanted && r.hook != nil && !slices.Contains(hooks, r.hook) {
			hooks = append(hooks, r.hook)
		}
		mayStart := inv.wrapper != nil || r == inv.direct
		if mayStart && r.staleGuard != nil && !slices.Contains(hooks, r.staleGuard) {
			hooks = append(hooks, r.staleGuard)
		}
		if mayStart && r.innerHook != nil {
			hooks = append(hooks, r.innerHook)
		}
	}
	return hooks
}
