package document

import (
	"slices"

	"fornax-acquire-exec/internal/record"
)

// A Prunable is a class of free text that the ledger stores apart from the signed record, so that it
// can be dropped.
type Prunable string

// The classes.
const (
	// Output is what a run, a step or a CI job printed, and all that may quote it.
	Output Prunable = "output"
	// Names are those of tests, checks and hosts. A run chooses them too, but they outlast its output.
	Names Prunable = "names"
)

// PrunedText stands where a text has been dropped, so that a list keeps its length.
const PrunedText = "[pruned]"

// Outputs lists the fields that hold what the record's commands printed: those of its runs, then of its prepare
// steps, and then of its services. An entry of version 1 stores them in this order.
func (r *Record) Outputs() []*record.Masked {
	var fields []*record.Masked
	for _, run := range r.AllRuns() {
		fields = append(fields, &run.Output)
	}
	for _, step := range r.allPrepared() {
		fields = append(fields, &step.Output)
	}
	for _, part := range r.Parts() {
		for i := range part.Services {
			fields = append(fields, &part.Services[i].Output)
		}
	}
	return fields
}

func (r *Record) allPrepared() []*Prepared {
	var steps []*Prepared
	for i := range r.Prepared {
		steps = append(steps, &r.Prepared[i])
	}
	for _, step := range r.Steps {
		steps = append(steps, step.allPrepared()...)
	}
	return steps
}

// MarkOutputPruned says of each run and prepare step that its output is blank because it was dropped.
func (r *Record) MarkOutputPruned() {
	for _, run := range r.AllRuns() {
		run.OutputPruned = true
	}
	for _, step := range r.allPrepared() {
		step.OutputPruned = true
	}
}

// WithoutOutput returns a copy of r whose Outputs are blank, and what they held.
func (r *Record) WithoutOutput() (*Record, []record.Masked) {
	blank := r.cloneOutputOwners()
	var texts []record.Masked
	for _, field := range blank.Outputs() {
		texts = append(texts, *field)
		*field = ""
	}
	return blank, texts
}

func (r *Record) cloneOutputOwners() *Record {
	clone := *r
	clone.Runs = slices.Clone(r.Runs)
	clone.Prepared = slices.Clone(r.Prepared)
	clone.Services = slices.Clone(r.Services)
	clone.Steps = slices.Clone(r.Steps)
	for i, step := range clone.Steps {
		clone.Steps[i] = step.cloneOutputOwners()
	}
	return &clone
}
