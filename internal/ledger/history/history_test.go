package history

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
)

const (
	api = "/srv/api"
	web = "/srv/web"
)

var (
	passes = record.Case{Name: "TestLogin", Status: record.CasePassed}
	fails  = record.Case{Name: "TestLogin", Status: record.CaseFailed}
)

// A fixture is a home with a key.
type fixture struct {
	*testing.T
	dir  home.Dir
	key  attest.Key
	ring attest.Keyring
}

func newFixture(t *testing.T) *fixture {
	dir := home.Dir(t.TempDir())
	require.NoError(t, dir.MakeState())
	key, err := attest.LoadOrMakeKey(dir.DefaultKey())
	require.NoError(t, err)
	return &fixture{T: t, dir: dir, key: key, ring: attest.Keyring{key.ID(): key.PublicKey}}
}

// rerun is the record of a run on a clean commit.
func rerun(checkout string, commit record.Commit, cases ...record.Case) *document.Record {
	return &document.Record{
		ID:        record.NewID(),
		Probe:     record.RerunTest,
		Verdict:   record.Fail,
		StartedAt: time.Now().UTC().Truncate(time.Millisecond),
		Command:   &document.Command{Checkout: checkout},
		Subject:   &record.Subject{Source: record.FromWorktree, Commit: commit, Dirty: new(false)},
		Tests:     &record.Tests{Cases: cases},
	}
}

func (f *fixture) store(records ...*document.Record) {
	l, err := ledger.Create(f.dir)
	require.NoError(f, err)
	defer l.Close()
	for _, r := range records {
		require.NoError(f, l.Conclude(r, f.key))
	}
}

func (f *fixture) source() Source {
	l, err := ledger.OpenReader(f.dir)
	require.NoError(f, err)
	f.Cleanup(func() { _ = l.Close() })
	return Source{Home: f.dir, Ledger: l, Keys: f.ring}
}

func (f *fixture) index() *Index {
	index, err := Open(f.Context(), f.source())
	require.NoError(f, err)
	f.Cleanup(func() { _ = index.Close() })
	return index
}

func (f *fixture) tests(checkout, pattern string) []Test {
	tests, err := f.index().Tests(checkout, regexp.MustCompile(pattern))
	require.NoError(f, err)
	return tests
}

func (f *fixture) edit(path, query string) {
	db, err := sqlite.Open(path)
	require.NoError(f, err)
	defer db.Close()
	_, err = db.Exec(query)
	require.NoError(f, err)
}

func TestTotalsForOneCheckoutAndForAll(t *testing.T) {
	f := newFixture(t)
	skipped := record.Case{Name: "TestSkipped", Status: record.CaseSkipped}
	namesake := record.Case{Name: "TestLogin", Suite: "other", Status: record.CasePassed}
	repeated := record.Case{Name: "TestLogin", Status: record.CasePassed, Passes: 5}
	failure := rerun(api, "bbbbbbb", fails)
	f.store(rerun(api, "aaaaaaa", passes, skipped, namesake), failure, rerun(web, "ccccccc", repeated))

	want := Test{
		Name:             "TestLogin",
		Passes:           1,
		Failures:         1,
		Recent:           Past{Attempts: 2, Failures: 1},
		LastFailedAt:     failure.StartedAt,
		LastFailedID:     failure.ID,
		LastFailedCommit: "bbbbbbb",
	}
	other := Test{Name: "TestLogin", Suite: "other", Passes: 1, Recent: Past{Attempts: 1}}
	assert.Equal(t, []Test{want, other}, f.tests(api, ""))
	want.Passes = 6
	want.Recent.Attempts = 3
	assert.Equal(t, []Test{want, other}, f.tests(AllCheckouts, "og"))
	assert.Empty(t, f.tests(api, "^og"))
	assert.Empty(t, f.tests("/srv/none", ""))
}

