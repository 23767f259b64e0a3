package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question/review"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record/document"
)

// reviewLine is the command line of `review`.
type reviewLine struct {
	attemptFlags
	comparing comparisonFlags
	question  review.Review
	request   gate.Request
	patchFile string
}

func newReviewLine(flags *pflag.FlagSet) *reviewLine {
	l := &reviewLine{question: review.Review{Budget: review.DefaultBudget}}
	l.define(flags)
	l.defineOutput(flags)
	l.comparing.define(flags)
	defineRunFlags(flags, &l.request)
	defineRepeatFlags(flags, &l.request)
	defineArtifactFlags(flags, &l.request)
	q := &l.question
	stringFlag(flags, &q.Base, "base", "REV", "what the change would be merged into (default: the default branch)")
	stringFlag(flags, &q.At, "at", "REV", "review that commit, not the working tree")
	stringFlag(flags, &l.patchFile, "patch", "FILE", "review that patch, applied to the base; - for standard input")
	flags.BoolVar(&q.NoMerge, "no-merge", false, "judge this side as it is, without merging it into the base")
	textFlag(flags, "expect", "WHAT", "no pass unless the change is a fix, or is tested (repeatable)", l.addExpectation)
	textFlag(flags, "budget", "TIME", "for trying the hunks of code; 0 tries none (default: 2m)", l.setBudget)
	defineCarry(flags, &q.Carry)
	return l
}

func (l *reviewLine) addExpectation(text string) error {
	expected := document.Expectation(text)
	if !slices.Contains(l.question.Expect, expected) {
		l.question.Expect = append(l.question.Expect, expected)
	}
	return input.OneOf("expect", document.Expectations, expected)
}

func (l *reviewLine) setBudget(text string) error {
	budget, err := time.ParseDuration(text)
	if err != nil || budget < 0 {
		return errors.New("it must be 0, or a time such as 90s or 10m")
	}
	l.question.Budget = budget
	return nil
}

// check completes the request from the words after --, and looks at the flags as a whole.
func (l *reviewLine) check(flags *pflag.FlagSet) error {
	argv, err := afterDashes(flags)
	switch {
	case err != nil:
		return err
	case argv == nil:
		return errors.New("review needs `-- ARGV...`")
	case l.patchFile != "" && (l.question.At != "" || l.question.NoMerge):
		return errors.New("a patch is applied to the base: give neither --at nor --no-merge with --patch")
	}
	if err := checkArtifactFlags(l.request); err != nil {
		return err
	}
	l.request.Argv = argv
	l.question.Options, err = l.comparing.options()
	return err
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [flags] -- ARGV...",
		Short: "Say whether a change should be believed",
		Example: `  fornax-acquire-exec review --expect fix -- go test ./...
  fornax-acquire-exec review --at origin/fix-login --carry node_modules -- npm test
  fornax-acquire-exec review --base v2.1 --patch fix.diff --budget 10m -- pytest`,
		DisableFlagsInUseLine: true,
	}
	line := newReviewLine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error { return a.review(line) })
	cmd.SetFlagErrorFunc(adviseDashes)
	return cmd
}

func (a *app) review(line *reviewLine) error {
	if line.patchFile != "" {
		patch, err := readPatch(line.patchFile)
		if err != nil {
			// No attempt is made, and an older attestation must not pass for its result.
			_, attestErr := attestationWriter(line.attest)
			return errors.Join(invalid("--patch: %w", err), attestErr)
		}
		line.question.Patch = patch
	}
	return a.attemptProbe(line.attemptFlags, attempt.Rerun{Request: line.request, Question: line.question})
}

// readPatch keeps every byte, since the files that a patch changes need not be UTF-8.
func readPatch(name string) ([]byte, error) {
	file, err := input.Stream(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	patch, err := input.Bytes(file, committree.MaxPatch)
	if err == nil && len(patch) == 0 {
		return nil, errors.New("it is empty")
	}
	return patch, err
}
