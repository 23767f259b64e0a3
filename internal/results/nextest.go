package results

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

var nextestFormat = format{
	name:          toolchain.Nextest,
	newParser:     func(r *Run) parser { return &nextestParser{run: r} },
	startPrefixes: []string{"    Starting ", "     Summary ["},
	diagnostics: []diagnostic{
		cannotFetch("error: no such command: `nextest`"),
		usageError("error: failed to parse filterset"),
		foundNoTests("error: no tests to run"),
	},
}

var (
	nextestOpening = lazy.Regexp(`^    Starting \d+ tests? across \d+ binar`)
	// nextestStatus has the word, the time, the binary and the test. Counters may stand before the binary.
	nextestStatus = lazy.Regexp(`^ *(?:TRY \d+ )?([A-Z][A-Z\d +/-]*) \[[ >]*(?:([\d.]+)s)?\] ` +
		`(?:\[[\d/]+\] )?(?:\([ \d/─-]+\) )? *(\S+) +(.+)$`)
	nextestSummary = lazy.Regexp(`^     Summary \[.*?\] (\d+/)?\d+ tests? run: (.*)$`)
	nextestCount   = lazy.Regexp(`(?:^|, )(\d{1,9}) (passed|failed|exec failed|timed out|skipped)`)
	nextestRemarks = lazy.Regexp(` \(.*?\)`)

	nextestPasses  = []string{"PASS", "LEAK", "TIMEOUT-PASS", "TMPASS", "SLOW+TMPASS"}
	nextestRunning = []string{"START", "SLOW", "TERMINATING", "TRMNTG", "RETRY", "DELAY"}
)

// A nextestParser reads nextest's line for each try of a test, from its opening to its summary. The output of
// libtest between them is that of one test, and is not counted again.
type nextestParser struct {
	run    *Run
	inside bool
	// last has the status of each test's last try.
	last    map[digest]record.Status
	running map[test]bool
	// stopped counts the tests that were terminated, as at our timeout. The summary has them as failed.
	stopped int

	failed  test
	word    string
	excerpt *redact.Clip
}

func (n *nextestParser) read(l *line) lineMatch {
	if summary := nextestSummary().FindStringSubmatch(l.text); summary != nil {
		n.readSummary(summary[2], summary[1] != "")
		return matched
	}
	switch {
	case nextestOpening().MatchString(l.text):
		n.end() // the one before it left early
		n.run.noteRunner(toolchain.Nextest)
		*n = nextestParser{run: n.run, inside: true, last: map[digest]record.Status{}, running: map[test]bool{}}
	case !n.inside:
		n.run.buildFailed = n.run.buildFailed || hasAnyPrefix(l.text, cargoCompileError, cargoScriptError)
		return unmatched
	case !n.readStatus(l.text):
		appendTo(n.excerpt, strings.TrimPrefix(l.text, "    ")+"\n")
	}
	return wantsMore
}

// readStatus reports whether text is nextest's line about a test. Its word ends in the twelfth column, or overflows it.
func (n *nextestParser) readStatus(text string) bool {
	match := nextestStatus().FindStringSubmatch(text)
	if match == nil || text[0] == ' ' && strings.Index(text, " [") != 12 {
		return false
	}
	n.closeFailure()
	word, _, _ := strings.Cut(match[1], " ")
	id := test{suite: match[3], name: match[4]}
	s := record.CaseFailed
	switch {
	case word == "SETUP":
		return true
	case slices.Contains(nextestRunning, word):
		if len(n.running) < maxLeftRunning {
			n.running[id] = true
		}
		return true
	case word == "SIGTERM" || word == "TERM":
		n.run.leftRunning(id)
		n.run.markIncomplete(id.name + " was stopped from outside")
		n.stopped++
		return true
	case word == "SKIP":
		s = record.CaseSkipped
	case slices.Contains(nextestPasses, word):
		s = record.CasePassed
	default:
		n.failed = id
		n.word = match[1]
		n.excerpt = n.run.newExcerpt()
	}
	delete(n.running, id)
	if n.run.isFull() { // the summary counts it then
		return true
	}
	n.last[id.digest()] = s
	var seconds *float64
	if parsed, err := strconv.ParseFloat(match[2], 64); err == nil {
		seconds = &parsed
	}
	n.run.add(id, s, seconds)
	return true
}

func (n *nextestParser) closeFailure() {
	if n.excerpt == nil {
		return
	}
	f := failure{runner: toolchain.Nextest, excerpt: n.run.excerptText(n.excerpt)}
	said := ""
	if match := cargoPanic().FindStringSubmatch(f.excerpt); match != nil {
		f.place = match[1]
		said = match[2]
	}
	f.message = n.run.oneLine(cmp.Or(said, n.word))
	n.run.explain(n.failed, f)
	n.excerpt = nil
}

// readSummary reads "5 passed (1 flaky), 2 failed, 1 skipped".
func (n *nextestParser) readSummary(text string, stoppedEarly bool) {
	n.closeFailure()
	var listed, summary record.Counts
	for _, s := range n.last {
		count(&listed, s, 1)
	}
	for _, part := range nextestCount().FindAllStringSubmatch(nextestRemarks().ReplaceAllString(text, ""), -1) {
		count(&summary, cmp.Or(totalsWords[part[2]], record.CaseFailed), atoi(part[1]))
	}
	summary.Failed = max(summary.Failed-n.stopped, 0)
	n.run.reconcile(toolchain.Nextest, listed, summary)
	n.run.retried = n.run.retried || strings.Contains(text, " flaky")
	if stoppedEarly {
		n.run.noteStoppedEarly(toolchain.Nextest)
	}
	*n = nextestParser{run: n.run}
}

func (n *nextestParser) end() string {
	n.closeFailure()
	if n.inside {
		n.run.markCutOff(toolchain.Nextest)
	}
	for id := range n.running {
		n.run.leftRunning(id)
	}
	return ""
}
