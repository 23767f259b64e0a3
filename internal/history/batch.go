package history

import (
	"database/sql"
	"errors"
	"math/big"
	"slices"

	"fornax-acquire-exec/internal/record"
)

// A batch adds attempts to the totals. It reads each row that it needs once, and writes it once.
type batch struct {
	tx         *sql.Tx
	selectTest *sql.Stmt
	scopes     map[string]*scope
	tests      map[testKey]*totals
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
func (b *batch) add(seq int64, r *record.Record) error {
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
	for _, checkout := range slices.Compact([]string{AllCheckouts, r.Command.Checkout}) {
		if err := b.addTo(checkout, attempt, r.Tests.Cases); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) addTo(checkout string, a attempt, cases []record.Case) error {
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
	for _, c := range cases {
		passes, failures := outcomes(c)
		if passes+failures == 0 {
			continue
		}
		t, err := b.test(s, testKey{s.id, c.Suite, c.Name})
		if err != nil {
			return err
		}
		// Cut or masked, two names can be alike. Failures come first, and the first stands for both.
		if t.lastSeq == a.seq {
			continue
		}
		t.add(a, passes, failures)
		if a.clean && sets.add(t.number, passes, failures) {
			t.flakyCommit = a.commit
		}
	}
	return nil
}

// outcomes counts a case's passes and failures. Only one that ran more than once gives its own counts.
func outcomes(c record.Case) (passes, failures int) {
	switch {
	case c.Passes+c.Failures > 0:
		return c.Passes, c.Failures
	case c.Status == record.CasePassed:
		return 1, 0
	case c.Status == record.CaseFailed:
		return 0, 1
	case c.Status == record.CaseFlaky:
		return 1, 1
	}
	return 0, 0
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

func (b *batch) test(s *scope, key testKey) (*totals, error) {
	if t := b.tests[key]; t != nil {
		return t, nil
	}
	t := &totals{}
	b.tests[key] = t
	err := b.selectTest.QueryRow(key.scope, key.suite, key.name).Scan(t.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		t.number = s.tests
		s.tests++
		return t, nil
	}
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
