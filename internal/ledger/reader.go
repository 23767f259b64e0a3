package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"strings"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
)

// A Reader reads the ledger of one home. It needs no space and no right to write. No query stays
// open while the caller works, since an open query keeps new entries out of the database's own file.
type Reader struct {
	db      *sql.DB
	running runningLocks
}

// OpenReader opens the ledger to read. The error is fs.ErrNotExist if there is none yet.
func OpenReader(dir home.Dir) (*Reader, error) {
	if _, err := os.Stat(Path(dir)); err != nil {
		return nil, err
	}
	l, err := openReader(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return l, nil
}

func openReader(dir home.Dir) (*Reader, error) {
	db, err := sqlite.OpenToRead(Path(dir))
	if err != nil {
		return nil, err
	}
	l := &Reader{db: db}
	if hasLeftoverLog(dir) {
		if err := l.checkLeftoverLog(Path(dir)); err != nil {
			db.Close()
			return nil, err
		}
	}
	if _, err := checkVersion(db); err != nil {
		db.Close()
		return nil, err
	}
	l.running.file, _ = os.Open(locksPath(dir)) // without it, nothing is running
	return l, nil
}

// Close releases the ledger.
func (l *Reader) Close() error {
	if l.running.file != nil {
		l.running.file.Close()
	}
	return l.db.Close()
}

// Len is the number of the last entry.
func (l *Reader) Len() (int64, error) {
	var n int64
	err := l.db.QueryRow(`SELECT coalesce(max(seq), 0) FROM entries`).Scan(&n)
	return n, err
}

// The starts of queries for entries.
const (
	withParts    = `SELECT ` + headerColumns + `, signature, record, output, ` + namesColumn + fromEntries
	withNames    = `SELECT ` + headerColumns + `, signature, record, NULL, ` + namesColumn + fromEntries
	withoutParts = `SELECT ` + headerColumns + `, signature, record, NULL, NULL` + fromEntries
)

// latest picks the last entry of each attempt.
const latest = `(kind = 'result' OR NOT EXISTS
	(SELECT 1 FROM entries AS later WHERE later.id = entries.id AND later.seq > entries.seq))`

// A row is an entry as it was read. err is set if it makes no sense.
type row struct {
	*Entry
	err error
}

// query returns the first rows of a query for entries: all of them, unless they take more than a few
// MiB. When the database cannot go on, it returns the rows so far and an error.
func (l *Reader) query(query string, args ...any) ([]row, error) {
	const mostBytes = 4 << 20
	rows, err := l.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var batch []row
	for size := 0; size < mostBytes && rows.Next(); {
		e := &Entry{}
		columns := append(e.columns(), &e.Signature, (*[]byte)(&e.Record), &e.output.packed, &e.names.packed)
		err := rows.Scan(columns...)
		batch = append(batch, row{e, err})
		size += len(e.Record) + len(e.output.packed) + len(e.names.packed)
	}
	return batch, rows.Err()
}

// entry returns the entry that has a number.
func (l *Reader) entry(query string, seq int64) (row, error) {
	rows, err := l.query(query+`WHERE seq = ?`, seq)
	if err != nil {
		return row{}, err
	}
	if len(rows) == 0 {
		return row{}, fmt.Errorf("entry %d was removed", seq)
	}
	return rows[0], nil
}

// seqs returns the numbers of the entries that a query picks.
func (l *Reader) seqs(conditions string, args ...any) ([]int64, error) {
	rows, err := l.db.Query(`SELECT seq FROM entries `+conditions, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var seqs []int64
	for rows.Next() {
		var seq int64
		if err := rows.Scan(&seq); err != nil {
			return seqs, err
		}
		seqs = append(seqs, seq)
	}
	return seqs, rows.Err()
}

// Entries yields the whole chain, oldest first. An entry that cannot be read gives a *Break in its
// place, and the rest follow.
func (l *Reader) Entries() iter.Seq2[*Entry, error] {
	return l.entriesFrom(withParts, math.MinInt64)
}

func (l *Reader) entriesFrom(query string, from int64) iter.Seq2[*Entry, error] {
	// mostLost is how many entries in a row may be unreadable before we give up on the rest.
	const mostLost = 10_000
	return func(yield func(*Entry, error) bool) {
		for lost := 0; lost < mostLost; {
			rows, stopped := l.query(query+`WHERE seq >= ? ORDER BY seq LIMIT 1000`, from)
			start := from
			for _, row := range rows {
				from = row.Seq + 1
				lost = 0
				if row.err != nil {
					row.err = unreadable(row.Seq, row.err)
				}
				if !yield(row.Entry, row.err) {
					return
				}
			}
			if stopped == nil && from <= start {
				return
			}
			if stopped == nil {
				continue
			}
			from = max(from, 1)
			if !yield(nil, unreadable(from, stopped)) {
				return
			}
			if last, err := l.Len(); err != nil || from >= last {
				return
			}
			from++
			lost++
		}
	}
}

// Last stands for the ID of the newest attempt.
const Last = "last"

// ErrNoMatch is returned when an ID does not name exactly one attempt.
var ErrNoMatch = errors.New("`log list` shows the IDs")

// An Attempt is a stored record whose signature holds.
type Attempt struct {
	Record *document.Record
	// Running is true while its executor is at work. Record is then what stands if that dies.
	Running bool
}

// Attempt returns the one attempt whose ID starts with id, or the newest for Last. Unless a key of
// the ring signed it as it stands, the error is a *Break.
func (l *Reader) Attempt(id string, ring attest.Keyring) (Attempt, error) {
	entry, err := l.find(withParts, id)
	if err != nil {
		return Attempt{}, err
	}
	entry, running, err := l.settle(withParts, entry)
	if err != nil {
		return Attempt{}, err
	}
	r, err := entry.open(ring)
	return Attempt{Record: r, Running: running}, err
}

// find returns the last entry of the attempt that id names.
func (l *Reader) find(query, id string) (*Entry, error) {
	conditions := `WHERE id >= ?1 AND id < ?1 || '~' AND ` + latest + ` LIMIT 2`
	args := []any{strings.ToLower(id)}
	if id == Last {
		conditions = `ORDER BY seq DESC LIMIT 1`
		args = nil
	}
	matches, err := l.seqs(conditions, args...)
	switch {
	case err != nil:
		return nil, err
	case len(matches) > 1:
		return nil, fmt.Errorf("several attempts have an ID that starts with %q; %w", id, ErrNoMatch)
	case len(matches) == 0 || id == "":
		return nil, fmt.Errorf("no attempt has an ID that starts with %q; %w", id, ErrNoMatch)
	}
	found, err := l.entry(query, matches[0])
	return found.Entry, cmp.Or(err, found.err)
}

// settle says whether an entry is the intent of an attempt that is still running. If it is not, the
// attempt may have ended since the entry was read, so settle returns its last entry as of now.
func (l *Reader) settle(query string, e *Entry) (last *Entry, running bool, err error) {
	if e.Kind != Intent {
		return e, false, nil
	}
	if l.running.held(e.Seq) {
		return e, true, nil
	}
	later, err := l.query(query+`WHERE id = ? AND seq > ? ORDER BY seq DESC LIMIT 1`, e.ID, e.Seq)
	if len(later) == 0 {
		return e, false, err
	}
	return later[0].Entry, false, later[0].err
}
