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

var mesonFormat = format{
	name:          toolchain.Meson,
	newParser:     func(r *Run) parser { return &mesonParser{run: r} },
	startPrefixes: []string{"1/", " 1/", "  1/", "   1/", "    1/", "Ok:    ", "No tests defined.", mesonFoundNone},
	diagnostics: []diagnostic{
		usageError("meson: error: unrecognized arguments"),
		usageError("meson test: error: "),
		usageError("ERROR: No such build data file as"),
		usageError(" test name does not match any test"),
		cannotBuild("Could not rebuild "),
		foundNoTests(mesonFoundNone),
	},
}

const mesonFoundNone = "No suitable tests defined."

var (
	mesonStart  = lazy.Regexp(`^ *\d+/(\d{1,9}) (.*?) +RUNNING *$`)
	mesonResult = lazy.Regexp(`^ *\d+/(\d{1,9}) (.*\S) +` +
		`(OK|SKIP|IGNORED|EXPECTEDFAIL|FAIL|ERROR|TIMEOUT|UNEXPECTEDPASS|INTERRUPT) +([\d.]+)s(?: +(.*))?$`)
	mesonTotal = lazy.Regexp(`^(Ok|Expected Fail|Fail|Unexpected Pass|Skipped|Ignored|Timeout): +(\d{1,9}) *$`)
	// mesonScissors opens a test's output, which a rule of the same dashes closes.
	mesonScissors = lazy.Regexp(`^(―|-)+ (?:✀|8<) +(?:―|-)+$`)
	// mesonPrefix is "project:suite / " before a test's name, or in later versions "suite - project:".
	mesonPrefix = lazy.Regexp(`^(?:\S+ / |(?:\S+ - )?[^\s:]+:)`)

	// mesonStatuses has the words of a test's line, and then those of the summary.
	mesonStatuses = map[string]record.Status{
		"OK": record.CasePassed, "SKIP": record.CaseSkipped, "IGNORED": record.CaseSkipped,
		"EXPECTEDFAIL": record.CaseSkipped, "FAIL": record.CaseFailed, "ERROR": record.CaseFailed,
		"TIMEOUT": record.CaseFailed, "UNEXPECTEDPASS": record.CaseFailed,

		"Ok": record.CasePassed, "Skipped": record.CaseSkipped, "Ignored": record.CaseSkipped,
		"Expected Fail": record.CaseSkipped, "Fail": record.CaseFailed, "Timeout": record.CaseFailed,
		"Unexpected Pass": record.CaseFailed,
	}
)

// A mesonParser reads meson's line for each test, and its summary. A test that speaks TAP is one test, as it is to
// meson.
type mesonParser struct {
	run *Run

	inside          bool
	planned         int
	listed, summary record.Counts
	// repeating is set where meson lists the failures again, and summing in its summary.
	repeating, summing bool
	running            map[string]bool

	// rule is the start of the line that will close a test's output, while that is being read.
	rule   string
	output *redact.Clip
	// failed is the last result, if it is a failure. Its output may follow.
	failed *mesonFailure
}

type mesonFailure struct {
	id          test
	status, how string
}

func (m *mesonParser) read(l *line) lineMatch {
	if m.rule != "" {
		m.readOutput(l.text)
		return wantsMore
	}
	if total := mesonTotal().FindStringSubmatch(l.text); total != nil {
		m.summing = true
		count(&m.summary, mesonStatuses[total[1]], atoi(total[2]))
		return wantsMore
	}
	if m.summing {
		m.end()
		return unmatched
	}
	if l.text == mesonFoundNone || l.text == "No tests defined." {
		m.run.noteRunner(toolchain.Meson)
	}
	if !m.repeating {
		m.readTest(l.text)
	}
	if !m.inside {
		return unmatched
	}
	return wantsMore
}

func (m *mesonParser) readOutput(text string) {
	if strings.HasPrefix(text, m.rule) {
		m.rule = ""
	} else if text != "stdout:" && text != "stderr:" {
		appendTo(m.output, text+"\n")
	}
}

func (m *mesonParser) readTest(text string) {
	if start := mesonStart().FindStringSubmatch(text); start != nil {
		m.nextTest(atoi(start[1]))
		m.noteRunning(start[2])
		return
	}
	if result := mesonResult().FindStringSubmatch(text); result != nil {
		m.nextTest(atoi(result[1]))
		seconds, _ := strconv.ParseFloat(result[4], 64) // at worst it is zero
		m.add(test{name: result[2]}, result[3], seconds, result[5])
		return
	}
	if !m.inside {
		return
	}
	m.repeating = text == "Summary of Failures:"
	if scissors := mesonScissors().FindStringSubmatch(text); scissors != nil {
		m.rule = strings.Repeat(scissors[1], 78)
		m.output = m.run.newExcerpt()
	}
}

func (m *mesonParser) nextTest(planned int) {
	m.closeFailure()
	m.run.noteRunner(toolchain.Meson)
	if !m.inside {
		m.inside = true
		m.planned = planned
		m.running = map[string]bool{}
	}
}

func (m *mesonParser) noteRunning(name string) {
	if len(m.running) < maxLeftRunning {
		m.running[name] = true
	}
}

func (m *mesonParser) add(id test, word string, seconds float64, how string) {
	s := mesonStatuses[word]
	// The summary counts a test as failed if it was stopped from outside, as at our timeout.
	if word == "INTERRUPT" || word == "FAIL" && strings.HasSuffix(how, "signal 15 SIGTERM") {
		m.noteRunning(id.name)
		m.summary.Failed--
		return
	}
	delete(m.running, id.name)
	count(&m.listed, s, 1)
	m.run.add(id, s, &seconds)
	if word == "EXPECTEDFAIL" {
		m.run.explainSkip(id, expectedFailure)
	}
	if s == record.CaseFailed {
		m.failed = &mesonFailure{id: id, status: word, how: how}
	} else {
		m.output = nil
	}
}

// closeFailure gives the last failure its output. With --verbose and one process, that came before the result.
func (m *mesonParser) closeFailure() {
	if m.failed == nil {
		return
	}
	f := failure{runner: toolchain.Meson, excerpt: m.run.excerptText(m.output)}
	f.selector = mesonPrefix().ReplaceAllString(m.failed.id.name, "")
	f.message = m.run.oneLine(cmp.Or(gist(f.excerpt), m.failed.how, m.failed.status))
	m.run.explain(m.failed.id, f)
	m.failed = nil
	m.output = nil
}

func (m *mesonParser) end() string {
	m.closeFailure()
	switch {
	case m.summing:
		m.summary.Failed = max(m.summary.Failed, 0)
		m.run.reconcile(toolchain.Meson, m.listed, m.summary)
		if m.summary.Total() < m.planned {
			m.run.noteStoppedEarly(toolchain.Meson)
		}
	case m.inside:
		m.run.markCutOff(toolchain.Meson)
	}
	for name := range m.running {
		m.run.leftRunning(test{name: name})
	}
	*m = mesonParser{run: m.run}
	return ""
}
