package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

func init() {
	register("review", "a one-hunk fix with a new test, on a 3-second suite",
		func(b bench) { review(b, 3*time.Second) })
	register("review-minute", "the same on a one-minute suite", func(b bench) { review(b, time.Minute) })
	register("bisect-suite", "64 commits of a one-minute suite, in which one test fails", bisectSuite)
	register("diff", "a review of 10,000 files or hunks, with --budget 0", largeDiffs)
}

const commit = "git add -A; git -c user.name=b -c user.email=b@example.com commit -qm more"

// slowModule commits a Go module whose Half is wrong for odd numbers. Its 30 other tests sleep, for length in all.
func (b bench) slowModule(length time.Duration) {
	tests := "package m\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n"
	for n := range 30 {
		tests += fmt.Sprintf("\nfunc TestSlow%d(*testing.T) { time.Sleep(%d) }\n", n, length/30)
	}
	check(os.WriteFile(b.top+"/src/slow_test.go", []byte(tests), 0o644))
	b.sh(`git init -qb main; go mod init m
		printf 'package m\n\nfunc Half(n int) int { return n / 2 }\n' > half.go; ` + commit)
}

const mendHalf = `sed -i 's|n / 2|(n + 1) / 2|' half.go
	printf 'package m\n\nimport "testing"\n\n' > half_test.go
	echo 'func TestHalf(t *testing.T) { if Half(3) != 2 { t.Fail() } }' >> half_test.go
	` + commit

func review(b bench, length time.Duration) {
	b.slowModule(length)
	b.sh("git checkout -qb fix; " + mendHalf)
	bare := peer("bare", "go test -count=1 ./...")
	inTurn := b.ours("review", "review --base main --expect fix --expect tested -- go test ./...")
	sideBySide := b.ours("review --jobs 2", "review --base main --expect fix --expect tested --jobs 2 -- go test ./...")
	targets := []string{"at most 4", "at most 2.5"}
	if length < time.Minute {
		b.race(3, bare, inTurn, sideBySide)
	} else {
		b.once(bare, inTurn, sideBySide)
		targets = []string{"at most 2.2", "at most 1.3"}
	}
	ratio(inTurn, bare, targets[0])
	ratio(sideBySide, bare, targets[1])
}

// once is race for commands so slow that warming up and noise do not matter.
func (b bench) once(samples ...*sample) {
	for _, s := range samples {
		s.time = s.measure(b.command(s.argv))
		fmt.Printf("  %-34s %9.1f s\n", s.name, s.time.Seconds())
	}
}

func bisectSuite(b bench) {
	b.slowModule(time.Minute)
	b.sh(mendHalf + `; git tag good
		for n in $(seq 64); do echo $n > n; [ $n != 41 ] || sed -i 's/+ 1/- 1/' half.go; ` + commit + "; done")
	const ourSearch = "'%s' bisect --good good %s -- go test ./... | grep -q culprit_found"
	git := script("git bisect run",
		"git bisect start HEAD good; git bisect run go test -count=1 ./...; git bisect reset")
	inTurn := script("bisect", fmt.Sprintf(ourSearch, b.binary, ""))
	sideBySide := script("bisect --jobs 2", fmt.Sprintf(ourSearch, b.binary, "--jobs 2"))
	b.once(git, inTurn, sideBySide)
	ratio(git, inTurn, "at least 2")
	ratio(git, sideBySide, "no target")
}

func largeDiffs(b bench) {
	b.sh("git init -qb main; touch README; " + commit)
	for _, kind := range []string{"files", "hunks"} {
		var samples []*sample
		for _, count := range []int{1000, 10_000} {
			name := fmt.Sprint(kind, count)
			b.sh("git checkout -qb " + name + "-base main")
			b.writeFunctions(kind, count, 1)
			b.sh(commit + "; git checkout -qb " + name)
			b.writeFunctions(kind, count, 2)
			b.sh(commit)
			args := fmt.Sprintf("review --budget 0 --base %s-base --at %[1]s -- true", name)
			samples = append(samples, b.ours(fmt.Sprint(count, " ", kind), args))
		}
		b.race(3, samples...)
		ratio(samples[1], samples[0], "at most 12")
		b.memory(samples[0])
		b.memory(samples[1])
	}
}

// writeFunctions gives each function a file of its own, or puts them all in one.
func (b bench) writeFunctions(kind string, count, returning int) {
	var all strings.Builder
	for n := range count {
		function := fmt.Sprintf("def f%d():\n    return %d\n\n\n", n, returning)
		all.WriteString(function)
		if kind == "files" {
			check(os.WriteFile(fmt.Sprintf("%s/src/f%d.py", b.top, n), []byte(function), 0o644))
		}
	}
	if kind == "hunks" {
		check(os.WriteFile(b.top+"/src/all.py", []byte(all.String()), 0o644))
	}
}