func TestFlakyMeansBothOnOneCleanCommit(t *testing.T) {
	dirty := rerun(api, "aaaaaaa", fails)
	dirty.Subject.Dirty = new(true)
	unknown := rerun(api, "aaaaaaa", fails)
	unknown.Subject.Dirty = nil
	other := record.Case{Name: "TestOther", Status: record.CaseFailed}
	retried := record.Case{Name: "TestLogin", Status: record.CaseFlaky, Passes: 1, Failures: 1}
	for name, then := range map[string]struct {
		record     *document.Record
		here, host bool
	}{
		"the same commit":          {rerun(api, "aaaaaaa", other, fails), true, true},
		"that in another checkout": {rerun(web, "aaaaaaa", other, fails), false, true},
		"within one attempt":       {rerun(api, "ccccccc", retried), true, true},
		"another commit":           {rerun(api, "ccccccc", fails), false, false},
		"another test":             {rerun(api, "aaaaaaa", other), false, false},
		"two tests with one name":  {rerun(api, "ccccccc", fails, passes), false, false},
		"a changed tree":           {dirty, false, false},
		"a tree of unknown state":  {unknown, false, false},
	} {
		f := newFixture(t)
		f.store(rerun(api, "aaaaaaa", passes), rerun(api, "bbbbbbb", passes))
		f.index()
		f.store(then.record)
		assert.Equal(t, then.here, f.tests(api, "Login")[0].Flaky, name)
		assert.Equal(t, then.host, f.tests(AllCheckouts, "Login")[0].Flaky, name)
	}
}

func TestOnlyAFairRerunCountsAndOnlyOnce(t *testing.T) {
	f := newFixture(t)
	step := rerun(api, "aaaaaaa", passes)
	sequence := &document.Record{ID: record.NewID(), Probe: record.Sequence, Steps: []*document.Record{step}}
	starved := rerun(api, "aaaaaaa", fails)
	starved.Reason = record.LimitExceeded
	f.store(step, sequence, starved)
	assert.Equal(t, []Test{{Name: "TestLogin", Passes: 1, Recent: Past{Attempts: 1}}}, f.tests(api, ""))
}

func TestHistoryFromTheFirstReleaseGoesOnUnderTodaysSuite(t *testing.T) {
	old := rerun(api, "aaaaaaa", record.Case{Name: "test_a", Suite: "pytest", Status: record.CaseFailed})
	old.Subject.Source = ""
	today := rerun(api, "aaaaaaa", record.Case{Name: "test_a", Suite: "test_x.py", Status: record.CasePassed})
	elsewhere := rerun(api, "aaaaaaa", record.Case{Name: "test_a", Suite: "test_y.py", Status: record.CasePassed})
	for _, indexedBetween := range []bool{false, true} {
		f := newFixture(t)
		f.store(old)
		if indexedBetween {
			f.index()
		}
		f.store(today, elsewhere)
		tests := f.tests(api, "")
		require.Len(t, tests, 2)
		assert.EqualValues(t, "test_x.py", tests[0].Suite)
		assert.Equal(t, Past{Attempts: 2, Failures: 1}, tests[0].Recent)
		assert.True(t, tests[0].Flaky)
		assert.Equal(t, Past{Attempts: 1}, tests[1].Recent)
	}
}

func TestThePastOfAnAttempt(t *testing.T) {
	f := newFixture(t)
	var records []*document.Record
	for seq := 1; seq <= 100; seq++ {
		result := passes
		if seq%10 == 0 {
			result = fails
		}
		records = append(records, rerun(api, "aaaaaaa", result))
	}
	past := func(seq int64) (Past, bool) {
		past, known, err := f.index().Before(seq, api, fails)
		require.NoError(t, err)
		return past, known
	}
	f.store(records[:10]...)
	early, known := past(10)
	assert.True(t, known)
	assert.Equal(t, Past{Attempts: 9}, early)

	f.store(records[10:]...)
	for _, seq := range []int64{81, 100} {
		late, known := past(seq)
		assert.True(t, known)
		assert.Equal(t, Past{Attempts: 20, Failures: 2}, late)
	}
	_, known = past(80)
	assert.False(t, known)
}

