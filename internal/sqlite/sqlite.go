// Package sqlite opens an existing SQLite database the one way that we need.
package sqlite

import (
	"database/sql"
	"net/url"
	"syscall"

	"github.com/ncruces/go-sqlite3/driver"
)

// Open never creates the database. It waits 30 s for another process's lock, enforces foreign keys,
// syncs each commit, and starts transactions with the write lock held.
func Open(path string) (*sql.DB, error) {
	name := url.URL{Scheme: "file", Path: path, RawQuery: "mode=rw&_txlock=immediate&_timefmt=rfc3339" +
		"&_pragma=busy_timeout(30000)&_pragma=foreign_keys(on)&_pragma=synchronous(full)&_pragma=trusted_schema(off)"}
	db, err := driver.Open(name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// The first read creates the -wal and -shm files, with a mode that only the umask can narrow.
	defer syscall.Umask(syscall.Umask(0o077))
	if _, err := db.Exec("PRAGMA schema_version"); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Transact runs write in a transaction, and commits if it succeeds.
func Transact(db *sql.DB, write func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := write(tx); err != nil {
		_ = tx.Rollback() // the write's own error says more
		return err
	}
	return tx.Commit()
}
