package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question/bisect"
)

// bisectLine is the command line of `bisect`.
type bisectLine struct {
	attemptFlags
	question bisect.Bisect
	request  gate.Request
}

func newBisectLine(flags *pflag.FlagSet) *bisectLine {
	l := &bisectLine{
		question: bisect.Bisect{Bad: "HEAD", Confidence: bisect.DefaultConfidence, MaxRuns: bisect.DefaultMaxRuns},
	}
	l.define(flags)
	l.defineOutput(flags)
	defineRunFlags(flags, &l.request)
	defineJobs(flags, &l.request)
	q := &l.question
	stringFlag(flags, &q.Good, "good", "REV", "a commit from before the failure")
	stringFlag(flags, &q.Bad, "bad", "REV", "a commit that fails (default: HEAD)")
	textFlag(flags, "confidence", "P", "how sure to be (default: 0.99)", l.setConfidence)
	countFlag(flags, &q.MaxRuns, "max-runs", "give up after N runs (default: 200)", 1, bisect.MostRuns)
	defineCarry(flags, &q.Carry)
	return l
}

func (l *bisectLine) setConfidence(text string) error {
	confidence, err := strconv.ParseFloat(text, 64)
	inRange := confidence >= 0.5 && confidence < 1 // false for NaN too
	if err != nil || !inRange {
		return errors.New("it must be at least 0.5 and less than 1, such as 0.99")
	}
	l.question.Confidence = confidence
	return nil
}

// check completes the request from the words after --.
func (l *bisectLine) check(flags *pflag.FlagSet) error {
	argv, err := afterDashes(flags)
	if err != nil {
		return err
	}
	if l.question.Good == "" || argv == nil {
		return errors.New("bisect needs --good REV and `-- ARGV...`")
	}
	l.request.Argv = argv
	return nil
}

func (a *app) bisectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect --good REV [flags] -- ARGV...",
		Short: "Find the commit that broke a test, even a flaky one",
		Example: `  fornax-acquire-exec bisect --good v1.4.0 -- go test -run TestParse ./parser
  fornax-acquire-exec bisect --good main~50 --carry node_modules -- npm test`,
		DisableFlagsInUseLine: true,
	}
	line := newBisectLine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error {
		return a.attemptProbe(line.attemptFlags, attempt.Rerun{Request: line.request, Question: line.question})
	})
	cmd.SetFlagErrorFunc(adviseDashes)
	return cmd
}
