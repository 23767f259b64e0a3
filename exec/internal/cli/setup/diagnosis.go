package setup

import (
	"fmt"

	"fornax-acquire-exec/internal/record"
)

// A Level is how much a finding matters.
type Level string

// The levels.
const (
	OK    Level = "ok"
	Risk  Level = "risk"
	Wrong Level = "wrong"
)

// A Finding is one line of a Diagnosis.
type Finding struct {
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// A Diagnosis is what `doctor --json` prints.
type Diagnosis struct {
	Tier     record.Tier `json:"tier,omitempty"`
	Findings []Finding   `json:"findings"`
	// Exit is the exit code of the first fault.
	Exit int `json:"-"`
}

func (d *Diagnosis) note(l Level, format string, args ...any) {
	d.advise(l, fmt.Sprintf(format, args...), "")
}

func (d *Diagnosis) advise(l Level, message, hint string) {
	d.Findings = append(d.Findings, Finding{Level: l, Message: message, Hint: hint})
}

// fault notes what would stop an attempt. The first one sets the exit code.
func (d *Diagnosis) fault(err error) {
	result := record.ResultOf(err)
	d.advise(Wrong, result.Message, result.Hint)
	if d.Exit == record.ExitOK {
		d.Exit = result.Reason.Meaning().Exit
	}
}
