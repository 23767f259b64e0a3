package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// withGit runs a script in the checkout, which it makes a repository. There, `save` commits everything.
func (w *world) withGit(script string) {
	w.Helper()
	w.sh(`git init -qb main . 2>/dev/null
		save() { git add -A; git commit -q --allow-empty -m "${1:-more}"; }
		` + script)
}

func (w *world) shaOf(revision string) record.Commit {
	w.Helper()
	return record.Commit(w.sh("git rev-parse " + revision))
}

// withScript spells a command line that ends in `-- sh -c SCRIPT`.
func withScript(words, script string) []string {
	return append(strings.Fields(words), "--", "sh", "-c", script)
}

const everyByteOfTheCheckout = `find . -type f -exec cksum {} + | sort; find . -printf '%p %T@\n' | sort`

func TestAtRunsThatCommitAndNothingElse(t *testing.T) {
	everyTier(t, func(w *world) {
		w.withGit(`echo deps > .gitignore; mkdir sub; echo old > sub/code; save; git tag -am first v1
			echo new > sub/code; save; echo edited > sub/code; mkdir deps; echo dep > deps/x; touch untracked`)
		before := w.sh(everyByteOfTheCheckout)
		const look = `cat code; ls ..; git rev-parse HEAD; git describe; git status --short; echo x > code`
		r := w.attempt(0, "", withScript("rerun --at main~1 --cwd sub --repeat 2", look)...)
		old := w.shaOf("main~1")
		assert.Equal(w, fmt.Sprintf("old\nsub\n%s\nv1\n", old), string(r.Runs[1].Output))
		want := record.Subject{Source: record.FromCommit, Commit: old, Dirty: new(false), IgnoredFiles: new(false)}
		assert.Equal(w, &want, r.Subject)

		r = w.attempt(0, "", withScript("rerun --at v1 --carry deps", "cat deps/x; echo y > deps/x")...)
		assert.Equal(w, "dep\n", string(r.Runs[0].Output))
		want.Carried = []string{"deps"}
		want.IgnoredFiles = new(true)
		want.Ignored = []string{"deps"}
		assert.Equal(w, &want, r.Subject)
		assert.Equal(w, before, w.sh(everyByteOfTheCheckout))
	})
}

func TestAtNeverTestsTheWorkingTreeThroughAnEditableInstall(t *testing.T) {
	needProgram(t, "/usr/bin/python3")
	everyTier(t, func(w *world) {
		w.withGit(`mkdir src; echo 'print("committed")' > src/ours.py; echo .venv > .gitignore; save
			echo 'print("edited")' > src/ours.py; /usr/bin/python3 -m venv --without-pip ../.venv; mv ../.venv .
			for packages in .venv/lib/*/site-packages; do echo "$PWD/src" > $packages/ours.pth; done`)
		const load = ".venv/bin/python -c 'import ours'"
		run := w.passes(load)
		assert.Equal(w, "edited\n", string(run.Output))
		atHead := withScript("rerun --at HEAD --carry .venv", load)
		if run.Sandbox.Tier == record.Namespaces {
			assert.Equal(w, "committed\n", string(w.attempt(0, "", atHead...).Runs[0].Output))
		} else {
			assert.Contains(w, w.attempt(4, record.SandboxUnavailable, atHead...).Message, "ours.pth")
		}
	})
}

func TestAtInALinkedWorktreeWithASubmodule(t *testing.T) {
	everyTier(t, func(w *world) {
		w.withGit(`git init -q ../lib; (cd ../lib; echo lib > f; save)
			git -c protocol.file.allow=always submodule -q add ../lib lib; save one; save two
			git worktree add -q ../linked; git -C ../linked -c protocol.file.allow=always submodule -q update --init`)
		args := withScript("rerun --at HEAD~1 --cwd ../linked", "cat lib/f; git log --format=%s; git status --short")
		assert.Equal(w, "lib\none\n", string(w.attempt(0, "", args...).Runs[0].Output))
	})
}

