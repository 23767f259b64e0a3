package tests

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// firstRelease is the commit whose stored files, configs and command lines must keep working.
const firstRelease = "60b296c"

// buildFirstRelease returns the path of its binary, built from this repository's history.
func buildFirstRelease(t *testing.T) string {
	needProgram(t, "git")
	if exec.Command("git", "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
		// An exported tree or a shallow clone lacks it on any host, so this is not a case for lacking.
		t.Skip("this copy of the project has no git history back to " + firstRelease)
	}
	dir := t.TempDir()
	out, err := exec.Command("sh", "-ec", `
		git -C .. archive -o "$0/source.tar" "$1"
		cd "$0"
		tar xf source.tar
		CGO_ENABLED=0 go build -buildvcs=false -o released ./exec/fornax-acquire-exec`,
		dir, firstRelease).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "released")
}

func TestFirstRelease(t *testing.T) {
	skipUnlessQuick(t) // before the build, which takes seconds
	t.Parallel()
	released := buildFirstRelease(t)
	for name, test := range map[string]func(*world, string){
		"what it stored opens":              storedByReleaseOpens,
		"its configs allow the same":        releasedConfigsAllowTheSame,
		"its verbs and flags exist":         releasedFlagsExist,
		"its command lines end as they did": releasedCommandLinesEndAlike,
	} {
		t.Run(name, func(t *testing.T) { test(parallelWorld(t), released) })
	}
}

// A releaseOutcome is how one of the two binaries ended.
type releaseOutcome struct {
	code   int
	stdout string
}

func (w *world) runWith(program string, args ...string) releaseOutcome {
	cmd := w.command(append([]string{program}, args...)...)
	out, _ := cmd.Output()
	require.NotNil(w, cmd.ProcessState)
	return releaseOutcome{cmd.ProcessState.ExitCode(), string(out)}
}

// runEach runs command lines in order. A release must have its turn first: it refuses a ledger that we have upgraded.
func (w *world) runEach(program string, lines []string) map[string]releaseOutcome {
	outcomes := map[string]releaseOutcome{}
	for _, line := range lines {
		outcomes[line] = w.runWith(program, strings.Split(line, " ")...)
	}
	return outcomes
}

// releaseConfig uses every key that the first release had.
const releaseConfig = `
allowed_commands = ["true", "false", "echo"]
allowed_ci_repos = [%q]
github_api_url = %q
ci_sources = ["check_runs", "statuses", "workflow_runs"]
pass_env = ["LANG"]
signing_key = "~/key.pem"
sandbox = "auto"
repo_trust = "flag"
[acquisition_exec.approval]
provider = "command"
command = ["/bin/true"]
required_for = ["sequence"]
timeout = "2m"
[[acquisition_exec.rule]]
name = "copy"
reason = "makes a report"
argv = ["cp"]
flags = ["-v", "--suffix=.+"]
args = ['\w+\.xml']
allows = [["cp", "a.xml", "b.xml"]]
refuses = [["cp", "-r", "a.xml", "b.xml"]]
approval = true
timeout = "30m"
network = true
write_tree = true
readable = ["/usr"]
pass_env = ["TZ"]
[[acquisition_exec.rule]]
reason = "looks and changes nothing"
argv = ["ls", "-l"]
observe = "local_read"
[[acquisition_exec.rule]]
reason = "is pinned to another program"
argv = ["id"]
sha256 = "0000000000000000000000000000000000000000000000000000000000000000"`

