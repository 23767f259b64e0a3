package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/internal/record"
)

func newCIFlags(flags *pflag.FlagSet) *probeFlags {
	p := newProbeFlags(flags, record.QueryCIStatus)
	r := &p.request.CI
	flags.StringVar(&r.Commit, "commit", "", "the `SHA` to ask about, or HEAD")
	stringFlag(flags, &r.Repo, "repo", "OWNER/NAME", "which of allowed_ci_repos")
	listFlag(flags, &r.Require, "require", "NAME", "a check that must succeed")
	listFlag(flags, &r.Ignore, "ignore-check", "NAME", "a check that does not count")
	durationFlag(flags, &r.Wait, "wait", "poll for this long until CI has ended")
	durationFlag(flags, &r.Timeout, "timeout", "for each poll (default 30s)")
	return p
}

// checkCI looks at the parsed command line of `ci` as a whole.
func checkCI(p *probeFlags, flags *pflag.FlagSet) error {
	command, err := afterDashes(flags, 0)
	if err != nil {
		return err
	}
	if command != nil || flags.Changed("commit") == (p.evidence != "") {
		return errors.New("ci needs one of --commit SHA and --evidence FILE")
	}
	return nil
}

func (a *app) ciCommand() *cobra.Command {
	return a.probeCommand(&cobra.Command{
		Use:   "ci [flags] (--commit SHA | --evidence FILE)",
		Short: "Ask GitHub whether CI is green for a commit",
		Example: `  fornax-acquire-exec ci --commit HEAD
  fornax-acquire-exec ci --commit 9fceb02 --require test --wait 10m`,
	}, newCIFlags)
}
