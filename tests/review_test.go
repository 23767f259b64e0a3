package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// tapSuite is a runner that starts at once. Each line of tests/cases is a name and a shell condition on code.sh.
const tapSuite = `eval "$(cat code.sh)"; n=0; echo 'TAP version 13'
while read -r name check; do
	n=$((n + 1))
	if eval "$check"; then echo "ok $n - $name"; else echo "not ok $n - $name"; fi
done < tests/cases
echo "1..$n"`

// brokenHalf commits, on main, a half that is wrong, and checks out the branch fix.
func (w *world) brokenHalf() {
	w.write("code.sh", "half() {\n\techo $(($1 / 3))\n}\n\ngreet() {\n\techo hello\n}\n\nunused() {\n\techo 1\n}\n")
	w.write("tests/cases", `greets [ "$(greet)" = hello ]`+"\n")
	w.withGit("save; git checkout -qb fix")
}

const fixHalfWithTest = `sed -i 's,/ 3,/ 2,' code.sh; echo 'halves [ "$(half 8)" = 4 ]' >> tests/cases; `

func (w *world) review(code int, reason record.Reason, flags string) *document.Record {
	w.Helper()
	return w.attempt(code, reason, withScript("review "+flags, tapSuite)...)
}

func hunksOf(r *document.Record) []string {
	var hunks []string
	for _, hunk := range r.Review.Hunks {
		hunks = append(hunks, fmt.Sprintf("%s:%d %s %v", hunk.File, hunk.Line, hunk.Result, hunk.By))
	}
	return hunks
}

func TestReviewSaysWhatIsFixedAndWhatNoTestNoticed(t *testing.T) {
	quick(t)
	everyTier(t, func(w *world) {
		w.brokenHalf()
		w.sh(fixHalfWithTest + "sed -i 's/echo 1/echo 2/; $a# A comment needs no test.' code.sh")
		w.write("README.md", "words\n")
		before := w.sh(everyByteOfTheCheckout)
		r := w.review(0, "", "--expect fix")
		assert.Equal(w, record.Review, r.Probe)
		assert.Equal(w, []record.Masked{"halves"}, r.Comparison.Fixed)
		assert.Equal(w, []string{"code.sh:2 noticed [halves]", "code.sh:10 unnoticed []"}, hunksOf(r))
		assert.Equal(w, record.FromWorktree, r.Subject.Source)
		assert.Equal(w, before, w.sh(everyByteOfTheCheckout))
	})
}

func TestReviewHoldsAChangeToWhatIsExpected(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.sh("sed -i 's,/ 3,/ 2,' code.sh")
	w.review(3, record.NothingFixed, "--expect fix --budget 0")
	w.review(3, record.ChangeUntested, "--expect tested")
	w.sh(fixHalfWithTest)
	r := w.review(3, record.ChangeUntested, "--expect tested --budget 0")
	assert.Equal(t, []string{"code.sh:2 unjudged []"}, hunksOf(r))

	w.review(0, "", "--expect tested --expect fix --attest ../a.att")
	key := w.write(w.top+"/key.pem", w.start("key").exits(0).stdout.String())
	w.start("verify", "../a.att", "--key", key, "--expect", "fix", "--expect", "tested").exits(0)
}

func TestAChangedExpectationNeedsAPerson(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.sh("sed -i 's/hello/bye/' code.sh tests/cases")
	w.attempt(0, "", withScript("rerun --against main", tapSuite)...)
	r := w.review(3, record.TestsRedefined, "--budget 0")
	assert.Equal(t, []record.Masked{"greets"}, r.Comparison.Redefined)
	assert.Contains(t, r.Hint, "--allow-rewritten '^greets$'")
	w.review(0, "", "--budget 0 --allow-rewritten ^greets$")
}

