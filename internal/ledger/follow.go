package ledger

import (
	"bytes"
	"database/sql"
	"errors"
	"iter"
	"slices"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Position names an entry of one particular chain. The zero Position is before the first entry.
type Position struct {
	Seq  int64
	Hash record.Digest
}

// A querier is a database or a transaction.
type querier interface {
	QueryRow(query string, args ...any) *sql.Row
}

// lastPosition is the end of the chain.
func lastPosition(db querier) (Position, error) {
	var last Header
	const query = `SELECT ` + headerColumns + fromEntries + `ORDER BY seq DESC LIMIT 1`
	err := db.QueryRow(query).Scan(last.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		return Position{}, nil
	}
	if err != nil {
		return Position{}, err
	}
	return Position{Seq: last.Seq, Hash: last.Hash()}, nil
}

// Has reports whether the chain passes through p.
func (l *Reader) Has(p Position) (bool, error) {
	if p == (Position{}) {
		return true, nil
	}
	var h Header
	err := l.db.QueryRow(`SELECT `+headerColumns+fromEntries+`WHERE seq = ?`, p.Seq).Scan(h.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil && h.Hash() == p.Hash, err
}

// Seq is the number of an attempt's last entry.
func (l *Reader) Seq(id record.ID) (int64, error) {
	var seq int64
	err := l.db.QueryRow(`SELECT seq FROM entries WHERE id = ? ORDER BY seq DESC LIMIT 1`, id).Scan(&seq)
	return seq, err
}

// A Tested is what an entry says about tests.
type Tested struct {
	Position
	// Record is nil unless the entry is the result of a rerun or a review that counted tests, and still has
	// their names. It has no output.
	Record *document.Record
	// Unverified is true for an entry that may be such a result, and does not hold.
	Unverified bool
}

// TestsAfter yields a Tested for each entry that follows p and can be read.
func (l *Reader) TestsAfter(p Position, ring attest.Keyring) iter.Seq[Tested] {
	return func(yield func(Tested) bool) {
		for e, err := range l.entriesFrom(withNames, p.Seq+1) {
			if err == nil && !yield(e.tested(ring)) {
				return
			}
		}
	}
}

func (e *Entry) tested(ring attest.Keyring) Tested {
	tested := Tested{Position: Position{Seq: e.Seq, Hash: e.Hash()}}
	if e.Kind != Result || !e.Probe.TestsOneTree() || !bytes.Contains(e.Record, []byte(`"tests":{`)) {
		return tested
	}
	r, err := e.open(ring)
	if err != nil {
		tested.Unverified = true
	} else if r.Tests != nil && !slices.Contains(r.Pruned, document.Names) {
		tested.Record = r
	}
	return tested
}
