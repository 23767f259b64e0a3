package attempt

import (
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
)

// An account is all that became of an attempt.
type account struct {
	ruling   ruling
	approval *record.Approval
	findings findings
}

func stopped(ruling ruling, err error) account {
	return account{ruling: ruling, findings: nothingBut(err)}
}

// assemble is the one place where a record is made. What it returns is redacted.
func (a *attempt) assemble(account account) *record.Record {
	said := account.ruling
	found := account.findings
	r := &record.Record{
		Schema:     record.Schema,
		ID:         a.id,
		Parent:     a.parent,
		Probe:      a.probe,
		Nonce:      a.Nonce,
		StartedAt:  a.startedAt,
		FinishedAt: time.Now().UTC(),
		Recorded:   !slices.ContainsFunc(found.steps, func(step *record.Record) bool { return !step.Recorded }),
		Invocation: a.Invocation,
		Executor:   a.Build,
		Sequence:   a.sequence,
		Fornax:     a.fornax,

		Gates:    said.gates,
		Grant:    said.grant,
		Source:   said.source,
		Command:  asStarted(said.command, found.Started),
		CI:       said.ci,
		Approval: account.approval,

		Basis:       found.Basis,
		Subject:     found.Subject,
		Prepared:    found.Prepared,
		Runs:        found.Runs,
		Tests:       found.Tests,
		Comparison:  found.Comparison,
		Bisect:      found.Bisect,
		Steps:       found.steps,
		Suggestions: found.suggestions,
	}
	if found.ci != nil {
		r.CI = found.ci
	}
	if a.config != nil && a.config.Text != nil {
		r.Config = &record.Config{Path: a.home.Config(), SHA256: record.Sum(a.config.Text)}
	}
	r.Conclude(found.Result)
	r.Evidence = r.AsEvidence(a.session, a.event)
	return r.Redacted(a.redactor.Head)
}

// asStarted is the planned command with what only its run could know.
func asStarted(planned *record.Command, started question.Started) *record.Command {
	if started.Argv == nil {
		return planned
	}
	command := *planned
	command.ExecutedArgv = started.Argv
	if started.Program.SHA256 != "" {
		command.Program = &started.Program
	}
	return &command
}
