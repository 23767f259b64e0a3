// Package ledger keeps every attempt in an append-only chain of signed entries. A Ledger adds to the
// chain and a Reader reads it. docs/ledger.md gives the format.
package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
)

// A Ledger adds entries to the ledger of one home. It is for one goroutine at a time.
type Ledger struct {
	dir     home.Dir
	db      *sqlite.Appender
	running runningLocks
}

// Create opens the ledger to write, and makes it if there is none. Of several that race, one wins.
func Create(dir home.Dir) (*Ledger, error) {
	if hasLeftoverLog(dir) {
		if err := checkWithoutWriting(dir); err != nil {
			return nil, err
		}
	}
	l, err := create(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return l, nil
}

// checkWithoutWriting makes a Reader's checks. Merely closing a writer would copy a log into the database.
func checkWithoutWriting(dir home.Dir) error {
	reader, err := OpenReader(dir)
	if err != nil {
		return err
	}
	return reader.Close()
}

func create(dir home.Dir) (*Ledger, error) {
	if _, err := os.Stat(Path(dir)); errors.Is(err, fs.ErrNotExist) {
		if err := makeDatabase(Path(dir)); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	db, err := sqlite.OpenAppender(Path(dir))
	if err != nil {
		return nil, err
	}
	if _, err := checkVersion(db.DB); err != nil {
		_ = db.Close() // nothing was written
		return nil, err
	}
	locks, err := announceWriter(dir)
	if err != nil {
		_ = db.Close() // nothing was written
		return nil, err
	}
	return &Ledger{dir: dir, db: db, running: locks}, nil
}

// Close releases the ledger. Every entry is already durable.
func (l *Ledger) Close() error {
	defer l.running.file.Close()
	makeReserve(l.dir)
	return l.db.Close()
}

// A Receipt shows that an attempt's intent is on disk. Only Intend makes one.
type Receipt struct {
	id   record.ID
	plan record.Digest
}

// ID names the attempt. It is empty for a zero Receipt.
func (r Receipt) ID() record.ID { return r.id }

// Plan is the digest of the Plan that the stored intent names. It is empty for a zero Receipt.
func (r Receipt) Plan() record.Digest { return r.plan }

// Intend makes it durable that an attempt is about to start or send something. Until the Ledger is
// closed the attempt is listed as running. After that, r stands unless a result has followed.
func (l *Ledger) Intend(r *document.Record, key attest.Key) (Receipt, error) {
	if err := l.add(Intent, r, key); err != nil {
		return Receipt{}, err
	}
	return Receipt{id: r.ID, plan: r.Plan}, nil
}

// Conclude makes an attempt's result durable.
func (l *Ledger) Conclude(r *document.Record, key attest.Key) error {
	return l.add(Result, r, key)
}

// add puts a record at the end of the chain, and returns once it is on disk, in the database's own file.
func (l *Ledger) add(kind Kind, r *document.Record, key attest.Key) error {
	entry, err := newEntry(kind, r, key.ID())
	if err != nil {
		return err
	}
	return l.db.Append(func(tx *sql.Tx) error {
		if err := upgrade(tx); err != nil {
			return err
		}
		last, err := lastPosition(tx)
		if err != nil {
			return err
		}
		entry.Seq = last.Seq + 1
		entry.Prev = last.Hash
		if kind == Intent {
			if err := l.running.hold(entry.Seq); err != nil {
				return err
			}
		}
		signature := key.Signature(entry.message())
		values := append(entry.columns(), signature, string(entry.Record), entry.output.packed, entry.names.packed)
		_, err = tx.Exec(insertEntry, values...)
		return err
	})
}