func TestOnlyACommitsOwnTreeMeetsTheDemandForOne(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo 'exit 0' > code; save")
	key := w.write(w.top+"/key.pem", w.start("key").exits(0).stdout.String())
	verify := func(code int, more ...string) {
		demand := []string{"verify", "../a.att", "--key", key, "--commit", string(w.shaOf("HEAD"))}
		w.start(slices.Concat(demand, more, []string{"--", "sh", "-c", ". ./code"})...).exits(code)
	}
	w.attempt(0, "", withScript("rerun --attest ../a.att", ". ./code")...)
	verify(1, "--source", "commit")
	w.write("conftest.py", "")
	w.attempt(0, "", withScript("rerun --attest ../a.att --at HEAD", ". ./code")...)
	verify(0, "--source", "commit")

	r := w.attempt(0, "", withScript("rerun --attest ../a.att --at HEAD --carry conftest.py", ". ./code")...)
	assert.Equal(t, "conftest.py is untracked", r.Subject.Note)
	verify(1)
}

func TestOnlyComparedTestsMeetTheDemandForABase(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("save one; save two")
	key := w.write(w.top+"/key.pem", w.start("key").exits(0).stdout.String())
	verify := func(code int, base string) {
		w.start("verify", "../a.att", "--key", key, "--against", string(w.shaOf(base))).exits(code)
	}
	const report = `echo '<testsuite><testcase name="t"/></testsuite>' > r.xml`
	w.attempt(0, "", withScript("rerun --attest ../a.att --against HEAD~1 --junit r.xml", report)...)
	verify(0, "HEAD~1")
	verify(1, "HEAD")
	w.attempt(0, "", withScript("rerun --attest ../a.att --against HEAD~1", "true")...)
	verify(1, "HEAD~1")
}

func TestCommitsThatCannotBeRunAreRefused(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "max_disk = '1MiB'")
	w.attempt(5, record.BadCommit, withScript("rerun --at HEAD", "true")...)
	w.withGit(`echo > code; save; head -c 2000000 /dev/zero > large; save; git rm -q large
		echo '* filter=crypt' > .gitattributes; save`)
	for words, want := range map[string]record.Reason{
		"rerun --at nope":                            record.UnknownCommit,
		"rerun --at HEAD@{99}":                       record.BadCommit,
		"rerun --against nope":                       record.UnknownCommit,
		"rerun --at HEAD":                            record.TreeUnavailable,
		"rerun --at HEAD --dry-run":                  record.TreeUnavailable,
		"rerun --at HEAD~1":                          record.LimitExceeded,
		"rerun --at HEAD~2 --carry code":             record.BadTree,
		"rerun --at HEAD~2 --carry ..":               record.BadTree,
		"rerun --against HEAD~2 --with-tests absent": record.BadSelection,
		"bisect --good HEAD --bad HEAD~2":            record.BadCommit,
		"bisect --good HEAD~2":                       record.TreeUnavailable,
	} {
		assert.Empty(t, w.attempt(want.Meaning().Exit, want, withScript(words, "true")...).Runs, words)
	}
	for _, words := range []string{
		"rerun --carry code", "rerun --at HEAD --allow-lost x", "rerun --against HEAD --allow-lost (",
		"rerun --against HEAD --with-tests [", "bisect", "bisect --good HEAD~ --confidence 1",
		"bisect --good HEAD~ --confidence NaN", "bisect --good HEAD~ --max-runs 0",
	} {
		w.start(withScript(words, "true")...).exits(2)
	}
}

// goModule grants go test, and commits a module whose Add is wrong, with two tests that show it.
func (w *world) goModule() {
	w.configure("allowed_commands = ['go test']")
	w.write("go.mod", "module sum\n\ngo 1.21\n")
	w.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return a - b }\n")
	w.goTests("sum_test.go", "Zero", "Add(1, 0) != 1", "One", "Add(1, 1) != 2", "Two", "Add(1, 2) != 3")
	w.withGit("save")
}

// goTests writes tests from pairs of a name and the condition on which it fails.
func (w *world) goTests(file string, pairs ...string) {
	text := "package sum\n\nimport \"testing\"\n"
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("func Test%s(t *testing.T) { if %s { t.Fail() } }\n", pairs[i], pairs[i+1])
	}
	w.write(file, text)
}

func (w *world) againstHead(code int, reason record.Reason, more ...string) *document.Record {
	w.Helper()
	args := append([]string{"rerun", "--against", "HEAD"}, more...)
	return w.attempt(code, reason, append(args, "--", "go", "test", "-vet=off", "./...")...)
}

