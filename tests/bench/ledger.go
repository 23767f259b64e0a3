package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func init() {
	register("ledger", "100,000 ledger entries", entries)
	register("history", "one test's history at 100,000 attempts", testHistory)
}

// filledHome makes a home with one real attempt and n copies of it, each of which vary may change.
func (b bench) filledHome(name, args string, n int, vary func(i int, r *document.Record)) home.Dir {
	b.home(name, "")
	dir := home.Dir(b.top + "/" + name)
	check(b.command(b.oursAt(dir, "", args).argv).Run())
	key, err := attest.LoadKey(dir.DefaultKey())
	check(err)
	reader, err := ledger.OpenReader(dir)
	check(err)
	attempt, err := reader.Attempt(ledger.Last, attest.Keyring{key.ID(): key.PublicKey})
	check(err)
	check(reader.Close())

	// An open ledger holds a lock for each of its intents, and each lock makes the next one slower.
	const batch = 50
	r := attempt.Record
	for first := 0; first < n; first += batch {
		l, err := ledger.Create(dir)
		check(err)
		for i := first; i < min(first+batch, n); i++ {
			r.ID = record.NewID()
			vary(i, r)
			_, err := l.Intend(r, key)
			check(err)
			check(l.Conclude(r, key))
		}
		check(l.Close())
	}
	return dir
}

func (b bench) oursAt(dir home.Dir, name, args string) *sample {
	s := b.ours(name, args)
	s.argv = append([]string{"FORNAX_HOME=" + string(dir)}, s.argv...)
	return s
}

func entries(b bench) {
	same := func(int, *document.Record) {}
	full := b.filledHome("full", "rerun -- true", 50_000, same)
	small := b.filledHome("small", "rerun -- true", 50, same)
	for _, args := range []string{"log list", "rerun -- true"} {
		atFull := b.oursAt(full, args, args)
		atSmall := b.oursAt(small, "the same, 100 entries", args)
		b.race(61, atFull, atSmall)
		ratio(atFull, atSmall, "at most 1.2")
	}
	check(os.Setenv("FORNAX_HOME", string(full)))
	for _, args := range []string{"log verify", "log export"} {
		b.memory(b.ours(args, args))
	}
}

// testHistory has 20 tests in each attempt, a new commit every tenth, and a failure every seventh.
func testHistory(b bench) {
	var report strings.Builder
	for i := range 20 {
		fmt.Fprintf(&report, `<testcase classname="suite" name="test_%d"/>`, i)
	}
	check(os.WriteFile(b.top+"/src/cases", []byte("<testsuite>"+report.String()+"</testsuite>"), 0o644))
	vary := func(i int, r *document.Record) {
		r.Subject = &record.Subject{Commit: record.Commit(fmt.Sprintf("%040x", i/10)), Dirty: new(false)}
		r.Tests.Cases[0].Status = record.CasePassed
		if i%7 == 0 {
			r.Tests.Cases[0].Status = record.CaseFailed
		}
	}
	var samples []*sample
	for _, n := range []int{10_000, 100_000} {
		dir := b.filledHome(fmt.Sprint(n), "rerun --junit report.xml -- cp cases report.xml", n, vary)
		s := b.oursAt(dir, fmt.Sprint(n, " attempts"), "log tests test_0")
		began := time.Now()
		check(b.command(s.argv).Run())
		fmt.Printf("  %-34s %9.1f ms\n", "indexing "+s.name+", once", time.Since(began).Seconds()*1000)
		samples = append(samples, s)
	}
	b.race(61, samples...)
	ratio(samples[1], samples[0], "at most 1.5")
}