func TestAnIndexBuiltInPiecesIsTheSame(t *testing.T) {
	f := newFixture(t)
	for i := range 60 {
		cases := []record.Case{{Name: record.Masked(fmt.Sprint("Test", i%7)), Status: record.CaseFailed}, passes}
		if i%3 == 0 {
			cases[0].Status = record.CasePassed
		}
		f.store(rerun([]string{api, web}[i%2], record.Commit(fmt.Sprint(i/20)), cases...))
		if i%4 == 0 {
			f.index()
		}
	}
	all := f.tests(AllCheckouts, "")
	one := f.tests(web, "")
	require.NoError(t, os.Remove(Path(f.dir)))
	assert.Equal(t, all, f.tests(AllCheckouts, ""))
	assert.Equal(t, one, f.tests(web, ""))
}

func TestTheIndexFollowsTheLedger(t *testing.T) {
	f := newFixture(t)
	f.store(rerun(api, "aaaaaaa", fails))
	f.index()
	require.NoError(t, os.Remove(ledger.Path(f.dir)))
	f.store(rerun(api, "aaaaaaa", passes), rerun(api, "aaaaaaa", passes))
	want := []Test{{Name: "TestLogin", Passes: 2, Recent: Past{Attempts: 2}}}
	assert.Equal(t, want, f.tests(api, ""), "it is another chain")

	require.NoError(t, os.WriteFile(Path(f.dir), []byte("damaged beyond repair, and not a database"), 0o600))
	assert.Equal(t, want, f.tests(api, ""))

	f.edit(Path(f.dir), `UPDATE tests SET passes = 99; PRAGMA user_version = 1`)
	older, err := os.ReadFile(Path(f.dir))
	require.NoError(t, err)
	assert.Equal(t, want, f.tests(api, ""))
	rebuilt, err := os.ReadFile(Path(f.dir))
	require.NoError(t, err)
	assert.NotEqual(t, older, rebuilt, "an earlier release's index is made again")

	f.edit(Path(f.dir), `UPDATE tests SET passes = 99; PRAGMA user_version = 3`)
	newer, err := os.ReadFile(Path(f.dir))
	require.NoError(t, err)
	assert.Equal(t, want, f.tests(api, ""))
	after, err := os.ReadFile(Path(f.dir))
	require.NoError(t, err)
	assert.Equal(t, newer, after, "a later release's index is left alone")
}

func TestOnlySignedResultsAreTakenIn(t *testing.T) {
	f := newFixture(t)
	f.store(rerun(api, "aaaaaaa", fails))
	f.edit(ledger.Path(f.dir), `UPDATE entries SET record = replace(record, '"status":"failed"', '"status":"passed"')`)
	f.key = newFixture(t).key
	f.store(rerun(api, "aaaaaaa", fails))
	assert.Empty(t, f.tests(api, ""))
	unverified, err := f.index().Unverified()
	require.NoError(t, err)
	assert.EqualValues(t, 2, unverified)

	f.ring[f.key.ID()] = f.key.PublicKey
	tests := f.tests(api, "")
	require.Len(t, tests, 1)
	assert.Zero(t, tests[0].Passes)
	assert.EqualValues(t, 1, tests[0].Failures)
}

func TestTendingWaitsForABacklog(t *testing.T) {
	f := newFixture(t)
	reachedAfter := func(more int) int64 {
		for range more {
			f.store(rerun(api, "aaaaaaa", passes))
		}
		require.NoError(t, UpdateIfBehind(t.Context(), f.source()))
		db, err := sqlite.Open(Path(f.dir))
		require.NoError(t, err)
		defer db.Close()
		var p progress
		require.NoError(t, db.QueryRow(selectProgress).Scan(p.columns()...))
		return p.Seq
	}
	assert.EqualValues(t, 65, reachedAfter(65))
	assert.EqualValues(t, 65, reachedAfter(3))
}

func TestAnIndexThatIsBehindGivesNoAnswer(t *testing.T) {
	f := newFixture(t)
	f.store(rerun(api, "aaaaaaa", passes))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Open(ctx, f.source())
	assert.ErrorIs(t, err, context.Canceled)
}
