package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/acquire"
)

// ciLine is the command line of `ci`.
type ciLine struct {
	attemptFlags
	query acquire.Query
}

func newCILine(flags *pflag.FlagSet) *ciLine {
	l := &ciLine{}
	l.define(flags)
	evidenceFlag(flags, &l.query.Evidence)
	r := &l.query.Request
	flags.StringVar(&r.Commit, "commit", "", "the `SHA` to ask about, or HEAD")
	stringFlag(flags, &r.Repo, "repo", "OWNER/NAME", "which of allowed_ci_repos")
	listFlag(flags, &r.Require, "require", "NAME", "a check that must succeed")
	listFlag(flags, &r.Ignore, "ignore-check", "NAME", "a check that does not count")
	durationFlag(flags, &r.Wait, "wait", "poll for this long until CI has ended")
	durationFlag(flags, &r.Timeout, "timeout", "for each poll (default 30s)")
	return l
}

func (l *ciLine) probe(flags *pflag.FlagSet) (acquire.Probe, error) {
	if err := l.check(flags); err != nil {
		return nil, err
	}
	return l.query, nil
}

// check looks at the parsed command line as a whole.
func (l *ciLine) check(flags *pflag.FlagSet) error {
	command, err := afterDashes(flags, 0)
	if err != nil {
		return err
	}
	if command != nil || flags.Changed("commit") == flags.Changed("evidence") {
		return errors.New("ci needs one of --commit SHA and --evidence FILE")
	}
	return nil
}

func (a *app) ciCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ci [flags] (--commit SHA | --evidence FILE)",
		Short: "Ask GitHub whether CI is green for a commit",
		Example: `  fornax-acquire-exec ci --commit HEAD
  fornax-acquire-exec ci --commit 9fceb02 --require test --wait 10m`,
		DisableFlagsInUseLine: true,
	}
	line := newCILine(cmd.Flags())
	cmd.Args = func(*cobra.Command, []string) error { return line.check(cmd.Flags()) }
	cmd.RunE = a.action(func([]string) error { return a.attemptProbe(line.attemptFlags, line.query) })
	return cmd
}
