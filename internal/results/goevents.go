package results

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

const (
	goEventStart = `{"Time":`
	// maxBuffered bounds the tests and packages whose output is buffered at one time.
	maxBuffered = 500
	// goBufferHead and goBufferTail are how much of a test's output the screen gets if it fails.
	goBufferHead = 16 << 10
	goBufferTail = 16 << 10
	// maxPending bounds the results that wait for their package's end.
	maxPending = 200_000
)

// A goParser reads the events of `go test -json`, and the text of `go test -v`. It holds each test's output
// back from the screen, and shows it if the test fails.
type goParser struct {
	run *Run
	// raw and verbose are what the user asked to see.
	raw, verbose bool
	packages     map[string]*goPackage
	text         goText
	opened       int
	buffered     int
	// endedBytes is the size of the names of the results that wait for their package's end.
	endedBytes int
	// toShow is buffered output that the screen is to get.
	toShow []byte
	// namesTests is set once go is known to be naming its tests.
	namesTests bool
	// silent is a package that was ok without saying PASS.
	silent string
	// counted has every result so far.
	counted record.Counts
}

// A goPackage is one test binary that has not ended.
type goPackage struct {
	open  map[string]*goCase
	ended []goResult
	// own is what it printed outside any test.
	own goCase
	// concluded is set once it has said PASS or FAIL.
	concluded        bool
	panicked, dumped bool
	// seed is set if it shuffled its tests.
	seed record.Seed
	// specsFailed is set if a test failed that is counted as its specs.
	specsFailed bool
}

type goCase struct {
	name             string
	output           *redact.Clip
	paused, revealed bool
	// hasSubtests and subtestRan tell a parent whose subtests were all skipped, which go calls a pass.
	hasSubtests, subtestRan, subtestFailed bool
	// saidPass tells a real pass from the one that go credits to a test that made the process exit 0.
	saidPass bool
	// ginkgo is set once the test has begun a suite, and partialLine is what that has yet to be given.
	ginkgo      *ginkgoParser
	partialLine string
}

type goResult struct {
	name       string
	status     record.Status
	seconds    *float64
	failure    *failure
	skipReason string
}

type goEvent struct {
	Action, Package, Test, Output, FailedBuild string
	Elapsed                                    *float64
}

var goStatuses = map[string]record.Status{
	"pass": record.CasePassed,
	"fail": record.CaseFailed,
	"skip": record.CaseSkipped,
}

func newGoParser(r *Run) parser {
	has := func(flag string) bool {
		return slices.Contains(r.command.Argv, flag) || slices.Contains(r.command.Argv, flag+"=true")
	}
	g := &goParser{run: r, packages: map[string]*goPackage{}, raw: true}
	if r.direct != nil {
		g.raw = has("-json")
		g.verbose = has("-v")
	}
	return g
}

func (g *goParser) read(l *line) lineMatch {
	var e goEvent
	isEvent := !g.text.inTest() && strings.HasPrefix(l.text, "{") &&
		json.Unmarshal(l.recorded, &e) == nil && e.Action != ""
	switch {
	case isEvent:
		g.readEvent(l, e)
		return matched
	case g.run.direct != nil: // what go itself says
		g.readSummary(l.text)
		return matched
	}
	return g.readText(l)
}

func (g *goParser) readEvent(l *line, e goEvent) {
	g.namesTests = true
	g.run.noteRunner(toolchain.Go)
	e.Package = g.run.groupName(e.Package)
	isFraming := e.Test != "" && hasAnyPrefix(strings.TrimLeft(e.Output, " "),
		goRunLine, "=== PAUSE", "=== CONT", "=== NAME", "--- PASS:", "--- SKIP:")
	isBuffered := false
	switch {
	case e.Action == "build-fail" || e.FailedBuild != "":
		g.run.buildFailed = true
	case e.Package == "":
	case e.Test == "":
		isBuffered = g.packageEvent(e)
	default:
		isBuffered = g.testEvent(e, isFraming)
	}
	if g.raw {
		g.toShow = g.toShow[:0]
		return
	}
	l.recorded = []byte(e.Output)
	if !g.verbose && (isFraming || e.Test == "" && e.Output == "PASS\n") {
		l.recorded = nil
	}
	g.display(l, isBuffered)
}

