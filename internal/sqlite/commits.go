package sqlite

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// SQLite replays a log into whatever file lies beside it, and an Appender's log stays between processes.
// So that a restored backup is not taken for the log's own database, we count commits in the header's
// application_id. The log's own file has a count from that before the log's first commit to that of its last.

// Where things are, in SQLite's formats.
const (
	headerMagic     = "SQLite format 3\x00"
	countOffset     = 68
	frameHeaderSize = 24
)

// StartCounting gives a new database a count that another is unlikely to have.
func StartCounting(db *sql.DB) error {
	return Transact(db, func(tx *sql.Tx) error { return setCount(tx, rand.Int32N(1<<30)) })
}

// CountCommit counts a transaction that does not go through an Appender.
func CountCommit(tx *sql.Tx) error {
	var count int32
	if err := tx.QueryRow(`PRAGMA application_id`).Scan(&count); err != nil {
		return err
	}
	return setCount(tx, count+1)
}

func setCount(tx *sql.Tx, count int32) error {
	_, err := tx.Exec(fmt.Sprintf(`PRAGMA application_id = %d`, count))
	return err
}

// CheckLog fails if the database at path, which db has open, is not the one that its log was written for.
// It needs no lock: each of the three counts only grows, and they are read from the lowest to the highest.
func CheckLog(db *sql.DB, path string) error {
	// A commit writes the header's page first, unless it is too large for the cache.
	first, firstIsKnown := countAt(path+logSuffix, logHeaderSize+frameHeaderSize)
	own, ownIsKnown := countAt(path, 0)
	var last int32
	if err := db.QueryRow(`PRAGMA application_id`).Scan(&last); err != nil {
		return err
	}
	tooOld := firstIsKnown && own < first-1
	if ownIsKnown && (tooOld || own > last) {
		log := filepath.Base(path) + logSuffix
		return fmt.Errorf("%s was written for another copy of it: if you have restored a backup, move %s aside",
			log, log)
	}
	return nil
}

// countAt reads the count from a database's header, if a file has one at that offset.
func countAt(path string, offset int64) (count int32, known bool) {
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	header := make([]byte, countOffset+4)
	if _, err := file.ReadAt(header, offset); err != nil || !bytes.HasPrefix(header, []byte(headerMagic)) {
		return 0, false
	}
	return int32(binary.BigEndian.Uint32(header[countOffset:])), true
}
