package results

import (
	"cmp"
	"path"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

var automakeFormat = format{
	name:      toolchain.Automake,
	newParser: func(r *Run) parser { return &automakeParser{run: r, names: nameCounts{}} },
	startPrefixes: []string{
		"make", "gmake", "/usr/bin/make", "PASS: ", "FAIL: ", "SKIP: ", "XFAIL: ", "XPASS: ", "ERROR: ",
		automakeSummary, automakeTotal, "# FAIL: ", "# XPASS: ", "# ERROR: ",
	},
	collect: collectAutomake,
}

const (
	automakeSummary = "Testsuite summary"
	automakeTotal   = "# TOTAL:"
)

var (
	automakeOpening = lazy.Regexp(`^\S*make +check-TESTS\b`)
	automakeResult  = lazy.Regexp(`^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): (\S+)(?: \d+(?: -)?( .*?)|( .*?))??` +
		`(?: # (?:SKIP|TODO) ?(.*))?$`)
	automakeCount    = lazy.Regexp(`^# (PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): +(\d{1,9})$`)
	automakeFailures = lazy.Regexp(`^# (FAIL|XPASS|ERROR): +[1-9]\d*$`)
	// automakeSerialSummary is that of the option serial-tests, which counts the tests that were not skipped.
	automakeSerialSummary = lazy.Regexp(`^(?:All |(\d{1,9}) of )?(\d{1,9}) tests? ` +
		`(?:passed|failed|behaved as expected|did not behave as expected)(?: \(.*\))?$`)
	makeDirectory = lazy.Regexp(`^g?make(?:\[\d+\])?: (Entering|Leaving) directory [` + "`" + `'](.*)'$`)

	automakeStatuses = map[string]record.Status{
		"PASS": record.CasePassed, "SKIP": record.CaseSkipped, "XFAIL": record.CaseSkipped,
		"FAIL": record.CaseFailed, "XPASS": record.CaseFailed, "ERROR": record.CaseFailed,
	}
)

// An automakeParser reads the results of one directory after another. Many a script prints "PASS: " or "ERROR: ",
// so such lines wait until automake's summary shows whose they are.
type automakeParser struct {
	run *Run
	// dirs are the directories that make has entered and not left.
	dirs []string
	// names tells tests apart where make does not say the directory.
	names nameCounts
	// reported is set once a summary was read, and failed has the failures, whose logs are read after the run.
	reported bool
	failed   []automakeTest
	automakeSuite
}

// An automakeSuite is the tests of one directory.
type automakeSuite struct {
	// opened is set if make said that it would run them. With -s it does not.
	opened       bool
	waiting      []automakeTest
	waitingBytes int
	// quoting is set while test-suite.log is shown, which repeats the results.
	quoting bool
	summary *record.Counts
}

type automakeTest struct {
	id test
	// word is automake's for the result, and program the entry of TESTS.
	word, program, skipReason string
}

func (a *automakeParser) read(l *line) lineMatch {
	isOurs := a.readFraming(l.text) || a.readResult(l.text)
	// A serial summary has no start prefix, and follows the last result and a rule.
	mayEnd := len(a.waiting) > 0 && (isOurs || a.quoting || l.text != "" && strings.Trim(l.text, "=") == "")
	switch {
	case a.opened || a.summary != nil || mayEnd:
		return wantsMore
	case isOurs:
		return matched
	}
	return unmatched
}

// readFraming reports whether text is one of the lines around the results.
func (a *automakeParser) readFraming(text string) bool {
	if move := makeDirectory().FindStringSubmatch(text); move != nil {
		if move[1] == "Entering" && len(a.dirs) < maxBuffered {
			a.dirs = append(a.dirs, a.run.groupName(move[2]+"/"))
		} else {
			a.dirs = a.dirs[:max(len(a.dirs)-1, 0)]
		}
		return true
	}
	switch {
	case automakeOpening().MatchString(text):
		a.end()
		a.automakeSuite = automakeSuite{opened: true}
	case strings.HasPrefix(text, automakeSummary):
		a.summary = &record.Counts{}
	case strings.HasPrefix(text, automakeTotal):
		a.quoting = a.summary == nil
	case a.summary != nil:
		return a.readCount(text)
	case automakeFailures().MatchString(text): // the summary's start may be cut off
		a.run.toolFailure = "automake says that a test failed"
	default:
		return a.readSerialSummary(text)
	}
	return true
}

func (a *automakeParser) readCount(text string) bool {
	match := automakeCount().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	count(a.summary, automakeStatuses[match[1]], atoi(match[2]))
	if match[1] != "ERROR" { // which is the last
		return true
	}
	// The summary also counts the logs of an earlier run, if make was told not to remake them.
	if a.listed() != *a.summary {
		a.run.markDisagreement(toolchain.Automake)
		a.run.addUnnamed(record.CaseFailed, a.summary.Failed-a.listed().Failed)
	}
	a.addWaiting()
	return true
}

func (a *automakeParser) readSerialSummary(text string) bool {
	match := automakeSerialSummary().FindStringSubmatch(text)
	if match == nil || a.quoting || !a.opened && len(a.waiting) == 0 {
		return false
	}
	expectedFailures := 0
	for _, t := range a.waiting {
		if t.word == "XFAIL" {
			expectedFailures++
		}
	}
	failed := atoi(match[1])
	passed := atoi(match[2]) - failed - expectedFailures
	// Serial tests print among the results, and what they print may look like one.
	if listed := a.listed(); listed.Passed != passed || listed.Failed != failed {
		a.run.addUnnamed(record.CasePassed, passed)
		a.run.addUnnamed(record.CaseFailed, failed)
		a.run.addUnnamed(record.CaseSkipped, listed.Skipped)
		a.waiting = nil
	}
	a.addWaiting()
	return true
}

func (a *automakeParser) readResult(text string) bool {
	match := automakeResult().FindStringSubmatch(text)
	if match == nil || a.quoting {
		return false
	}
	if len(a.waiting) >= maxPending || a.waitingBytes >= maxNameBytes { // the summary will disagree
		return true
	}
	// A TAP test that has a description goes without its number, which moves.
	t := automakeTest{id: test{name: match[2] + match[3] + match[4]}, word: match[1], program: match[2]}
	if len(a.dirs) > 0 {
		t.id.suite = a.dirs[len(a.dirs)-1]
	}
	t.skipReason = match[5]
	if t.word == "XFAIL" {
		t.skipReason = expectedFailure
	}
	a.waiting = append(a.waiting, t)
	a.waitingBytes += len(text)
	return true
}

func (s *automakeSuite) listed() record.Counts {
	var listed record.Counts
	for _, t := range s.waiting {
		count(&listed, automakeStatuses[t.word], 1)
	}
	return listed
}

// addWaiting counts a directory's tests, and ends its suite.
func (a *automakeParser) addWaiting() {
	a.run.noteRunner(toolchain.Automake)
	inDirectory := nameCounts{}
	for _, t := range a.waiting {
		if t.id.suite == "" {
			t.id = a.names.next(t.id)
		} else {
			t.id = inDirectory.next(t.id)
		}
		s := automakeStatuses[t.word]
		a.run.add(t.id, s, nil)
		a.run.explainSkip(t.id, t.skipReason)
		if s == record.CaseFailed && len(a.failed) < maxExcerpts {
			a.failed = append(a.failed, t)
		}
	}
	a.reported = true
	a.automakeSuite = automakeSuite{}
}

func (a *automakeParser) end() string {
	if a.opened || a.summary != nil {
		a.cutOff()
	}
	return ""
}

func (a *automakeParser) cutOff() {
	a.addWaiting()
	a.run.markCutOff(toolchain.Automake)
}

// collectAutomake explains the failures from their logs. It also claims results that had neither an opening nor a
// summary, if the makefile is automake's.
func collectAutomake(r *Run, end Ending) {
	a, found := parserOf[*automakeParser](r)
	if !found {
		return
	}
	if !a.reported && len(a.waiting) > 0 && r.makeMentions(end.Tree, "generated by automake") {
		a.cutOff()
	}
	for _, t := range a.failed {
		log := t.log(end.Tree)
		// The last line of a log is the driver's, and has the exit status.
		output := strings.TrimSuffix(strings.TrimSpace(log), lastLine(log))
		f := failure{runner: toolchain.Automake, excerpt: r.excerptOf(log)}
		f.message = r.oneLine(cmp.Or(gist(r.excerptOf(output)), lastLine(f.excerpt), t.word))
		r.explain(t.id, f)
	}
}

// log is what the test's program printed, or "". The log's name lacks the program's extension, if that is registered.
func (t automakeTest) log(tree Checkout) string {
	if tree.Root == nil {
		return ""
	}
	dir := tree.Dir
	if entered := fileOf(t.id.suite); entered != "" {
		dir = tree.relative(entered)
	}
	for _, name := range []string{t.program, strings.TrimSuffix(t.program, path.Ext(t.program))} {
		if text, err := input.File(tree.Root.OpenFile, path.Join(dir, name+".log"), maxPeek); err == nil {
			return string(text)
		}
	}
	return ""
}
