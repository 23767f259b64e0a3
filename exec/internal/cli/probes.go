package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/acquire"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/evidence"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// probeFlags is the command line of `rerun` or `ci`, typed or in a sequence's step.
type probeFlags struct {
	attemptFlags
	request  acquire.Request
	evidence string
	fromRepo bool
}

func newRerunFlags(flags *pflag.FlagSet) *probeFlags {
	p := newProbeFlags(flags, record.RerunTest)
	r := &p.request.Rerun
	stringFlag(flags, &r.Dir, "cwd", "DIR", "run here, inside an allowed root")
	durationFlag(flags, &r.Timeout, "timeout", "for each run (default: the rule's, or 10m)")
	countFlag(flags, &r.Repeat, "repeat", "run N times, to find flaky tests", 1, rerun.MaxRepeat)
	stringFlag(flags, &r.JUnit, "junit", "GLOB", "read results from the run's JUnit files")
	flags.BoolVar(&p.fromRepo, "from-repo", false, "run the commands in .fornax-exec.toml")
	flags.BoolVar(&p.trust, "trust-repo-config", false, `allow --from-repo once, if repo_trust = "flag"`)
	return p
}

func newProbeFlags(flags *pflag.FlagSet, probe record.Probe) *probeFlags {
	p := &probeFlags{request: acquire.Request{Probe: probe, Rerun: rerun.Request{Dir: "."}}}
	p.define(flags)
	stringFlag(flags, &p.evidence, "evidence", "FILE", "take the target from Fornax evidence")
	return p
}

// check looks at the parsed command line as a whole.
func (p *probeFlags) check(flags *pflag.FlagSet) (err error) {
	if p.request.Rerun.Argv, err = afterDashes(flags, 0); err != nil {
		return err
	}
	typed, fromEvidence := p.request.Rerun.Argv != nil, p.evidence != ""
	switch {
	case p.request.Probe == record.QueryCIStatus && (typed || flags.Changed("commit") == fromEvidence):
		return errors.New("ci needs one of --commit SHA and --evidence FILE")
	case p.request.Probe == record.RerunTest && (typed != fromEvidence == p.fromRepo || typed && fromEvidence):
		return errors.New("rerun needs one of `-- ARGV...`, --evidence FILE and --from-repo")
	case p.trust && !p.fromRepo:
		return errors.New("--trust-repo-config serves only --from-repo")
	}
	return nil
}

func (a *app) probeCommand(cmd *cobra.Command, define func(*pflag.FlagSet) *probeFlags) *cobra.Command {
	p := define(cmd.Flags())
	cmd.DisableFlagsInUseLine = true
	cmd.Args = func(cmd *cobra.Command, _ []string) error { return p.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error {
		return a.attempt(p.attemptFlags, func(ctx context.Context, e *acquire.Executor) *record.Record {
			if p.fromRepo {
				return e.RunSequence(ctx, acquire.Sequence{Dir: p.request.Rerun.Dir, Steps: commandsOf(p.request)})
			}
			if p.evidence != "" {
				p.request.Evidence = func(picker *evidence.Picker) error { return readEvidence(ctx, p.evidence, picker) }
			}
			return e.Attempt(ctx, p.request)
		})
	})
	return cmd
}

func readEvidence(ctx context.Context, name string, picker *evidence.Picker) error {
	text, err := interruptibly(ctx, func() ([]byte, error) { return input.StreamText(name, evidence.MaxFile) })
	if err == nil {
		err = picker.Read(text)
	}
	if err != nil && ctx.Err() == nil {
		return record.Because(record.EvidenceInvalid, "--evidence %s: %v", name, err)
	}
	return err
}

func (a *app) rerunCommand() *cobra.Command {
	cmd := a.probeCommand(&cobra.Command{
		Use:   "rerun [flags] (-- ARGV... | --evidence FILE | --from-repo)",
		Short: "Rerun a checkout's tests in the sandbox",
		Example: `  fornax-acquire-exec rerun -- go test ./...
  fornax-acquire-exec rerun --repeat 10 -- pytest tests/test_login.py
  fornax-acquire-exec rerun --junit 'reports/*.xml' -- npm test
  fornax-acquire-exec rerun --cwd /srv/checkouts/api --evidence claim.json`,
	}, newRerunFlags)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Flags().NArg() > 0 {
			return fmt.Errorf("%w: a command and its own flags go after --", err)
		}
		return err
	})
	return cmd
}

func (a *app) runCommand() *cobra.Command {
	var flags attemptFlags
	cmd := &cobra.Command{
		Use:     "run NAME",
		Short:   "Run a sequence from .fornax-exec.toml",
		Example: "  fornax-acquire-exec run triage --dry-run\n  fornax-acquire-exec run triage",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || cmd.ArgsLenAtDash() >= 0 {
				return errors.New("run takes a sequence's name, and passes nothing on to its steps")
			}
			return nil
		},
		RunE: a.action(func(args []string) error {
			return a.attempt(flags, func(ctx context.Context, e *acquire.Executor) *record.Record {
				return e.RunSequence(ctx, acquire.Sequence{Dir: ".", Name: args[0], Steps: stepsOf(args[0])})
			})
		}),
	}
	flags.defineDryRun(cmd.Flags())
	return cmd
}
