package runner

import (
	"regexp"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

// cargoParser reads libtest's text. Each test binary opens with "running N tests" and closes with
// totals, which also cover the tests that -q or --nocapture left without a clean line.
type cargoParser struct {
	run             *Run
	running, totals *regexp.Regexp

	suite  string
	inside bool          // between a binary's opening and its totals
	before record.Counts // as the binary opened
	// pending is a test whose status follows its output.
	pending test

	listing string // the heading of the section that follows the progress lines
	failure test
	excerpt *redact.Clip
}

func newCargoParser(r *Run, _ []string) parser {
	return &cargoParser{
		run:     r,
		running: regexp.MustCompile(`^running \d+ tests?$`),
		totals:  regexp.MustCompile(`^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;`),
	}
}

func (c *cargoParser) line(text []byte) []byte {
	line := plain(text)
	if c.inside && c.listing == "" && c.running.MatchString(line) {
		c.end() // the binary before this one left early
	}
	if !c.inside || strings.HasPrefix(line, "     Running ") || strings.HasPrefix(line, "   Doc-tests ") {
		c.between(strings.TrimSpace(line))
		return text
	}
	name, failed := strings.CutSuffix(line, " stdout ----")
	switch m := c.totals.FindStringSubmatch(line); {
	case m != nil:
		c.reconcile(m[1:])
	case failed && strings.HasPrefix(name, "---- ") && c.listing == "failures:":
		c.run.explain(c.failure, c.excerpt)
		c.failure, c.excerpt = test{c.suite, name[len("---- "):]}, c.run.newExcerpt()
		c.run.fail(c.failure)
	case line == "failures:" || line == "successes:":
		c.run.explain(c.failure, c.excerpt)
		c.excerpt, c.listing = nil, line
	case c.excerpt != nil:
		_, _ = c.excerpt.Write(text) // a Clip takes everything
	case c.listing == "":
		c.progress(line)
	}
	return text
}

func (c *cargoParser) between(line string) {
	switch {
	case c.running.MatchString(line):
		c.inside, c.before, c.listing, c.pending = true, c.run.counts, "", test{}
	case strings.HasPrefix(line, "Running "):
		// "Running tests/api.rs (target/debug/deps/api-HASH)": two crates differ only in the binary.
		source, binary, _ := strings.Cut(strings.TrimSuffix(line[len("Running "):], ")"), " (")
		c.suite = source + " " + binary[strings.LastIndex(binary, "/")+1:]
	case strings.HasPrefix(line, "Doc-tests "):
		c.suite = line
	case strings.HasPrefix(line, "error: could not compile"), strings.HasPrefix(line, "error: failed to run custom build command"):
		c.run.buildFailed = true
	}
}

func (c *cargoParser) progress(line string) {
	if rest, ok := strings.CutPrefix(line, "test "); ok {
		if name, word, ok := strings.Cut(rest, " ... "); ok {
			c.pending, line = test{c.suite, strings.TrimSuffix(name, " - should panic")}, word
		}
	}
	word, _, _ := strings.Cut(line, ", ")
	s, known := map[string]record.Status{"ok": record.CasePassed, "FAILED": record.CaseFailed, "ignored": record.CaseSkipped}[word]
	if known && c.pending.name != "" {
		c.run.add(c.pending, s, nil)
		c.pending = test{}
	}
}

func (c *cargoParser) reconcile(totals []string) {
	r := c.run
	r.explain(c.failure, c.excerpt)
	passed, _ := strconv.Atoi(totals[0])
	failed, _ := strconv.Atoi(totals[1])
	ignored, _ := strconv.Atoi(totals[2])
	r.namesOnlyFailures = c.suite == ""
	r.addUnnamed(record.CasePassed, passed-(r.counts.Passed-c.before.Passed))
	r.addUnnamed(record.CaseFailed, failed-(r.counts.Failed-c.before.Failed))
	r.addUnnamed(record.CaseSkipped, ignored-(r.counts.Skipped-c.before.Skipped))
	c.inside, c.excerpt = false, nil
}

func (c *cargoParser) end() {
	if c.inside {
		c.run.incomplete = "a test binary ended without its totals"
	}
}
