package history

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
)

// A transaction ends at whichever of these it reaches first. They bound its memory, what a kill can
// undo, and how long another process waits.
const (
	batchTime    = 500 * time.Millisecond
	batchEntries = 2000
	batchTests   = 100_000
)

// A progress is how far into the ledger an index has got.
type progress struct {
	ledger.Position
	unverified int64
	keyIDs     string
}

const selectProgress = `SELECT seq, hash, unverified, key_ids FROM progress`

func (p *progress) columns() []any { return []any{&p.Seq, &p.Hash, &p.unverified, &p.keyIDs} }

// isStale reports whether the index must start again: it is of another chain, or it left out results
// that one of today's keys may have signed.
func (p *progress) isStale(source Source) (bool, error) {
	if p.unverified > 0 {
		for id := range source.Keys {
			if !slices.Contains(strings.Fields(p.keyIDs), string(id)) {
				return true, nil
			}
		}
	}
	sameChain, err := source.Ledger.Has(p.Position)
	return !sameChain, err
}

// catchUp takes in entries until at most lag are left.
func (x *Index) catchUp(ctx context.Context, source Source, lag int64) error {
	last, err := source.Ledger.Len()
	if err != nil {
		return err
	}
	var p progress
	if err := x.db.QueryRow(selectProgress).Scan(p.columns()...); err != nil {
		return err
	}
	stale, err := p.isStale(source)
	if err != nil || !stale && last-p.Seq <= lag {
		return err
	}
	for ctx.Err() == nil {
		reached, finished, err := x.takeBatch(ctx, source)
		if err != nil || finished {
			return err
		}
		if source.Progress != nil {
			source.Progress(reached, last)
		}
	}
	return ctx.Err()
}

// takeBatch is one transaction, so the totals and the progress always agree.
func (x *Index) takeBatch(ctx context.Context, source Source) (reached int64, finished bool, err error) {
	tx, err := x.begin(ctx)
	if err != nil {
		return 0, false, err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	p, err := resume(tx, source)
	if err != nil {
		return 0, false, err
	}
	b, err := newBatch(tx)
	if err != nil {
		return 0, false, err
	}
	finished, err = b.fill(ctx, source, &p)
	if err != nil {
		return 0, false, err
	}
	if err := b.store(); err != nil {
		return 0, false, err
	}
	_, err = tx.Exec(`UPDATE progress SET seq = ?, hash = ?, unverified = ?, key_ids = ?`, p.columns()...)
	if err != nil {
		return 0, false, err
	}
	return p.Seq, finished, tx.Commit()
}

// begin waits for another process's transaction no longer than ctx allows.
func (x *Index) begin(ctx context.Context) (*sql.Tx, error) {
	if deadline, ok := ctx.Deadline(); ok {
		wait := max(time.Until(deadline).Milliseconds(), 1)
		if _, err := x.db.Exec(fmt.Sprintf(`PRAGMA busy_timeout = %d`, wait)); err != nil {
			return nil, err
		}
	}
	return x.db.Begin()
}

// resume returns where to go on from, after emptying an index that is stale.
func resume(tx *sql.Tx, source Source) (progress, error) {
	var p progress
	if err := tx.QueryRow(selectProgress).Scan(p.columns()...); err != nil {
		return p, err
	}
	stale, err := p.isStale(source)
	if err != nil || !stale {
		return p, err
	}
	_, err = tx.Exec(`DELETE FROM scopes; DELETE FROM tests; DELETE FROM commits`)
	return progress{}, err
}

// fill adds the entries that follow p, and moves p past them.
func (b *batch) fill(ctx context.Context, source Source, p *progress) (finished bool, err error) {
	began := time.Now()
	entries := 0
	for entry := range source.Ledger.TestsAfter(p.Position, source.Keys) {
		if entry.Record != nil {
			if err := b.add(entry.Seq, entry.Record); err != nil {
				return false, err
			}
		}
		if entry.Unverified {
			p.unverified++
			p.keyIDs = keyIDs(source.Keys)
		}
		p.Position = entry.Position
		entries++
		full := entries >= batchEntries || len(b.tests) >= batchTests
		if full || time.Since(began) > batchTime || ctx.Err() != nil {
			return false, nil
		}
	}
	return true, nil
}

func keyIDs(ring attest.Keyring) string {
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(ring)) {
		ids = append(ids, string(id))
	}
	return strings.Join(ids, " ")
}
