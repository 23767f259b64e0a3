package results

import (
	"cmp"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

// unittestRule is the line above each failure.
const unittestRule = "======================================================================"

var unittestFormat = format{
	name:          toolchain.Unittest,
	alwaysReports: true,
	newParser:     newUnittestParser,
	startPrefixes: []string{markPrefix + "unittest", "test", unittestRule, "Ran "},
	exitCodes:     map[int]record.Reason{5: record.NoTests},
	diagnostics: []diagnostic{
		usageError(" -m unittest", ": error: ", "usage: "),
		usageError("ImportError: Start directory is not importable"),
		foundNoTests("NO TESTS RAN"),
	},
}

var (
	unittestTitle      = lazy.Regexp(`^([\pL_][\pL\pN_.]*) \(([\pL_][\pL\pN_.-]*)\)( |$)`)
	unittestRan        = lazy.Regexp(`^Ran (\d{1,9}) tests? in [\d.]+s$`)
	unittestConclusion = lazy.Regexp(`^(OK|FAILED|NO TESTS RAN)( \(.*\))?$`)
	unittestIdle       = lazy.Regexp(`(?:skipped|expected failures)=(\d{1,9})`)
	pythonFrame        = lazy.Regexp(`(?m)^  File "(.*)", line (\d+)`)
	pythonException    = lazy.Regexp(`(?m)^[\w.]*(?:Error|Exception|Exit)\b.*`)
)

// A unittestParser reads `python -m unittest -v`. A test's own output can stand between its name and its
// status, so the last status before the next name counts, and only the closing list tells failures.
type unittestParser struct {
	run *Run
	// inside is set from the first sign of unittest until its conclusion.
	inside   bool
	previous string
	// named has the status of each test so far.
	named map[digest]record.Status

	current test
	status  record.Status
	// reason is why the current test was skipped.
	reason string

	failed  test
	excerpt *redact.Clip

	// total is how many tests it says that it ran, once it has.
	total *int
}

func newUnittestParser(r *Run) parser {
	return &unittestParser{run: r, inside: r.invocation.Runner() == toolchain.Unittest}
}

// unittestNamed reads "test_x (module.Class)", and the "test_x (module.Class.test_x)" of Python 3.11.
func unittestNamed(text string) (test, bool) {
	match := unittestTitle().FindStringSubmatch(text)
	if match == nil {
		return test{}, false
	}
	return test{name: strings.TrimSuffix(match[2], "."+match[1]) + "." + match[1]}, true
}

func (u *unittestParser) read(l *line) lineMatch {
	followsRule := strings.HasPrefix(u.previous, unittestRule)
	u.previous = l.text
	_, title, _ := strings.Cut(l.text, ": ")
	failed, isFailure := unittestNamed(title)
	ran := unittestRan().FindStringSubmatch(l.text)
	conclusion := unittestConclusion().FindStringSubmatch(l.text)
	switch {
	case l.mark == "unittest" && u.run.direct == nil:
		u.end() // the one before it left early
	case followsRule && isFailure:
		u.closeTest()
		u.openFailure(failed)
	case ran != nil:
		u.closeTest()
		u.total = new(atoi(ran[1]))
	case conclusion != nil && u.total != nil:
		u.conclude(conclusion[1], conclusion[2])
		return matched
	case u.excerpt != nil:
		if strings.Trim(l.text, "-=") != "" {
			appendTo(u.excerpt, l.text+"\n")
		}
	case !u.inside && l.text == unittestRule:
		return wantsMore
	case !u.readProgress(l.text):
		return unmatched
	}
	u.inside = true
	u.run.noteRunner(toolchain.Unittest)
	return wantsMore
}

// readProgress reports whether the line is within unittest's output.
func (u *unittestParser) readProgress(text string) bool {
	id, isTitle := unittestNamed(text)
	isTitle = isTitle && strings.Count(id.name, ".") > 1
	if !u.inside && (!isTitle || !strings.Contains(text, " ... ")) {
		return false
	}
	if isTitle && id != u.current {
		u.closeTest()
		u.current = id
	}
	switch {
	case strings.HasPrefix(text, "skipped "), strings.Contains(text, " ... skipped "):
		u.status = record.CaseSkipped
		_, quoted, _ := strings.Cut(text, "skipped ")
		u.reason = strings.Trim(quoted, `'"`)
	case strings.HasSuffix(text, "expected failure"):
		u.status = record.CaseSkipped
		u.reason = expectedFailure
	case strings.HasSuffix(text, "ok"):
		u.status = record.CasePassed
	}
	return true
}

func (u *unittestParser) note(id test, s record.Status) {
	if u.named == nil {
		u.named = map[digest]record.Status{}
	}
	if len(u.named) < maxNamed {
		u.named[id.digest()] = s
	}
	u.run.add(id, s, nil)
}

func (u *unittestParser) openFailure(id test) {
	if u.named[id.digest()] == record.CasePassed { // its own output ended in "ok"
		u.run.retractPass(id)
	}
	if u.named[id.digest()] != record.CaseFailed {
		u.note(id, record.CaseFailed)
	}
	u.failed = id
	u.excerpt = u.run.newExcerpt()
}

// closeTest ends the open test or failure.
func (u *unittestParser) closeTest() {
	if u.current.name != "" && u.status != "" {
		u.note(u.current, u.status)
		u.run.explainSkip(u.current, u.reason)
	}
	if u.excerpt != nil {
		u.closeFailure()
	}
	u.current = test{}
	u.status = ""
	u.reason = ""
	u.excerpt = nil
}

func (u *unittestParser) closeFailure() {
	r := u.run
	f := failure{runner: toolchain.Unittest, excerpt: r.excerptText(u.excerpt)}
	f.whole = strings.Contains(u.failed.name, ".setUp") || strings.Contains(u.failed.name, ".tearDown")
	if raised := pythonException().FindAllString(f.excerpt, -1); raised != nil {
		f.message = raised[len(raised)-1]
	}
	f.message = r.oneLine(cmp.Or(f.message, lastLine(f.excerpt)))
	for _, frame := range pythonFrame().FindAllStringSubmatch(f.excerpt, -1) {
		if !strings.Contains(frame[1], "/lib/python") {
			f.place = frame[1] + ":" + frame[2]
		}
	}
	if strings.HasPrefix(u.failed.name, "unittest.loader._FailedTest") {
		r.failToLoad(u.failed, f)
	} else {
		r.explain(u.failed, f)
	}
}

// conclude squares what was read with unittest's own totals.
func (u *unittestParser) conclude(word, details string) {
	r := u.run
	var named record.Counts
	for _, s := range u.named {
		count(&named, s, 1)
	}
	idle := 0
	for _, match := range unittestIdle().FindAllStringSubmatch(details, -1) {
		idle += atoi(match[1])
	}
	unnamed := *u.total - named.Total()
	if word == "FAILED" && named.Failed == 0 {
		r.addUnnamed(record.CaseFailed, 1)
		unnamed--
	}
	skipped := max(min(idle-named.Skipped, unnamed), 0)
	r.addUnnamed(record.CaseSkipped, skipped)
	r.addUnnamed(record.CasePassed, unnamed-skipped)
	r.namesOnlyFailures = r.namesOnlyFailures || named.Passed == 0
	*u = unittestParser{run: r}
}

func (u *unittestParser) end() string {
	if u.current.name != "" && u.status == "" {
		u.run.leftRunning(u.current)
	}
	u.closeTest()
	if u.inside {
		u.run.markIncomplete("unittest ended without its summary")
	}
	*u = unittestParser{run: u.run}
	return ""
}
