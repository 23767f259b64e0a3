package cli

import (
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/kept"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

func (a *app) cacheCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List them, the last used first",
		Example: "  fornax-acquire-exec cache list",
		Args:    cobra.NoArgs,
		RunE:    a.action(func([]string) error { return a.listCaches() }),
	}
	remove := &cobra.Command{
		Use:     "clear [DIR]",
		Short:   "Remove them all, or those of the checkouts at or under DIR",
		Example: "  fornax-acquire-exec cache clear\n  fornax-acquire-exec cache clear .",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.action(a.clearCaches),
	}
	return group("cache", "Manage the caches that prepare steps have kept", list, remove)
}

func (a *app) listCaches() error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	entries, err := kept.Store{Home: dir}.List()
	if err != nil {
		return err
	}
	if a.wantsJSON() {
		return printJSON(entries)
	}
	if len(entries) == 0 {
		a.say(os.Stdout, "No caches are kept.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SIZE\tLAST USED (UTC)\tRULE\tCHECKOUT")
	for _, entry := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", policy.Bytes(entry.Bytes), entry.LastUsed.Format(time.DateTime),
			termtext.Word(entry.Rule), termtext.Word(entry.Checkout))
	}
	return table.Flush()
}

func (a *app) clearCaches(args []string) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	under := "/"
	if len(args) > 0 {
		cwd, err := os.Getwd()
		if err != nil {
			return err
		}
		under = fspath.Real(fspath.Join(cwd, args[0]))
	}
	isUnder := func(owner kept.Owner) bool { return fspath.Within(owner.Checkout, under) }
	cleared, err := kept.Store{Home: dir}.Clear(isUnder)
	if err != nil {
		return err
	}
	if a.wantsJSON() {
		return printJSON(cleared)
	}
	var freed policy.Bytes
	for _, entry := range cleared {
		freed += policy.Bytes(entry.Bytes)
	}
	a.say(os.Stdout, "Removed %s, %s.", record.Plural(len(cleared), "cache"), freed)
	return nil
}
