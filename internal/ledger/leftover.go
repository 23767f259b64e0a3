package ledger

import (
	"database/sql"
	"errors"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/sqlite"
)

// A write-ahead log outlasts its writer after a kill or a power cut, and release dea3a31 always left
// one. SQLite replays a log into whatever file lies beside it, which would ruin a restored backup.

// hasLeftoverLog reports whether the ledger has a log with content, and no writer at work.
// The log of a ledger that was moved away does not count: it is set aside when the next one is made.
func hasLeftoverLog(dir home.Dir) bool {
	_, err := os.Stat(Path(dir))
	return err == nil && !hasWriter(dir) && sqlite.HasLog(Path(dir))
}

// checkLeftoverLog fails if replaying the log damages a sound database, or takes entries from it.
func (l *Reader) checkLeftoverLog(path string) error {
	withoutLog, err := sqlite.OpenWithoutLog(path)
	if err != nil {
		return nil //nolint:nilerr // a checkpoint was cut short, and the log completes it
	}
	defer withoutLog.Close()
	last, _ := lastPosition(withoutLog) // if this fails, so does isSound
	keepsEntries, _ := l.Has(last)
	if keepsEntries && isSound(l.db) {
		return nil
	}
	if !isSound(withoutLog) {
		return nil
	}
	return errors.New("ledger.db-wal was written for another copy of it: " +
		"if you have restored a backup, move ledger.db-wal aside")
}

func isSound(db *sql.DB) bool {
	var finding string
	err := db.QueryRow(`PRAGMA integrity_check(1)`).Scan(&finding)
	return err == nil && finding == "ok"
}
