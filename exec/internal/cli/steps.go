package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/internal/record/document"
)

func (a *app) runCommand() *cobra.Command {
	var flags attemptFlags
	cmd := &cobra.Command{
		Use:     "run NAME",
		Short:   "Run a sequence from .fornax-exec.toml",
		Example: "  fornax-acquire-exec run triage --dry-run\n  fornax-acquire-exec run triage",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || cmd.ArgsLenAtDash() >= 0 {
				return errors.New("run takes a sequence's name, and passes nothing on to its steps")
			}
			return nil
		},
		RunE: a.action(func(args []string) error {
			return a.attempt(flags, func(ctx context.Context, e *attempt.Executor) *document.Record {
				return e.RunSequence(ctx, attempt.Sequence{Name: args[0], Parse: parseStep})
			})
		}),
	}
	flags.defineDryRun(cmd.Flags())
	formatFlag(cmd.Flags(), &flags.format)
	flags.defineOutput(cmd.Flags())
	return cmd
}

// parseStep is an attempt.StepParser. It reads the words just as it would typed ones.
func parseStep(words []string, allow func(word string) error) (attempt.Probe, error) {
	verb := words[0]
	if err := allow(verb); err != nil {
		return nil, err
	}
	flags := pflag.NewFlagSet(verb, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var line probeLine
	switch verb {
	case "rerun":
		line = newRerunLine(flags)
	case "ci":
		line = newCILine(flags)
	default:
		return nil, errors.New("a step starts with `rerun` or `ci`")
	}
	err := flags.ParseAll(words[1:], func(flag *pflag.Flag, text string) error {
		if err := allow("--" + flag.Name); err != nil {
			return err
		}
		return flags.Set(flag.Name, text)
	})
	if err != nil {
		return nil, err
	}
	return line.probe(flags)
}
