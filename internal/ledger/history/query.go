package history

import (
	"cmp"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"time"

	"fornax-acquire-exec/internal/record"
)

// AllCheckouts stands where a checkout's path would, for all of them together.
const AllCheckouts = ""

// A Test is one test's history.
type Test struct {
	Name  record.Masked `json:"name"`
	Suite record.Masked `json:"suite,omitempty"`
	// Passes and Failures count each repeat.
	Passes   int64 `json:"passes"`
	Failures int64 `json:"failures"`
	Recent   Past  `json:"recent"`
	// Flaky is true if the test has both passed and failed on one clean commit. FlakyCommit is the last such.
	Flaky       bool          `json:"flaky"`
	FlakyCommit record.Commit `json:"flaky_commit,omitempty"`

	LastFailedAt     time.Time     `json:"last_failed_at,omitzero"`
	LastFailedID     record.ID     `json:"last_failed_id,omitempty"`
	LastFailedCommit record.Commit `json:"last_failed_commit,omitempty"`
	// LastFailedDirty is true unless the tree was known to be that commit's.
	LastFailedDirty bool `json:"last_failed_dirty,omitempty"`
}

// scopeOf is a query for the ID of a checkout's scope.
const scopeOf = `(SELECT id FROM scopes WHERE checkout = ?)`

// Tests returns those of a checkout whose name matches pattern, the one that failed last first.
func (x *Index) Tests(checkout string, pattern *regexp.Regexp) ([]Test, error) {
	rows, err := x.db.Query(`SELECT suite, name, `+totalsColumns+` FROM tests WHERE scope = `+scopeOf, checkout)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	tests := []Test{}
	for rows.Next() {
		var suite, name record.Masked
		var t totals
		if err := rows.Scan(append([]any{&suite, &name}, t.columns()...)...); err != nil {
			return nil, err
		}
		if pattern.MatchString(string(name)) {
			tests = append(tests, t.describe(suite, name))
		}
	}
	slices.SortFunc(tests, func(a, b Test) int {
		newerFirst := b.LastFailedAt.Compare(a.LastFailedAt)
		return cmp.Or(newerFirst, cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name))
	})
	return tests, rows.Err()
}

func (t *totals) describe(suite, name record.Masked) Test {
	test := Test{
		Name:        name,
		Suite:       suite,
		Passes:      t.passes,
		Failures:    t.failures,
		Recent:      t.recent.now(),
		Flaky:       t.flakyCommit != "",
		FlakyCommit: t.flakyCommit,
	}
	if t.failures > 0 {
		test.LastFailedAt = time.UnixMilli(t.lastFailure.startedMS).UTC()
		test.LastFailedID = t.lastFailure.id
		test.LastFailedCommit = t.lastFailure.commit
		test.LastFailedDirty = t.lastFailure.commit != "" && !t.lastFailure.clean
	}
	return test
}

// Before says how a case fared in a checkout before the ledger's entry seq. That is not known once the
// case has run in more than 20 attempts since.
func (x *Index) Before(seq int64, checkout string, c record.Case) (past Past, known bool, err error) {
	var attempts []byte
	const query = `SELECT recent FROM tests WHERE scope = ` + scopeOf + ` AND suite IN (?, '') AND name = ?
		ORDER BY suite DESC LIMIT 1`
	err = x.db.QueryRow(query, checkout, c.Suite, stableName(c)).Scan(&attempts)
	if errors.Is(err, sql.ErrNoRows) {
		return Past{}, false, nil
	}
	if err != nil {
		return Past{}, false, err
	}
	past, known = recent(attempts).before(seq)
	return past, known, nil
}

// Unverified counts the results that are left out because no given key signed them as they stand.
func (x *Index) Unverified() (int64, error) {
	var p progress
	err := x.db.QueryRow(selectProgress).Scan(p.columns()...)
	return p.unverified, err
}
