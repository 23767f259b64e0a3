package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
	"fornax-acquire-exec/internal/termtext"
)

// A verification is what the verify command was asked to do.
type verification struct {
	files   []string
	keys    []string
	demands attest.Demands
}

func (a *app) verifyCommand() *cobra.Command {
	v := &verification{demands: attest.Demands{Verdicts: []record.Verdict{record.Pass}}}
	cmd := &cobra.Command{
		Use:   "verify FILE... --key PEM [flags] [-- ARGV...]",
		Short: "Check attestations, and that they say what you demand",
		Long: `Check attestations, and that they say what you demand. Words after -- are the
exact command that must have run, in the checkout's root unless --dir says
otherwise. It needs no config or home.

Weak evidence is refused until you admit it: a pass with no counted tests needs
its command after --, a run with no sandbox needs --tier process, and with
--commit an ignored file that could have taken part needs --carry.

For a fleet, give --key a directory with a HOST.pem for each host. Every one of
those hosts must then have answered, with its own key.`,
		Example: `  fornax-acquire-exec verify tests.att --key runner.pem --commit "$SHA" \
      --tier namespaces --max-age 24h -- go test ./...
  fornax-acquire-exec verify answers/*.att --key keys --nonce "$NONCE" -- go test ./...`,
		Args: func(cmd *cobra.Command, args []string) error { return v.takeWords(args, cmd.ArgsLenAtDash()) },
		RunE: a.action(func([]string) error {
			if len(v.files) > 1 || attest.NamesFleet(v.keys) {
				return a.verifyFleet(v)
			}
			return a.verifyOne(v)
		}),
	}
	listFlag(cmd.Flags(), &v.keys, "key", "PEM", "a public key to trust, or a directory with one for each host")
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
	defineDemands(cmd.Flags(), &v.demands)
	return cmd
}

// takeWords divides the words at the place of --, which is negative if there is none.
func (v *verification) takeWords(words []string, dashes int) error {
	v.files = words
	if dashes >= 0 {
		v.files = words[:dashes]
		v.demands.Argv = words[dashes:]
	}
	switch {
	case len(v.files) == 0 || dashes == len(words):
		return errors.New("verify takes a FILE or several, and a command after any --")
	case len(v.files) > attest.MaxHosts:
		return fmt.Errorf("more than the limit of %d files", attest.MaxHosts)
	case v.demands.Carry != nil && v.demands.Source != record.FromCommit && v.demands.Commit == "":
		return errors.New("--carry goes with --commit or --source commit")
	case v.demands.NoneLost && v.demands.Against == "":
		return errors.New("--none-lost goes with --against")
	}
	return nil
}

func defineDemands(flags *pflag.FlagSet, d *attest.Demands) {
	textFlag(flags, "verdict", "LIST", "accept these verdicts, or any (default pass)", func(text string) (err error) {
		d.Verdicts, err = parseVerdicts(text)
		return err
	})
	textFlag(flags, "max-age", "AGE", "demand an age of at most 90m, 12h, 7d...", func(text string) (err error) {
		d.MaxAge, err = parseAge(text)
		return err
	})
	textFlag(flags, "nonce", "TEXT", "demand the answer to the request that had this", func(text string) (err error) {
		d.Nonce, err = record.ParseNonce(text)
		return err
	})
	choiceFlag(flags, &d.Probe, "probe", "demand", record.Probes...)
	choiceFlag(flags, &d.Tier, "tier", "demand at least (default landlock)", record.Tiers...)
	shaFlag(flags, &d.Commit, "commit", "demand this commit, with a clean tree")
	choiceFlag(flags, &d.Source, "source", "demand code from", record.FromCommit, record.FromWorktree)
	listFlag(flags, &d.Carry, "carry", "PATH", "accept this path from the working tree")
	stringFlag(flags, &d.Dir, "dir", "DIR", "demand this directory of the checkout")
	countFlag(flags, &d.MinTests, "min-tests", "demand that at least N counted tests passed", 0, math.MaxInt32)
	shaFlag(flags, &d.Against, "against", "demand a comparison with this base")
	flags.BoolVar(&d.NoneLost, "none-lost", false, "with --against, refuse lost and weakened tests, even if admitted")
	textFlag(flags, "expect", "WHAT", "demand of the change: fix or tested (repeatable)", func(text string) error {
		d.Expect = append(d.Expect, document.Expectation(text))
		return input.OneOf("expect", document.Expectations, d.Expect...)
	})
	stringFlag(flags, &d.Repo, "repo", "OWNER/NAME", "demand a CI query of this repository")
	listFlag(flags, &d.Require, "require", "CHECK", "demand that this CI check counted and succeeded")
}

func parseVerdicts(text string) ([]record.Verdict, error) {
	if text == "any" {
		return record.Verdicts, nil
	}
	var verdicts []record.Verdict
	for word := range strings.SplitSeq(text, ",") {
		verdicts = append(verdicts, record.Verdict(word))
	}
	return verdicts, input.OneOf("verdict", record.Verdicts, verdicts...)
}

func shaFlag(flags *pflag.FlagSet, to *record.Commit, name, usage string) {
	textFlag(flags, name, "SHA", usage, func(text string) error {
		commit, ok := record.ParseCommit(text)
		if !ok {
			return errors.New("it must be 7 to 64 lower-case hex digits")
		}
		*to = commit
		return nil
	})
}

func notVerified(err error) error {
	return exitError{record.ExitFailed, fmt.Errorf("NOT VERIFIED: %w", err)}
}

func (a *app) verifyOne(v *verification) error {
	ring, err := attest.LoadKeyring(v.keys)
	if err != nil {
		return invalid("%w", err)
	}
	envelope, err := attest.ReadFile(v.files[0])
	if err != nil {
		return invalid("%s: %w", v.files[0], err)
	}
	verified, err := envelope.Open(ring)
	if err != nil {
		return notVerified(err)
	}
	if err := v.demands.Check(verified, time.Now()); err != nil {
		return notVerified(err)
	}
	r := verified.Record
	a.say(os.Stderr, "verified: %s, on %s", verified.Claim(), termtext.Word(r.Invocation.Host))
	if a.wantsJSON() {
		return report.WriteJSON(os.Stdout, r)
	}
	return a.writeReport(os.Stdout, report.Text(r, report.Options{Colour: wantsColour(os.Stdout)}))
}

// verifyFleet always prints the table: on stderr, if stdout is for a program.
func (a *app) verifyFleet(v *verification) error {
	roster, err := attest.LoadRoster(v.keys)
	if err != nil {
		return invalid("%w", err)
	}
	fleet := attest.VerifyFleet(v.files, roster, v.demands, time.Now())
	forPeople := os.Stdout
	if a.wantsJSON() {
		forPeople = os.Stderr
		if err := printJSON(fleet); err != nil {
			return err
		}
	}
	var table strings.Builder
	if err := report.Fleet(&table, fleet); err != nil {
		return err
	}
	a.say(forPeople, "%s", strings.TrimSuffix(table.String(), "\n"))
	if len(v.keys) > 1 && !attest.NamesFleet(v.keys) {
		a.say(os.Stderr, "hint: give --key a directory of these keys. As it is, were only one FILE left, "+
			"any one of them would do for it, and no host would be missed")
	}
	if !fleet.Verified {
		return exitError{code: record.ExitFailed}
	}
	a.say(os.Stderr, "verified: %s", fleet.Claim())
	return nil
}
