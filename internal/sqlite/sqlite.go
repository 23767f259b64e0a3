// Package sqlite opens existing SQLite databases in the few ways that we need. It never creates one.
package sqlite

import (
	"database/sql"
	"errors"
	"net/url"
	"syscall"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

const (
	waitForLocks = `PRAGMA busy_timeout = 30000;`
	// everyConnection runs nothing that a schema names.
	everyConnection = waitForLocks + `PRAGMA trusted_schema = off;`
	// firstRead makes a file that cannot be used fail when it is opened.
	firstRead = `PRAGMA schema_version;`

	toWrite = "mode=rw&_txlock=immediate&_timefmt=rfc3339&vfs=" + privateVFS
	durable = `PRAGMA foreign_keys = on; PRAGMA synchronous = full;`
)

// Open opens a database to write. It enforces foreign keys, syncs each commit, and starts
// transactions with the write lock held.
func Open(path string) (*sql.DB, error) {
	return open(path, toWrite, durable)
}

// OpenInMemory opens an empty database that lasts until it is closed.
func OpenInMemory() (*sql.DB, error) {
	return open("/memory", "mode=memory", "")
}

// OpenToRead opens a database and never changes it. It works on a read-only or full file system.
func OpenToRead(path string) (*sql.DB, error) {
	db, err := open(path, "mode=ro&vfs="+privateVFS, "")
	if err == nil || IsDamaged(err) || errors.Is(err, sqlite3.BUSY) {
		return db, err
	}
	// Readers and writers take turns through a file beside the database. If we cannot write that
	// file then neither can a writer, so we read alone.
	if !HasLog(path) {
		return OpenWithoutLog(path)
	}
	return open(path, "mode=ro&vfs="+aloneVFS, `PRAGMA locking_mode = exclusive;`)
}

// OpenWithoutLog reads a database's own file alone, and takes no lock.
func OpenWithoutLog(path string) (*sql.DB, error) {
	return open(path, "mode=ro&immutable=1", "")
}

func open(path, options, pragmas string) (*sql.DB, error) {
	name := url.URL{Scheme: "file", Path: path, RawQuery: options}
	db, err := driver.Open(name.String(), func(conn *sqlite3.Conn) error {
		return conn.Exec(everyConnection + pragmas + firstRead)
	})
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := db.Ping(); err != nil {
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

// IsDamaged reports whether err says that the file is not a sound database.
func IsDamaged(err error) bool {
	return errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB)
}

// IsFull reports whether err says that the disk is full.
func IsFull(err error) bool {
	return errors.Is(err, sqlite3.FULL) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
