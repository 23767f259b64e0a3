package ledger

import (
	"database/sql"
	"fmt"
	"os"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/sqlite"
)

// Pruned says what Prune did.
type Pruned struct {
	Attempts int64 `json:"pruned"`
	Bytes    int64 `json:"freed_bytes"`
}

const prunable = `started_ms < ? AND output IS NOT NULL`

// Prune drops the output of attempts that started before a time, and gives the space back. The chain
// signs only the output's digest, so it still verifies. If the disk has too little room for any space
// to be given back, Prune changes nothing. The error is fs.ErrNotExist if there is no ledger.
func Prune(dir home.Dir, before time.Time) (Pruned, error) {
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
	p := &pruning{db: db, path: Path(dir), before: before.UnixMilli()}
	err = p.run()
	_, _ = sqlite.Checkpoint(db) // if this fails, the next writer does it
	pruned := Pruned{Attempts: p.attempts}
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
	db       *sql.DB
	path     string
	before   int64
	reached  int64 // no entry up to this one is left to prune
	attempts int64
}

func (p *pruning) run() error {
	var shrinksInPlace bool
	if err := p.db.QueryRow(`SELECT auto_vacuum > 0 FROM pragma_auto_vacuum`).Scan(&shrinksInPlace); err != nil {
		return err
	}
	if shrinksInPlace {
		return p.inSteps()
	}
	// A ledger that was made without auto_vacuum must be rewritten whole, once.
	var unneeded, size int64
	err := p.db.QueryRow(`SELECT page_size * page_count,
			page_size * freelist_count + (SELECT coalesce(sum(length(output)), 0) FROM entries WHERE `+prunable+`)
		FROM pragma_page_size, pragma_page_count, pragma_freelist_count`, p.before).Scan(&size, &unneeded)
	if err != nil || unneeded == 0 {
		return err
	}
	if err := checkRoomToRewrite(p.path, size-unneeded); err != nil {
		return err
	}
	if err := p.inSteps(); err != nil {
		return err
	}
	_, err = p.db.Exec(`PRAGMA auto_vacuum = incremental; VACUUM`)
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

// step drops the output of at most n entries, and gives back at most 8n pages.
func (p *pruning) step(n int) (more bool, err error) {
	var dropped, reached int64
	err = sqlite.Transact(p.db, func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT count(*), coalesce(max(seq), ?1) FROM
			(SELECT seq FROM entries WHERE seq > ?1 AND `+prunable+` ORDER BY seq LIMIT ?)`,
			p.reached, p.before, n).Scan(&dropped, &reached)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE entries SET output = NULL WHERE seq > ? AND seq <= ? AND `+prunable,
			p.reached, reached, p.before)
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
	p.attempts += dropped
	return more, nil
}
