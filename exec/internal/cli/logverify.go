package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

func (a *app) verifyLogCommand() *cobra.Command {
	var keyFiles []string
	var head string
	cmd := &cobra.Command{
		Use:   "verify [FILE --key PEM]",
		Short: "Check the chain of the ledger, or of an export",
		Long: `Check every signature and link, and name the first entry that does not hold.
A cut tail shows only against a --head that you saved elsewhere, and whoever can
read the signing key can rewrite everything after that head.`,
		Example: "  fornax-acquire-exec log verify\n" +
			`  fornax-acquire-exec log verify ledger.jsonl --key runner.pem --head "$SAVED"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && keyFiles == nil {
				return errors.New("checking an export needs --key")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: a.action(func(args []string) error { return a.verifyLog(args, keyFiles, record.Digest(head)) }),
	}
	trustedKeyFlag(cmd.Flags(), &keyFiles)
	stringFlag(cmd.Flags(), &head, "head", "HASH", "a head from an earlier check")
	return cmd
}

func (a *app) verifyLog(files, keyFiles []string, head record.Digest) error {
	if keyFiles == nil {
		// The config may name a key. Without that, a mistake in the config would look like a forgery.
		if _, err := config.LoadOwn(); err != nil {
			return err
		}
	}
	ring, err := trustedKeys(keyFiles)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return withLedger(func(l *ledger.Reader) error {
			return a.reportChain(ledger.Verify(a.allEntries(l), ring, head))
		})
	}
	f, err := input.Stream(files[0])
	if err != nil {
		return invalid("%w", err)
	}
	defer f.Close()
	return a.reportChain(ledger.Verify(a.counted(ledger.ReadExport(f), 0), ring, head))
}

func (a *app) reportChain(chain ledger.Chain, err error) error {
	if err == nil && chain.Entries == 0 {
		err = errors.New("it has no entries, which proves nothing")
	}
	if err != nil {
		return notVerified(err)
	}
	if a.wantsJSON() {
		return printJSON(chain)
	}
	a.say(os.Stdout, "The chain holds: %d entries, %d results, %d with output pruned.",
		chain.Entries, chain.Results, chain.Pruned)
	a.say(os.Stdout, "head %s", chain.Head)
	a.say(os.Stdout, "Save the head elsewhere: only --head can show that the tail was cut.")
	return nil
}
