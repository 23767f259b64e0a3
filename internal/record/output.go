package record

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"io"
	"slices"
	"strconv"

	"fornax-acquire-exec/internal/termtext"
)

// Outputs lists the fields that hold what the record's commands printed: those of its runs, and then
// those of its prepare steps. An entry of version 1 stores them in this order.
func (r *Record) Outputs() []*Masked {
	var fields []*Masked
	for _, run := range r.AllRuns() {
		fields = append(fields, &run.Output)
	}
	for _, step := range r.allPrepared() {
		fields = append(fields, &step.Output)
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

// MarkOutputPruned says of each of the Outputs that it is blank because it was dropped.
func (r *Record) MarkOutputPruned() {
	for _, run := range r.AllRuns() {
		run.OutputPruned = true
	}
	for _, step := range r.allPrepared() {
		step.OutputPruned = true
	}
}

// WithoutOutput returns a copy of r whose Outputs are blank, and what they held.
func (r *Record) WithoutOutput() (*Record, []Masked) {
	blank := r.cloneOutputOwners()
	var texts []Masked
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
	clone.Steps = slices.Clone(r.Steps)
	for i, step := range clone.Steps {
		clone.Steps[i] = step.cloneOutputOwners()
	}
	return &clone
}

// WriteLine writes what termtext.JSON gives for r, and a line feed. It never holds the JSON of a whole
// output, which can be six times as long as the text.
func (r *Record) WriteLine(w io.Writer) error {
	// Each output is stood in for by its number between two marks that no other text can hold.
	mark := rand.Text()
	outline, texts := r.WithoutOutput()
	for i, field := range outline.Outputs() {
		*field = Masked(mark + strconv.Itoa(i) + mark)
	}
	line, err := termtext.JSON(outline)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for Flush
	for i, part := range bytes.Split(line, []byte(mark)) {
		if i%2 == 0 {
			_, _ = out.Write(part)
			continue
		}
		number, err := strconv.Atoi(string(part))
		if err != nil {
			return err
		}
		if err := texts[number].WriteEscaped(out); err != nil {
			return err
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}

// WriteEscaped writes what termtext.JSON gives for m, without the quotes and a piece at a time.
func (m Masked) WriteEscaped(w io.Writer) error {
	const pieceSize = 4 << 10
	for m != "" {
		piece := m.start(pieceSize)
		m = m[len(piece):]
		quoted, err := termtext.JSON(piece)
		if err != nil {
			return err
		}
		if _, err := w.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
	}
	return nil
}
