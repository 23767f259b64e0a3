package history

import (
	"database/sql"
	"errors"
	"math/big"
	"slices"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A batch adds attempts to the totals. It reads each row that it needs once, and writes it once.
type batch struct {
	tx         *sql.Tx
	selectTest *sql.Stmt
	scopes     map[string]*scope
	tests      map[testKey]*totals // nil where there is no row
	commits    map[commitKey]*commitSets
}

// A scope is one checkout, or AllCheckouts.
type scope struct {
	id    int64
	tests int
}

type testKey struct {
	scope       int64
	suite, name record.Masked
}

type commitKey struct {
	scope  int64
	commit record.Commit
}

// commitSets holds the numbers of the tests that passed, and that failed, on one clean commit.
type commitSets struct {
	passed, failed big.Int
}

func newBatch(tx *sql.Tx) (*batch, error) {
	selectTest, err := tx.Prepare(selectTotals)
	if err != nil {
		return nil, err
	}
	return &batch{
		tx:         tx,
		selectTest: selectTest,
		scopes:     map[string]*scope{},
		tests:      map[testKey]*totals{},
		commits:    map[commitKey]*commitSets{},
	}, nil
}

// notTheTestsFault lists the endings after which a failed test says nothing about that test.
var notTheTestsFault = []record.Reason{record.DependenciesMissing, record.LimitExceeded, record.Interrupted}

// add takes in the result of a rerun that counted tests.
func (b *batch) add(seq int64, r *document.Record) error {
	if r.Command == nil || r.Verdict == record.NotRun || slices.Contains(notTheTestsFault, r.Reason) {
		return nil
	}
	attempt := attempt{
		seq:       seq,
		id:        r.ID,
		startedMS: r.StartedAt.UnixMilli(),
		commit:    r.Commit(),
		clean:     r.Subject != nil && r.Subject.Commit != "" && r.Subject.Dirty != nil && !*r.Subject.Dirty,
	}
	results := resultsOf(r)
	for _, checkout := range slices.Compact([]string{AllCheckouts, r.Command.Checkout}) {
		if err := b.addTo(checkout, attempt, results); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) addTo(checkout string, a attempt, results []result) error {
	s, err := b.scope(checkout)
	if err != nil {
		return err
	}
	var sets *commitSets
	if a.clean {
		sets, err = b.commit(commitKey{s.id, a.commit})
		if err != nil {
			return err
		}
	}
	for _, result := range results {
		t, err := b.test(s, result)
		if err != nil {
			return err
		}
		// Cut or masked, two names can be alike. Failures come first, and the first stands for both.
		if t.lastSeq == a.seq {
			continue
		}
		t.add(a, result.passes, result.failures)
		if a.clean && sets.add(t.number, result.passes, result.failures) {
			t.flakyCommit = a.commit
		}
	}
	return nil
}

// add reports whether the test has now both passed and failed on the commit.
func (s *commitSets) add(number, passes, failures int) bool {
	if passes > 0 {
		s.passed.SetBit(&s.passed, number, 1)
	}
	if failures > 0 {
		s.failed.SetBit(&s.failed, number, 1)
	}
	return s.passed.Bit(number) == 1 && s.failed.Bit(number) == 1
}

func (b *batch) scope(checkout string) (*scope, error) {
	if s := b.scopes[checkout]; s != nil {
		return s, nil
	}
	if _, err := b.tx.Exec(`INSERT OR IGNORE INTO scopes (checkout, tests) VALUES (?, 0)`, checkout); err != nil {
		return nil, err
	}
	s := &scope{}
	b.scopes[checkout] = s
	return s, b.tx.QueryRow(`SELECT id, tests FROM scopes WHERE checkout = ?`, checkout).Scan(&s.id, &s.tests)
}

// test returns the totals that a result adds to.
func (b *batch) test(s *scope, r result) (*totals, error) {
	key := testKey{s.id, r.suite, r.name}
	t, err := b.find(key)
	if t != nil || err != nil {
		return t, err
	}
	if !r.hasNamesake {
		t, err = b.take(testKey{s.id, "", r.name})
		if err != nil {
			return nil, err
		}
	}
	if t == nil {
		t = &totals{number: s.tests}
		s.tests++
	}
	b.tests[key] = t
	return t, nil
}

// find returns nil if there is no such row.
func (b *batch) find(key testKey) (*totals, error) {
	if t, read := b.tests[key]; read {
		return t, nil
	}
	t := &totals{}
	err := b.selectTest.QueryRow(key.scope, key.suite, key.name).Scan(t.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		b.tests[key] = nil
		return nil, nil
	}
	b.tests[key] = t
	return t, err
}

// take is find, and removes the row.
func (b *batch) take(key testKey) (*totals, error) {
	t, err := b.find(key)
	if t == nil || err != nil {
		return nil, err
	}
	b.tests[key] = nil
	_, err = b.tx.Exec(`DELETE FROM tests WHERE scope = ? AND suite = ? AND name = ?`, key.scope, key.suite, key.name)
	return t, err
}

func (b *batch) commit(key commitKey) (*commitSets, error) {
	if sets := b.commits[key]; sets != nil {
		return sets, nil
	}
	var passed, failed []byte
	const query = `SELECT passed, failed FROM commits WHERE scope = ? AND commit_sha = ?`
	err := b.tx.QueryRow(query, key.scope, key.commit).Scan(&passed, &failed)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	sets := &commitSets{}
	sets.passed.SetBytes(passed)
	sets.failed.SetBytes(failed)
	b.commits[key] = sets
	return sets, nil
}

// store writes every row that the batch has read.
func (b *batch) store() error {
	for _, s := range b.scopes {
		if _, err := b.tx.Exec(`UPDATE scopes SET tests = ? WHERE id = ?`, s.tests, s.id); err != nil {
			return err
		}
	}
	putTest, err := b.tx.Prepare(`REPLACE INTO tests VALUES (?,?,?,?,?,?,?,?,?,?,?,?)`)
	if err != nil {
		return err
	}
	for key, t := range b.tests {
		if t == nil {
			continue
		}
		if _, err := putTest.Exec(append([]any{key.scope, key.suite, key.name}, t.columns()...)...); err != nil {
			return err
		}
	}
	putCommit, err := b.tx.Prepare(`REPLACE INTO commits VALUES (?,?,?,?)`)
	if err != nil {
		return err
	}
	for key, sets := range b.commits {
		if _, err := putCommit.Exec(key.scope, key.commit, sets.passed.Bytes(), sets.failed.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
