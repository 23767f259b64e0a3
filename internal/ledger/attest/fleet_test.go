package attest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A testFleet is a directory of enrolled keys, and the files that hosts have answered with.
type testFleet struct {
	*testing.T
	keyDir, answerDir string
	keys              map[Host]Key
	files             []string
}

func newFleet(t *testing.T, hosts ...Host) *testFleet {
	f := &testFleet{T: t, keyDir: t.TempDir(), answerDir: t.TempDir(), keys: map[Host]Key{}}
	for _, host := range hosts {
		f.keys[host] = newKey(t)
		f.enrol(string(host)+".pem", f.keys[host].PEM())
	}
	return f
}

func (f *testFleet) enrol(name string, pem []byte) {
	require.NoError(f, os.WriteFile(filepath.Join(f.keyDir, name), pem, 0o600))
}

func (f *testFleet) collect(name string, text []byte) {
	path := filepath.Join(f.answerDir, name)
	require.NoError(f, os.WriteFile(path, text, 0o600))
	f.files = append(f.files, path)
}

// answer signs a record with a host's key, and with the nonce that verify demands unless it has another.
func (f *testFleet) answer(name string, signer Host, r *document.Record) {
	if r.Nonce == "" {
		r.Nonce = "fresh"
	}
	f.collect(name, sealed(f, r, f.keys[signer], Form{}))
}

func (f *testFleet) verify() Fleet {
	roster, err := LoadRoster([]string{f.keyDir})
	require.NoError(f, err)
	demands := Demands{Verdicts: []record.Verdict{record.Pass}, Nonce: "fresh", Commit: headSHA, MinTests: 2}
	return VerifyFleet(f.files, roster, demands, now)
}

func results(fleet Fleet) []string {
	var rows []string
	for _, answer := range fleet.Answers {
		rows = append(rows, fmt.Sprintf("%s %s", answer.Host, answer.Result))
	}
	return rows
}

func TestAFleetPassesOnlyWhole(t *testing.T) {
	f := newFleet(t, "a.example", "b")
	f.enrol(".gitkeep", nil)
	assert.False(t, f.verify().Verified)
	f.answer("a.example.att", "a.example", passing())
	assert.Equal(t, []string{"a.example passed", "b no_answer"}, results(f.verify()))
	assert.False(t, f.verify().Verified)

	f.answer("named after no host", "b", passing())
	assert.Equal(t, []string{"a.example passed", "b passed"}, results(f.verify()))
	assert.True(t, f.verify().Verified)
	assert.Zero(t, f.verify().Differing)

	f.answer("b.att", "b", passing(bFails))
	assert.False(t, f.verify().Verified, "a second answer does not hide behind the first")
}

func TestASignatureThatNamesNoKeyIsTriedOnlyWithItsHosts(t *testing.T) {
	f := newFleet(t, "a", "b")
	text := sealed(t, passing(func(r *document.Record) { r.Nonce = "fresh" }), f.keys["a"], Form{})
	unnamed := bytes.Replace(text, []byte(f.keys["a"].ID()), nil, 1)
	require.NotEqual(t, text, unnamed)
	f.collect("a.att", unnamed)
	f.collect("named after no host", unnamed)
	f.collect("b.att", unnamed)
	fleet := f.verify()
	assert.Equal(t, []string{"a passed", "a passed", "b rejected"}, results(fleet))
	assert.Equal(t, errUnsigned.Error(), fleet.Answers[2].Message)
}

func TestEachWayToFallShort(t *testing.T) {
	f := newFleet(t, "good", "failing", "refusing", "copy", "replay", "old", "few", "junk", "empty", "gone", "mute")
	f.answer("good.att", "good", passing())
	f.answer("failing.att", "failing", passing(bFails))
	f.answer("refusing.att", "refusing", &document.Record{Schema: document.Schema, Verdict: record.NotRun})
	f.answer("copy.att", "good", passing())
	f.answer("replay.att", "replay", passing(bFails, func(r *document.Record) { r.Nonce = "stale" }))
	f.answer("old.att", "old", passing(bFails, func(r *document.Record) { r.Subject.Commit = baseSHA }))
	f.answer("few.att", "few", passing(func(r *document.Record) { r.Tests.Passed = 1 }))
	f.collect("junk.att", []byte("ssh: connection refused"))
	f.collect("empty.att", []byte("\n"))
	f.collect("stranger.att", sealed(t, passing(), newKey(t), Form{}))
	f.files = append(f.files, filepath.Join(f.answerDir, "gone.att"))

	fleet := f.verify()
	assert.False(t, fleet.Verified)
	assert.Equal(t, []string{
		"good passed",
		"failing failed", "refusing failed",
		"copy rejected", "few rejected", "junk rejected", "old rejected", "replay rejected", "stranger rejected",
		"empty no_answer", "gone no_answer", "mute no_answer",
	}, results(fleet))
	assert.Contains(t, fleet.Answers[3].Message, "signed by good")
	assert.Equal(t, []Difference{{
		Name:  "b",
		Hosts: map[record.Status][]Host{record.CasePassed: {"good"}, record.CaseFailed: {"failing"}},
	}}, fleet.Differences, "only answers to this request are compared")
}

