package results

import (
	"cmp"
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const fetchHint = "install the dependencies first (go mod download, cargo fetch, npm ci, bundle install), " +
	"or let the rule's prepare steps fetch them"

// judge gives the result of a run that ended by itself. docs/tests.md has these rules as a table.
func (r *Run) judge(end Ending) record.Result {
	if other := r.otherCode; other != nil {
		return record.Result{Reason: other.Reason, Message: r.mask(end.Tree.relative(other.Message)), Hint: other.Hint}
	}
	exitedZero := end.Run.ExitCode != nil && *end.Run.ExitCode == 0
	if result, isTrouble := r.setupFailure(end, exitedZero); isTrouble {
		return result
	}
	c := r.counts
	switch {
	case c.Failed > 0 && (!r.buildFailed || c.Passed > 0):
		result := record.Because(record.TestsFailed, "%d of %s failed", c.Failed, record.Plural(c.Total(), "test"))
		if r.whyNotRun != "" {
			result.Message += "; " + r.whyNotRun
		}
		return result
	case r.buildFailed:
		return record.Because(record.BuildFailed, "the code or its tests do not build or load")
	case c.Flaky > 0:
		return flaky(c)
	case !exitedZero && !r.exitsForFocus:
		return record.Because(record.CommandFailed, "the command %s", howItEnded(end.Run))
	case r.retried:
		return record.Because(record.FlakyTests, "some tests passed only when the runner retried them")
	case r.incomplete != "":
		return record.Result{Reason: record.Incomplete, Message: r.mask(end.Tree.relative(r.incomplete)), Hint: r.hint}
	}
	return r.judgeSuccess(end)
}

func flaky(c record.Counts) record.Result {
	total := record.Plural(c.Total(), "test")
	return record.Because(record.FlakyTests, "%d of %s both passed and failed", c.Flaky, total)
}

func howItEnded(run record.Run) string {
	switch {
	case run.ExitCode != nil:
		return fmt.Sprintf("exited with code %d", *run.ExitCode)
	case run.Signal != nil:
		return "was killed by " + string(*run.Signal)
	}
	return "ended"
}

// setupFailure looks for trouble with the host or the command line in a run that went wrong.
func (r *Run) setupFailure(end Ending, exitedZero bool) (record.Result, bool) {
	if r.counts.Failed > 0 {
		name := r.missingDependency(end.Tree)
		return dependencyMissing(name), name != ""
	}
	wentWrong := !exitedZero || r.buildFailed
	// A wrapper can hide the exit code of a runner that never got to its tests.
	mayBeHidden := r.invocation.IsWrapper() && r.ran() == 0
	if r.counts.Flaky > 0 || !wentWrong && !mayBeHidden {
		return record.Result{}, false
	}
	output := uncoloured(string(end.Run.Output))
	if findDiagnostic(record.DependenciesMissing, output) != "" {
		const message = "a dependency is missing and could not be fetched, so the tests did not all run"
		return record.Result{Reason: record.DependenciesMissing, Message: message, Hint: fetchHint}, true
	}
	missing := missingRunner(output, end.Tree)
	if wentWrong || r.runner != "" {
		missing = missingIn(output, end.Tree)
	}
	if missing != "" {
		return dependencyMissing(missing), true
	}
	if r.ran() > 0 {
		return record.Result{}, false
	}
	if findDiagnostic(record.BuildFailed, output) != "" {
		r.buildFailed = true
		return record.Result{}, false
	}
	var byExitCode record.Reason
	if r.direct != nil && end.Run.ExitCode != nil {
		byExitCode = r.direct.exitCodes[*end.Run.ExitCode]
	}
	if said := findDiagnostic(record.UsageError, output); said != "" || byExitCode == record.UsageError {
		said = cmp.Or(r.mask(said), "it "+howItEnded(end.Run))
		return record.Because(record.UsageError, "the runner refused its command line, so no test ran: %s", said).
			Try("check the flags and paths in the command"), true
	}
	if !r.buildFailed && (findDiagnostic(record.NoTests, output) != "" || byExitCode == record.NoTests) {
		return r.noTests(), true
	}
	return record.Result{}, false
}

func dependencyMissing(name string) record.Result {
	const message = "the dependency %s is missing, so the tests did not all run"
	return record.Because(record.DependenciesMissing, message, termtext.Word(name)).Try("%s", fetchHint)
}

func (r *Run) noTests() record.Result {
	return record.Because(record.NoTests, "no test ran (%d skipped)", r.counts.Skipped).
		Try("check the paths and filters in the command")
}

// judgeSuccess judges a run that exited 0 and in which nothing went wrong.
func (r *Run) judgeSuccess(end Ending) record.Result {
	c := r.counts
	if r.runner == "" && !r.invocation.MayRunNoScript() {
		return r.judgeExitCode(end)
	}
	if r.ran() == 0 {
		return r.noTests()
	}
	if name := r.selectedAndNotRun(end.Tree); name != "" {
		return record.Because(record.Incomplete, "%s failed before, and this time it did not run", termtext.Word(name))
	}
	if c.Passed < end.MinTests {
		const message = "only %s passed, and at least %d must"
		return record.Because(record.TooFewTests, message, record.Plural(c.Passed, "test"), end.MinTests).
			Try("check the paths and filters in the command; --min-tests or the rule's min_tests sets the number")
	}
	if c.Skipped > 0 {
		return record.Because(record.Passed, "%s passed, %d skipped", record.Plural(c.Passed, "test"), c.Skipped)
	}
	return record.Because(record.Passed, "%s passed", record.Plural(c.Passed, "test"))
}

// judgeExitCode judges a run of which nothing is known but that it exited 0.
func (r *Run) judgeExitCode(end Ending) record.Result {
	if r.makeDidNothing(end) {
		return record.Because(record.NoTests, "make had nothing to do, so no test ran").
			Try("if a file or directory has the target's name, list the target under .PHONY in the Makefile")
	}
	if hidden := r.hiddenRunner(end.Tree); hidden != "" && !r.uncounted {
		const message = "no test could be counted, and the command hides the exit code of %s, so it proves nothing"
		return record.Because(record.Incomplete, message, hidden).
			Try("let the runner's exit code or its output through, or name its JUnit reports with --junit")
	}
	if len(r.command.Only) > 0 {
		return record.Because(record.Incomplete, "no test could be counted, so the chosen ones may not have run")
	}
	if end.MinTests > 0 {
		const message = "the command exited with code 0, but no test could be counted, and at least %d must pass"
		return record.Because(record.TooFewTests, message, end.MinTests).
			Try("let the runner's usual output through, or name its JUnit reports with --junit")
	}
	const message = "the command exited with code 0; no test could be counted, so that is all the proof"
	return record.Because(record.Passed, message)
}

// selectedAndNotRun names a test that the run was narrowed to and that did not pass in it, or is "".
func (r *Run) selectedAndNotRun(tree Checkout) string {
	if len(r.command.Only) == 0 || r.unnamed.Passed >= len(r.command.Only) {
		return ""
	}
	passed := map[test]bool{}
	for _, h := range r.order {
		if h.passes > 0 {
			id := withUserPaths(*h, tree).test
			passed[test{suite: fileOf(r.tally.plainName(id.suite)), name: r.tally.plainName(id.name)}] = true
			passed[test{name: r.tally.plainName(id.name)}] = true
		}
	}
	for _, c := range r.command.Only {
		id := test{suite: fileOf(string(c.Suite)), name: string(c.Name)}
		if c.Runner == "" { // suites were named otherwise then
			id.suite = ""
		}
		if !passed[id] {
			return id.name
		}
	}
	return ""
}

// fileOf is a suite without the number that tells tests of one name apart, which a narrower run may count otherwise.
func fileOf(suite string) string {
	file, _, _ := strings.Cut(suite, " #")
	return file
}

// Basis says what stands behind a result. tests may be nil.
func Basis(result record.Result, tests *record.Tests) record.Basis {
	if tests == nil || tests.Total() == 0 || result.Reason == record.CommandFailed {
		return record.BasisExitCode
	}
	return record.BasisTests
}