func (w *world) releaseProject() {
	server := gh.New(gh.State{Runs: gh.Green(2)})
	w.Cleanup(server.Close)
	needProgram(w.T, "openssl")
	w.configure(releaseConfig, gh.Repo, server.URL)
	w.write("pass.xml", `<testsuite><testcase classname="a" name="one"/></testsuite>`)
	w.write("fail.xml", `<testsuite><testcase classname="a" name="one"><failure message="no"/></testcase></testsuite>`)
	w.write(".gitignore", "report.xml\n")
	w.write(".fornax-exec.toml", `commands = [["true"], ["pwd"]]
		suggestions = ["make bench"]
		[sequences.triage]
		steps = [["rerun", "--repeat", "2", "--timeout", "1m", "--", "echo", "hi"], ["ci", "--commit", "`+gh.SHA+`"]]`)
	w.sh(`git init -q; git add .; git commit -qm one
		openssl genpkey -algorithm ed25519 > ~/key.pem; openssl pkey -in ~/key.pem -pubout > ~/public.pem
		echo '[{"kind":"exit_code","payload":{"command":["echo","hi"],"exit_code":0}}]' > ~/evidence.json`)
}

// releaseAttempts are command lines, split at spaces, with the exit code of each.
var releaseAttempts = []struct {
	code int
	line string
}{
	{0, "rerun -- echo hello"},
	{1, "rerun --json --non-interactive --repeat 2 --timeout 1m --cwd . -- false"},
	{0, "rerun --junit report.xml -- cp pass.xml report.xml"},
	{1, "rerun --junit report.xml -- cp fail.xml report.xml"},
	{0, "rerun --dry-run -- true"},
	{0, "rerun --dry-run -- ls -l"},
	{5, "rerun -- id"},
	{5, "rerun -- cp -r pass.xml report.xml"},
	{0, "rerun --evidence ../../home/evidence.json"},
	{5, "rerun --from-repo"},
	{0, "rerun --from-repo --trust-repo-config"},
	{0, "run triage"},
	{0, "ci --commit " + gh.SHA + " --repo " + gh.Repo + " --timeout 1m"},
	{3, "ci --commit " + gh.SHA + " --require absent"},
	{0, "rerun --attest ../../home/true.att -- true"},
}

func storedByReleaseOpens(w *world, released string) {
	w.releaseProject()
	for _, attempt := range releaseAttempts {
		require.Equal(w, attempt.code, w.runWith(released, strings.Split(attempt.line, " ")...).code, attempt.line)
	}
	w.sh(fmt.Sprintf("'%s' log export > ~/export.jsonl", released))
	public := w.home + "/public.pem"
	readers := [][]string{
		{"key"},
		{"log", "export"},
		{"log", "verify"},
		{"log", "verify", w.home + "/export.jsonl", "--key", public},
		{"verify", w.home + "/true.att", "--key", public, "--commit", w.sh("git rev-parse HEAD"), "--", "true"},
	}
	for _, row := range logJSON[[]struct{ ID string }](w, "list") {
		readers = append(readers, []string{"log", "show", row.ID}, []string{"attest", row.ID})
	}
	require.Greater(w, len(readers), 2*len(releaseAttempts))
	for _, args := range readers {
		then := w.runWith(released, args...)
		require.Zero(w, then.code, args)
		if args[0] == "attest" || args[0] == "verify" { // that release did not list the ignored report.xml
			args = append([]string{args[0], "--carry", "."}, args[1:]...)
		}
		assert.Equal(w, then, w.runWith(binary, args...), args)
	}
	assert.JSONEq(w, `[1, 1]`, w.sh("fornax-acquire-exec log tests | jq '.[] | [.passes, .failures]'"))

	// Once this release has written, the first one refuses the ledger and leaves it as it is.
	head := w.chain().Head
	require.Zero(w, w.runWith(binary, "rerun", "--", "echo", "more").code)
	upgraded := w.read(w.fornax + "/acquire-exec/ledger.db")
	for _, line := range []string{"rerun -- echo more", "log verify", "log prune --before 1ns"} {
		assert.Equal(w, record.ExitUnavailable, w.runWith(released, strings.Split(line, " ")...).code, line)
	}
	assert.True(w, upgraded == w.read(w.fornax+"/acquire-exec/ledger.db"), "the ledger changed")
	w.start("log", "prune", "--before", "1ns").exits(0)
	w.chain("--head", string(head))
}