func TestAgainstCatchesAPassThatLostTests(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.goModule()
	w.goTests("sum_test.go", "Zero", "Add(1, 0) != 1", "One", "t.Skip(); true")
	for _, more := range [][]string{nil, {"--with-tests", "*_test.go"}} {
		r := w.againstHead(3, record.TestsLost, more...)
		assert.Equal(t, []record.Masked{"sum.TestOne", "sum.TestTwo"}, r.Comparison.Lost)
		assert.Empty(t, r.Comparison.Fixed)
		assert.Equal(t, w.shaOf("HEAD"), r.Comparison.Base)
	}
	r := w.againstHead(0, "", "--allow-lost", "One", "--allow-lost", "Two$")
	assert.Equal(t, 2, r.Comparison.Counts.AllowedLost)
}

func TestAgainstShowsWhichNewTestsNeedTheFix(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return a + b }\n\nconst New = 1\n")
	w.goTests("new_test.go", "Proof", "Add(2, 2) != 4", "Idle", "Add(2, 0) != 2")
	c := w.againstHead(0, "", "--with-tests", "*_test.go").Comparison
	assert.Equal(t, []record.Masked{"sum.TestOne", "sum.TestProof", "sum.TestTwo"}, c.Fixed)
	assert.Equal(t, []record.Masked{"sum.TestIdle"}, c.Added)

	w.goTests("new_test.go", "Proof", "New != 1")
	r := w.againstHead(0, "", "--with-tests", "*_test.go")
	assert.Contains(t, r.Message, "do not build at the base")
	assert.Contains(t, r.Comparison.WithTests.Result.Output, "undefined: New")
	assert.Equal(t, []record.Masked{"sum.TestProof"}, r.Comparison.Added)
}

func TestAgainstABaseThatDoesNotBuild(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.withGit("echo junk >> sum.go; save; git checkout -q HEAD~1 sum.go; sed -i 's/a - b/a + b/' sum.go")
	c := w.againstHead(3, record.BaseNotRun).Comparison
	assert.NotEmpty(t, c.Inconclusive)
	assert.Nil(t, c.Lost)
	assert.Equal(t, record.BuildFailed, c.AtBase.Reason)
}

func TestAgainstWithACommandThatNamesANewFile(t *testing.T) {
	needProgram(t, "pytest-3")
	w := parallelWorld(t)
	w.configure("allowed_commands = ['pytest-3']")
	w.withGit(`echo 'ANSWER = 41' > deep.py; printf 'def test_kept(): pass\ndef test_cut(): pass\n' > test_old.py; save
		echo 'ANSWER = 42' > deep.py; echo 'def test_kept(): pass' > test_old.py
		printf 'import deep\ndef test_answer(): assert deep.ANSWER == 42\n' > test_new.py; save`)
	const words = "rerun --at HEAD --against HEAD~1 --with-tests test_*.py -- pytest-3 test_new.py test_old.py"
	c := w.attempt(3, record.TestsLost, strings.Fields(words)...).Comparison
	require.Len(t, c.Fixed, 1)
	assert.Contains(t, c.Fixed[0], "test_answer")
	require.Len(t, c.Lost, 1)
	assert.Contains(t, c.Lost[0], "test_cut")
}

func TestAgainstIsExactForManyTests(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("seq 100000 > names; save; seq 100000 | grep -vx 77777 > names; seq 100001 103000 >> names")
	const report = `{ echo '<testsuite>'; sed 's|.*|<testcase name="t&"/>|' names; echo '</testsuite>'; } > r.xml`
	c := w.attempt(3, record.TestsLost, withScript("rerun --against HEAD --junit r.xml", report)...).Comparison
	assert.Equal(t, []record.Masked{"t77777"}, c.Lost)
	assert.Equal(t, &document.ChangeCounts{Lost: 1, Added: 3000}, c.Counts)
	assert.Len(t, c.Added, document.MaxCompared-1)
}

func TestAgainstDoesNotCallAFlakyTestBroken(t *testing.T) {
	w := parallelWorld(t)
	w.withGit(`echo 'true' > check; save`)
	w.write("check", w.configureFlaky(0.5))
	const report = `. ./check || f='<failure/>'; echo "<testsuite><testcase name='t'>$f</testcase></testsuite>" > r.xml`
	r := w.attempt(1, record.FlakyTests, withScript("rerun --against HEAD --repeat 25 --junit r.xml", report)...)
	assert.Equal(t, &document.ChangeCounts{Flaky: 1}, r.Comparison.Counts)
}
