// Package cli is the commands, their flags and what a person sees. It decides nothing about
// permission: every attempt goes through package acquire.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/termtext"
)

const program = "fornax-acquire-exec"

// An app is one invocation.
type app struct {
	build          document.Executor
	redactor       *redact.Redactor
	json           bool
	nonInteractive bool
	// started is set once the command line has parsed. An error before that is about usage.
	started bool
}

// An exitError ends the program with a code, after its message if it has one.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

func invalid(format string, args ...any) error {
	return exitError{record.ExitInvalid, fmt.Errorf(format, args...)}
}

// Main runs the command line and returns the exit code.
func Main(build document.Executor) int {
	a := &app{build: build, redactor: redact.New(os.Environ())}
	cmd, err := a.root().ExecuteC()
	if err == nil {
		return record.ExitOK
	}
	result := record.ResultOf(err)
	code := result.Reason.Meaning().Exit
	exit, hasCode := errors.AsType[exitError](err)
	switch {
	case hasCode && exit.err == nil:
		return exit.code
	case hasCode:
		code = exit.code
	case !a.started:
		code = record.ExitInvalid
		result.Hint = "see `" + cmd.CommandPath() + " --help`"
	}
	a.say(os.Stderr, "%s: %s", program, strings.TrimSpace(result.Message))
	if result.Hint != "" {
		a.say(os.Stderr, "hint: %s", result.Hint)
	}
	return code
}

// Command returns the command tree, for making manual pages.
func Command() *cobra.Command { return (&app{}).root() }

func (a *app) root() *cobra.Command {
	root := a.fornaxCommand()
	root.Version = a.build.Version + " (commit " + a.build.Commit + ")"
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON even on a terminal")
	root.PersistentFlags().BoolVar(&a.nonInteractive, "non-interactive", false,
		"never ask; what needs a yes is refused")
	root.AddCommand(
		a.initCommand(),
		a.doctorCommand(),
		a.rerunCommand(),
		a.reviewCommand(),
		a.bisectCommand(),
		a.diagnoseCommand(),
		a.ciCommand(),
		a.runCommand(),
		a.logCommand(),
		a.attestCommand(),
		a.verifyCommand(),
		a.keyCommand(),
		a.approvalsCommand(),
		a.cacheCommand(),
	)
	return root
}

// action marks where usage errors end.
func (a *app) action(run func(args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		a.started = true
		return run(args)
	}
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error {
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return fmt.Errorf("%s needs one of: %s", use, strings.Join(names, ", "))
	}
	cmd.AddCommand(commands...)
	return cmd
}

// safe makes any text fit to show.
func (a *app) safe(text string) string { return termtext.Block(a.redactor.String(text)) }

// say writes a line for a person.
func (a *app) say(to *os.File, format string, args ...any) {
	fmt.Fprintln(to, a.safe(fmt.Sprintf(format, args...)))
}

// wantsJSON reports whether stdout is for a program.
func (a *app) wantsJSON() bool { return a.json || !isTerminal(os.Stdout) }

func printJSON[T any](v T) error {
	line, err := termtext.JSON(v)
	if err != nil {
		return err
	}
	return toStdout(append(line, '\n'))
}
