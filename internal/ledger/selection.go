package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/prunable"
)

// A Selection says what Prune drops: the output of some entries, and perhaps their names.
type Selection struct {
	Names bool
	// SignedText lists the fields that cannot be dropped, since an entry of version 1 signs them.
	// Only Select looks for them.
	SignedText []string

	condition string // picks the entries; value is its parameter ?1
	value     any
}

// StartedBefore selects the output of the attempts that started before a time.
func StartedBefore(when time.Time) Selection {
	return Selection{condition: `started_ms < ?1`, value: when.UnixMilli()}
}

// Select selects all the text of the attempt that id names, as in Attempt. That includes a sequence's
// steps, and the sequence that holds a copy of a step. No signature is checked: a leak must go in any case.
func (l *Reader) Select(id string) (Selection, error) {
	named, err := l.find(withoutParts, id)
	if err != nil {
		return Selection{}, err
	}
	const related = `WHERE id IN (?1, ?2) OR instr(record, '"parent":"' || ?1 || '"') ORDER BY seq`
	seqs, err := l.seqs(related, named.ID, named.unchecked().Parent)
	if err != nil {
		return Selection{}, err
	}
	var signed []string
	for _, seq := range seqs {
		row, err := l.entry(withoutParts, seq)
		if err := cmp.Or(err, row.err); err != nil {
			return Selection{}, err
		}
		if err := l.checkEnded(row.Entry, seqs); err != nil {
			return Selection{}, err
		}
		signed = append(signed, row.signedText()...)
	}
	slices.Sort(signed)
	list, err := json.Marshal(seqs)
	return Selection{
		Names:      true,
		SignedText: slices.Compact(signed),
		condition:  `seq IN (SELECT value FROM json_each(?1))`,
		value:      string(list),
	}, err
}

// checkEnded fails if e's attempt can have an entry that is not among seqs.
func (l *Reader) checkEnded(e *Entry, seqs []int64) error {
	last, running, err := l.settle(withoutParts, e)
	if err != nil {
		return err
	}
	if running || !slices.Contains(seqs, last.Seq) {
		return fmt.Errorf("attempt %s is still running, and its result would hold the text: prune it once it has ended",
			e.ID)
	}
	return nil
}

// unchecked is as much of the entry's record as can be read.
func (e *Entry) unchecked() *document.Record {
	var r document.Record
	_ = json.Unmarshal(e.Record, &r)
	return &r
}

// signedText names the fields that hold prunable text in the signed record itself.
func (e *Entry) signedText() []string {
	if e.Version > 1 {
		return nil
	}
	var fields []string
	_, texts := prunable.Split(e.unchecked())
	for _, text := range slices.Concat(texts[document.Output], texts[document.Names]) {
		fields = append(fields, text.At.Field())
	}
	return fields
}
