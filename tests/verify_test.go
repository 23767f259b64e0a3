package tests

import (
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
	w.verifyLast(0, "--commit", commit, "--min-tests", "2", "--nonce", "n1", "--", "python3", "-m", "unittest")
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
