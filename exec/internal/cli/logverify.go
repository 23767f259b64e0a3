package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

// ownKeys are the public halves of the configured key and of the default one.
func ownKeys(c *config.Config) (attest.Keyring, error) {
	ring := attest.Keyring{}
	for _, path := range []string{c.Home.DefaultKey(), c.KeyFile()} {
		key, err := attest.LoadKey(path)
		if err == nil {
			ring[key.ID()] = key.PublicKey
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return ring, nil
}

func (a *app) verifyLogCommand() *cobra.Command {
	var keys []string
	var head string
	cmd := &cobra.Command{
		Use:   "verify [FILE --key PEM]",
		Short: "Check the chain of the ledger, or of an export",
		Long: `Check every signature and link, and name the first entry that does not hold.
A cut tail shows only against a --head that you saved elsewhere, and whoever can
read the signing key can rewrite everything after that head.`,
		Example: "  fornax-acquire-exec log verify\n  fornax-acquire-exec log verify ledger.jsonl --key runner.pem --head \"$SAVED\"",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && keys == nil {
				return errors.New("checking an export needs --key")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: a.action(func(args []string) error { return a.verifyLog(args, keys, record.Digest(head)) }),
	}
	listFlag(cmd.Flags(), &keys, "key", "PEM", "trust this key, not our own")
	stringFlag(cmd.Flags(), &head, "head", "HASH", "a head from an earlier check")
	return cmd
}

func (a *app) verifyLog(files, keys []string, head record.Digest) error {
	ring, err := attest.LoadKeyring(keys)
	if err != nil {
		return invalid("%w", err)
	}
	if len(files) == 1 {
		f, err := input.Stream(files[0])
		if err != nil {
			return invalid("%w", err)
		}
		defer f.Close()
		return a.reportChain(ledger.Verify(a.counted(ledger.ReadExport(f), 0), ring, head))
	}
	if keys == nil {
		c, err := loadConfig()
		if err != nil {
			return err
		}
		if ring, err = ownKeys(c); err != nil {
			return err
		}
	}
	return withLedger(func(l *ledger.Ledger) error {
		total, _ := l.Len() // only for show
		return a.reportChain(ledger.Verify(a.counted(l.Entries(), total), ring, head))
	})
}

func (a *app) reportChain(chain ledger.Chain, err error) error {
	if err == nil && chain.Entries == 0 {
		err = errors.New("it has no entries, which proves nothing")
	}
	if err != nil {
		return exitError{record.ExitFailed, fmt.Errorf("NOT VERIFIED: %w", err)}
	}
	if a.wantsJSON() {
		return printJSON(chain)
	}
	a.say(os.Stdout, "The chain holds: %d entries, %d results, %d with output pruned.\nhead %s\nSave the head elsewhere: only --head can show that the tail was cut.",
		chain.Entries, chain.Results, chain.Pruned, chain.Head)
	return nil
}
