package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// fornaxCommand is the root command, which with no verb takes the flags of Fornax's own executor.
func (a *app) fornaxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   program,
		Short: "Find out whether the tests pass and CI is green",
		Long: `Find out whether the tests pass and CI is green: rerun the tests in a sandbox or
ask CI, behind two deny-by-default gates, and get a signed JSON record.

With no command, the flags below serve a claim in Fornax.

Exit codes: 0 pass, 1 fail or flaky, 2 bad input, 3 inconclusive, 4 unavailable,
5 refused, 8 CI pending.`,
		Example: `  fornax-acquire-exec init --preset go
  fornax-acquire-exec rerun -- go test ./...
  fornax-acquire-exec --claim ID --session ID --rank 1`,
		SuggestionsMinimumDistance: 2,
	}
	var common attemptFlags
	var plan bool
	claim := attempt.Claim{Risk: "balanced", Dir: "."}
	seconds := 30
	flags := cmd.Flags()
	common.define(flags)
	stringFlag(flags, &claim.ID, "claim", "ID", "the claim to get evidence for")
	stringFlag(flags, &claim.Session, "session", "ID", "the claim's session")
	countFlag(flags, &claim.Rank, "rank", "the candidate of the plan", 0, math.MaxInt32)
	choiceFlag(flags, &claim.Probe, "probe", "in place of --rank", record.RerunTest, record.QueryCIStatus)
	choiceFlag(flags, &claim.Risk, "risk", "risk class, default first", "balanced", "strict", "lenient")
	stringFlag(flags, &claim.Repo, "repo", "OWNER/NAME", "which of allowed_ci_repos")
	stringFlag(flags, &claim.Commit, "commit", "SHA", "the commit, instead of the session's")
	stringFlag(flags, &claim.Dir, "cwd", "DIR", "run here; joined to the allowed roots")
	countFlag(flags, &seconds, "timeout-secs", "for the probe (default 30)", 1, int(grants.MaxDuration.Seconds()))
	flags.BoolVar(&plan, "plan", false, "list the candidates and what the gates say")

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		argv, err := afterDashes(flags)
		if err != nil {
			return unknownCommand(cmd, args[0])
		}
		claim.Argv = argv
		switch {
		case flags.NFlag() == 0 && len(args) == 0:
			return errors.New("give a command, such as init, rerun or ci")
		case claim.ID == "" || claim.Session == "":
			return errors.New("with no command, --claim and --session are needed")
		case !plan && flags.Changed("rank") == flags.Changed("probe"):
			return errors.New("give one of --rank and --probe, or --plan to see the candidates")
		case plan && common.format != "":
			return errors.New("--plan makes no record for --format to print")
		case claim.Argv != nil && claim.Commit != "" && !plan:
			return errors.New("give one of `-- ARGV...` and --commit")
		}
		return nil
	}
	cmd.RunE = a.action(func([]string) error {
		claim.Timeout = time.Duration(seconds) * time.Second
		if plan {
			return a.showPlan(claim)
		}
		return a.attempt(common, func(ctx context.Context, e *attempt.Executor) *document.Record {
			return e.Serve(ctx, claim)
		})
	})
	return cmd
}

func unknownCommand(root *cobra.Command, word string) error {
	if near := root.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", word, near[0])
	}
	return fmt.Errorf("unknown command %q", word)
}

func (a *app) showPlan(claim attempt.Claim) error {
	opinions, err := (&attempt.Executor{Redactor: a.redactor}).Survey(context.Background(), claim)
	if err != nil {
		return err
	}
	if a.wantsJSON() {
		return printJSON(map[string][]attempt.Opinion{"candidates": opinions})
	}
	a.say(os.Stdout, "%-5s %-26s %s", "RANK", "PROBE", "GATES")
	for _, opinion := range opinions {
		rank := "-"
		if opinion.Rank != nil {
			rank = strconv.Itoa(*opinion.Rank)
		}
		gates := "allow"
		if !opinion.Allowed {
			gates = string(opinion.Reason)
		}
		a.say(os.Stdout, "%-5s %-26s %s\n      %s",
			rank, termtext.Line(opinion.Probe), gates, termtext.Line(opinion.Message))
	}
	return nil
}
