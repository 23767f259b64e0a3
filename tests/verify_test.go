package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// verifyLast checks the last attempt's attestation, and returns what verify says on stderr.
func (w *world) verifyLast(code int, demands ...string) string {
	w.Helper()
	key := w.write(w.tmp+"/key.pem", w.start("key").exits(0).stdout.String())
	file := w.write(w.tmp+"/last.att", w.start("attest", "last").exits(0).stdout.String())
	return w.start(append([]string{"verify", file, "--key", key}, demands...)...).exits(code).stderr.String()
}

const verifySuite = `import os, unittest
class A(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): self.assertTrue(os.path.exists("deps/x"), "<b>lacks</b> ]]> \x1b[2J")
`

// unittestWorld has one commit, whose second test passes only beside an ignored file.
func unittestWorld(t *testing.T) (w *world, commit string) {
	needProgram(t, "python3")
	w = parallelWorld(t)
	w.configure("allowed_commands = ['python3 -m unittest']")
	w.write("test_a.py", verifySuite)
	w.write(".gitignore", "deps\n")
	return w, w.sh("git init -q; git add .; git commit -qm one; git rev-parse HEAD")
}

func TestANarrowedRerunIsNotItsCommand(t *testing.T) {
	w, commit := unittestWorld(t)
	w.attempt(1, record.TestsFailed, "rerun", "--", "python3", "-m", "unittest")
	w.write("deps/x", "")
	narrowed := w.start("rerun", "--failed", "last").exits(0)
	assert.Contains(t, narrowed.stderr.String(), "not the whole command")
	assert.Contains(t, w.verifyLast(1, "--commit", commit, "--", "python3", "-m", "unittest"), "only 1 test")
	w.start("attest", "last", "--predicate", "test-result").exits(2)

	w.attempt(0, "", "rerun", "--nonce", "n1", "--", "python3", "-m", "unittest")
	w.verifyLast(0, "--commit", commit, "--carry", "deps", "--min-tests", "2", "--nonce", "n1",
		"--", "python3", "-m", "unittest")
	w.verifyLast(1, "--min-tests", "3")
	w.verifyLast(1, "--nonce", "n2")
}

func TestCarriedPathsMustBeAccepted(t *testing.T) {
	w, commit := unittestWorld(t)
	w.write("deps/x", "")
	w.attempt(0, "", "rerun", "--at", "HEAD", "--carry", "deps", "--", "python3", "-m", "unittest")
	assert.Contains(t, w.verifyLast(1, "--source", "commit"), "`--carry deps` accepts that")
	w.verifyLast(0, "--source", "commit", "--carry", "deps", "--commit", commit)
}

func TestVerifyOfAComparison(t *testing.T) {
	w, base := unittestWorld(t)
	head := w.sh("sed -i /test_b/d test_a.py; git commit -qam two; git rev-parse HEAD")
	w.attempt(0, "", "rerun", "--against", base, "--allow-lost", "test_b", "--", "python3", "-m", "unittest")
	w.verifyLast(0, "--against", base, "--commit", head)
	w.verifyLast(1, "--against", head)
	assert.Contains(t, w.verifyLast(1, "--against", base, "--none-lost"), "it lost 1 test")
}

func TestVerifyRefusesAnIgnoredCheck(t *testing.T) {
	w := parallelWorld(t)
	server := gh.New(gh.State{Runs: []gh.Item{gh.Run(1, 1, "lint", "success"), gh.Run(2, 2, "test", "failure")}})
	defer server.Close()
	w.configure("allowed_ci_repos = [%q]\ngithub_api_url = %q", gh.Repo, server.URL)
	w.attempt(0, "", "ci", "--commit", gh.SHA, "--ignore-check", "test", "--nonce", "n1")
	w.verifyLast(0, "--repo", gh.Repo, "--commit", gh.SHA, "--require", "lint", "--nonce", "n1")
	assert.Contains(t, w.verifyLast(1, "--require", "lint", "--require", "test"), "the check test was")
}

func TestAStoredFailureInEachFormat(t *testing.T) {
	w, _ := unittestWorld(t)
	w.attempt(1, record.TestsFailed, "rerun", "--", "python3", "-m", "unittest")
	show := func(format string) string {
		return w.start("log", "show", "last", "--format", format).exits(0).stdout.String()
	}
	assert.Regexp(t, `failed +\S*test_b.* \(new\)\n +test_a.py:4: .*<b>lacks</b>.*\n(.*\n)?FAIL: `, show("text"))
	assert.Regexp(t, "\n`test_a.py:4: .*<b>lacks</b>.*`\n", show("markdown"))

	w.write("report.xml", show("junit"))
	assert.Contains(t, w.sh(`python3 -c 'import xml.etree.ElementTree as x
[failure] = x.parse("report.xml").iter("failure")
print(failure.text)'`), "<b>lacks</b> ]]> ")
}

// verifyAsReported runs the commands with which the last attempt's report says to verify it, and returns them.
func (w *world) verifyAsReported() string {
	w.Helper()
	report := w.start("log", "show", "last", "--format", "markdown").exits(0).stdout.String()
	_, section, _ := strings.Cut(report, "### How to verify")
	commands := strings.Join(codeBlocks(section, "text"), "")
	assert.Contains(w, w.sh("cd ..\n"+commands), "verified: ")
	return commands
}

