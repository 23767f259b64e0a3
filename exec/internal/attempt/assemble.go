package attempt

import (
	"cmp"
	"slices"
	"time"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// An outcome is all that became of an attempt.
type outcome struct {
	decision decision
	approval *document.Approval
	findings findings
}

func stopped(decision decision, err error) outcome {
	return outcome{decision: decision, findings: failedWith(err)}
}

// assemble is the one place where a record is made. What it returns is redacted.
func (a *attempt) assemble(outcome outcome) *document.Record {
	decided := outcome.decision
	found := outcome.findings
	r := &document.Record{
		Schema:     document.Schema,
		ID:         a.id,
		Parent:     a.parent,
		Probe:      a.probe,
		Nonce:      a.Nonce,
		StartedAt:  a.startedAt,
		FinishedAt: time.Now().UTC(),
		Recorded:   !slices.ContainsFunc(found.steps, func(step *document.Record) bool { return !step.Recorded }),
		Invocation: a.Invocation,
		Executor:   a.Build,
		Sequence:   a.sequence,
		Fornax:     a.fornax,

		Gates:    decided.gates,
		Grant:    decided.grant,
		Plan:     decided.digest(),
		Source:   decided.source,
		Command:  asStarted(decided.command, found.Started),
		Subject:  cmp.Or(found.Subject, decided.subject),
		CI:       decided.ci,
		Approval: outcome.approval,

		Basis:       found.Basis,
		Prepared:    found.Prepared,
		Services:    found.Services,
		Runs:        found.Runs,
		Tests:       found.Tests,
		Comparison:  found.Comparison,
		Review:      found.Review,
		Bisect:      found.Bisect,
		Diagnosis:   found.Diagnosis,
		Steps:       found.steps,
		Suggestions: found.suggestions,

		Artifacts:     found.Artifacts,
		ArtifactsLeft: found.ArtifactsLeft,
	}
	if found.ci != nil {
		r.CI = found.ci
	}
	if a.config != nil && a.config.Text != nil {
		r.Config = &document.Config{Path: a.home.Config(), SHA256: record.Sum(a.config.Text)}
	}
	r.Conclude(found.Result)
	r.Evidence = evidenceOf(r, a.session, a.event)
	return redact.Copy(r, a.redactor.Head)
}

// asStarted is the planned command with what only its run could know.
func asStarted(planned *document.Command, started question.Started) *document.Command {
	if started.Argv == nil {
		return planned
	}
	command := *planned
	command.ExecutedArgv = started.Argv
	command.AddedEnv = slices.Compact(slices.Sorted(slices.Values(slices.Concat(planned.AddedEnv, started.Relocated))))
	if started.Program.SHA256 != "" {
		command.Program = &started.Program
	}
	return &command
}
