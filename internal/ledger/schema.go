package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/sqlite"
)

const version = 1

const schema = `
PRAGMA synchronous = off; -- the whole file is synced before it gets its name
PRAGMA auto_vacuum = incremental;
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

const headerColumns = `seq, prev, kind, id, started_ms, probe, verdict, reason, commit_sha, summary,
	record_sha256, output_sha256, key_id`

// columns matches headerColumns. database/sql reads through the pointers too.
func (h *Header) columns() []any {
	return []any{
		&h.Seq, &h.Prev, &h.Kind, &h.ID, &h.StartedMS, &h.Probe, &h.Verdict, &h.Reason, &h.Commit, &h.Summary,
		&h.RecordSHA256, &h.OutputSHA256, &h.KeyID,
	}
}

// Path is where a home's ledger is.
func Path(dir home.Dir) string { return dir.State("ledger.db") }

// makeDatabase makes an empty ledger, which appears whole or not at all.
func makeDatabase(path string) error {
	return home.CreateWith(path, func(draft *os.File) error {
		if err := sqlite.SetAsideLog(path); err != nil {
			return err
		}
		db, err := sqlite.Open(draft.Name())
		if err != nil {
			return err
		}
		defer db.Close()
		if _, err := db.Exec(schema); err != nil {
			return err
		}
		return db.Close()
	})
}

// checkVersion fails for a database that must be left as it is.
func checkVersion(db *sql.DB) error {
	var found int
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&found); err != nil {
		return err
	}
	if found > version {
		return fmt.Errorf("its schema version %d is newer than this release knows (%d): upgrade fornax-acquire-exec",
			found, version)
	}
	if found != version {
		return errors.New("it is empty or not a ledger")
	}
	return nil
}