func TestAPassThatNeedsAnIgnoredFileIsNotTheCommits(t *testing.T) {
	w, commit := unittestWorld(t)
	w.write("deps/x", "")
	w.attempt(0, "", "rerun", "--", "python3", "-m", "unittest")
	summary := w.start("log", "show", "last", "--format", "text").exits(0).stdout.String()
	assert.Regexp(t, `ignored +deps: not in the commit`, summary)
	assert.Contains(t, w.verifyLast(1, "--commit", commit), "`--carry deps` accepts that")
	assert.Contains(t, w.verifyLast(0, "--commit", commit, "--carry", "deps"), "with what is ignored in deps")
	assert.Contains(t, w.verifyAsReported(), "--commit "+commit+" --carry deps -- ")

	// Other tools see only the statement's subject.
	const subject = " | jq -r '.payload | @base64d | fromjson | .subject[0].digest | keys[]' | tail -1"
	needProgram(t, "jq")
	assert.Equal(t, "sha256", w.sh("fornax-acquire-exec attest last 2> /dev/null"+subject))
	assert.Equal(t, "gitCommit", w.sh("fornax-acquire-exec attest last --carry deps"+subject))
	assert.Contains(t, w.start("attest", "last", "--bundle").exits(0).stderr.String(), "`--carry deps`")
	assert.Contains(t, w.start("attest", "last", "--predicate", "test-result").exits(2).stderr.String(), "--carry deps")
	w.start("attest", "last", "--predicate", "test-result", "--carry", "deps").exits(0)

	w.attempt(0, "", "rerun", "--at", "HEAD", "--carry", "deps", "--", "python3", "-m", "unittest")
	assert.Contains(t, w.verifyLast(1, "--commit", commit), "`--carry deps` accepts that")
	w.verifyAsReported()
}

func TestOnlyTheWorkingTreesOwnCachesAreNoObjection(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit(`printf 'node_modules\ntarget\n' > .gitignore; touch package.json Cargo.toml; save
		mkdir -p node_modules/a target/debug; touch node_modules/a/index.js target/debug/app`)
	demands := []string{"--commit", string(w.shaOf("HEAD")), "--", "sh", "-c", "true"}
	w.attempt(0, "", withScript("rerun", "true")...)
	w.verifyLast(0, demands...)
	w.attempt(0, "", withScript("rerun --at HEAD --carry node_modules --carry target", "true")...)
	assert.Contains(t, w.verifyLast(1, demands...), "`--carry target` accepts that")
	w.verifyAsReported()
}

func TestAReportsCommandAdmitsWhatIsWeak(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true', 'false']")
	w.write(".fornax-exec.toml", `commands = [["true", "it's"], ["true"]]`)
	w.withGit(`echo '*.local' > .gitignore; save; touch '$(touch x) a.local'`)
	w.attempt(0, "", "rerun", "--", "true")
	assert.Contains(t, w.verifyAsReported(), "--carry '$(touch x) a.local' --tier process -- true")
	w.attempt(0, "", "rerun", "--from-repo", "--trust-repo-config")
	w.verifyAsReported()
	w.start("rerun", "--", "false").exits(1)
	w.verifyAsReported()

	w.sh("seq -f %g.local 200 | xargs touch")
	w.attempt(0, "", "rerun", "--", "true")
	assert.NotContains(t, w.verifyAsReported(), "--commit")
	refusal := w.verifyLast(1, "--commit", string(w.shaOf("HEAD")), "--carry", ".", "--tier", "process", "--", "true")
	assert.Contains(t, refusal, "too many to list")
}

func TestAReviewInTheLedgerAndToAVerifier(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.withGit(fixHalfWithTest + "save")
	base, head := string(w.shaOf("main")), string(w.shaOf("fix"))
	w.review(0, "", "--expect fix --budget 0")
	w.verifyLast(0, "--commit", head, "--source", "commit", "--against", base, "--none-lost", "--expect", "fix")
	assert.Contains(t, w.verifyLast(1, "--expect", "tested"), "1 hunk of code could not be judged")
	w.verifyLast(2, "--expect", "miracle")
	w.start("attest", "last", "--predicate", "test-result").exits(0)
	assert.Contains(t, w.start("log", "tests", "halves").exits(0).stdout.String(), `"passes":1`)

	w.write("run", tapSuite)
	w.withGit("git checkout -q main; save; git checkout -q fix")
	w.attempt(0, "", withScript("review --expect fix --budget 0", ". ./run")...)
	assert.Contains(t, w.verifyLast(1, "--commit", head), "it ran a merge")
	w.start("attest", "last", "--predicate", "test-result").exits(2)
	assert.Regexp(t, `--probe review --against \w+ --expect fix`, w.verifyAsReported())

	w.withGit("git checkout -q main; echo 'half() { echo gone; }' >> code.sh; save; git checkout -q fix")
	w.review(1, record.TestsFailed, "")
	assert.Contains(t, w.start("log", "show", "last", "--format", "text").exits(0).stdout.String(), "halves (new)")
}
