package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/ci/forge"
)

// ciLine is the command line of `ci`.
type ciLine struct {
	attemptFlags
	query attempt.Query
}

func newCILine(flags *pflag.FlagSet) *ciLine {
	l := &ciLine{}
	l.define(flags)
	evidenceFlag(flags, &l.query.Evidence)
	r := &l.query.Request
	flags.StringVar(&r.Commit, "commit", "", "the `SHA` to ask about, or HEAD")
	countFlag(flags, &r.PullRequest, "pr", "ask about this pull request's head, by its base's rules", 1, math.MaxInt32)
	stringFlag(flags, &r.Repo, "repo", "OWNER/NAME", "which of the allowed repositories")
	listFlag(flags, &r.Require, "require", "NAME", "a check that must succeed")
	textFlag(flags, "required-by", "BRANCH", "demand the checks that this branch requires", func(branch string) error {
		if r.RequiredBy != "" {
			return errors.New("it takes one branch")
		}
		r.RequiredBy = branch
		return forge.CheckBranchName(branch)
	})
	listFlag(flags, &r.Ignore, "ignore-check", "NAME", "a check that does not count")
	flags.BoolVar(&r.Logs, "logs", false, "add the end of each failed job's log")
	durationFlag(flags, &r.Wait, "wait", "poll for this long until CI has ended")
	durationFlag(flags, &r.Timeout, "timeout", "for each poll (default 30s)")
	return l
}

func (l *ciLine) probe(flags *pflag.FlagSet) (attempt.Probe, error) {
	if err := l.check(flags); err != nil {
		return nil, err
	}
	return l.query, nil
}

// check looks at the parsed command line as a whole.
func (l *ciLine) check(flags *pflag.FlagSet) error {
	command, err := afterDashes(flags)
	if err != nil {
		return err
	}
	targets := 0
	for _, name := range []string{"commit", "pr", "evidence"} {
		if flags.Changed(name) {
			targets++
		}
	}
	if command != nil || targets != 1 {
		return errors.New("ci needs one of --commit SHA, --pr N and --evidence FILE")
	}
	return nil
}

func (a *app) ciCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ci [flags] (--commit SHA | --pr N | --evidence FILE)",
		Short: "Ask GitHub, GitLab or Gitea whether CI is green for a commit",
		Example: `  fornax-acquire-exec ci --commit HEAD
  fornax-acquire-exec ci --commit 9fceb02 --require test --wait 10m
  fornax-acquire-exec ci --commit 9fceb02 --required-by main
  fornax-acquire-exec ci --pr 12 --logs`,
		DisableFlagsInUseLine: true,
	}
	line := newCILine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error { return a.attemptProbe(line.attemptFlags, line.query) })
	return cmd
}
