package tests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// A release is a commit whose stored files, configs and command lines must keep working.
type release struct {
	commit string
	// config uses the keys that it had, but for those that only its manual's examples try. Its arguments are a
	// repository and the API of a forge.
	config   string
	presets  []string
	attempts []releaseAttempt
	// readers are command lines that must print the same of what it stored, beside those that every release has.
	readers []string
	// prepares says that it had prepare steps, and kept their caches.
	prepares bool

	// source and program are set by build.
	source, program string
}

var releases = []release{
	{
		commit:   "60b296c",
		config:   firstSettings + firstTables,
		presets:  firstPresets,
		attempts: firstAttempts,
	},
	{
		commit:   "dea3a31",
		config:   firstSettings + secondSettings + firstTables + secondTables,
		presets:  slices.Concat(firstPresets, secondPresets),
		attempts: slices.Concat(firstAttempts, secondAttempts),
		readers:  []string{"log tests", "log tests one --checkout . --limit 1", "cache list"},
		prepares: true,
	},
}

// build takes the release from this repository's history. Unoptimized, it compiles sooner.
func (r *release) build(t *testing.T) {
	needProgram(t, "git")
	if exec.Command("git", "cat-file", "-e", r.commit+"^{commit}").Run() != nil {
		// An exported tree or a shallow clone lacks it on any host, so this is not a case for lacking.
		t.Skip("this copy of the project has no git history back to " + r.commit)
	}
	r.source = t.TempDir()
	r.program = filepath.Join(r.source, "released")
	out, err := exec.Command("sh", "-ec", `
		git -C .. archive -o "$0/source.tar" "$1"
		cd "$0"
		tar xf source.tar
		CGO_ENABLED=0 go build -buildvcs=false -gcflags='./...=-N -l -dwarf=false' -ldflags=-w \
			-o released ./exec/fornax-acquire-exec`,
		r.source, r.commit).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestReleases(t *testing.T) {
	skipUnlessQuick(t) // before the builds, which take seconds
	t.Parallel()
	for _, released := range releases {
		t.Run(released.commit, func(t *testing.T) {
			t.Parallel()
			released.build(t)
			tests := map[string]func(*world, release){
				"what it stored opens":              storedByReleaseOpens,
				"its approvals hold":                releasedApprovalsHold,
				"its configs allow the same":        releasedConfigsAllowTheSame,
				"its verbs and flags exist":         releasedFlagsExist,
				"its command lines end as they did": releasedCommandLinesEndAlike,
				"its manual's examples are taken":   releasedExamplesAreTaken,
			}
			if released.prepares {
				tests["its kept caches are used"] = releasedCachesAreUsed
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(parallelWorld(t), released) })
			}
		})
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

const firstSettings = `
allowed_commands = ["true", "false", "echo"]
allowed_ci_repos = [%q]
github_api_url = %q
ci_sources = ["check_runs", "statuses", "workflow_runs"]
pass_env = ["LANG"]
signing_key = "~/key.pem"
sandbox = "auto"
repo_trust = "flag"`

const firstTables = `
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

const secondSettings = `
max_memory = "4GiB"
max_processes = 4096
max_disk = "20GiB"
max_cache = "1GiB"`

const secondTables = `
[[acquisition_exec.rule]]
reason = "is prepared"
argv = ["cat", "made"]
roots = ["~/../src"]
max_memory = "1GiB"
max_processes = 512
max_disk = "1GiB"
copy_tree = true
env = { A = "b" }
path = ["bin"]
[[acquisition_exec.rule.prepare]]
argv = ["true"]
when = ["absent"]
mentions = ["a"]
hosts = ["modules.example"]
private_hosts = ["inner.example:8080"]
fetch = true
needs_host = true
keep = true
warm = true
[[acquisition_exec.rule.prepare]]
argv = ["touch"]
command_words = ["made"]
env = { C = "d" }
unless = [".../absent"]
optional = true
[[acquisition_exec.rule]]
reason = "needs a database"
argv = ["uname"]
host_ports = [1]
min_tests = 1`

var (
	firstPresets  = []string{"go", "cargo", "pytest", "unittest", "npm", "make"}
	secondPresets = []string{
		"uv", "poetry", "tox", "pnpm", "yarn", "jest", "vitest", "mocha", "node", "maven", "gradle", "cmake", "rspec",
		"phpunit", "bats", "tap",
	}
)

func (w *world) releaseProject(released release) {
	server := gh.New(gh.State{Runs: gh.Green(2)})
	w.Cleanup(server.Close)
	needProgram(w.T, "openssl")
	w.configure(released.config, gh.Repo, server.URL)
	w.write("pass.xml", `<testsuite><testcase classname="a" name="one"/></testsuite>`)
	w.write("fail.xml", `<testsuite><testcase classname="a" name="one"><failure message="no"/></testcase></testsuite>`)
	w.write(".gitignore", "report.xml\n")
	w.write(".fornax-exec.toml", `commands = [["true"], ["pwd"]]
		suggestions = ["make bench"]
		[sequences.triage]
		steps = [["rerun", "--repeat", "2", "--timeout", "1m", "--", "echo", "hi"], ["ci", "--commit", "`+gh.SHA+`"]]`)
	w.sh(`git init -q; git add .; git commit -qm one; git commit -q --allow-empty -m two
		openssl genpkey -algorithm ed25519 > ~/key.pem; openssl pkey -in ~/key.pem -pubout > ~/public.pem
		echo '[{"kind":"exit_code","payload":{"command":["echo","hi"],"exit_code":0}}]' > ~/evidence.json`)
}

// A releaseAttempt is a command line, split at spaces, with its exit code.
type releaseAttempt struct {
	code int
	line string
}

var firstAttempts = []releaseAttempt{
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

var secondAttempts = []releaseAttempt{
	{0, "rerun --at HEAD~1 --repeat 2 --jobs 2 --nonce n1 --quiet -- cat made"},
	{0, "rerun --against HEAD~1 --with-tests *.xml --allow-lost gone --carry report.xml --verbose -- true"},
	{3, "rerun --min-tests 1 -- true"},
	{0, "rerun --dry-run -- uname"},
	{3, "bisect --good HEAD~1 --bad HEAD --confidence 0.9 --max-runs 4 -- true"},
	{0, "ci --commit " + gh.SHA + " --ignore-check job-0 --logs"},
}

func storedByReleaseOpens(w *world, released release) {
	w.releaseProject(released)
	for _, attempt := range released.attempts {
		then := w.runWith(released.program, strings.Split(attempt.line, " ")...)
		require.Equal(w, attempt.code, then.code, "%s\n%s", attempt.line, then.stdout)
	}
	w.sh(fmt.Sprintf("'%s' log export > ~/export.jsonl", released.program))
	public := w.home + "/public.pem"
	readers := [][]string{
		{"key"},
		{"log", "export"},
		{"log", "verify"},
		{"log", "verify", w.home + "/export.jsonl", "--key", public},
		{"verify", w.home + "/true.att", "--key", public, "--commit", w.sh("git rev-parse HEAD"), "--", "true"},
	}
	for _, line := range released.readers {
		readers = append(readers, strings.Split(line, " "))
	}
	for _, row := range logJSON[[]struct{ ID string }](w, "list", "--limit", "0") {
		readers = append(readers, []string{"log", "show", row.ID}, []string{"attest", row.ID})
	}
	require.Greater(w, len(readers), 2*len(released.attempts))
	var then []releaseOutcome // all first, so that we find the history's index as the release left it
	for _, args := range readers {
		then = append(then, w.runWith(released.program, args...))
	}
	for i, args := range readers {
		require.Zero(w, then[i].code, args)
		if args[0] == "attest" || args[0] == "verify" { // no release listed the ignored report.xml
			args = append([]string{args[0], "--carry", "."}, args[1:]...)
		}
		assert.Equal(w, then[i], w.runWith(binary, args...), args)
	}
	assert.JSONEq(w, `[1, 1]`, w.sh("fornax-acquire-exec log tests | jq '.[] | [.passes, .failures]'"))

	// Once we have written, the release refuses the ledger and leaves it as it is.
	head := w.chain().Head
	require.Zero(w, w.runWith(binary, "rerun", "--", "echo", "more").code)
	upgraded := w.read(w.fornax + "/acquire-exec/ledger.db")
	for _, line := range []string{"rerun -- echo more", "log verify", "log prune --before 1ns"} {
		refusal := w.runWith(released.program, strings.Split(line, " ")...)
		assert.Equal(w, record.ExitUnavailable, refusal.code, line)
	}
	assert.True(w, upgraded == w.read(w.fornax+"/acquire-exec/ledger.db"), "the ledger changed")
	w.start("log", "prune", "--before", "1ns").exits(0)
	w.chain("--head", string(head))
}

func releasedApprovalsHold(w *world, released release) {
	w.configure("repo_trust = 'ask'")
	w.write(".fornax-exec.toml", `commands = [["echo", "approved"]]`)

	asking := w.command(released.program, "rerun", "--from-repo")
	keyboard, err := pty.Start(asking)
	require.NoError(w, err)
	defer keyboard.Close()
	screen := bufio.NewReader(keyboard)
	for shown := ""; !strings.HasSuffix(shown, "[y/N]"); {
		shown, err = screen.ReadString(']')
		require.NoError(w, err, shown)
	}
	_, err = keyboard.WriteString("y\n")
	require.NoError(w, err)
	rest, _ := io.ReadAll(screen) // a terminal ends with an error
	require.NoError(w, asking.Wait(), "%s", rest)

	assert.Equal(w, w.runWith(released.program, "approvals", "list"), w.runWith(binary, "approvals", "list"))
	w.attempt(0, "", "rerun", "--from-repo")
	w.sh(`fornax-acquire-exec approvals revoke "$(fornax-acquire-exec approvals list | jq -r '.[0].id')"`)
	w.attempt(5, record.PolicyRefused, "rerun", "--from-repo")
}

func releasedCachesAreUsed(w *world, released release) {
	w.configureSteps(stepTable(inCache+"cat kept || echo earlier > kept", "keep = true"))
	w.needTier(record.Namespaces)
	require.Zero(w, w.runWith(released.program, withScript("rerun", "true")...).code)
	assert.Equal(w, w.runWith(released.program, "cache", "list"), w.runWith(binary, "cache", "list"))
	assert.EqualValues(w, "earlier\n", w.rerunScript(0, "", "true").Prepared[0].Output)
	assert.Len(w, w.keptCaches("clear"), 1)
	assert.Empty(w, w.keptCaches("list"))
}

func releasedConfigsAllowTheSame(w *world, released release) {
	init := []string{"init", "--root", w.top + "/src", "--ci-repo", gh.Repo, "--network"}
	for _, preset := range released.presets {
		init = append(init, "--preset", preset)
	}
	require.Zero(w, w.runWith(released.program, init...).code)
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
		"npx jest",
		"pnpm test",
		"mvn test",
		"ctest --test-dir build",
		"bats test",
	} {
		lines = append(lines, "rerun --dry-run -- "+command)
	}
	then := w.runEach(released.program, lines)
	now := w.runEach(binary, lines)
	for _, line := range lines {
		assert.Equal(w, then[line].code, now[line].code, line)
	}

	// The steps that it spelled out run today's scripts.
	w.write("requirements.txt", "")
	w.write("test_a.py", "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass\n")
	r := w.attempt(0, "", "rerun", "--min-tests", "1", "--", "python3", "-m", "unittest")
	assert.Equal(w, released.prepares, len(r.Prepared) > 0)
}

var (
	manualCommand = regexp.MustCompile(`(?m)^ *(?:\$ )?fornax-acquire-exec ([a-z](?:[^\n|>#\\]|\\\n)*)`)
	manualConfig  = regexp.MustCompile("```toml\n(\\[[^`]*)```")
	shellVariable = regexp.MustCompile(`\$\w+`)
)

func releasedExamplesAreTaken(w *world, released release) {
	manual := w.sh(fmt.Sprintf("cd '%s'; cat README.md docs/*.md", released.source))
	configs := manualConfig.FindAllStringSubmatch(manual, -1)
	require.NotEmpty(w, configs)
	for _, config := range configs {
		w.write(w.fornax+"/config.toml", config[1])
		w.start("rerun", "--dry-run", "--", "true").exits(5) // and not 2, for a config that is invalid
	}

	// Each line gets a home with no config, so it runs nothing and asks no server.
	commands := manualCommand.FindAllStringSubmatch(manual, -1)
	require.Greater(w, len(commands), 5)
	for _, command := range commands {
		line := shellVariable.ReplaceAllStringFunc(command[1], func(name string) string {
			if strings.Contains(name, "REPO") {
				return gh.Repo
			}
			return gh.SHA
		})
		script := `rm -rf ~/.fornax; "$0" 2>&1 ` + line
		then := w.runWith("sh", "-c", script, released.program)
		now := w.runWith("sh", "-c", script, binary)
		assert.Equal(w, then.code, now.code, "%s\n%s", line, now.stdout)
		assert.NotRegexp(w, "unknown (flag|command)|invalid argument", now.stdout, line)
	}
}

var (
	helpFlag = regexp.MustCompile(`(?m)^  (?:-\w, | {4})(--[\w-]+)`)
	helpVerb = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
)

func releasedFlagsExist(w *world, released release) {
	flags := 0
	for queue := [][]string{{}}; len(queue) > 0; queue = queue[1:] {
		verb := queue[0]
		help := slices.Concat(verb, []string{"--help"})
		then := w.runWith(released.program, help...).stdout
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

func releasedCommandLinesEndAlike(w *world, released release) {
	w.releaseProject(released)
	var attempts []string
	for _, attempt := range released.attempts {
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
	then := w.runEach(released.program, lines)
	now := w.runEach(binary, lines)
	for _, line := range lines {
		require.Equal(w, then[line].code, now[line].code, "%s\n%s", line, now[line].stdout)
		assert.Empty(w, lostFields(w, then[line].stdout, now[line].stdout), line)
	}
	for _, attempt := range released.attempts {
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
