package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"strings"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/sqlite"
)

// A Reader reads the ledger of one home. It needs no space and no right to write.
type Reader struct {
	db      *sql.DB
	running runningLocks
}

// OpenReader opens the ledger to read. The error is fs.ErrNotExist if there is none yet.
func OpenReader(dir home.Dir) (*Reader, error) {
	if _, err := os.Stat(Path(dir)); err != nil {
		return nil, err
	}
	db, err := sqlite.OpenToRead(Path(dir))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	if err := checkDatabase(db, dir); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	locks, _ := os.Open(locksPath(dir)) // without it, nothing is running
	return &Reader{db: db, running: runningLocks{locks}}, nil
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
	withOutput    = `SELECT ` + headerColumns + `, signature, record, output FROM entries `
	withoutOutput = `SELECT ` + headerColumns + `, signature, record, NULL FROM entries `
)

// latest picks the last entry of each attempt.
const latest = `(kind = 'result' OR NOT EXISTS
	(SELECT 1 FROM entries AS later WHERE later.id = entries.id AND later.seq > entries.seq))`

// entries yields the rows of a query. A row that makes no sense comes with an error, and more may
// follow. When the database cannot go on, the error comes with no entry and is the last.
func (l *Reader) entries(query string, args ...any) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		rows, err := l.db.Query(query, args...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			e := &Entry{Version: version}
			err := rows.Scan(append(e.columns(), &e.Signature, (*[]byte)(&e.Record), &e.output.packed)...)
			if !yield(e, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// Entries yields the whole chain, oldest first. An entry that cannot be read gives a *Break in its
// place, and the rest follow.
func (l *Reader) Entries() iter.Seq2[*Entry, error] {
	return l.entriesFrom(withOutput, math.MinInt64)
}

func (l *Reader) entriesFrom(query string, from int64) iter.Seq2[*Entry, error] {
	// mostLost is how many entries in a row may be unreadable before we give up on the rest.
	const mostLost = 10_000
	return func(yield func(*Entry, error) bool) {
		for lost := 0; lost < mostLost; lost++ {
			var stopped error
			for e, err := range l.entries(query+`WHERE seq >= ? ORDER BY seq`, from) {
				if e == nil {
					stopped = err
					break
				}
				from = e.Seq + 1
				lost = 0
				if err != nil {
					err = unreadable(e.Seq, err)
				}
				if !yield(e, err) {
					return
				}
			}
			if stopped == nil {
				return
			}
			from = max(from, 1)
			if !yield(nil, unreadable(from, stopped)) {
				return
			}
			if last, err := l.Len(); err != nil || from >= last {
				return
			}
			from++
		}
	}
}

// Last stands for the ID of the newest attempt.
const Last = "last"

// ErrNoMatch is returned when an ID does not name exactly one attempt.
var ErrNoMatch = errors.New("`log list` shows the IDs")

// An Attempt is a stored record whose signature holds.
type Attempt struct {
	Record *record.Record
	// Running is true while its executor is at work. Record is then what stands if that dies.
	Running bool
}

// Attempt returns the one attempt whose ID starts with id, or the newest for Last. Unless a key of
// the ring signed it as it stands, the error is a *Break.
func (l *Reader) Attempt(id string, ring attest.Keyring) (Attempt, error) {
	entry, err := l.find(withOutput, id)
	if err != nil {
		return Attempt{}, err
	}
	entry, running, err := l.settle(withOutput, entry)
	if err != nil {
		return Attempt{}, err
	}
	r, err := entry.open(ring)
	return Attempt{Record: r, Running: running}, err
}

// find returns the last entry of the attempt that id names.
func (l *Reader) find(query, id string) (*Entry, error) {
	matches := l.entries(query+`WHERE id >= ?1 AND id < ?1 || '~' AND `+latest+` LIMIT 2`, strings.ToLower(id))
	if id == Last {
		matches = l.entries(query + `ORDER BY seq DESC LIMIT 1`)
	}
	var found *Entry
	for e, err := range matches {
		if err != nil {
			return nil, err
		}
		if found != nil {
			return nil, fmt.Errorf("several attempts have an ID that starts with %q; %w", id, ErrNoMatch)
		}
		found = e
	}
	if found == nil || id == "" {
		return nil, fmt.Errorf("no attempt has an ID that starts with %q; %w", id, ErrNoMatch)
	}
	return found, nil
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
	for later, err := range l.entries(query+`WHERE id = ? AND seq > ? ORDER BY seq DESC LIMIT 1`, e.ID, e.Seq) {
		return later, false, err
	}
	return e, false, nil
}
