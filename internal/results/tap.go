package results

import (
	"cmp"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

const maxTAPDepth = 32

var tapFormat = format{
	name:      toolchain.TAP,
	newParser: newTAPParser,
	startPrefixes: []string{
		"TAP version ", "1..", "ok 1", "ok 2", "not ok ", "Bail out!", "t/", "xt/", "./t/", "Result: ",
		markPrefix + "bats", batsFocusWarning,
	},
	missing:     missingPerlModule,
	diagnostics: []diagnostic{foundNoTests("Result: NOTESTS")},
}

var noPerlModule = lazy.Regexp(`Can't locate ((\w+)[\w/]*\.pm) in @INC`)

func missingPerlModule(text string, tree Checkout) string {
	match := noPerlModule().FindStringSubmatch(text)
	if match == nil || tree.has("lib/"+match[2], "lib/"+match[1]) {
		return ""
	}
	return match[1]
}

var (
	tapPlan      = lazy.Regexp(`^1\.\.(\d{1,9})(?:\s*#.*)?$`)
	tapResult    = lazy.Regexp(`^( *)(not )?ok(?: (\d{1,9}))?(?: (?:- |-$)?(.*))?$`)
	tapDirective = lazy.Regexp(`(?i)(?:^| )# *(skip\w*|todo)\b:? *(.*)$`)
	tapTime      = lazy.Regexp(` # time=[\d.]+m?s$| in \d+ms$`)
	proveFile    = lazy.Regexp(`^(\S+) \.\.+ ?(ok|skipped: .*)?(?: +\d+ ms.*)?$`)
	proveFailure = lazy.Regexp(`^(\S+) +\(Wstat: (\d+).* Failed: (\d+)\)$`)
)

// A tapParser reads one stream of TAP after another.
type tapParser struct {
	run *Run
	tapStream
	// file is the one whose stream prove is showing, and failedFiles are those in which a test failed.
	file        string
	failedFiles map[string]bool
	// unfiled has the tests of all streams whose file is not known.
	unfiled nameCounts
	// focused is set once bats has said that it runs only the tests with a focus.
	focused bool
}

// A tapStream is one program's TAP.
type tapStream struct {
	runner record.Runner
	// certain is set once the lines cannot be a script's chatter. Until then, first is all that was seen.
	certain bool
	first   *tapTest
	// echo is set if the journal most likely has these results already.
	echo    bool
	planned *int
	seen    int
	names   nameCounts
	try     batsTry
	// levels has the state of each depth of subtests.
	levels [maxTAPDepth + 1]tapLevel
	// last is a result whose diagnostics may follow.
	last   *tapTest
	inYAML bool
}

type tapLevel struct {
	title               string
	hasTests, hasFailed bool
}

type tapTest struct {
	id      test
	status  record.Status
	retries int
	// skipReason is the text of its directive.
	skipReason string
	// isGroup is set if it only sums up its subtests.
	isGroup bool
	excerpt *redact.Clip
}

func newTAPParser(r *Run) parser {
	return &tapParser{run: r, failedFiles: map[string]bool{}, unfiled: nameCounts{}}
}

func (t *tapParser) read(l *line) lineMatch {
	trimmed := strings.TrimSpace(l.text)
	try, isBats := readBatsMark(l.mark)
	// A block of YAML is indented. A script's own "---" is not, and no "..." would ever end it.
	isIndented := trimmed == "" || hasAnyPrefix(l.text, " ", "\t")
	t.inYAML = t.inYAML && isIndented
	switch {
	case t.inYAML || isIndented && trimmed == "---" && t.last != nil:
		t.readYAML(trimmed)
	case isBats:
		t.closeLast()
		t.runner = toolchain.Bats
		t.try = try
		t.placeFocus()
	case l.text == batsFocusWarning:
		t.focused = true
		t.run.exitsForFocus = true
	case strings.HasPrefix(l.text, "TAP version "):
		t.endStream()
		t.confirm()
	case strings.HasPrefix(l.text, "Bail out!"):
		t.run.markIncomplete("the tests bailed out:" + strings.TrimPrefix(l.text, "Bail out!"))
	case t.readPlan(l.text), t.readResult(l.text), t.readProve(l.text):
	case strings.HasPrefix(trimmed, "# Subtest: ") && t.certain:
		t.closeLast()
		t.levels[tapDepth(l.text)].title = t.run.groupName(strings.TrimPrefix(trimmed, "# Subtest: "))
		t.echo = t.echo || t.seen == 0 && t.run.journal.hasReported(toolchain.Node)
	case strings.HasPrefix(trimmed, "#") && t.certain:
		if t.last != nil {
			appendTo(t.last.excerpt, strings.TrimSpace(strings.TrimPrefix(trimmed, "#"))+"\n")
		}
	case !t.certain || t.isWhole():
		t.closeLast()
		return unmatched
	}
	if t.certain {
		return wantsMore
	}
	return matched
}

// placeFocus notes a focus at the test that bats is trying, which has one.
func (t *tapParser) placeFocus() {
	switch id := t.try.test; {
	case !t.focused:
	case id.name == "":
		t.run.noteFocus("")
	default:
		t.run.noteFocus(id.suite + " (" + id.name + ")")
	}
}

func (t *tapStream) isWhole() bool { return t.planned != nil && t.seen >= *t.planned }

func tapDepth(text string) int {
	return min((len(text)-len(strings.TrimLeft(text, " ")))/4, maxTAPDepth-1)
}

// confirm takes the stream for TAP.
func (t *tapParser) confirm() {
	if t.certain {
		return
	}
	t.certain = true
	t.names = nameCounts{}
	t.last = t.first
	t.first = nil
}

func (t *tapParser) readYAML(text string) {
	t.inYAML = text != "..."
	if text == "type: 'suite'" {
		t.last.isGroup = t.last.isGroup || t.last.status != record.CaseFailed
	}
	if text != "---" && text != "..." {
		appendTo(t.last.excerpt, text+"\n")
	}
}

func (t *tapParser) readPlan(text string) bool {
	match := tapPlan().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	planned := atoi(match[1])
	followsStrayLine := !t.certain && t.seen != planned
	if t.planned != nil || followsStrayLine {
		t.endStream()
	}
	t.confirm()
	t.planned = &planned
	return true
}

func (t *tapParser) readResult(text string) bool {
	match := tapResult().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	depth := tapDepth(text)
	failed := match[2] != ""
	number := atoi(match[3])
	if depth == 0 && number == 1 && t.seen > 0 {
		t.endStream()
	}
	isExpected := t.certain && !t.isWhole() || depth == 0 && number == t.seen+1
	if !isExpected && (!t.certain || !failed) {
		return false
	}
	if failed || t.seen > 0 {
		t.confirm()
	}
	t.closeLast()
	if depth == 0 {
		t.seen++
	}
	result := t.newTest(depth, failed, match[4])
	if t.certain {
		t.last = result
	} else {
		t.first = result
	}
	return true
}

func (t *tapParser) newTest(depth int, failed bool, description string) *tapTest {
	result := &tapTest{status: record.CasePassed, retries: min(max(t.try.number-1, 0), maxBuffered)}
	name := description
	isTodo := false
	if directive := tapDirective().FindStringSubmatch(description); directive != nil {
		name = strings.TrimSuffix(description, directive[0])
		isTodo = strings.EqualFold(directive[1], "todo") && t.runner != toolchain.Bats // there it is part of a name
		result.skipReason = tapTime().ReplaceAllString(directive[2], "")
	}
	if isTodo {
		result.skipReason = expectedFailure
	}
	switch {
	case failed && !isTodo:
		result.status = record.CaseFailed
		result.excerpt = t.run.newExcerpt()
	case name != description:
		result.status = record.CaseSkipped
	}
	name = cmp.Or(tapTime().ReplaceAllString(name, ""), "test "+strconv.Itoa(t.seen))
	for outer := depth - 1; outer >= 0; outer-- {
		name = strings.TrimSpace(t.levels[outer].title + " " + name)
	}
	result.id = test{suite: cmp.Or(t.try.test.suite, t.file), name: name}
	subtests := t.levels[depth+1]
	result.isGroup = subtests.hasFailed || subtests.hasTests && result.status != record.CaseFailed
	t.levels[depth+1] = tapLevel{}
	t.levels[depth].hasTests = true
	t.levels[depth].hasFailed = t.levels[depth].hasFailed || result.status == record.CaseFailed
	t.try = batsTry{}
	return result
}

// closeLast counts the last result, now that its diagnostics have ended.
func (t *tapParser) closeLast() {
	r := t.run
	result := t.last
	t.last = nil
	t.inYAML = false
	if result == nil || result.isGroup {
		return
	}
	if t.echo {
		if result.status == record.CaseFailed {
			r.toolFailure = "a program that prints TAP says that a test failed"
		}
		return
	}
	runner := cmp.Or(t.runner, toolchain.TAP)
	r.noteRunner(runner)
	id := t.identify(result.id)
	for range result.retries {
		r.add(id, record.CaseFailed, nil)
	}
	r.add(id, result.status, nil)
	r.explainSkip(id, result.skipReason)
	if result.status == record.CaseFailed || result.retries > 0 {
		excerpt := r.excerptText(result.excerpt)
		isSetUp := hasAnyPrefix(id.name, "setup_file failed", "teardown_file failed", "setup_suite")
		r.explain(id, failure{runner: runner, whole: isSetUp, excerpt: excerpt, message: r.oneLine(excerpt)})
	}
	if result.status == record.CaseFailed && len(t.failedFiles) < maxFailures {
		t.failedFiles[t.file] = true
	}
}

// identify tells a test from others of its name. TAP does not name its file, so one that an earlier stream had is
// another test, unless it has only failed so far: then this is a retry.
func (t *tapParser) identify(id test) test {
	inStream := t.names.next(id)
	earlier := t.run.index[t.unfiled.last(id)]
	isRetry := inStream == id && earlier != nil && earlier.status() == record.CaseFailed
	switch {
	case id.suite != "":
		return inStream
	case isRetry:
		return t.unfiled.last(id)
	}
	return t.unfiled.next(id)
}

// readProve reads prove's own lines. Without --verbose it shows no test, and then each file counts as one.
func (t *tapParser) readProve(text string) bool {
	r := t.run
	if t.certain && !t.isWhole() && r.direct == nil {
		return false
	}
	if match := proveFile().FindStringSubmatch(text); match != nil {
		t.endStream()
		t.file = r.groupName(match[1])
		switch id := (test{suite: t.file, name: t.file}); {
		case match[2] == "ok":
			r.noteRunner(toolchain.TAP)
			r.add(id, record.CasePassed, nil)
		case match[2] != "":
			r.noteRunner(toolchain.TAP)
			r.add(id, record.CaseSkipped, nil)
			r.explainSkip(id, strings.TrimPrefix(match[2], "skipped: "))
		}
		return true
	}
	if match := proveFailure().FindStringSubmatch(text); match != nil {
		t.endStream()
		file := r.groupName(match[1])
		ranTests := !strings.Contains(text, " Tests: 0 ")
		if ranTests && (match[2] != "0" || match[3] != "0") && !t.failedFiles[file] {
			r.noteRunner(toolchain.TAP)
			r.fail(test{suite: file, name: file})
		}
		return true
	}
	if text == "Result: FAIL" && t.file != "" {
		r.toolFailure = "prove says that the tests failed"
	}
	if text == "Result: NOTESTS" {
		r.noteRunner(toolchain.TAP)
	}
	return false
}

func (t *tapParser) endStream() {
	t.closeLast()
	if t.certain && !t.echo {
		t.run.noteRunner(cmp.Or(t.runner, toolchain.TAP))
		if t.planned == nil || t.seen != *t.planned {
			t.run.markIncomplete("a program that prints TAP did not run the number of tests that it planned")
		}
	}
	t.tapStream = tapStream{}
}

func (t *tapParser) end() string {
	t.placeFocus()
	if t.try.test.name != "" {
		t.run.leftRunning(t.try.test)
	}
	t.endStream()
	return ""
}
