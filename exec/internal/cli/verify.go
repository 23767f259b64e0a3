package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

func (a *app) keyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "key", Short: "Print the public key as PEM", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec key > runner.pem",
		RunE: a.action(func([]string) error {
			c, err := loadConfig()
			if err != nil {
				return err
			}
			if err := c.Home.MakeState(); err != nil {
				return err
			}
			key, err := c.Key()
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(map[string]string{"key_id": string(key.ID()), "pem": string(key.PEM())})
			}
			return toStdout(key.PEM())
		}),
	}
}

func (a *app) attestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "attest ID", Short: "Print an attempt's record as a signed in-toto statement", Args: cobra.ExactArgs(1),
		Example: "  fornax-acquire-exec attest 019b3c7e-52a1 > tests.att",
		RunE: a.action(func(args []string) error {
			return withLedger(func(l *ledger.Ledger) error { return attestEntry(l, args[0]) })
		}),
	}
}

// attestEntry signs only what one of our keys has signed before: the database alone is not believed.
func attestEntry(l *ledger.Ledger, id string) error {
	c, err := loadConfig()
	if err != nil {
		return err
	}
	entry, err := l.Find(id)
	if err != nil {
		return err
	}
	if l.Running(entry.Header) {
		return fmt.Errorf("attempt %s is still running", entry.ID)
	}
	ring, err := ownKeys(c)
	if err != nil {
		return err
	}
	if err := entry.Check(ring); err != nil {
		return &ledger.Break{Seq: entry.Seq, ID: entry.ID, Err: err}
	}
	r, err := entry.Whole()
	if err != nil {
		return err
	}
	key, err := attest.LoadKey(c.KeyFile())
	if err != nil {
		return err
	}
	return seal(r, &key, toStdout)
}

func (a *app) verifyCommand() *cobra.Command {
	var keys []string
	demands := attest.Demands{Verdicts: []record.Verdict{record.Pass}}
	cmd := &cobra.Command{
		Use:   "verify FILE --key PEM [flags] [-- ARGV...]",
		Short: "Check an attestation, and that it says what you demand",
		Long: `Check an attestation, and that it says what you demand. Words after -- are the
exact command that must have run. It needs no config or home.`,
		Example: `  fornax-acquire-exec verify tests.att --key runner.pem --commit "$SHA" \
      --tier namespaces --max-age 24h -- go test ./...`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			demands.Argv, err = afterDashes(cmd.Flags(), 1)
			if err == nil && (len(args) == len(demands.Argv) || demands.Argv != nil && len(demands.Argv) == 0) {
				err = errors.New("verify takes one FILE, and a command after any --")
			}
			return err
		},
		RunE: a.action(func(args []string) error {
			return a.verify(args[0], keys, demands)
		}),
	}
	flags := cmd.Flags()
	listFlag(flags, &keys, "key", "PEM", "a public key to trust")
	textFlag(flags, "verdict", "LIST", "accept these verdicts, or any (default pass)", func(text string) error {
		demands.Verdicts = nil
		for word := range strings.SplitSeq(text, ",") {
			demands.Verdicts = append(demands.Verdicts, record.Verdict(word))
		}
		if text == "any" {
			demands.Verdicts = record.Verdicts
		}
		return input.OneOf("verdict", record.Verdicts, demands.Verdicts...)
	})
	choiceFlag(flags, &demands.Probe, "probe", "demand", record.Probes...)
	choiceFlag(flags, &demands.Tier, "tier", "demand at least", record.Tiers...)
	stringFlag(flags, &demands.Dir, "dir", "DIR", "demand this directory of the checkout")
	stringFlag(flags, &demands.Repo, "repo", "OWNER/NAME", "demand a CI query of this repository")
	textFlag(flags, "commit", "SHA", "demand this commit, with a clean tree", func(text string) error {
		var ok bool
		if demands.Commit, ok = record.ParseCommit(text); !ok {
			return errors.New("it must be 7 to 40 lower-case hex digits")
		}
		return nil
	})
	textFlag(flags, "max-age", "AGE", "demand an age of at most 90m, 12h, 7d...", func(text string) (err error) {
		demands.MaxAge, err = parseAge(text)
		return err
	})
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
	return cmd
}

func (a *app) verify(file string, keys []string, demands attest.Demands) error {
	ring, err := attest.LoadKeyring(keys)
	if err != nil {
		return invalid("%w", err)
	}
	data, err := input.StreamText(file, attest.MaxEnvelope)
	if err != nil {
		return invalid("%s: %w", file, err)
	}
	verified, err := attest.Open(data, ring)
	if errors.Is(err, attest.ErrNotEnvelope) {
		return invalid("%s: %w", file, err)
	}
	if err == nil {
		err = demands.Check(verified, time.Now())
	}
	if err != nil {
		return exitError{record.ExitFailed, fmt.Errorf("NOT VERIFIED: %w", err)}
	}
	if a.wantsJSON() {
		return printJSON(verified.Record)
	}
	a.field(os.Stdout, "verified", "%s, on %s", verified.Record.Summary(), verified.Record.Invocation.Host)
	a.summarize(os.Stdout, verified.Record)
	return nil
}