// display decides what the screen gets for a line.
func (g *goParser) display(l *line, isBuffered bool) {
	switch {
	case g.verbose:
		l.show = l.recorded
	case isBuffered:
		l.show = slices.Clone(g.toShow)
	default:
		l.show = slices.Concat(g.toShow, l.recorded)
	}
	g.toShow = g.toShow[:0]
}

// pkg returns the package of that name, which it starts if need be.
func (g *goParser) pkg(name string) *goPackage {
	p := g.packages[name]
	if p != nil {
		return p
	}
	p = &goPackage{open: map[string]*goCase{}}
	if len(g.packages) < maxSessions {
		g.packages[name] = p
	} else {
		g.run.markIncomplete("too many packages began and did not end")
	}
	return p
}

// packageEvent reports whether the event's output is held back.
func (g *goParser) packageEvent(e goEvent) bool {
	p := g.pkg(e.Package)
	text := strings.TrimRight(e.Output, "\n")
	switch {
	case goStatuses[e.Action] != "":
		g.endPackage(e.Package, e.Package, e.Action == "fail")
	case e.Action != "output":
	case strings.HasPrefix(text, goSeedLine):
		p.seed = g.run.seed(text[len(goSeedLine):])
		return g.buffer(p, &p.own, e.Output)
	case g.readSummary(text):
		g.concludePackage(p, e.Package, text)
	default:
		p.concluded = p.concluded || strings.HasSuffix(text, "PASS") || strings.HasSuffix(text, "FAIL")
		g.verbose = g.verbose || strings.HasPrefix(text, "goos: ") // benchmarks follow, whose output is their point
		return g.buffer(p, &p.own, e.Output)
	}
	return false
}

// readSummary reports whether text is go's own line about a package, and notes what that says of the run.
func (g *goParser) readSummary(text string) bool {
	if strings.HasPrefix(text, "FAIL\t") &&
		(strings.HasSuffix(text, "[build failed]") || strings.HasSuffix(text, "[setup failed]")) {
		g.run.buildFailed = true
	}
	if strings.HasPrefix(text, "ok  \t") && strings.Contains(text, "\t(cached)") {
		g.run.markIncomplete("some results came from go's test cache, so those tests did not run")
		g.run.hint = "add -count=1 to the go test command, or run go test directly"
	}
	return hasAnyPrefix(text, "ok  \t", "FAIL\t", "?   \t") || strings.HasPrefix(text, "\t") &&
		strings.Contains(text, "\t\tcoverage: ")
}

// concludePackage acts on go's own line about a package.
func (g *goParser) concludePackage(p *goPackage, name, summary string) {
	isOK := strings.HasPrefix(summary, "ok")
	switch {
	case isOK && strings.HasSuffix(summary, "[no tests to run]"):
		// With -run Parent/none, go reports the parents as passed although nothing matched.
		for i := range p.ended {
			count(&g.run.pending, p.ended[i].status, -1)
			count(&g.run.pending, record.CaseSkipped, 1)
			p.ended[i].status = record.CaseSkipped
		}
	case isOK && !p.concluded:
		g.silent = cmp.Or(g.silent, name)
	case strings.HasPrefix(summary, "FAIL"):
		for _, test := range slices.Sorted(maps.Keys(p.open)) {
			g.reveal(p.open[test])
		}
		g.reveal(&p.own)
	}
}

// testEvent reports whether the event's output is held back.
func (g *goParser) testEvent(e goEvent, isFraming bool) bool {
	p := g.pkg(e.Package)
	c := p.open[e.Test]
	switch {
	case e.Action == "run":
		g.startTest(p, e.Test)
	case goStatuses[e.Action] != "":
		g.endTest(p, e.Test, goStatuses[e.Action], e.Elapsed)
	case c == nil:
	case e.Action == "pause" || e.Action == "cont":
		c.paused = e.Action == "pause"
	case e.Action == "output":
		c.saidPass = c.saidPass || strings.Contains(e.Output, "--- PASS: "+e.Test+" ")
		return isFraming || g.buffer(p, c, e.Output)
	}
	return false
}

