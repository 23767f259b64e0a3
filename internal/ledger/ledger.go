// Package ledger keeps every attempt in an append-only chain of signed entries.
package ledger

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/sqlite"
)

const version = 1

const schema = `
CREATE TABLE entries (
	seq           INTEGER PRIMARY KEY,
	prev          TEXT NOT NULL,
	kind          TEXT NOT NULL,
	id            TEXT NOT NULL,
	started_ms    INTEGER NOT NULL,
	probe         TEXT NOT NULL,
	verdict       TEXT NOT NULL,
	reason        TEXT NOT NULL,
	commit_sha    TEXT NOT NULL,
	summary       TEXT NOT NULL,
	record_sha256 TEXT NOT NULL,
	output_sha256 TEXT NOT NULL,
	key_id        TEXT NOT NULL,
	signature     BLOB NOT NULL,
	record        TEXT NOT NULL,
	output        BLOB -- gzip
);
CREATE INDEX entries_by_id ON entries (id);
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;`

const headerColumns = `seq, prev, kind, id, started_ms, probe, verdict, reason, commit_sha, summary, record_sha256, output_sha256, key_id`

// columns matches headerColumns. database/sql reads through the pointers too.
func (h *Header) columns() []any {
	return []any{
		&h.Seq, &h.Prev, &h.Kind, &h.ID, &h.StartedMS, &h.Probe, &h.Verdict, &h.Reason, &h.Commit, &h.Summary,
		&h.RecordSHA256, &h.OutputSHA256, &h.KeyID,
	}
}

// A Ledger is the ledger of one home.
type Ledger struct {
	db *sql.DB
	// running has a lock on byte N for as long as the executor that wrote intent N lives.
	running *os.File
}

// Path is where a home's ledger is.
func Path(dir home.Dir) string { return dir.State("ledger.db") }

// Create is Open, and makes the ledger if there is none. Of several that race, one wins.
func Create(dir home.Dir) (*Ledger, error) {
	if l, err := Open(dir); !errors.Is(err, fs.ErrNotExist) {
		return l, err
	}
	err := home.CreateWith(Path(dir), func(f *os.File) error {
		db, err := sqlite.Open(f.Name())
		if err != nil {
			return err
		}
		_, err = db.Exec(schema)
		return errors.Join(err, db.Close())
	})
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return Open(dir)
}

// Open opens the ledger. The error is fs.ErrNotExist if there is none yet.
func Open(dir home.Dir) (*Ledger, error) {
	if _, err := os.Stat(Path(dir)); err != nil {
		return nil, err
	}
	db, err := sqlite.Open(Path(dir))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	l := &Ledger{db: db}
	if err = l.checkVersion(); err == nil {
		l.running, err = os.OpenFile(dir.State("running.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return l, nil
}

func (l *Ledger) checkVersion() error {
	var found int
	switch err := l.db.QueryRow("PRAGMA user_version").Scan(&found); {
	case err != nil:
		return err
	case found > version:
		return fmt.Errorf("its schema version %d is newer than this release knows (%d): upgrade fornax-acquire-exec", found, version)
	case found != version:
		return errors.New("it is empty or not a ledger")
	}
	return nil
}

// Close releases the ledger. Every entry is already durable.
func (l *Ledger) Close() error { return errors.Join(l.db.Close(), l.running.Close()) }

// Append adds a record to the chain, and returns once it is on disk.
func (l *Ledger) Append(kind Kind, r *record.Record, key attest.Key) error {
	e, err := newEntry(kind, r)
	if err != nil {
		return err
	}
	output, err := compress(e.Output)
	if err != nil {
		return err
	}
	return sqlite.Transact(l.db, func(tx *sql.Tx) error {
		var last Header
		err := tx.QueryRow(`SELECT ` + headerColumns + ` FROM entries ORDER BY seq DESC LIMIT 1`).Scan(last.columns()...)
		if err == nil {
			e.Prev = last.Hash()
		} else if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		e.Seq, e.KeyID = last.Seq+1, key.ID()
		if kind == Intent {
			if err := syscall.FcntlFlock(l.running.Fd(), syscall.F_SETLK, byteLock(syscall.F_RDLCK, e.Seq)); err != nil {
				return err
			}
		}
		_, err = tx.Exec(`INSERT INTO entries VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,nullif(?,x''))`,
			append(e.columns(), key.Signature(e.message()), string(e.Record), output)...)
		return err
	})
}

func compress(text []byte) ([]byte, error) {
	if text == nil {
		return nil, nil
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, err := w.Write(text)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

func expand(packed []byte) ([]byte, error) {
	if packed == nil {
		return nil, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return input.Bytes(r, attest.MaxEnvelope)
}

func byteLock(kind int16, seq int64) *syscall.Flock_t {
	return &syscall.Flock_t{Type: kind, Start: seq, Len: 1}
}

// Running reports whether h is the intent of another executor that is still at work.
func (l *Ledger) Running(h Header) bool {
	lock := byteLock(syscall.F_WRLCK, h.Seq)
	return h.Kind == Intent && syscall.FcntlFlock(l.running.Fd(), syscall.F_GETLK, lock) == nil && lock.Type != syscall.F_UNLCK
}

// Prune drops the output of attempts that started before a time, and gives the space back. The
// chain signs only the output's digest, so it still verifies.
func (l *Ledger) Prune(before time.Time) (int64, error) {
	result, err := l.db.Exec(`UPDATE entries SET output = NULL WHERE started_ms < ? AND output IS NOT NULL`, before.UnixMilli())
	if err != nil {
		return 0, err
	}
	if _, err := l.db.Exec(`VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
