package results

import (
	"cmp"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

var pytestFormat = format{
	name:          toolchain.Pytest,
	alwaysReports: true,
	newParser:     func(r *Run) parser { return &pytestParser{run: r} },
	// With -q there is no banner. Our flag then makes it print the heading of its short summary, but a filter may
	// leave only the totals.
	startPrefixes: append(startingWithDigit(""), "==", "!!", "no tests ran in "),
	exitCodes:     map[int]record.Reason{4: record.UsageError, 5: record.NoTests},
	diagnostics: []diagnostic{
		cannotBuild("ImportError while loading conftest"),
		usageError("error: unrecognized arguments: ", "ERROR: usage: "),
		usageError("ERROR: file or directory not found: "),
		usageError("ERROR: not found: "),
		foundNoTests("no tests ran in "),
		foundNoTests(" deselected in "),
	},
}

var (
	pytestBanner  = lazy.Regexp(`^=+ (test session starts|short test summary info|FAILURES|ERRORS) =+$`)
	pytestTotals  = lazy.Regexp(`^(?:=+ )?((?:\d{1,9} [a-z ]+, )*\d{1,9} [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)`)
	pytestCount   = lazy.Regexp(`^(?:=|no tests|\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|errors?)\b)`)
	pytestSkips   = lazy.Regexp(`^SKIPPED \[(\d{1,9})\] \S+?(?::\d+)?: (.*)$`)
	pytestHeading = lazy.Regexp(`^_+ (?:ERROR collecting |ERROR at \w+ of )?(.*[^_ ].*?) _+$`)
	pytestOutcome = lazy.Regexp(`^(PASSED|FAILED|ERROR) ([^\s\[]+(?:\[.*?\])?)(?: - (.*))?$`)
)

// A pytestParser reads the output of a pytest that our plugin did not reach: the names in its short summary,
// and its totals.
type pytestParser struct {
	run *Run
	// sessions counts the banners without totals. A test can print a session of its own.
	sessions  int
	inside    bool
	inSummary bool
	named     record.Counts
	// sections has the text under each failure's heading, and section is the one being read.
	sections map[string]*redact.Clip
	section  *redact.Clip
}

func (p *pytestParser) read(l *line) lineMatch {
	totals := pytestTotals().FindStringSubmatch(l.text)
	if totals != nil && (p.inside || pytestCount().MatchString(l.text)) {
		if p.sessions > 1 {
			p.sessions--
			return wantsMore
		}
		p.conclude(totals[1])
		return matched
	}
	if banner := pytestBanner().FindStringSubmatch(l.text); banner != nil {
		p.inside = true
		p.inSummary = banner[1] == "short test summary info" && p.sessions <= 1
		if banner[1] == "test session starts" {
			p.sessions++
		}
	}
	switch {
	case strings.HasPrefix(l.text, "!") && strings.Contains(l.text, " _pytest.outcomes.Exit"):
		p.run.markIncomplete("pytest was told to exit before it had run every test")
	case strings.HasPrefix(l.text, "!") && strings.Contains(l.text, " KeyboardInterrupt"):
		p.run.markIncomplete("pytest was interrupted before it had run every test")
	case !p.inside:
		return unmatched
	case strings.HasPrefix(l.text, "INTERNALERROR> ") && p.sessions <= 1:
		p.run.markIncomplete("pytest crashed before it had run every test")
	case strings.Contains(l.text, " collected in ") && strings.Contains(l.text, " test"): // it only listed them
		*p = pytestParser{run: p.run}
		return matched
	case p.inSummary && hasAnyPrefix(l.text, "SKIPPED ", "XFAIL "):
		if skips := pytestSkips().FindStringSubmatch(l.text); skips != nil {
			p.run.explainUnnamedSkips(skips[2], atoi(skips[1]))
		}
		l.show = nil
	case p.inSummary:
		p.readOutcome(l)
	default:
		p.readSection(l.text)
	}
	return wantsMore
}

func (p *pytestParser) readSection(text string) {
	heading := pytestHeading().FindStringSubmatch(text)
	switch {
	case heading != nil && len(p.sections) < maxExcerpts:
		if p.sections == nil {
			p.sections = map[string]*redact.Clip{}
		}
		p.section = p.run.newExcerpt()
		p.sections[heading[1]] = p.section
	case heading != nil, hasAnyPrefix(text, "===", "-----"):
		p.section = nil
	default:
		appendTo(p.section, text+"\n")
	}
}

// failure explains a test, or a file, from its section.
func (p *pytestParser) failure(node, message string) failure {
	heading := node
	if _, inFile, isTest := strings.Cut(node, "::"); isTest {
		heading = strings.ReplaceAll(inFile, "::", ".")
	}
	f := failure{runner: toolchain.Pytest, selector: node}
	f.excerpt = cmp.Or(p.run.excerptText(p.sections[heading]), p.run.excerptOf(message))
	if _, raised, found := strings.Cut("\n"+f.excerpt, "\nE "); found {
		message, _, _ = strings.Cut(raised, "\n")
	}
	f.message = p.run.oneLine(message)
	return f
}

func (p *pytestParser) readOutcome(l *line) {
	match := pytestOutcome().FindStringSubmatch(l.text)
	if match == nil {
		return
	}
	r := p.run
	word := match[1]
	node := match[2]
	message := match[3]
	file, rest, isTest := strings.Cut(node, "::")
	module := strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
	function, parameters, _ := strings.Cut(rest, "[")
	id := test{suite: file, name: module + "." + strings.ReplaceAll(function, "::", ".")}
	if parameters != "" {
		id.name += "[" + parameters
	}
	switch {
	case word == "PASSED":
		r.add(id, record.CasePassed, nil)
		p.named.Passed++
		l.show = nil
	case isTest:
		r.retractPass(id) // its teardown failed
		r.fail(id)
		r.explain(id, p.failure(node, message))
		p.named.Failed++
	default:
		r.failToLoad(test{suite: file, name: module}, p.failure(node, message))
		p.named.Failed++
	}
}

// conclude squares what was named with totals such as "1 failed, 2 passed".
func (p *pytestParser) conclude(totals string) {
	r := p.run
	r.noteRunner(toolchain.Pytest)
	said := map[string]int{}
	for part := range strings.SplitSeq(totals, ", ") {
		digits, word, _ := strings.Cut(part, " ")
		said[strings.TrimSuffix(word, "s")] += atoi(digits)
	}
	failed := said["failed"] + said["error"] - p.named.Failed
	if !p.inside && r.journal.hasReported(toolchain.Pytest) {
		r.addTotal(toolchain.Pytest, "failed", failed) // a filter may have cut off the plugin's mark
		return
	}
	r.addUnnamed(record.CasePassed, said["passed"]+said["xpassed"]-p.named.Passed)
	r.addUnnamed(record.CaseFailed, failed)
	r.addUnnamed(record.CaseSkipped, said["skipped"]+said["xfailed"])
	r.explainUnnamedSkips(expectedFailure, said["xfailed"])
	r.retried = r.retried || said["rerun"] > 0
	*p = pytestParser{run: r}
}

func (p *pytestParser) end() string {
	// With -qq there are no totals, and no banner either.
	if p.sessions > 0 {
		p.run.markIncomplete("pytest ended without its summary")
	}
	if p.inside {
		p.run.noteRunner(toolchain.Pytest)
	}
	return ""
}