func TestDifferences(t *testing.T) {
	withCases := func(total int, cases ...record.Case) *document.Record {
		return passing(func(r *document.Record) {
			r.Tests = &record.Tests{Counts: record.Counts{Passed: total}, Cases: cases}
		})
	}
	var (
		passed  = record.Case{Name: "t", Status: record.CasePassed}
		failed  = record.Case{Name: "t", Status: record.CaseFailed}
		skipped = record.Case{Name: "t", Status: record.CaseSkipped}
		other   = record.Case{Name: "u", Status: record.CasePassed}
	)
	for name, c := range map[string]struct {
		x, y *document.Record
		want string
	}{
		"the same":         {withCases(1, failed), withCases(1, failed), "[]"},
		"namesakes":        {withCases(2, passed, failed), withCases(2, failed, passed), "[]"},
		"skipped":          {withCases(1, passed), withCases(1, skipped), "[{t  map[passed:[x] skipped:[y]]}]"},
		"absent":           {withCases(2, other, passed), withCases(1, other), "[{t  map[absent:[y] passed:[x]]}]"},
		"unlisted pass":    {withCases(2, other, passed), withCases(2, other), "[]"},
		"unlisted failure": {withCases(2, other, failed), withCases(2, other), "[{t  map[failed:[x] unlisted:[y]]}]"},
		"nothing counted":  {withCases(1, passed), withCases(0), "[]"},
	} {
		table := newStatusTable()
		table.add("x", c.x)
		table.add("y", c.y)
		differences, _ := table.differences()
		assert.Equal(t, c.want, fmt.Sprint(differences), name)
	}
}

func TestAHostWhoseNamesWerePrunedIsNotCompared(t *testing.T) {
	f := newFleet(t, "a", "b")
	f.answer("a.att", "a", passing())
	f.answer("b.att", "b", passing(func(r *document.Record) {
		r.Tests.Cases = []record.Case{{Name: "[pruned]", Status: record.CasePassed}}
		r.Pruned = []document.Prunable{document.Output, document.Names}
	}))
	assert.Zero(t, f.verify().Differing)
}

func TestARosterNeedsOneKeyForEachHost(t *testing.T) {
	twoKeys := append(newKey(t).PEM(), newKey(t).PEM()...)
	for want, spoil := range map[string]func(*testFleet){
		"a and twin have the same key": func(f *testFleet) { f.enrol("twin.pem", f.keys["a"].PEM()) },
		"second key file":              func(f *testFleet) { f.enrol("a.pub", newKey(t).PEM()) },
		"has 2 keys":                   func(f *testFleet) { f.enrol("b.pem", twoKeys) },
		"is not Ed25519 public keys":   func(f *testFleet) { f.enrol("b.pem", nil) },
		"has no keys":                  func(f *testFleet) { require.NoError(t, os.Remove(f.keyDir+"/a.pem")) },
	} {
		f := newFleet(t, "a")
		spoil(f)
		_, err := LoadRoster([]string{f.keyDir})
		assert.ErrorContains(t, err, want)
	}
}

func TestAFleetOfNoHostsIsNotVerified(t *testing.T) {
	assert.False(t, VerifyFleet(nil, Roster{}, Demands{}, now).Verified)
}

func TestAFleetsSizeIsLimited(t *testing.T) {
	dirs := []string{newFleet(t, "a", "b").keyDir, newFleet(t, "c").keyDir}
	_, err := loadRoster(dirs, 3)
	require.NoError(t, err)
	_, err = loadRoster(dirs, 2)
	assert.ErrorContains(t, err, "limit of 2 hosts")
}
