package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

var errNoLedger = errors.New("there is no ledger yet: no attempt has been made with this home")

func (a *app) logCommand() *cobra.Command {
	return group("log", "Read and check the ledger of every attempt",
		a.listCommand(),
		a.showCommand(),
		a.testsCommand(),
		a.exportCommand(),
		a.verifyLogCommand(),
		a.pruneCommand(),
	)
}

func trustedKeyFlag(flags *pflag.FlagSet, files *[]string) {
	listFlag(flags, files, "key", "PEM", "trust this key, not our own")
}

// withLedger needs no valid config, so that the log can be read when the config is the trouble.
func withLedger(use func(*ledger.Reader) error) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	l, err := ledger.OpenReader(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return errNoLedger
	}
	if err != nil {
		return err
	}
	defer l.Close()
	err = use(l)
	if _, broken := errors.AsType[*ledger.Break](err); broken {
		return exitError{record.ExitFailed, err}
	}
	if errors.Is(err, ledger.ErrNoMatch) {
		return invalid("%w", err)
	}
	return err
}

type ledgerEntries = iter.Seq2[*ledger.Entry, error]

// allEntries is the whole chain, with progress shown as it is read.
func (a *app) allEntries(l *ledger.Reader) ledgerEntries {
	total, _ := l.Len() // only for show
	return a.counted(l.Entries(), total)
}

// counted shows progress through entries. total is 0 if it is unknown.
func (a *app) counted(entries ledgerEntries, total int64) ledgerEntries {
	return func(yield func(*ledger.Entry, error) bool) {
		screen := a.newScreen()
		defer screen.clear()
		var n int64
		for entry, err := range entries {
			n++
			if n%256 == 0 {
				screen.progress(entryOf(n, total))
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

func entryOf(n, total int64) string {
	if total == 0 {
		return fmt.Sprintf("entry %d", n)
	}
	return fmt.Sprintf("entry %d of %d", n, total)
}
