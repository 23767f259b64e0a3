// Package history keeps each test's passes and failures in an index beside the ledger. The index is
// derived from signed entries and changes none. It can be removed at any time, and is made again.
package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/sqlite"
)

const version = 2

var errOutdated = errors.New("the index is of an earlier version")

// schema holds totals and no row for an attempt, so a query takes no longer as attempts are added.
const schema = `
CREATE TABLE progress (          -- one row: the last entry of the ledger that has been taken in
	seq        INTEGER NOT NULL,
	hash       TEXT NOT NULL,
	unverified INTEGER NOT NULL, -- results that were left out because they do not hold
	key_ids    TEXT NOT NULL     -- the keys that they were checked against, between spaces
);
INSERT INTO progress VALUES (0, '', 0, '');
CREATE TABLE scopes (            -- each checkout, and '' for all of them together
	id       INTEGER PRIMARY KEY,
	checkout TEXT NOT NULL UNIQUE,
	tests    INTEGER NOT NULL
);
CREATE TABLE tests (
	scope         INTEGER NOT NULL,
	suite         TEXT NOT NULL,
	name          TEXT NOT NULL,
	number        INTEGER NOT NULL, -- within the scope, from 0
	passes        INTEGER NOT NULL,
	failures      INTEGER NOT NULL,
	recent        BLOB,             -- a varint for each of the last attempts: twice its seq, plus 1 if it failed
	failed_id     TEXT NOT NULL,    -- these four describe the last failure
	failed_ms     INTEGER NOT NULL,
	failed_commit TEXT NOT NULL,
	failed_clean  INTEGER NOT NULL,
	flaky_commit  TEXT NOT NULL,
	PRIMARY KEY (scope, suite, name)
) WITHOUT ROWID;
CREATE TABLE commits (           -- clean ones; bit N of each big-endian set stands for test number N
	scope      INTEGER NOT NULL,
	commit_sha TEXT NOT NULL,
	passed     BLOB,
	failed     BLOB,
	PRIMARY KEY (scope, commit_sha)
) WITHOUT ROWID;
PRAGMA user_version = 2;`

// Path is where a home's index is.
func Path(dir home.Dir) string { return dir.State("history.db") }

// Remove deletes the index, with every name that it holds.
func Remove(dir home.Dir) error {
	for _, path := range []string{Path(dir), Path(dir) + "-journal"} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// A Source is what an index is derived from.
type Source struct {
	Home   home.Dir
	Ledger *ledger.Reader
	Keys   attest.Keyring
	// Progress, if not nil, is told from time to time which entry has been reached.
	Progress func(entry, of int64)
}

// An Index answers questions about tests.
type Index struct {
	db *sql.DB
}

// Open returns the index once it has taken in all of the ledger. If ctx ends first, what was done
// is kept for next time. Where the index cannot be written, Open builds one in memory.
func Open(ctx context.Context, source Source) (*Index, error) {
	index, err := openOnDisk(ctx, source, 0)
	if err == nil || ctx.Err() != nil {
		return index, err
	}
	db, err := sqlite.OpenInMemory()
	if err != nil {
		return nil, err
	}
	return ready(ctx, db, source, 0)
}

// UpdateIfBehind brings the index up to date if it has fallen well behind, so that Open never has much to do.
// Taking in many attempts at once costs little more than one.
func UpdateIfBehind(ctx context.Context, source Source) error {
	const tolerated = 64
	if last, err := source.Ledger.Len(); err != nil || last <= tolerated {
		return err
	}
	index, err := openOnDisk(ctx, source, tolerated)
	if err != nil {
		return err
	}
	return index.Close()
}

// Close releases the index.
func (x *Index) Close() error { return x.db.Close() }

// openOnDisk replaces an index that is damaged or outdated. It may leave the last few entries, as many as lag.
func openOnDisk(ctx context.Context, source Source, lag int64) (*Index, error) {
	index, err := openFile(ctx, source, lag)
	if !sqlite.IsDamaged(err) && !errors.Is(err, errOutdated) {
		return index, err
	}
	if err := Remove(source.Home); err != nil {
		return nil, err
	}
	return openFile(ctx, source, lag)
}

func openFile(ctx context.Context, source Source, lag int64) (*Index, error) {
	path := Path(source.Home)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := home.Create(path, nil); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	db, err := sqlite.Open(path)
	if err != nil {
		return nil, err
	}
	return ready(ctx, db, source, lag)
}

// ready gives db its tables if it has none, and fills them. It closes db if it fails.
func ready(ctx context.Context, db *sql.DB, source Source, lag int64) (*Index, error) {
	index := &Index{db: db}
	if err := index.makeTables(); err != nil {
		db.Close()
		return nil, err
	}
	if err := index.catchUp(ctx, source, lag); err != nil {
		db.Close()
		return nil, err
	}
	return index, nil
}

func (x *Index) makeTables() error {
	var found int
	if err := x.db.QueryRow(`PRAGMA user_version`).Scan(&found); err != nil || found == version {
		return err
	}
	return sqlite.Transact(x.db, func(tx *sql.Tx) error {
		if err := tx.QueryRow(`PRAGMA user_version`).Scan(&found); err != nil || found == version {
			return err
		}
		if 0 < found && found < version {
			return errOutdated
		}
		if found != 0 {
			return fmt.Errorf("the index has version %d, which this release does not know", found)
		}
		_, err := tx.Exec(schema)
		return err
	})
}
