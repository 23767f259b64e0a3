package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// shortID is enough of an ID to tell attempts apart: the time and a counter.
const shortID = 18

var errNoLedger = errors.New("there is no ledger yet: no attempt has been made with this home")

// withLedger needs no valid config, so that the log can be read when the config is the trouble.
func withLedger(use func(*ledger.Ledger) error) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	l, err := ledger.Open(dir)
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

func (a *app) logCommand() *cobra.Command {
	return group("log", "Read and check the ledger of every attempt", a.listCommand(), &cobra.Command{
		Use: "show ID", Short: "Print an attempt's record", Args: cobra.ExactArgs(1),
		Example: "  fornax-acquire-exec log show 019b3c7e-52a1",
		RunE: a.action(func(args []string) error {
			return withLedger(func(l *ledger.Ledger) error { return a.show(l, args[0]) })
		}),
	}, &cobra.Command{
		Use: "export", Short: "Print the whole chain as JSON Lines", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec log export > ledger.jsonl",
		RunE:    a.action(func([]string) error { return withLedger(a.export) }),
	}, a.verifyLogCommand(), a.pruneCommand())
}

func (a *app) listCommand() *cobra.Command {
	filter := ledger.Filter{Limit: 50}
	cmd := &cobra.Command{
		Use: "list", Short: "List attempts, newest first", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec log list --verdict fail --since 2h",
		RunE: a.action(func([]string) error {
			rows := []listRow{}
			if err := withLedger(func(l *ledger.Ledger) error { return list(l, filter, &rows) }); err != nil && !errors.Is(err, errNoLedger) {
				return err
			}
			if a.wantsJSON() {
				return printJSON(rows)
			}
			a.table(rows)
			return nil
		}),
	}
	flags := cmd.Flags()
	choiceFlag(flags, &filter.Verdict, "verdict", "only", record.Verdicts...)
	choiceFlag(flags, &filter.Probe, "probe", "only", record.Probes...)
	textFlag(flags, "commit", "SHA", "only commits that start so", func(text string) error { filter.Commit = strings.ToLower(text); return nil })
	timeFlag(flags, &filter.Since, "since", "from")
	timeFlag(flags, &filter.Until, "until", "up to")
	countFlag(flags, &filter.Limit, "limit", "at most N, or 0 for all (default 50)", 0, math.MaxInt32)
	return cmd
}

type listRow struct {
	ID        record.ID      `json:"id"`
	StartedAt time.Time      `json:"started_at"`
	Probe     record.Probe   `json:"probe"`
	Verdict   record.Verdict `json:"verdict"`
	Reason    record.Reason  `json:"reason,omitempty"`
	Running   bool           `json:"running,omitempty"`
	Commit    record.Commit  `json:"commit,omitempty"`
	Summary   string         `json:"summary"`
}

func list(l *ledger.Ledger, filter ledger.Filter, rows *[]listRow) error {
	for h, err := range l.List(filter) {
		if err != nil {
			return err
		}
		row := listRow{h.ID, time.UnixMilli(h.StartedMS).UTC(), h.Probe, h.Verdict, h.Reason, l.Running(*h), h.Commit, h.Summary}
		if row.Running {
			row.Reason = ""
		}
		*rows = append(*rows, row)
	}
	return nil
}

func (a *app) table(rows []listRow) {
	const layout = "%-18s  %-16s  %-12s  %s"
	a.say(os.Stdout, layout, "ID", "STARTED (UTC)", "RESULT", "WHAT")
	for _, row := range rows {
		result := string(row.Verdict)
		switch {
		case row.Running:
			result = "running"
		case row.Reason == record.Interrupted:
			result = string(row.Reason)
		case row.Verdict == record.NotRun:
			result = string(row.Reason.Meaning().Outcome)
		}
		line := fmt.Sprintf(layout, row.ID[:min(shortID, len(row.ID))], row.StartedAt.Format("2006-01-02 15:04"), result, row.Summary)
		a.say(os.Stdout, "%s", termtext.Shorten(termtext.Line(line), width(os.Stdout)))
	}
}

func (a *app) show(l *ledger.Ledger, id string) error {
	entry, err := l.Find(id)
	if err != nil {
		return err
	}
	r, err := entry.Whole()
	if err != nil {
		return err
	}
	if l.Running(entry.Header) {
		r.Message = "it is still running; this is what stands if its executor dies"
	}
	if a.wantsJSON() {
		return printJSON(r)
	}
	for _, run := range r.AllRuns() {
		if run.Output != "" {
			a.say(os.Stdout, "%s", strings.TrimSuffix(string(run.Output), "\n"))
		}
	}
	a.field(os.Stdout, "what", "%s", r.Summary())
	a.field(os.Stdout, "by", "%s on %s at %s", r.Invocation.User, r.Invocation.Host, r.StartedAt.Format(time.RFC3339))
	a.summarize(os.Stdout, r)
	return nil
}

// counted shows progress through entries. total is 0 if it is unknown.
func (a *app) counted(entries iter.Seq2[*ledger.Entry, error], total int64) iter.Seq2[*ledger.Entry, error] {
	return func(yield func(*ledger.Entry, error) bool) {
		screen, n := a.newScreen(), 0
		defer screen.clear()
		entries(func(e *ledger.Entry, err error) bool {
			if n++; n%256 == 0 {
				screen.progress(strings.TrimSuffix(fmt.Sprintf("entry %d of %d", n, total), " of 0"))
			}
			return yield(e, err)
		})
	}
}

func (a *app) export(l *ledger.Ledger) error {
	total, err := l.Len()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	for entry, err := range a.counted(l.Entries(), total) {
		var line []byte
		if err == nil {
			line, err = termtext.JSON(entry)
		}
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func (a *app) pruneCommand() *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use: "prune --before WHEN", Short: "Drop old output; the records and the chain stay whole", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec log prune --before 30d",
		RunE: a.action(func([]string) error {
			return withLedger(func(l *ledger.Ledger) error {
				n, err := l.Prune(before)
				if err != nil {
					return err
				}
				if a.wantsJSON() {
					return printJSON(map[string]int64{"pruned": n})
				}
				a.say(os.Stdout, "Dropped the output of %s.", record.Plural(int(n), "attempt"))
				return nil
			})
		}),
	}
	timeFlag(cmd.Flags(), &before, "before", "older than")
	cobra.CheckErr(cmd.MarkFlagRequired("before"))
	return cmd
}
