package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	gh "fornax-acquire-exec/tests/fakegithub"
)

var works = []struct {
	name, about string
	run         func(bench)
}{
	{"start", "a rerun of true", start},
	{"suite", "a warm real suite", suite},
	{"output", "1 GiB of output", output},
	{"subject", "a clean checkout of 50,000 files", subject},
	{"ci", "1,000 check runs at 50 ms a request", checks},
	{"ledger", "100,000 ledger entries", entries},
	{"history", "one test's history at 100,000 attempts", testHistory},
	{"cases", "100,000 test cases", cases},
}

func start(b bench) {
	ours := b.ours("ours", "rerun -- true")
	bwrap := peer("bwrap", "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev --die-with-parent true")
	firejail := peer("firejail", "firejail --quiet true")
	inToto := peer("in-toto-run", "in-toto-run -n step -t ed25519 -k ../key -d .. -s -- true")
	b.sh("if command -v in-toto-keygen; then in-toto-keygen -t ed25519 ../key; fi")
	b.race(61, ours, bwrap, firejail, inToto)
	ratio(ours, bwrap, "at most 3")
	ratio(firejail, ours, "at least 2.5")
	ratio(inToto, ours, "at least 8")
}

func suite(b bench) {
	const command = "go test -count=1 -short regexp text/template encoding/json strconv"
	ours, bare := b.ours("ours", "rerun -- "+command), peer("bare", command)
	b.race(15, bare, ours)
	ratio(ours, bare, "at most 1.10")
}

func output(b bench) {
	const dd = "dd if=/dev/zero bs=64K status=none count="
	ours, cat := b.ours("ours", "rerun -- "+dd+"16K"), &sample{name: "cat", argv: []string{"sh", "-c", dd + "16K | cat"}}
	b.race(9, ours, cat)
	ratio(ours, cat, "at most 1.5")
	b.memory(b.ours("1 GiB", "rerun -- "+dd+"16K"))
	b.memory(b.ours("10 GiB", "rerun -- "+dd+"160K"))
}

func subject(b bench) {
	for i := range 50_000 {
		dir := fmt.Sprintf("%s/src/%d/%d", b.top, i/1000, i/25)
		check(os.MkdirAll(dir, 0o755))
		check(os.WriteFile(fmt.Sprintf("%s/%d.txt", dir, i), []byte(strings.Repeat(fmt.Sprintln("line of", i), 1+i%600)), 0o644))
	}
	b.sh("git init -q; git add .; git -c user.name=b -c user.email=b@example.com -c gc.auto=0 commit -qm files; git gc -q; '" +
		b.binary + `' rerun -- true | grep -q '"dirty":false'`)
	ours, git := b.ours("ours, the whole attempt", "rerun -- true"), &sample{name: "git", argv: []string{"sh", "-c", "git ls-files | git hash-object --stdin-paths"}}
	b.race(7, ours, git)
	ratio(ours, git, "at most 1")
}

func checks(b bench) {
	server := gh.New(gh.State{Runs: gh.Green(1000), Latency: 50 * time.Millisecond})
	defer server.Close()
	b.home("home", fmt.Sprintf("allowed_ci_repos = [%q]\ngithub_api_url = %q", gh.Repo, server.URL))
	b.race(9, b.ours("ours (under 1,000 ms)", "ci --commit "+gh.SHA[:7]))
}

func cases(b bench) {
	var samples []*sample
	for _, n := range []int{10_000, 100_000} {
		var report strings.Builder
		for i := range n {
			fmt.Fprintf(&report, "<testcase classname=\"suite.Class%d\" name=\"test_%d\" time=\"0.001\"/>\n", i/50, i)
		}
		check(os.WriteFile(fmt.Sprint(b.top, "/src/", n), []byte("<testsuite>"+report.String()+"</testsuite>"), 0o644))
		samples = append(samples, b.ours(fmt.Sprint(n, " cases"), fmt.Sprint("rerun --junit report.xml -- cp ", n, " report.xml")))
	}
	b.race(9, samples...)
	ratio(samples[1], samples[0], "at most 12")
	b.memory(samples[0])
	b.memory(samples[1])
}
