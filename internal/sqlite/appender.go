package sqlite

import (
	"context"
	"database/sql"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

const (
	// restartAt is the length, in pages, at which the log starts over. Every process reads the whole
	// log when it opens the database, and starting over takes three syncs.
	restartAt = 112
	// largestKeptLog is the size past which the log's file is not kept for the next process.
	largestKeptLog = 4 << 20
)

// An Appender is Open for a database in WAL mode that many short processes each add a little to.
// It keeps the log from one process to the next, so that a durable commit takes one sync.
type Appender struct {
	*sql.DB
	path string
	// logIsSynced is set by our first commit. Before that, the log may end in what a killed
	// process wrote and never synced.
	logIsSynced bool
}

// OpenAppender opens a database that is in WAL mode.
func OpenAppender(path string) (*Appender, error) {
	db, err := open(path, toWrite, durable, noCheckpointOnClose)
	if err != nil {
		return nil, err
	}
	return &Appender{DB: db, path: path}, nil
}

// Append is Transact, and counts the commit.
func (a *Appender) Append(write func(*sql.Tx) error) error {
	_ = a.withConn(restartLongLog) // if this fails the log only grows
	err := Transact(a.DB, func(tx *sql.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		return CountCommit(tx)
	})
	if err != nil {
		return err
	}
	a.logIsSynced = true
	return nil
}

// restartLongLog copies a long log into the database, so that the next commit writes over its start.
func restartLongLog(conn *sqlite3.Conn) error {
	pages, _, err := conn.WALCheckpoint("main", sqlite3.CHECKPOINT_NOOP)
	if err != nil || pages < restartAt {
		return err
	}
	_, _, err = conn.WALCheckpoint("main", sqlite3.CHECKPOINT_PASSIVE)
	return err
}

// Close releases the database. The last process to close copies the log into the database's own
// file, so that a copy of that one file is whole. It does not sync what it copies: the log stays,
// and the next process to open it takes none of it as copied.
func (a *Appender) Close() error {
	if a.logIsSynced {
		_ = a.withConn(a.checkpointOnClose) // every commit is durable without it
	}
	return a.DB.Close()
}

func (a *Appender) checkpointOnClose(conn *sqlite3.Conn) error {
	if logSize(a.path) <= largestKeptLog {
		if _, err := conn.FileControl("main", sqlite3.FCNTL_PERSIST_WAL, true); err != nil {
			return err
		}
		if err := conn.Exec(`PRAGMA synchronous = off`); err != nil {
			return err
		}
	}
	_, err := conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, false)
	return err
}

func (a *Appender) withConn(use func(*sqlite3.Conn) error) error {
	conn, err := a.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error { return use(raw.(driver.Conn).Raw()) })
}