func TestReviewJudgesWhatWouldLand(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.withGit(fixHalfWithTest + `save; git checkout -q main
		sed -i '1i gained true' tests/cases; save`)
	w.attempt(3, record.TestsLost, withScript("rerun --at fix --against main", tapSuite)...)
	w.review(3, record.TestsLost, "--at fix --budget 0 --no-merge")
	before := w.sh(everyByteOfTheCheckout)
	r := w.review(0, "", "--at fix --budget 0 --attest ../a.att")
	assert.Equal(t, before, w.sh(everyByteOfTheCheckout))
	assert.Equal(t, record.FromMerge, r.Subject.Source)
	assert.Equal(t, w.shaOf("main"), r.Comparison.Base)
	assert.Equal(t, 3, r.Tests.Passed)
	key := w.write(w.top+"/key.pem", w.start("key").exits(0).stdout.String())
	w.start("verify", "../a.att", "--key", key).exits(0)
	w.start("verify", "../a.att", "--key", key, "--commit", string(w.shaOf("fix"))).exits(1)

	w.withGit(`echo 'half() { echo gone; }' >> code.sh; save`)
	w.review(1, record.TestsFailed, "--at fix --budget 0")

	w.withGit("sed -i 's,/ 3,/ 5,' code.sh; save")
	r = w.review(3, record.MergeConflict, "--at fix")
	assert.Equal(t, []string{"code.sh"}, r.Review.Conflicts)
	assert.Empty(t, r.Runs)
}

func TestReviewOfAPatch(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.brokenHalf()
	w.withGit(fixHalfWithTest + "git diff > ../fix.diff; save")
	r := w.review(0, "", "--patch ../fix.diff --expect fix --budget 0")
	assert.Equal(t, record.FromPatch, r.Subject.Source)
	assert.Equal(t, record.Sum([]byte(w.read(w.top+"/src/fix.diff"))), r.Subject.Patch)
	assert.Empty(t, r.ProvenCommit())
	w.review(3, record.MergeConflict, "--patch ../fix.diff --base fix")
	w.start(withScript("review --patch ../none.diff", "true")...).exits(2)
}

func TestAFlakyTestNoticesNothing(t *testing.T) {
	w := parallelWorld(t)
	w.brokenHalf()
	// The test passes on this side and at the base, fails in the first trial, and passes from then on.
	w.write("tests/cases", "shaky "+w.configureOracle(func(turn int) bool { return turn != 3 })+"\n")
	w.withGit("save; sed -i 's/echo 1/echo 2/' code.sh")
	r := w.review(0, "", "--base HEAD")
	assert.Equal(t, []string{"code.sh:10 unnoticed []"}, hunksOf(r))
}

func TestAFailureByChanceIsNotFixed(t *testing.T) {
	w := parallelWorld(t)
	w.brokenHalf()
	w.write("tests/cases", "shaky "+w.configureOracle(func(turn int) bool { return turn != 2 })+"\n")
	w.withGit("save; echo words > README.md")
	r := w.review(3, record.NothingFixed, "--base HEAD --expect fix")
	assert.Equal(t, &document.ChangeCounts{Flaky: 1}, r.Comparison.Counts)
}

func TestABuildFailureIsNoTestsNotice(t *testing.T) {
	w := parallelWorld(t)
	w.goModule()
	w.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return a + b }\n")
	w.write("nested/go.mod", "module nested\n\ngo 1.21\n")
	w.write("nested/n.go", "package nested\n\nvar N = 1\n")
	w.withGit("save; sed -i 's/= 1/= missing/' nested/n.go")
	w.write("sum.go", "package sum\n\nfunc Add(a, b int) int { return plus(a, b) }\n")
	w.write("plus.go", "package sum\n\nfunc plus(a, b int) int { return b + a }\n\nfunc idle() bool { return true }\n")
	r := w.attempt(0, "", strings.Fields("review --base HEAD -- go test -vet=off ./...")...)
	require.NotEmpty(t, r.Review.Hunks)
	assert.Equal(t, "nested/n.go:3 unnoticed []", hunksOf(r)[0])
	assert.Zero(t, r.Review.Counts.Noticed, "plus cannot be undone alone, and with its use it changes nothing")
}

func TestAReviewIsOneApprovalAndOneScreen(t *testing.T) {
	w := parallelWorld(t)
	w.configure("[acquisition_exec.approval]\nprovider = 'terminal'\nrequired_for = ['rerun_test']\n" + shellRule)
	w.brokenHalf()
	w.write("run", tapSuite)
	w.withGit("save; " + fixHalfWithTest + "sed -i 's/echo 1/echo 2/' code.sh")
	shown := w.terminal(withScript("review --base HEAD", ". ./run")...).answer("y\n").shows(0)
	assert.Equal(t, 1, strings.Count(shown, "Approve every run of this review"))
	_, summary, _ := strings.Cut(shown, "  record ")
	assert.Contains(t, summary, "halves")
	assert.Contains(t, summary, "code.sh:10")
	assert.Less(t, strings.Count(summary, "\n"), 24)
}
