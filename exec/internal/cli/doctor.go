package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/report"
	"fornax-acquire-exec/internal/termtext"
)

// A level is how much a finding matters.
type level string

const (
	fine  level = "ok"
	risky level = "risk"
	wrong level = "wrong"
)

type finding struct {
	Level   level  `json:"level"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// A diagnosis is what `doctor --json` prints.
type diagnosis struct {
	Tier     record.Tier `json:"tier,omitempty"`
	Findings []finding   `json:"findings"`
	exit     int
}

func (d *diagnosis) note(l level, format string, args ...any) {
	d.advise(l, fmt.Sprintf(format, args...), "")
}

func (d *diagnosis) advise(l level, message, hint string) {
	d.Findings = append(d.Findings, finding{Level: l, Message: message, Hint: hint})
}

// fault notes what would stop an attempt. The first one sets the exit code.
func (d *diagnosis) fault(err error) {
	result := record.ResultOf(err)
	d.advise(wrong, result.Message, result.Hint)
	if d.exit == record.ExitOK {
		d.exit = result.Reason.Meaning().Exit
	}
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is allowed, what is wrong and what is risky",
		Example: "  fornax-acquire-exec doctor",
		Args:    cobra.NoArgs,
		RunE:    a.action(func([]string) error { return a.doctor() }),
	}
}

func (a *app) doctor() error {
	d := a.diagnose()
	for i, f := range d.Findings {
		d.Findings[i].Message = a.redactor.String(f.Message)
		d.Findings[i].Hint = a.redactor.String(f.Hint)
	}
	if a.json {
		if err := printJSON(d); err != nil {
			return err
		}
		return exitError{code: d.exit}
	}
	colours := map[level]report.Colour{fine: report.Green, risky: report.Yellow, wrong: report.Red}
	for _, f := range d.Findings {
		label := fmt.Sprintf("%-5s", f.Level)
		if wantsColour(os.Stdout) {
			label = colours[f.Level].Paint(label)
		}
		text := termtext.Block(strings.TrimSpace(f.Message + "\n" + f.Hint))
		fmt.Println(label, strings.ReplaceAll(text, "\n", "\n      "))
	}
	return exitError{code: d.exit}
}
