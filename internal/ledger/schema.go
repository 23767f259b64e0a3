package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/sqlite"
)

// version is that of the database, and of each new entry. Older entries keep their own.
const version = 2

// schema is version 1. A new database is upgraded at once, and an old one at its first write.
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

// toVersion2 rewrites no entry. Its new columns also make the INSERT of an older release fail, if one
// is still at work: that would link its entry to the wrong hash.
const toVersion2 = `
ALTER TABLE entries ADD version      INTEGER NOT NULL DEFAULT 1;
ALTER TABLE entries ADD names_sha256 TEXT NOT NULL DEFAULT '';
ALTER TABLE entries ADD names        BLOB; -- gzip
PRAGMA user_version = 2;`

const firstHeaderColumns = `seq, prev, kind, id, started_ms, probe, verdict, reason, commit_sha, summary,
	record_sha256, output_sha256, key_id`

const insertEntry = `INSERT INTO entries (` + firstHeaderColumns + `, version, names_sha256,
	signature, record, output, names) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,nullif(?,x''),nullif(?,x''))`

// A reader cannot upgrade the database, and a writer may do so between two of its queries. So it asks
// for each new column in a subquery. Where the table lacks that, SQL finds the default in fromEntries.
const (
	fromEntries   = ` FROM entries, (SELECT 1 AS version, '' AS names_sha256, NULL AS names) `
	ofThisEntry   = ` FROM entries AS this WHERE this.seq = entries.seq)`
	headerColumns = firstHeaderColumns + `, (SELECT version` + ofThisEntry + `, (SELECT names_sha256` + ofThisEntry
	namesColumn   = `(SELECT names` + ofThisEntry
)

// columns matches headerColumns. database/sql reads through the pointers too.
func (h *Header) columns() []any {
	return []any{
		&h.Seq, &h.Prev, &h.Kind, &h.ID, &h.StartedMS, &h.Probe, &h.Verdict, &h.Reason, &h.Commit, &h.Summary,
		&h.RecordSHA256, &h.OutputSHA256, &h.KeyID, &h.Version, &h.NamesSHA256,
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
		if _, err := db.Exec(schema + toVersion2); err != nil {
			return err
		}
		return db.Close()
	})
}

// checkVersion returns the database's version. It fails for one that must be left as it is.
func checkVersion(db querier) (int, error) {
	var found int
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&found); err != nil {
		return 0, err
	}
	if found > version {
		return 0, fmt.Errorf("its schema version %d is newer than this release knows (%d): upgrade fornax-acquire-exec",
			found, version)
	}
	if found < 1 {
		return 0, errors.New("it is empty or not a ledger")
	}
	return found, nil
}

// upgrade brings the database to this release's version.
func upgrade(tx *sql.Tx) error {
	found, err := checkVersion(tx)
	if err != nil || found == version {
		return err
	}
	_, err = tx.Exec(toVersion2)
	return err
}
