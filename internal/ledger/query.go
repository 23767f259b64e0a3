package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/record"
)

// latest picks the last entry of each attempt.
const latest = `(kind = 'result' OR NOT EXISTS (SELECT 1 FROM entries AS later WHERE later.id = entries.id AND later.seq > entries.seq))`

// A Filter chooses attempts. A zero field chooses all.
type Filter struct {
	Verdict      record.Verdict
	Probe        record.Probe
	Commit       string // a prefix
	Since, Until time.Time
	Limit        int
}

// query yields one value for each row.
func query[T any](l *Ledger, scan func(*sql.Rows, *T) error, text string, args ...any) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		rows, err := l.db.Query(text, args...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var value T
			if !yield(&value, scan(rows, &value)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// List yields the last entry of each attempt, newest first.
func (l *Ledger) List(f Filter) iter.Seq2[*Header, error] {
	if f.Until.IsZero() {
		f.Until = time.UnixMilli(1 << 62)
	}
	if f.Limit == 0 {
		f.Limit = -1
	}
	return query(l, func(rows *sql.Rows, h *Header) error { return rows.Scan(h.columns()...) },
		`SELECT `+headerColumns+` FROM entries
		WHERE ?1 IN ('', verdict) AND ?2 IN ('', probe) AND substr(commit_sha, 1, length(?3)) = ?3
			AND started_ms BETWEEN ?4 AND ?5 AND `+latest+` ORDER BY seq DESC LIMIT ?6`,
		f.Verdict, f.Probe, f.Commit, f.Since.UnixMilli(), f.Until.UnixMilli(), f.Limit)
}

func (l *Ledger) entries(clauses string, args ...any) iter.Seq2[*Entry, error] {
	return query(l, func(rows *sql.Rows, e *Entry) error {
		e.Version = version
		var packed []byte
		err := rows.Scan(append(e.columns(), &e.Signature, (*[]byte)(&e.Record), &packed)...)
		if err == nil {
			e.Output, err = expand(packed)
		}
		return err
	}, `SELECT `+headerColumns+`, signature, record, output FROM entries `+clauses, args...)
}

// Entries yields the whole chain, oldest first.
func (l *Ledger) Entries() iter.Seq2[*Entry, error] { return l.entries(`ORDER BY seq`) }

// Len is the number of the last entry.
func (l *Ledger) Len() (int64, error) {
	var n int64
	err := l.db.QueryRow(`SELECT coalesce(max(seq), 0) FROM entries`).Scan(&n)
	return n, err
}

// ErrNoMatch is returned when an ID does not name exactly one attempt.
var ErrNoMatch = errors.New("`log list` shows the IDs")

// Find returns the last entry of the one attempt whose ID starts with prefix.
func (l *Ledger) Find(prefix string) (*Entry, error) {
	matches := l.entries(`WHERE id >= ?1 AND id < ?1 || '~' AND `+latest+` LIMIT 2`, strings.ToLower(prefix))
	if prefix == Last {
		matches = l.entries(`ORDER BY seq DESC LIMIT 1`)
	}
	var found *Entry
	for e, err := range matches {
		if err != nil {
			return nil, err
		}
		if found != nil {
			return nil, fmt.Errorf("several attempts have an ID that starts with %q; %w", prefix, ErrNoMatch)
		}
		found = e
	}
	if found == nil || prefix == "" {
		return nil, fmt.Errorf("no attempt has an ID that starts with %q; %w", prefix, ErrNoMatch)
	}
	return found, nil
}

// Last stands for the ID of the newest attempt.
const Last = "last"

// An Attempt is a stored record whose signature holds.
type Attempt struct {
	Record *record.Record
	// Running is true while its executor is at work. Record is then what stands if that dies.
	Running bool
}

// Attempt returns the one attempt whose ID starts with id, or the newest for Last. Unless a key of
// the ring signed it as it stands, the error is a *Break.
func (l *Ledger) Attempt(id string, ring attest.Keyring) (Attempt, error) {
	entry, err := l.Find(id)
	if err != nil {
		return Attempt{}, err
	}
	if err := entry.Check(ring); err != nil {
		return Attempt{}, &Break{entry.Seq, entry.ID, err}
	}
	r, err := entry.Whole()
	if err != nil {
		return Attempt{}, err
	}
	return Attempt{Record: r, Running: l.Running(entry.Header)}, nil
}
