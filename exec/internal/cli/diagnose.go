package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question/diagnose"
)

// diagnoseLine is the command line of `diagnose`.
type diagnoseLine struct {
	attemptFlags
	question diagnose.Diagnose
	request  gate.Request
}

func newDiagnoseLine(flags *pflag.FlagSet) *diagnoseLine {
	l := &diagnoseLine{question: diagnose.Diagnose{MaxRuns: diagnose.DefaultMaxRuns}}
	l.define(flags)
	l.defineOutput(flags)
	defineRunFlags(flags, &l.request)
	defineArtifactFlags(flags, &l.request)
	defineJobs(flags, &l.request)
	q := &l.question
	textFlag(flags, "test", "PATTERN", "follow the tests whose names match, in RE2", l.setTest)
	stringFlag(flags, &q.At, "at", "REV", "run that commit's files, not the working tree")
	defineCarry(flags, &q.Carry)
	countFlag(flags, &q.MaxRuns, "max-runs", "give up after N runs (default: 200)", 1, diagnose.MostRuns)
	return l
}

func (l *diagnoseLine) setTest(text string) (err error) {
	if len(text) > maxPatternBytes {
		return fmt.Errorf("the limit is %d bytes", maxPatternBytes)
	}
	l.question.Test, err = regexp.Compile(text)
	return err
}

// check completes the request from the words after --.
func (l *diagnoseLine) check(flags *pflag.FlagSet) error {
	argv, err := afterDashes(flags)
	switch {
	case err != nil:
		return err
	case argv == nil:
		return errors.New("diagnose needs `-- ARGV...`")
	case l.question.At == "" && len(l.question.Carry) > 0:
		return errors.New("--carry serves only --at")
	}
	l.request.Argv = argv
	return checkArtifactFlags(l.request)
}

func (a *app) diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose [flags] -- ARGV...",
		Short: "Say why a test is flaky: order, load, time zone or chance",
		Example: `  fornax-acquire-exec diagnose -- go test ./...
  fornax-acquire-exec diagnose --test test_login --at HEAD -- pytest`,
		DisableFlagsInUseLine: true,
	}
	line := newDiagnoseLine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error {
		return a.attemptProbe(line.attemptFlags, attempt.Rerun{Request: line.request, Question: line.question})
	})
	cmd.SetFlagErrorFunc(adviseDashes)
	return cmd
}
