package ledger

import (
	"encoding/json"
	"math"
	"time"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
)

// A Filter chooses attempts. A zero field chooses all.
type Filter struct {
	Verdict      record.Verdict
	Probe        record.Probe
	Commit       record.Commit // a prefix
	Since, Until time.Time
	Limit        int
}

// A Listed is an attempt in a list.
type Listed struct {
	Header
	// Broken, if not nil, says why the entry does not hold. Nothing else is then to be believed.
	Broken   *Break
	Running  bool
	Checkout string
	Dirty    *bool
	Tests    *record.Counts
}

// List returns the last entry of each attempt, newest first, each checked against the ring.
func (l *Reader) List(f Filter, ring attest.Keyring) ([]Listed, error) {
	until := int64(math.MaxInt64)
	if !f.Until.IsZero() {
		until = f.Until.UnixMilli()
	}
	limit := -1
	if f.Limit > 0 {
		limit = f.Limit
	}
	const conditions = `
		WHERE ?1 IN ('', verdict) AND ?2 IN ('', probe) AND substr(commit_sha, 1, length(?3)) = ?3
			AND started_ms BETWEEN ?4 AND ?5 AND ` + latest + `
		ORDER BY seq DESC LIMIT ?6`
	seqs, stopped := l.seqs(conditions, f.Verdict, f.Probe, f.Commit, f.Since.UnixMilli(), until, limit)
	var list []Listed
	for _, seq := range seqs {
		row, err := l.entry(withoutParts, seq)
		switch {
		case err != nil:
			return list, err
		case row.err != nil:
			list = append(list, Listed{Header: row.Header, Broken: unreadable(seq, row.err)})
		default:
			list = append(list, row.listed(ring))
		}
	}
	for i, item := range list {
		last, running, err := l.settle(withoutParts, &Entry{Header: item.Header})
		if err != nil {
			return list, err
		}
		if last.Seq != item.Seq {
			list[i] = last.listed(ring)
		}
		list[i].Running = running
	}
	return list, stopped
}

// An outline is the little of a record that a list shows.
type outline struct {
	Command struct {
		Checkout string `json:"checkout"`
	} `json:"command"`
	Subject struct {
		Dirty *bool `json:"dirty"`
	} `json:"subject"`
	Tests *record.Counts `json:"tests"`
	Steps []outline      `json:"steps"`
}

func (e *Entry) listed(ring attest.Keyring) Listed {
	if err := e.checkRecord(ring); err != nil {
		return Listed{Header: e.Header, Broken: e.broken(err)}
	}
	var whole outline
	if err := json.Unmarshal(e.Record, &whole); err != nil {
		return Listed{Header: e.Header, Broken: e.broken(err)}
	}
	item := Listed{Header: e.Header}
	for _, part := range append([]outline{whole}, whole.Steps...) {
		if item.Checkout == "" {
			item.Checkout = part.Command.Checkout
			item.Dirty = part.Subject.Dirty
		}
		item.Tests = sum(item.Tests, part.Tests)
	}
	return item
}

// sum is nil if neither was counted.
func sum(a, b *record.Counts) *record.Counts {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	return &record.Counts{
		Passed:  a.Passed + b.Passed,
		Failed:  a.Failed + b.Failed,
		Skipped: a.Skipped + b.Skipped,
		Flaky:   a.Flaky + b.Flaky,
	}
}
