package results

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

const goRunLine = "=== RUN   "

// A test's own output can stand before these on a line.
var (
	goStepLine   = lazy.Regexp(`=== (RUN|PAUSE|CONT|NAME) +(\S*)$`)
	goResultLine = lazy.Regexp(`--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+)s\)$`)
)

// goText is the state of reading `go test -v`, which prints one package at a time and names it last.
type goText struct {
	// outputOwner is the test that the output belongs to.
	outputOwner string
	// active has the top-level tests that are running and not paused.
	active map[string]bool
	// reported are the results whose tests stay open, because a log or a panic may follow.
	reported []goResult
	// quoting is set while a test prints the output of another go test.
	quoting bool
	// summaries are lines about packages that came in the middle of a test. Either it quotes them, or it died.
	summaries []string
}

func (t *goText) inTest() bool { return len(t.active) > 0 }

func (g *goParser) readText(l *line) lineMatch {
	t := &g.text
	isFraming := false
	isBuffered := false
	switch {
	case strings.Contains(l.text, "=== ") && g.readStep(l.text):
		isFraming = strings.HasPrefix(l.text, "=== ")
	case strings.Contains(l.text, "--- ") && g.readResult(l.text):
		isFraming = hasAnyPrefix(strings.TrimLeft(l.text, " "), "--- PASS", "--- SKIP")
		isBuffered = isFraming || g.bufferText(l.text)
	case !t.quoting && hasAnyPrefix(l.text, "ok  \t", "FAIL\t", "?   \t"):
		if len(t.summaries) < maxBuffered {
			t.summaries = append(t.summaries, l.text)
		}
		if !t.inTest() {
			g.applySummaries()
		}
	case !t.inTest() && (l.text == "PASS" || l.text == "FAIL"):
		g.closeReported()
		g.pkg("").concluded = true
		isFraming = l.text == "PASS"
	case !t.inTest() && gotestsumSummary().MatchString(l.text):
		g.closeReported()
		return unmatched
	case !t.inTest() && strings.HasPrefix(l.text, goSeedLine):
		g.pkg("").seed = g.run.seed(l.text[len(goSeedLine):])
	case len(g.pkg("").open) == 0:
		return unmatched
	default:
		isBuffered = len(t.summaries) == 0 && g.bufferText(l.text)
	}
	if isFraming {
		l.recorded = nil
	}
	g.display(l, isBuffered)
	if p := g.packages[""]; p != nil && len(p.open) > 0 {
		return wantsMore
	}
	return matched
}

func (g *goParser) bufferText(text string) bool {
	p := g.pkg("")
	return g.buffer(p, cmp.Or(p.open[g.text.outputOwner], &p.own), text+"\n")
}

// readStep reports whether text says that a test of ours starts, pauses or goes on.
func (g *goParser) readStep(text string) bool {
	match := goStepLine().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	t := &g.text
	step := match[1]
	name := strings.Clone(match[2])
	top, _, isSubtest := strings.Cut(name, "/")
	if step == "RUN" && !isSubtest && !t.quoting {
		g.applySummaries()
		t.quoting = t.inTest()
	}
	isOurs := g.pkg("").open[top] != nil || step == "RUN" && !isSubtest
	if !isOurs || t.quoting && (!isSubtest || !t.active[top]) {
		return false
	}
	g.closeReported()
	g.namesTests = true
	g.run.noteRunner(toolchain.Go)
	p := g.pkg("")
	if step == "RUN" {
		p.concluded = false
		g.startTest(p, name)
	}
	c := p.open[name]
	if c == nil {
		return true
	}
	t.outputOwner = name
	c.paused = step == "PAUSE"
	if t.active == nil {
		t.active = map[string]bool{}
	}
	if c.paused && !isSubtest {
		delete(t.active, name)
	} else if !isSubtest {
		t.active[name] = true
	}
	return true
}

// readResult reports whether text is the result of a test of ours.
func (g *goParser) readResult(text string) bool {
	match := goResultLine().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	t := &g.text
	p := g.pkg("")
	result := goResult{name: strings.Clone(match[2]), status: goStatuses[strings.ToLower(match[1])]}
	if p.open[result.name] == nil {
		if t.inTest() || result.status != record.CaseFailed {
			t.quoting = t.inTest()
			return false
		}
		g.run.noteRunner(toolchain.Go)
		g.startTest(p, result.name) // without -v, go names only what fails
	}
	c := p.open[result.name]
	if c == nil || c.saidPass {
		return false
	}
	c.saidPass = true
	if seconds, err := strconv.ParseFloat(match[3], 64); err == nil {
		result.seconds = &seconds
	}
	delete(t.active, result.name)
	t.reported = append(t.reported, result)
	t.outputOwner = result.name
	t.quoting = false
	t.summaries = nil
	return true
}

// closeReported ends the tests whose results were printed. go prints a parent's before its subtests'.
func (g *goParser) closeReported() {
	reported := g.text.reported
	depth := func(result goResult) int { return strings.Count(result.name, "/") }
	slices.SortStableFunc(reported, func(a, b goResult) int { return cmp.Compare(depth(b), depth(a)) })
	for _, result := range reported {
		g.endTest(g.pkg(""), result.name, result.status, result.seconds)
	}
	g.text.reported = nil
}

func (g *goParser) applySummaries() {
	for _, summary := range g.text.summaries {
		g.run.noteRunner(toolchain.Go)
		g.closeReported()
		g.readSummary(summary)
		_, name, _ := strings.Cut(summary, "\t")
		if end := strings.IndexAny(name, "\t "); end >= 0 {
			name = name[:end]
		}
		name = g.run.groupName(name)
		g.concludePackage(g.pkg(""), name, summary)
		g.endPackage("", name, strings.HasPrefix(summary, "FAIL"))
		g.text.active = nil
	}
	g.text.summaries = nil
}

func (g *goParser) endText() {
	g.applySummaries()
	g.closeReported()
}
