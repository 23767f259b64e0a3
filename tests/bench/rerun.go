package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
)

func init() {
	register("start", "a rerun of true", start)
	register("checkout", "a rerun of true in a git checkout, beside dea3a31", startInCheckout)
	register("suite", "a warm Go suite, in each tier", goSuite)
	register("jest", "a warm jest suite, in each tier", jestSuite)
	register("jobs", "20 repeats that keep a CPU busy", jobs)
	register("output", "1 GiB of output", output)
	register("cases", "100,000 test cases", cases)
}

func start(b bench) {
	ours := b.ours("ours", "rerun -- true")
	bwrap := peer("bwrap", "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev --die-with-parent true")
	firejail := peer("firejail", "firejail --quiet true")
	inToto := peer("in-toto-run", "in-toto-run -n step -t ed25519 -k ../key -d .. -s -- true")
	b.sh("if command -v in-toto-keygen; then in-toto-keygen -t ed25519 ../key; fi")
	b.race(101, ours, bwrap, firejail, inToto)
	ratio(ours, bwrap, "no target")
	ratio(firejail, ours, "no target")
	ratio(inToto, ours, "no target")
}

// startInCheckout gives the release a home of its own, since it cannot open today's ledger.
func startInCheckout(b bench) {
	project, err := os.Getwd()
	check(err)
	b.sh(`git init -q; echo text > file; ` + commit + `; mkdir ../released; cd ../released
		git -C '` + project + `' archive dea3a31 | tar x
		CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '-s -w' -o binary ./exec/fornax-acquire-exec`)
	b.home("released-home", "")
	released := &sample{
		name: "dea3a31",
		argv: []string{"FORNAX_HOME=" + b.top + "/released-home", b.top + "/released/binary", "rerun", "--", "true"},
	}
	ours := b.ours("ours", "rerun -- true")
	b.race(101, ours, released)
	ratio(ours, released, "at most 1.5")
}

// goSuite has a build cache of its own, since the landlock tier's cost grows with the cache.
func goSuite(b bench) {
	b.sh("go mod init bench")
	defer os.Setenv("GOCACHE", os.Getenv("GOCACHE")) //nolint:errcheck // the name is valid
	check(os.Setenv("GOCACHE", b.top+"/go-build"))
	b.inEachTier(15, "go test -count=1 -short regexp text/template encoding/json strconv")
}

// jestSuite fetches nothing, so it must be told where jest is.
func jestSuite(b bench) {
	modules := os.Getenv("FORNAX_BENCH_NODE_MODULES")
	if modules == "" {
		fmt.Println("  set FORNAX_BENCH_NODE_MODULES to a node_modules directory that has jest")
		return
	}
	check(b.command([]string{"cp", "-a", modules, "node_modules"}).Run())
	check(os.WriteFile(b.top+"/src/package.json", []byte(`{"name": "bench"}`), 0o644))
	for file := range 20 {
		const test = `for (let n = 0; n < 25; n++) test("sorts " + n, () => {
			const numbers = Array.from({length: 2000}, (_, i) => (i * 7919 + n) % 2000);
			expect(numbers.sort((a, b) => a - b)).toEqual([...Array(2000).keys()]);
		});`
		check(os.WriteFile(fmt.Sprintf("%s/src/sort%d.test.js", b.top, file), []byte(test), 0o644))
	}
	const command = "node_modules/.bin/jest"
	// Jest keeps its cache in the temporary directory, of which each rerun gets a new one.
	uncached := script("bare, with an empty TMPDIR", "TMPDIR=$(mktemp -d -p '"+b.top+"') "+command)
	b.inEachTier(5, command, uncached)
}

// withoutUserNamespaces runs a command in a user namespace that may have no more of them.
var withoutUserNamespaces = []string{
	"unshare", "--user", "--map-root-user",
	"sh", "-ec", `echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"`, "sh",
}

// inEachTier also races other forms of the bare command.
func (b bench) inEachTier(rounds int, command string, others ...*sample) {
	b.home("auto", "")
	config := b.top + "/auto/config.toml"
	text, err := os.ReadFile(config)
	check(err)
	check(os.WriteFile(config, bytes.Replace(text, []byte(`"required"`), []byte(`"auto"`), 1), 0o600))

	b.sh(command)
	bare := peer("bare", command)
	full := b.ours("namespaces", "rerun -- "+command)
	landlock := b.ours("landlock", "rerun -- "+command)
	landlock.argv = slices.Concat([]string{"FORNAX_HOME=" + b.top + "/auto"}, withoutUserNamespaces, landlock.argv)
	record, err := b.command(landlock.argv).Output()
	check(err)
	if !bytes.Contains(record, []byte(`"tier":"landlock"`)) {
		check(fmt.Errorf("this is not the landlock tier: %s", record))
	}
	b.race(rounds, append([]*sample{bare, full, landlock}, others...)...)
	ratio(full, bare, "at most 1.08")
	ratio(landlock, bare, "at most 1.15")
	for _, other := range others {
		ratio(full, other, "no target")
		ratio(landlock, other, "no target")
	}
}

func jobs(b bench) {
	b.sh("truncate -s 150M zeros")
	inTurn := b.ours("--jobs 1", "rerun --repeat 20 --jobs 1 -- sha512sum zeros")
	sideBySide := b.ours("--jobs 2", "rerun --repeat 20 --jobs 2 -- sha512sum zeros")
	b.race(5, inTurn, sideBySide)
	ratio(inTurn, sideBySide, "at least 1.7")
}

func output(b bench) {
	const dd = "dd if=/dev/zero bs=64K status=none count="
	ours := b.ours("ours", "rerun -- "+dd+"16K")
	cat := &sample{name: "cat", argv: []string{"sh", "-c", dd + "16K | cat"}}
	b.race(9, ours, cat)
	ratio(ours, cat, "at most 1.3")
	b.memory(b.ours("1 GiB (at most 30 MiB)", "rerun -- "+dd+"16K"))
	b.memory(b.ours("10 GiB", "rerun -- "+dd+"160K"))
}

func cases(b bench) {
	var samples []*sample
	for _, n := range []int{10_000, 100_000} {
		var report strings.Builder
		for i := range n {
			fmt.Fprintf(&report, "<testcase classname=\"suite.Class%d\" name=\"test_%d\" time=\"0.001\"/>\n", i/50, i)
		}
		check(os.WriteFile(fmt.Sprint(b.top, "/src/", n), []byte("<testsuite>"+report.String()+"</testsuite>"), 0o644))
		command := fmt.Sprint("rerun --junit report.xml -- cp ", n, " report.xml")
		samples = append(samples, b.ours(fmt.Sprint(n, " cases"), command))
	}
	b.race(9, samples...)
	ratio(samples[1], samples[0], "at most 12")
	b.memory(samples[0])
	b.memory(samples[1])
}
