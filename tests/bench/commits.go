package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func init() {
	register("at", "a commit of 50,000 files", runAt)
	register("bisect", "one more step in 1,024 commits of 50,000 files", bisectStep)
	register("against", "a comparison of 100,000 tests", compareMany)
}

func script(name, text string) *sample { return &sample{name: name, argv: []string{"sh", "-ec", text}} }

// runAt has git leave its trees behind, while we remove ours once the record is printed.
func runAt(b bench) {
	b.commitManyFiles()
	answer := b.ours("ours, until the record", "rerun --at HEAD -- true")
	answer.untilOutput = true
	ours := b.ours("ours, with the removal", "rerun --at HEAD -- true")
	git := script("git worktree add", "git worktree add -qd ../tree$$")
	b.race(5, answer, ours, git)
	ratio(answer, git, "at most 1")
	ratio(ours, git, "at most 1")
	b.memory(ours)
}

// bisectStep takes the difference between a whole search and its first run, for each further commit.
func bisectStep(b bench) {
	b.commitManyFiles()
	var commits strings.Builder
	for n := range 1024 {
		fmt.Fprintf(&commits, "commit refs/heads/line\ncommitter b <b@example.com> %d +0000\ndata 0\n", n)
		if n == 0 {
			commits.WriteString("from HEAD^0\nM 644 inline works\ndata 0\n")
		}
		if n == 700 {
			commits.WriteString("D works\n")
		}
		file := n * 47
		fmt.Fprintf(&commits, "M 644 inline %d/%d/%d.txt\ndata <<END\n%d\nEND\n", file/1000, file/25, file, n)
	}
	check(os.WriteFile(b.top+"/commits", []byte(commits.String()), 0o600))
	b.sh("git fast-import --quiet < ../commits; git checkout -q line")

	search := func(runs int) *sample {
		const text = "'%s' bisect --good HEAD~1023 --max-runs %d -- cp works copy > ../%[2]d.json || test $? = 3"
		return script(fmt.Sprint("a bisect of ", record.Plural(runs, "run")), fmt.Sprintf(text, b.binary, runs))
	}
	first := search(1)
	whole := search(10)
	b.race(5, first, whole)
	tried := triedIn(b.top + "/10.json")
	steps := time.Duration(len(tried) - 1)
	git := script("git checkout of those commits", "for c in "+strings.Join(tried, " ")+"; do git checkout -q $c; done")
	b.race(5, git)
	ourStep := &sample{name: "our step", time: (whole.time - first.time) / steps}
	gitStep := &sample{name: "git's", time: git.time / (steps + 1)}
	fmt.Printf("  our step %s, git's %s\n", ourStep.time.Round(time.Millisecond), gitStep.time.Round(time.Millisecond))
	ratio(ourStep, gitStep, "at most 2")
}

func triedIn(file string) []string {
	text, err := os.ReadFile(file)
	check(err)
	var r document.Record
	check(json.Unmarshal(text, &r))
	if r.Bisect == nil || len(r.Bisect.Tried) < 2 {
		log.Panicf("the search went nowhere: %s", r.Message)
	}
	var commits []string
	for _, tried := range r.Bisect.Tried {
		commits = append(commits, string(tried.Commit))
	}
	return commits
}

func compareMany(b bench) {
	var samples []*sample
	for _, n := range []int{10_000, 100_000} {
		b.sh(fmt.Sprintf(`git init -q; cases() { seq $1 | sed 's|.*|<testcase classname="c" name="test_&"/>|'; }
			{ echo '<testsuite>'; cases %d; echo '</testsuite>'; } > %[1]d
			git add .; git -c user.name=b -c user.email=b@example.com commit -qm cases`, n))
		args := fmt.Sprint("rerun --against HEAD --junit report.xml -- cp ", n, " report.xml")
		samples = append(samples, b.ours(fmt.Sprint(n, " tests"), args))
	}
	b.race(9, samples...)
	ratio(samples[1], samples[0], "at most 12")
	b.memory(samples[1])
}