func releasedConfigsAllowTheSame(w *world, released string) {
	init := []string{"init", "--root", w.top + "/src", "--ci-repo", gh.Repo, "--network"}
	for _, preset := range []string{"go", "cargo", "pytest", "unittest", "npm", "make"} {
		init = append(init, "--preset", preset)
	}
	require.Zero(w, w.runWith(released, init...).code)
	w.start("doctor").exits(0)
	var lines []string
	for _, command := range []string{
		"go test -race -run TestX ./...",
		"go test -exec true ./...",
		"cargo test --workspace",
		"cargo test --config x",
		"python3 -m pytest -q tests",
		"python3 -m pytest -p evil",
		"python3 -m unittest",
		"npm test",
		"npm install",
		"make test",
		"make clean",
	} {
		lines = append(lines, "rerun --dry-run -- "+command)
	}
	then := w.runEach(released, lines)
	now := w.runEach(binary, lines)
	for _, line := range lines {
		assert.Equal(w, then[line].code, now[line].code, line)
	}
}

var (
	helpFlag = regexp.MustCompile(`(?m)^  (?:-\w, | {4})(--[\w-]+)`)
	helpVerb = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
)

func releasedFlagsExist(w *world, released string) {
	flags := 0
	for queue := [][]string{{}}; len(queue) > 0; queue = queue[1:] {
		verb := queue[0]
		help := slices.Concat(verb, []string{"--help"})
		then := w.runWith(released, help...).stdout
		now := w.runWith(binary, help...).stdout
		for _, flag := range helpFlag.FindAllStringSubmatch(then, -1) {
			assert.Contains(w, now, flag[1]+" ", verb)
			flags++
		}
		for _, sub := range helpVerb.FindAllStringSubmatch(then, -1) {
			assert.Contains(w, now, "\n  "+sub[1]+" ", verb)
			queue = append(queue, append(verb[:len(verb):len(verb)], sub[1]))
		}
	}
	assert.Greater(w, flags, 100)
}

func releasedCommandLinesEndAlike(w *world, released string) {
	w.releaseProject()
	var attempts []string
	for _, attempt := range releaseAttempts {
		attempts = append(attempts, attempt.line)
	}
	others := []string{
		"log list --verdict fail --probe rerun_test --since 1h --until 2999-01-01 --limit 3",
		"log list --commit " + gh.SHA[:4],
		"log verify",
		"log prune --before 30d",
		"key --json",
		"doctor --json",
	}
	lines := slices.Concat(attempts, others)
	then := w.runEach(released, lines)
	now := w.runEach(binary, lines)
	for _, line := range lines {
		require.Equal(w, then[line].code, now[line].code, "%s\n%s", line, now[line].stdout)
		assert.Empty(w, lostFields(w, then[line].stdout, now[line].stdout), line)
	}
	for _, attempt := range releaseAttempts {
		require.Equal(w, attempt.code, now[attempt.line].code, attempt.line)
		var before, after document.Record
		require.NoError(w, json.Unmarshal([]byte(then[attempt.line].stdout), &before))
		require.NoError(w, json.Unmarshal([]byte(now[attempt.line].stdout), &after))
		assert.Equal(w, before.Result().Reason, after.Result().Reason, attempt.line)
		assert.Equal(w, before.Gates, after.Gates, attempt.line)
	}
}

func lostFields(w *world, then, now string) []string {
	kept := jsonFields(w, now)
	return slices.DeleteFunc(jsonFields(w, then), func(field string) bool { return slices.Contains(kept, field) })
}

// jsonFields lists the path of every member of every object, without the indexes of arrays.
func jsonFields(w *world, text string) []string {
	var fields []string
	var walk func(path string, value any)
	walk = func(path string, value any) {
		list, _ := value.([]any)
		for _, item := range list {
			walk(path, item)
		}
		object, _ := value.(map[string]any)
		for key, member := range object {
			fields = append(fields, path+"."+key)
			walk(path+"."+key, member)
		}
	}
	var document any
	require.NoError(w, json.Unmarshal([]byte(text), &document))
	walk("", document)
	return fields
}