func (g *goParser) startTest(p *goPackage, name string) {
	if p.open[name] == nil && g.opened < maxRunning && len(name) < longName {
		p.open[name] = &goCase{name: name}
		g.opened++
	}
}

// buffer keeps output for the screen and the excerpt, and reports whether there was room.
func (g *goParser) buffer(p *goPackage, c *goCase, output string) bool {
	p.panicked = p.panicked || hasAnyPrefix(output, "panic: ", "fatal error: ")
	p.dumped = p.dumped || strings.HasPrefix(output, "SIGQUIT: quit")
	if c.output == nil && g.buffered < maxBuffered {
		c.output = g.run.tally.redactor.Clip(goBufferHead, goBufferTail)
		g.buffered++
	}
	appendTo(c.output, output)
	g.readGinkgo(c, output)
	return c.output != nil
}

// reveal queues buffered output for the screen, once.
func (g *goParser) reveal(c *goCase) {
	if c.output == nil || c.revealed || g.run.stream.to.Screen == nil {
		return
	}
	text, _ := c.output.Text()
	g.toShow = append(g.toShow, text...)
	c.revealed = true
}

func (g *goParser) forget(c *goCase) {
	if c.ginkgo != nil {
		c.ginkgo.end()
	}
	if c.output != nil {
		g.buffered--
	}
}

func (g *goParser) closeTest(p *goPackage, name string) {
	if c := p.open[name]; c != nil {
		g.forget(c)
		g.opened--
		delete(p.open, name)
	}
}

func (g *goParser) endTest(p *goPackage, name string, s record.Status, seconds *float64) {
	c := cmp.Or(p.open[name], &goCase{saidPass: true})
	if s == record.CasePassed && !c.saidPass && !strings.HasPrefix(name, "Benchmark") {
		s = record.CaseSkipped
		g.run.markIncomplete("the process exited in the middle of " + name)
	}
	if s == record.CasePassed && c.hasSubtests && !c.subtestRan {
		s = record.CaseSkipped
	}
	result := goResult{name: name, status: s, seconds: seconds}
	if s == record.CaseFailed {
		g.reveal(c)
		result.failure = g.failure(c)
		result.failure.seed = p.seed
	}
	if s == record.CaseSkipped {
		result.skipReason = g.skipReason(c)
	}
	for end := strings.LastIndex(name, "/"); end > 0; end = strings.LastIndex(name[:end], "/") {
		if parent := p.open[name[:end]]; parent != nil {
			parent.hasSubtests = true
			parent.subtestRan = parent.subtestRan || s != record.CaseSkipped
			parent.subtestFailed = parent.subtestFailed || s == record.CaseFailed
		}
	}
	g.closeTest(p, name)
	count(&g.counted, s, 1)
	if c.isCountedAsSpecs(s) {
		p.specsFailed = p.specsFailed || s == record.CaseFailed
		return
	}
	if g.run.pending.Total() >= maxPending || g.endedBytes >= maxNameBytes {
		g.run.addUnnamed(s, 1)
		return
	}
	p.ended = append(p.ended, result)
	g.endedBytes += len(name)
	count(&g.run.pending, s, 1)
}

