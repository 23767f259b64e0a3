package cli

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record/document"
)

// rerunLine is the command line of `rerun`.
type rerunLine struct {
	attemptFlags
	commits  commitFlags
	rerun    attempt.Rerun
	failedID string
	fromRepo bool
}

func newRerunLine(flags *pflag.FlagSet) *rerunLine {
	l := &rerunLine{}
	l.define(flags)
	l.defineOutput(flags)
	l.commits.define(flags)
	r := &l.rerun.Request
	defineRunFlags(flags, r)
	defineRepeatFlags(flags, r)
	defineArtifactFlags(flags, r)
	stringFlag(flags, &l.failedID, "failed", "ID", "run only the tests that failed in that record, or in the last")
	evidenceFlag(flags, &l.rerun.Evidence)
	flags.BoolVar(&l.fromRepo, "from-repo", false, "run the commands in .fornax-exec.toml")
	flags.BoolVar(&l.trust, "trust-repo-config", false, `allow --from-repo once, if repo_trust = "flag"`)
	return l
}

// defineRunFlags defines what every verb that runs a command has.
func defineRunFlags(flags *pflag.FlagSet, r *gate.Request) {
	stringFlag(flags, &r.Dir, "cwd", "DIR", "run here, inside an allowed root")
	durationFlag(flags, &r.Timeout, "timeout", "for each run (default: the rule's, or 10m)")
	stringFlag(flags, &r.JUnit, "junit", "GLOB", "read results from the run's JUnit files")
}

func defineJobs(flags *pflag.FlagSet, r *gate.Request) {
	countFlag(flags, &r.Jobs, "jobs", "make up to N runs side by side", 1, gate.MaxJobs)
}

func defineRepeatFlags(flags *pflag.FlagSet, r *gate.Request) {
	countFlag(flags, &r.Repeat, "repeat", "run N times, to find flaky tests", 1, gate.MaxRepeat)
	defineJobs(flags, r)
	countFlag(flags, &r.MinTests, "min-tests", "no pass unless N tests passed", 0, math.MaxInt32)
}

func (l *rerunLine) probe(flags *pflag.FlagSet) (attempt.Probe, error) {
	if err := l.check(flags); err != nil {
		return nil, err
	}
	return l.rerun, nil
}

// check completes the rerun from the words after -- and the flags about commits.
func (l *rerunLine) check(flags *pflag.FlagSet) error {
	argv, err := afterDashes(flags)
	if err != nil {
		return err
	}
	sources := 0
	for _, given := range []bool{argv != nil || l.failedID != "", l.rerun.Evidence != nil, l.fromRepo} {
		if given {
			sources++
		}
	}
	if sources != 1 {
		return errors.New("rerun needs one of `-- ARGV...`, --evidence FILE and --from-repo, or --failed ID")
	}
	if l.trust && !l.fromRepo {
		return errors.New("--trust-repo-config serves only --from-repo")
	}
	if l.fromRepo && len(l.rerun.Request.Artifacts) > 0 {
		return errors.New("--artifact serves one command, and not --from-repo")
	}
	if err := checkArtifactFlags(l.rerun.Request); err != nil {
		return err
	}
	l.rerun.Request.Argv = argv
	l.rerun.Question, err = l.commits.question()
	return err
}

func (a *app) rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun [flags] (-- ARGV... | --failed ID | --evidence FILE | --from-repo)",
		Short: "Rerun a checkout's tests in the sandbox",
		Example: `  fornax-acquire-exec rerun -- go test ./...
  fornax-acquire-exec rerun --repeat 10 --jobs 2 -- pytest tests/test_login.py
  fornax-acquire-exec rerun --failed last
  fornax-acquire-exec rerun --junit 'reports/*.xml' -- ./run-tests
  fornax-acquire-exec rerun --against main -- npm test
  fornax-acquire-exec rerun --cwd /srv/checkouts/api --evidence claim.json`,
		DisableFlagsInUseLine: true,
	}
	line := newRerunLine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error { return a.rerun(line) })
	cmd.SetFlagErrorFunc(adviseDashes)
	return cmd
}

// adviseDashes explains a flag that was meant for the command to run.
func adviseDashes(cmd *cobra.Command, err error) error {
	if cmd.Flags().NArg() > 0 {
		return fmt.Errorf("%w: a command and its own flags go after --", err)
	}
	return err
}

func (a *app) rerun(line *rerunLine) error {
	probe := line.rerun
	if line.fromRepo {
		sequence := attempt.Sequence{Dir: probe.Request.Dir, Typed: probe, Parse: parseStep}
		return a.attempt(line.attemptFlags, func(ctx context.Context, e *attempt.Executor) *document.Record {
			return e.RunSequence(ctx, sequence)
		})
	}
	if line.failedID != "" {
		earlier, err := storedRecord(line.failedID)
		if err != nil {
			// No attempt is made, and an older attestation must not pass for its result.
			_, attestErr := attestationWriter(line.attest)
			return errors.Join(err, attestErr)
		}
		probe.Failed = earlier
	}
	return a.attemptProbe(line.attemptFlags, probe)
}
