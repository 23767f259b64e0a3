package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"os"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/sqlite"
)

// Pruned says what Prune did.
type Pruned struct {
	Attempts int64 `json:"pruned"`
	Bytes    int64 `json:"freed_bytes"`
	// Version1 counts the chosen attempts whose entries sign all their text but the runs' output.
	Version1 int64 `json:"version_1,omitempty"`
}

// Prune drops the selected text, gives the space back, and leaves no trace of the text in the ledger's
// files. The chain signs only digests of it, so it still verifies. If the disk has too little room for any
// space to be given back, Prune drops nothing. The error is fs.ErrNotExist if there is no ledger.
func Prune(dir home.Dir, selection Selection) (Pruned, error) {
	if err := checkWithoutWriting(dir); err != nil {
		return Pruned{}, err
	}
	_ = os.Remove(reservePath(dir)) // with none, a disk that is not quite full will do
	locks, err := announceWriter(dir)
	if err != nil {
		return Pruned{}, err
	}
	defer locks.file.Close()
	old, err := os.Stat(Path(dir))
	if err != nil {
		return Pruned{}, err
	}
	db, err := sqlite.Open(Path(dir))
	if err != nil {
		return Pruned{}, fmt.Errorf("%s: %w", Path(dir), err)
	}
	defer db.Close()
	p := &pruning{db: db, path: Path(dir), Selection: selection}
	err = p.run()
	_, _ = sqlite.Checkpoint(db) // if this fails, the next writer does it
	pruned := Pruned{Attempts: p.attempts, Version1: p.version1}
	if now, err := os.Stat(Path(dir)); err == nil {
		pruned.Bytes = max(old.Size()-now.Size(), 0)
	}
	if err != nil {
		return pruned, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return pruned, nil
}

// A pruning is a Prune under way.
type pruning struct {
	Selection
	db       *sql.DB
	path     string
	reached  int64 // no entry up to this one is left to prune
	attempts int64
	version1 int64
}

func (p *pruning) run() error {
	if err := p.checkRoomToStart(); err != nil {
		return err
	}
	if err := sqlite.Transact(p.db, upgrade); err != nil {
		return err
	}
	countOld := `SELECT count(*) FROM entries WHERE ` + p.condition + ` AND version = 1 AND ` + latest
	if err := p.db.QueryRow(countOld, p.value).Scan(&p.version1); err != nil {
		return err
	}
	if err := p.inSteps(); err != nil {
		return err
	}
	if err := p.rewrite(); err != nil {
		return fmt.Errorf("%w: %w", ErrTraces, err)
	}
	return nil
}

// checkRoomToStart is for a ledger that was made without auto_vacuum. Only a rewrite gives its space back.
func (p *pruning) checkRoomToStart() error {
	var shrinksInPlace bool
	err := p.db.QueryRow(`SELECT auto_vacuum > 0 FROM pragma_auto_vacuum`).Scan(&shrinksInPlace)
	if err != nil || shrinksInPlace {
		return err
	}
	var toDrop int64
	query := `SELECT coalesce(sum(length(output)), 0) FROM entries WHERE ` + p.condition
	if err := p.db.QueryRow(query, p.value).Scan(&toDrop); err != nil {
		return err
	}
	return p.checkRoomWithout(toDrop)
}

func (p *pruning) checkRoomWithout(toDrop int64) error {
	var used int64
	err := p.db.QueryRow(`SELECT page_size * (page_count - freelist_count)
		FROM pragma_page_size, pragma_page_count, pragma_freelist_count`).Scan(&used)
	if err != nil {
		return err
	}
	return checkRoomToRewrite(p.path, used-toDrop)
}

// ErrTraces says that the text was dropped from its entries, but not yet from the files.
var ErrTraces = errors.New("traces of the text may remain in this file or its log")

// rewrite writes each page anew, and empties the log. SQLite leaves copies of rows that it has moved in the
// unused parts of pages, where not even its secure_delete reaches. The last prune may have stopped short of
// this, so it is done even if nothing was dropped.
func (p *pruning) rewrite() error {
	if err := p.checkRoomWithout(0); err != nil {
		return err
	}
	if _, err := p.db.Exec(`PRAGMA auto_vacuum = incremental; VACUUM`); err != nil {
		return err
	}
	done, err := sqlite.Checkpoint(p.db)
	if err == nil && !done {
		return errors.New("another program has a query open")
	}
	return err
}

// inSteps works in transactions that each give space back. On a nearly full disk the first are small,
// and make room for larger ones.
func (p *pruning) inSteps() error {
	const largestStep = 1024
	size := largestStep
	for {
		// The database's file shrinks at a checkpoint, which also frees the log's space.
		if _, err := sqlite.Checkpoint(p.db); err != nil {
			return err
		}
		more, err := p.step(size)
		switch {
		case sqlite.IsFull(err) && size > 1:
			size /= 2
		case err != nil:
			return err
		case !more:
			return nil
		default:
			size = min(2*size, largestStep)
		}
	}
}

// step drops the text of at most n entries, and gives back at most 8n pages.
func (p *pruning) step(n int) (more bool, err error) {
	drop, present := `output = NULL`, `output IS NOT NULL`
	if p.Names {
		drop, present = `output = NULL, names = NULL`, `(output IS NOT NULL OR names IS NOT NULL)`
	}
	left := p.condition + ` AND seq > ?2 AND ` + present
	var dropped, attempts, reached int64
	err = sqlite.Transact(p.db, func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT count(*), count(*) FILTER (WHERE is_latest), coalesce(max(seq), ?2) FROM
			(SELECT seq, `+latest+` AS is_latest FROM entries WHERE `+left+` ORDER BY seq LIMIT ?3)`,
			p.value, p.reached, n).Scan(&dropped, &attempts, &reached)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE entries SET `+drop+` WHERE `+left+` AND seq <= ?3`, p.value, p.reached, reached)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, 8*n)); err != nil {
			return err
		}
		return tx.QueryRow(`SELECT ? OR (auto_vacuum > 0 AND freelist_count > 0)
			FROM pragma_auto_vacuum, pragma_freelist_count`, dropped > 0).Scan(&more)
	})
	if err != nil {
		return false, err
	}
	p.reached = reached
	p.attempts += attempts
	return more, nil
}
