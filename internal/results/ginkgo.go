package results

import (
	"cmp"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

var ginkgoFormat = format{
	name:      toolchain.Ginkgo,
	newParser: func(r *Run) parser { return &ginkgoParser{run: r} },
	startPrefixes: append(startingWithDigit("["),
		ginkgoBanner, ginkgoCompileError, ginkgoFocusWarning, ginkgoFailed, "FAIL! ", "SUCCESS! "),
	diagnostics: []diagnostic{
		usageError("Conflicting reporter verbosity settings"),
		usageError("ginkgo run failed", "flag provided but not defined"),
		foundNoTests("Found no test suites"),
	},
}

const (
	ginkgoBanner       = "Running Suite: "
	ginkgoCompileError = "Failed to compile "
	ginkgoFocusWarning = "Detected Programmatic Focus"
	ginkgoFailed       = "Test Suite Failed"
	ginkgoRule         = "------------------------------"
)

var (
	// With --succinct, which is the default for several suites, one line opens a suite and a word closes it.
	ginkgoSuccinctOpening = lazy.Regexp(`^\[\d+\] .* - (\d{1,9})/(\d{1,9}) specs `)
	ginkgoSuccinctSuccess = lazy.Regexp(` SUCCESS! [\d.hm]+[nµm]?s `)
	ginkgoSummary         = lazy.Regexp(`(?:^|-- )(\d{1,9}) Passed \| (\d{1,9}) Failed \| (?:(\d+) Flaked \| )?` +
		`(?:\d+ Repeated \| )?(\d{1,9}) Pending \| (\d{1,9}) Skipped$|A BeforeSuite node failed so all tests were`)
	ginkgoDryRun = lazy.Regexp(`(?:ginkgo\.|ginkgo .*-)dry-?[rR]un(?:=true)?(?: |$)`)
)

// A ginkgoParser reads one suite after another. Ginkgo names a spec that passes only with -v.
type ginkgoParser struct {
	run *Run
	// goTest is the Go test that runs the suite, or "" under the ginkgo command.
	goTest string
	ginkgoSuite
}

type ginkgoSuite struct {
	inside bool
	// willRun and specs are those of a succinct opening, and dots counts the passes that had only a dot.
	willRun, specs, dots int
	listed               record.Counts
	names                nameCounts
	block                ginkgoBlock
	// stopped counts the specs that were interrupted, as at our timeout. The summary has them as failed.
	stopped int
	// firstPlace is that of the first spec that passed.
	firstPlace string
	// explainsFailure is set if the Go test that runs the suite fails for a reason that is counted already.
	explainsFailure bool
}

func opensGinkgoSuite(text string) bool {
	return strings.HasPrefix(text, ginkgoBanner) ||
		strings.HasPrefix(text, "[") && ginkgoSuccinctOpening().MatchString(text)
}

func (g *ginkgoParser) read(l *line) lineMatch {
	text := l.text
	if opensGinkgoSuite(text) {
		text = g.open(text)
	}
	summary := ginkgoSummary().FindStringSubmatch(text)
	if !g.inside && summary == nil {
		return g.readBetween(text)
	}
	switch {
	case summary != nil:
		g.run.retried = g.run.retried || atoi(summary[3]) > 0
		skipped := atoi(summary[4]) + atoi(summary[5])
		g.close(record.Counts{Passed: atoi(summary[1]), Failed: atoi(summary[2]), Skipped: skipped})
	case ginkgoSuccinctSuccess().MatchString(text + " "):
		passed := min(g.listed.Passed+g.dots+strings.Count(text, "•"), g.willRun)
		g.close(record.Counts{Passed: passed, Skipped: g.specs - passed})
	case text == ginkgoRule:
		g.closeBlock()
	default:
		g.block.read(g.run, text)
		if g.block.word == "" {
			g.dots += strings.Count(text, "•")
		}
	}
	g.readBetween(text)
	return wantsMore
}

// open begins a suite, and returns what follows its opening on the line.
func (g *ginkgoParser) open(text string) string {
	g.end() // the one before it left early
	g.run.noteRunner(toolchain.Ginkgo)
	g.ginkgoSuite = ginkgoSuite{inside: true, names: nameCounts{}}
	match := ginkgoSuccinctOpening().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	g.willRun = atoi(match[1])
	g.specs = atoi(match[2])
	return text[len(match[0]):]
}

// readBetween reads what is said of a whole suite, or of them all.
func (g *ginkgoParser) readBetween(text string) lineMatch {
	switch {
	case g.inside:
	case strings.HasSuffix(text, "PASS | FOCUSED"):
		g.noteFocus(g.firstPlace)
	case strings.HasPrefix(text, ginkgoFocusWarning):
		g.noteFocus("")
	case strings.HasPrefix(text, ginkgoCompileError) && strings.HasSuffix(text, ":") && g.goTest == "":
		g.run.buildFailed = true
	case text == ginkgoFailed, strings.HasPrefix(text, "FAIL! "):
		g.run.toolFailure = "Ginkgo says that a suite failed"
	case strings.HasPrefix(text, "--- FAIL: ") && g.explainsFailure: // the Go test that ran the suite
	default:
		return unmatched
	}
	return matched
}

func (g *ginkgoParser) noteFocus(place string) {
	g.run.noteFocus(place)
	g.run.exitsForFocus = true
	g.explainsFailure = true
}

// closeBlock counts the spec, or the failed node of the suite, that the last block told of.
func (g *ginkgoParser) closeBlock() {
	b := g.block
	g.block = ginkgoBlock{}
	s := b.status()
	if b.word == "" || b.place == "" || b.isSuiteNode && s != record.CaseFailed {
		return
	}
	id := g.names.next(b.identity())
	if b.word == "INTERRUPTED" {
		g.run.leftRunning(id)
		g.run.markIncomplete(id.name + " was stopped from outside")
		g.stopped++
		return
	}
	if !b.isSuiteNode {
		count(&g.listed, s, 1)
	}
	if s == record.CasePassed && g.isDryRun() {
		s = record.CaseSkipped
	}
	if b.word == "FLAKEY" {
		g.run.add(id, record.CaseFailed, nil)
	}
	g.run.add(id, s, b.seconds)
	switch {
	case s == record.CaseFailed || b.word == "FLAKEY":
		g.run.explain(id, g.failure(b))
		g.explainsFailure = g.explainsFailure || s == record.CaseFailed
	case s == record.CaseSkipped:
		said, _ := b.cause(g.run)
		g.run.explainSkip(id, said)
	default:
		g.firstPlace = cmp.Or(g.firstPlace, b.place)
	}
}

// isDryRun reports whether the command asks for a dry run, in which Ginkgo says that every spec has passed.
func (g *ginkgoParser) isDryRun() bool {
	return ginkgoDryRun().MatchString(strings.Join(g.run.command.Argv, " "))
}

var ginkgoLabels = lazy.Regexp(`( \[[^\]]*\])+$`)

func (g *ginkgoParser) failure(b ginkgoBlock) failure {
	f := failure{runner: toolchain.Ginkgo, whole: b.isSuiteNode, excerpt: g.run.excerptText(b.output)}
	f.selector = ginkgoLabels().ReplaceAllString(b.identity().name, "")
	if g.goTest != "" { // go can select only the whole suite
		f.runner = toolchain.Go
		f.selector = g.goTest
	}
	said, place := b.cause(g.run)
	f.message = g.run.oneLine(said)
	f.place = cmp.Or(place, b.place)
	return f
}

func (g *ginkgoParser) close(summary record.Counts) {
	g.closeBlock()
	if g.isDryRun() {
		summary.Skipped += summary.Passed - g.listed.Passed
		summary.Passed = g.listed.Passed
	}
	summary.Failed = max(summary.Failed-g.stopped, 0)
	g.run.reconcile(toolchain.Ginkgo, g.listed, summary)
	g.explainsFailure = g.explainsFailure || summary.Failed > 0
	g.listed = record.Counts{}
	g.inside = false
}

func (g *ginkgoParser) end() string {
	if !g.inside {
		return ""
	}
	if g.block.word == "" && g.block.place != "" {
		g.run.leftRunning(g.block.identity())
	}
	g.closeBlock()
	g.run.markCutOff(toolchain.Ginkgo)
	g.inside = false
	return ""
}

// readGinkgo passes a Go test's output to Ginkgo's parser, once that test has begun a suite.
func (g *goParser) readGinkgo(c *goCase, output string) {
	if c.ginkgo == nil && !strings.Contains(output, "Suite: ") && !strings.Contains(output, " specs ") {
		return
	}
	// An event may end in the middle of a long line.
	text, isWhole := strings.CutSuffix(c.partialLine+output, "\n")
	c.partialLine = ""
	if !isWhole {
		c.partialLine = text[:min(len(text), longName)]
		return
	}
	text = uncoloured(text)
	if c.ginkgo == nil && opensGinkgoSuite(text) {
		c.ginkgo = &ginkgoParser{run: g.run, goTest: c.name}
	}
	if c.ginkgo != nil {
		c.ginkgo.read(&line{text: text})
	}
}

// isCountedAsSpecs reports whether a Go test with this result says no more than the specs that it ran.
func (c *goCase) isCountedAsSpecs(s record.Status) bool {
	return c.ginkgo != nil && (s != record.CaseFailed || c.ginkgo.explainsFailure)
}
