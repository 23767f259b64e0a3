package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/cli/setup"
	"fornax-acquire-exec/internal/record/report"
	"fornax-acquire-exec/internal/termtext"
)

func (a *app) doctorCommand() *cobra.Command {
	var preset string
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is allowed, what is wrong and what is risky",
		Example: "  fornax-acquire-exec doctor\n  fornax-acquire-exec doctor --preset go",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.action(func([]string) error {
		if preset == "" {
			return a.doctor()
		}
		text, err := setup.SpellOut(preset)
		if err != nil {
			return invalid("--%w", err)
		}
		return toStdout([]byte(text))
	})
	stringFlag(cmd.Flags(), &preset, "preset", "NAME", "only print the rules that this preset stands for, as TOML")
	return cmd
}

func (a *app) doctor() error {
	d := setup.Diagnose(a.allEntries)
	for i, f := range d.Findings {
		d.Findings[i].Message = a.redactor.String(f.Message)
		d.Findings[i].Hint = a.redactor.String(f.Hint)
	}
	if a.json {
		if err := printJSON(d); err != nil {
			return err
		}
		return exitError{code: d.Exit}
	}
	colours := map[setup.Level]report.Colour{setup.OK: report.Green, setup.Risk: report.Yellow, setup.Wrong: report.Red}
	for _, f := range d.Findings {
		label := fmt.Sprintf("%-5s", f.Level)
		if wantsColour(os.Stdout) {
			label = colours[f.Level].Paint(label)
		}
		text := termtext.Block(strings.TrimSpace(f.Message + "\n" + f.Hint))
		fmt.Println(label, strings.ReplaceAll(text, "\n", "\n      "))
	}
	return exitError{code: d.Exit}
}
