package history

import (
	"encoding/binary"
	"math"

	"fornax-acquire-exec/internal/record"
)

const (
	// window is the number of attempts that a Past looks back on.
	window = 20
	// kept is the number that is stored, so that a Past can be given for a recent attempt too.
	kept = 2 * window
)

// An attempt is what the totals need to know of one.
type attempt struct {
	seq       int64
	id        record.ID
	startedMS int64
	commit    record.Commit
	clean     bool
}

// totals is one test's row.
type totals struct {
	number           int
	passes, failures int64
	recent           recent
	lastFailure      attempt // without its seq
	flakyCommit      record.Commit
	lastSeq          int64 // the last attempt added in this batch; it is not stored
}

const (
	totalsColumns = `number, passes, failures, recent, failed_id, failed_ms, failed_commit, failed_clean, flaky_commit`
	selectTotals  = `SELECT ` + totalsColumns + ` FROM tests WHERE scope = ? AND suite = ? AND name = ?`
)

// columns matches totalsColumns. database/sql reads through the pointers too.
func (t *totals) columns() []any {
	failure := &t.lastFailure
	return []any{
		&t.number, &t.passes, &t.failures, (*[]byte)(&t.recent),
		&failure.id, &failure.startedMS, &failure.commit, &failure.clean, &t.flakyCommit,
	}
}

func (t *totals) add(a attempt, passes, failures int) {
	t.lastSeq = a.seq
	t.passes += int64(passes)
	t.failures += int64(failures)
	t.recent = t.recent.with(a.seq, failures > 0)
	if failures > 0 {
		t.lastFailure = a
	}
}

// recent is how a test fared in its last attempts, oldest first, as the schema describes.
type recent []byte

func (r recent) with(seq int64, failed bool) recent {
	value := uint64(seq) * 2
	if failed {
		value++
	}
	if r.count() >= kept {
		_, length := binary.Uvarint(r)
		r = r[max(length, 1):]
	}
	return binary.AppendUvarint(r, value)
}

func (r recent) count() int {
	count := 0
	for _, b := range r {
		if b < 0x80 { // the last byte of a varint
			count++
		}
	}
	return count
}

// A Past is how a test fared in the last attempts that ran it, of which there are at most 20.
type Past struct {
	Attempts int `json:"attempts"`
	Failures int `json:"failures"`
}

// before is the Past as it was before an entry. It is unknown if that is too long ago.
func (r recent) before(seq int64) (past Past, known bool) {
	var failed []bool
	for rest := r; len(rest) > 0; {
		value, length := binary.Uvarint(rest)
		if length <= 0 || int64(value/2) >= seq {
			break
		}
		failed = append(failed, value%2 == 1)
		rest = rest[length:]
	}
	for _, didFail := range failed[max(len(failed)-window, 0):] {
		past.Attempts++
		if didFail {
			past.Failures++
		}
	}
	return past, past.Attempts == window || r.count() < kept
}

func (r recent) now() Past {
	past, _ := r.before(math.MaxInt64)
	return past
}
