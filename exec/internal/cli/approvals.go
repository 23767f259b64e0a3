package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/gate/approvals"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/termtext"
)

func (a *app) approvalsCommand() *cobra.Command {
	withStore := func(use func(approvals.Store, []string) error) func(*cobra.Command, []string) error {
		return a.action(func(args []string) error {
			dir, err := home.Locate()
			if err != nil {
				return err
			}
			return use(approvals.Store{Home: dir}, args)
		})
	}
	return group("approvals", "Manage the repository commands that you approved", &cobra.Command{
		Use: "list", Short: "List them, newest first", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec approvals list", RunE: withStore(a.listApprovals),
	}, &cobra.Command{
		Use: "revoke ID", Short: "Take one back", Args: cobra.ExactArgs(1),
		Example: "  fornax-acquire-exec approvals revoke 3f2a", RunE: withStore(a.revoke),
	})
}

func (a *app) listApprovals(store approvals.Store, _ []string) error {
	all, err := store.List()
	if err != nil {
		return err
	}
	if a.wantsJSON() {
		return printJSON(append([]approvals.Approval{}, all...))
	}
	if len(all) == 0 {
		a.say(os.Stdout, "No approvals.")
	}
	for _, approval := range all {
		a.say(os.Stdout, "%s  %s  %s\n  %s", approval.ID, approval.ApprovedAt.Format(time.DateOnly),
			termtext.Word(approval.Checkout), termtext.Command(approval.Argv))
	}
	return nil
}

func (a *app) revoke(store approvals.Store, args []string) error {
	id, err := store.Revoke(args[0])
	if err != nil {
		return invalid("%w", err)
	}
	if a.wantsJSON() {
		return printJSON(map[string]approvals.ID{"revoked": id})
	}
	a.say(os.Stdout, "Revoked %s.", id)
	return nil
}
