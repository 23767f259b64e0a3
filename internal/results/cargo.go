package results

import (
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

var cargoFormat = format{
	name:          toolchain.Cargo,
	alwaysReports: true,
	newParser:     func(r *Run) parser { return &cargoParser{run: r} },
	startPrefixes: []string{"running ", "     Running ", "   Doc-tests ", "error: "},
	diagnostics: []diagnostic{
		cannotFetch("error: failed to get `", "as a dependency of package", "Could", "resolve"),
		cannotFetch("error: failed to get `", "failed to download"),
		cannotFetch("error: failed to get `", "Permission denied"),
		cannotFetch("error: failed to download"),
		cannotFetch("error: no matching package named", "offline mode"),
		cannotFetch("error: could not download file from"),
		usageError("error: unexpected argument '", "Usage: cargo"),
		usageError("error: Unrecognized option: '"),
		usageError("error: no test target named"),
		usageError("error: package ID specification"),
		usageError("error: could not find `Cargo.toml`"),
	},
}

// withoutLine is a test's name, but for the line in that of a documentation test, which any edit can move.
func withoutLine(id test) string {
	if !strings.HasPrefix(id.suite, "Doc-tests ") {
		return id.name
	}
	name, _, _ := strings.Cut(id.name, "(line ")
	return name
}

const (
	cargoCompileError = "error: could not compile"
	cargoTestError    = "error: test failed"
	cargoScriptError  = "error: failed to run custom build command"
)

var (
	cargoOpening = lazy.Regexp(`^running \d+ tests?$`)
	cargoTotals  = lazy.Regexp(`^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;`)
	cargoPanic   = lazy.Regexp(`(?s)panicked at ([^\n]+?:\d+):\d+:\n(.*?)(?:\nnote: |\nstack backtrace:|$)`)
	cargoHash    = lazy.Regexp(`-[0-9a-f]{16}(\.exe)?$`)

	cargoStatuses = map[string]record.Status{
		"ok":      record.CasePassed,
		"FAILED":  record.CaseFailed,
		"ignored": record.CaseSkipped,
	}
)

// A cargoParser reads libtest's text. Each test binary opens with "running N tests" and closes with totals,
// which also cover the tests that -q or --nocapture left without a clean line.
type cargoParser struct {
	run *Run

	suite string
	// binaries tells apart those of one name, in different packages.
	binaries map[string][]digest
	inside   bool // between a binary's opening and its totals
	// named has the status of each of its tests that had a line.
	named map[string]record.Status
	// pending is a test whose status follows its output.
	pending string
	// slow are the tests that libtest has said are taking long.
	slow []string

	// stopped is set if cargo went no further than a binary that failed.
	stopped bool

	listing string // the heading of the section that follows the progress lines
	failed  string
	excerpt *redact.Clip
}

func (c *cargoParser) read(l *line) lineMatch {
	startsBinary := hasAnyPrefix(l.text, "     Running ", "   Doc-tests ")
	if c.inside && c.listing == "" && (startsBinary || cargoOpening().MatchString(l.text)) {
		c.end() // the binary before this one left early
	}
	if !c.inside {
		return c.readBetween(strings.TrimSpace(l.text))
	}
	if totals := cargoTotals().FindStringSubmatch(l.text); totals != nil {
		c.reconcile(totals[1:])
		return matched
	}
	heading, isHeading := strings.CutSuffix(l.text, " stdout ----")
	switch {
	case isHeading && strings.HasPrefix(heading, "---- ") && c.listing == "failures:":
		c.closeFailure()
		c.failed = strings.TrimPrefix(heading, "---- ")
		c.excerpt = c.run.newExcerpt()
	case l.text == "failures:" || l.text == "successes:":
		c.closeFailure()
		c.listing = l.text
	case c.excerpt != nil:
		appendTo(c.excerpt, l.text+"\n")
	case c.listing == "":
		c.readProgress(l.text)
	}
	return wantsMore
}

func (c *cargoParser) readBetween(text string) lineMatch {
	switch {
	case cargoOpening().MatchString(text):
		c.run.noteRunner(toolchain.Cargo)
		*c = cargoParser{run: c.run, suite: c.suite, binaries: c.binaries, inside: true}
		c.named = map[string]record.Status{}
		return wantsMore
	case strings.HasPrefix(text, "Running "):
		c.nameSuite(strings.TrimPrefix(text, "Running "))
	case strings.HasPrefix(text, "Doc-tests "):
		c.suite = c.run.groupName(text)
	case strings.HasPrefix(text, cargoTestError):
		c.run.toolFailure = "a test binary failed"
		c.stopped = true
	case strings.HasPrefix(text, "error: ") && strings.HasSuffix(text, " failed:"): // --no-fail-fast sums up
		c.stopped = false
	case hasAnyPrefix(text, cargoCompileError, cargoScriptError):
		c.run.buildFailed = true
	default:
		return unmatched
	}
	return matched
}

// nameSuite reads "tests/api.rs (target/debug/deps/api-HASH)". The hash changes with the commit and the path.
func (c *cargoParser) nameSuite(text string) {
	source, path, _ := strings.Cut(strings.TrimSuffix(text, ")"), " (")
	file := path[strings.LastIndex(path, "/")+1:]
	binary := test{name: file}.digest()
	c.suite = c.run.groupName(source + " " + cargoHash().ReplaceAllString(file, ""))
	if c.binaries == nil || len(c.binaries) > maxSessions {
		c.binaries = map[string][]digest{}
	}
	known := c.binaries[c.suite]
	if !slices.Contains(known, binary) && len(known) < maxBuffered {
		c.binaries[c.suite] = append(known, binary)
	}
	if earlier := slices.Index(c.binaries[c.suite], binary); earlier != 0 {
		c.suite += " #" + strconv.Itoa(earlier+1)
	}
}

func (c *cargoParser) readProgress(text string) {
	if rest, isTest := strings.CutPrefix(text, "test "); isTest {
		if name, isSlow := strings.CutSuffix(rest, " has been running for over 60 seconds"); isSlow {
			c.slow = append(c.slow[:min(len(c.slow), maxRunningNames)], name)
		}
		if name, after, found := strings.Cut(rest, " ... "); found {
			c.pending = strings.TrimSuffix(name, " - should panic")
			text = after
		}
	}
	word, reason, _ := strings.Cut(text, ", ")
	if s := cargoStatuses[word]; s != "" && c.pending != "" {
		c.add(c.pending, s)
		c.run.explainSkip(test{suite: c.suite, name: c.pending}, reason)
		c.pending = ""
	}
}

func (c *cargoParser) add(name string, s record.Status) {
	if c.named[name] == s || c.run.isFull() { // the totals count it then
		return
	}
	c.named[strings.Clone(name)] = s
	c.run.add(test{suite: c.suite, name: name}, s, nil)
}

func (c *cargoParser) closeFailure() {
	if c.excerpt == nil {
		return
	}
	c.add(c.failed, record.CaseFailed)
	f := failure{runner: toolchain.Cargo, excerpt: c.run.excerptText(c.excerpt)}
	f.message = c.run.oneLine(lastLine(f.excerpt))
	if match := cargoPanic().FindStringSubmatch(f.excerpt); match != nil {
		f.place = match[1]
		f.message = c.run.oneLine(match[2])
	}
	c.run.explain(test{suite: c.suite, name: c.failed}, f)
	c.excerpt = nil
}

func (c *cargoParser) reconcile(totals []string) {
	c.closeFailure()
	var named record.Counts
	for name, s := range c.named {
		count(&named, s, 1)
		if s == record.CaseFailed { // with --nocapture it had no section
			c.run.explain(test{suite: c.suite, name: name}, failure{runner: toolchain.Cargo})
		}
	}
	c.run.namesOnlyFailures = c.suite == ""
	c.run.addUnnamed(record.CasePassed, atoi(totals[0])-named.Passed)
	c.run.addUnnamed(record.CaseFailed, atoi(totals[1])-named.Failed)
	c.run.addUnnamed(record.CaseSkipped, atoi(totals[2])-named.Skipped)
	c.inside = false
}

func (c *cargoParser) end() string {
	if c.stopped {
		c.run.whyNotRun = "cargo stops at the first test binary that fails"
	}
	if !c.inside {
		return ""
	}
	c.inside = false
	c.run.markIncomplete("a test binary ended without its totals")
	for _, name := range append(c.slow, c.pending) {
		if name != "" && c.named[name] == "" {
			c.run.leftRunning(test{suite: c.suite, name: name})
		}
	}
	return ""
}
