package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/ledger/attest"
)

func (a *app) keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print the public key as PEM",
		Example: "  fornax-acquire-exec key > runner.pem",
		Args:    cobra.NoArgs,
		RunE:    a.action(func([]string) error { return a.printKey() }),
	}
}

func (a *app) printKey() error {
	c, err := config.LoadOwn()
	if err != nil {
		return err
	}
	if err := c.Home.MakeState(); err != nil {
		return err
	}
	key, err := attest.SigningKey(c.Home, c.SigningKey)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(map[string]string{"key_id": string(key.ID()), "pem": string(key.PEM())})
	}
	return toStdout(key.PEM())
}

func (a *app) attestCommand() *cobra.Command {
	var form attest.Form
	cmd := &cobra.Command{
		Use:   "attest ID",
		Short: "Print an attempt's record as a signed in-toto statement",
		Example: `  fornax-acquire-exec attest last > tests.att
  fornax-acquire-exec attest 019b3c7e-52a1 --predicate test-result --bundle > tests.json`,
		Args: cobra.ExactArgs(1),
		RunE: a.action(func(args []string) error { return a.printAttestation(args[0], form) }),
	}
	choiceFlag(cmd.Flags(), &form.Predicate, "predicate", "what to state (default record)", attest.Predicates...)
	cmd.Flags().BoolVar(&form.Bundle, "bundle", false, "wrap it as a Sigstore bundle, for cosign")
	listFlag(cmd.Flags(), &form.Carry, "carry", "PATH", "name the commit in spite of this ignored path")
	return cmd
}

// printAttestation signs only what one of our keys has signed before: the database alone is not believed.
func (a *app) printAttestation(id string, form attest.Form) error {
	r, err := storedRecord(id)
	if err != nil {
		return err
	}
	c, err := config.LoadOwn()
	if err != nil {
		return err
	}
	key, err := attest.LoadKey(c.KeyFile())
	if err != nil {
		return err
	}
	attestation, err := attest.Seal(r, key, form)
	if errors.Is(err, attest.ErrNoTestResult) {
		return invalid("%w", err)
	}
	if err != nil {
		return err
	}
	if err := attest.CheckIgnored(r, form.Carry); err != nil && r.ProvenCommit() != "" {
		a.say(os.Stderr, "hint: its subject is the record, so cosign will find no commit in it, because %s", err)
	}
	return toStdout(append(attestation, '\n'))
}