// endPackage counts a package's tests under its name, which the text of `go test -v` tells only at the end.
func (g *goParser) endPackage(key, name string, failed bool) {
	r := g.run
	p := g.pkg(key)
	prefix := ""
	if name != "" {
		prefix = name + "."
	}
	g.abandonTests(p, prefix, failed)
	isFailure := func(result goResult) bool { return result.status == record.CaseFailed }
	if failed && !p.specsFailed && !slices.ContainsFunc(p.ended, isFailure) {
		r.markIncomplete("the package " + name + " failed outside its tests")
	}
	if failed && p.panicked {
		r.whyNotRun = "a panic ended " + r.mask(name) + ", so its other tests did not run"
	}
	for _, result := range p.ended {
		id := test{name: prefix + result.name}
		g.endedBytes -= len(result.name)
		count(&r.pending, result.status, -1)
		r.add(id, result.status, result.seconds)
		r.explainSkip(id, result.skipReason)
		if result.failure != nil {
			r.explain(id, *result.failure)
		}
	}
	g.forget(&p.own)
	delete(g.packages, key)
}

// abandonTests ends the tests that were still open when their process ended.
func (g *goParser) abandonTests(p *goPackage, prefix string, failed bool) {
	// In reverse, so that a subtest ends before its parent.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.open))) {
		switch {
		case strings.HasPrefix(name, "Benchmark"): // these never report an end
			g.closeTest(p, name)
		case failed && p.open[name].paused:
			g.endTest(p, name, record.CaseSkipped, nil)
		case failed && p.open[name].isCountedAsSpecs(record.CaseFailed) && g.run.exitsForFocus:
			g.endTest(p, name, record.CaseFailed, nil)
		case failed && !p.dumped:
			g.run.whyNotRun = "a test ended its process, so other tests did not run"
			g.endTest(p, name, record.CaseFailed, nil)
		default:
			g.run.markIncomplete("the process exited in the middle of " + name)
			if !p.open[name].paused && p.open[name].ginkgo == nil {
				g.run.leftRunning(test{name: prefix + name})
			}
			g.reveal(p.open[name])
			g.closeTest(p, name)
		}
	}
}

func (g *goParser) end() string {
	g.endText()
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		if name != "" && len(g.packages[name].open) == 0 {
			g.run.markIncomplete("the package " + name + " began and never ended")
		}
		g.endPackage(name, name, false)
	}
	if g.verbose {
		return ""
	}
	return string(g.toShow)
}

var (
	goLogLine    = lazy.Regexp(`(?m)^\s+(\S+\.go:\d+): ?(.*(?:\n {8}.*)*)`)
	goPanicLine  = lazy.Regexp(`(?m)^(?:panic|fatal error): .*`)
	goTestFrame  = lazy.Regexp(`(?m)^\t(.*_test\.go:\d+)`)
	testifyError = lazy.Regexp(`(?s)\sError:\s+(.*?)\s+(?:Diff|Test):`)
)

// skipReason is the last thing that a test logged, as t.Skip does.
func (g *goParser) skipReason(c *goCase) string {
	if c.output == nil {
		return ""
	}
	text, _ := c.output.Text()
	logged := goLogLine().FindAllStringSubmatch(text, -1)
	if logged == nil {
		return ""
	}
	return g.run.mask(strings.TrimSpace(logged[len(logged)-1][2]))
}

// failure finds the panic in a test's output, or else the last thing that it logged.
func (g *goParser) failure(c *goCase) *failure {
	r := g.run
	f := &failure{runner: toolchain.Go}
	if c.subtestFailed {
		f.message = "a subtest failed"
	}
	if c.output == nil || r.explained+r.pending.Failed >= maxExcerpts {
		return f
	}
	f.excerpt = r.excerptText(c.output)
	text, _ := c.output.Text()
	if _, got, isExample := strings.Cut(text, "\ngot:\n"); isExample {
		f.message = r.oneLine("got: " + got)
	}
	if logged := goLogLine().FindAllStringSubmatch(text, -1); logged != nil {
		last := logged[len(logged)-1]
		f.place = last[1]
		f.message = r.oneLine(last[2])
		if match := testifyError().FindStringSubmatch(last[2]); match != nil {
			f.message = r.oneLine(match[1])
		}
	}
	if panicked := goPanicLine().FindString(text); panicked != "" {
		f.message = r.oneLine(panicked)
		if frame := goTestFrame().FindStringSubmatch(text); frame != nil {
			f.place = frame[1]
		}
	}
	return f
}
