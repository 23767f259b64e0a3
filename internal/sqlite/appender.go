package sqlite

import (
	"database/sql"
	"os"
	"time"
)

// checkpointWait is how long Checkpoint waits for other connections.
var checkpointWait = 5 * time.Second

// An Appender writes to a database in WAL mode, and leaves nothing in the log: each commit is in the
// database's own file when Append returns. It is for one goroutine at a time.
type Appender struct {
	*sql.DB
	path string
}

// OpenAppender opens a database that is in WAL mode.
func OpenAppender(path string) (*Appender, error) {
	// A commit needs no sync of its own, since the checkpoint that follows it starts with one.
	db, err := open(path, toWrite, `PRAGMA synchronous = normal;`)
	if err != nil {
		return nil, err
	}
	return &Appender{DB: db, path: path}, nil
}

// Append is Transact and then Checkpoint. If another program's reader outlasts the checkpoint's
// wait, the commit is made durable in the log, and a later checkpoint copies it.
func (a *Appender) Append(write func(*sql.Tx) error) error {
	if err := Transact(a.DB, write); err != nil {
		return err
	}
	done, err := Checkpoint(a.DB)
	if err != nil || done {
		return err
	}
	log, err := os.Open(a.path + logSuffix)
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Sync()
}

// Checkpoint copies the log into the database's own file, syncs that, and empties the log. It reports
// false if other connections were in the way for all of checkpointWait.
func Checkpoint(db *sql.DB) (done bool, err error) {
	// SQLite would hold the write lock while it waits, so that one slow reader could make writers fail.
	if _, err := db.Exec(`PRAGMA busy_timeout = 0`); err != nil {
		return false, err
	}
	defer db.Exec(waitForLocks) //nolint:errcheck // it only sets a number
	deadline := time.Now().Add(checkpointWait)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		var busy bool
		var frames, copied int
		if err := db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &copied); err != nil {
			return false, err
		}
		if !busy || time.Now().After(deadline) {
			return !busy, nil
		}
		time.Sleep(pause)
	}
}
