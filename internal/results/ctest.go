package results

import (
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

var ctestFormat = format{
	name:          toolchain.CTest,
	newParser:     func(r *Run) parser { return &ctestParser{run: r, passed: map[string][]test{}} },
	startPrefixes: []string{"Test project ", ctestFoundNone, ctestUnconfigured},
	collect: func(r *Run, end Ending) {
		collectCMakeBuild(r, end)
		skipCTestsThatWillFail(r, end)
	},
	diagnostics: []diagnostic{
		cannotFetch("Unable to find executable: ", "***Not Run"),
		usageError("Failed to change working directory to "),
		usageError("CMake Error: Unknown argument"),
		foundNoTests(ctestFoundNone),
		foundNoTests(ctestUnconfigured),
	},
}

const (
	ctestFoundNone    = "No tests were found!!!"
	ctestUnconfigured = "No test configuration file found!"
)

var (
	ctestStart  = lazy.Regexp(`^\s+Start +(\d+): (.*)$`)
	ctestResult = lazy.Regexp(`^\s*(?:\d+/\d+ )?Test +#(\d+): (.*?) \.*(?: {3}|\*\*\*)([A-Z].*?) +([\d.]+) sec$`)
	ctestTotals = lazy.Regexp(`^\d+% tests passed`)
	ctestFailed = lazy.Regexp(`^\d+% tests passed, [1-9]`)
)

// A ctestParser reads ctest's line for each test, and the output that follows a failure.
type ctestParser struct {
	run    *Run
	inside bool
	names  nameCounts
	// tests and running have tests by their numbers, which a retry keeps.
	tests, running map[int]test
	// nameBytes is the size of the names in tests.
	nameBytes int
	// dir is the build directory, and passed has the tests that passed in each one.
	dir    string
	passed map[string][]test

	failed  test
	status  string
	excerpt *redact.Clip
}

func (c *ctestParser) read(l *line) lineMatch {
	switch {
	case strings.HasPrefix(l.text, "Test project ") && c.excerpt == nil:
		c.end() // the one before it left early
		c.run.noteRunner(toolchain.CTest)
		*c = ctestParser{run: c.run, inside: true, names: nameCounts{}, passed: c.passed}
		c.dir = strings.TrimPrefix(l.text, "Test project ")
		c.tests = map[int]test{}
		c.running = map[int]test{}
	case hasAnyPrefix(l.text, ctestFoundNone, ctestUnconfigured, "Total Tests: "), ctestTotals().MatchString(l.text):
		c.closeFailure()
		c.run.noteRunner(toolchain.CTest)
		c.inside = false
		if ctestFailed().MatchString(l.text) {
			c.run.toolFailure = "ctest says that a test failed"
		}
		return matched
	case !c.inside:
		return unmatched
	default:
		c.readTest(l.text)
	}
	return wantsMore
}

func (c *ctestParser) readTest(text string) {
	if start := ctestStart().FindStringSubmatch(text); start != nil {
		c.closeFailure()
		if len(c.running) < maxLeftRunning {
			c.running[atoi(start[1])] = test{name: start[2]}
		}
		return
	}
	result := ctestResult().FindStringSubmatch(text)
	if result == nil {
		appendTo(c.excerpt, text+"\n")
		return
	}
	c.closeFailure()
	number := atoi(result[1])
	name := result[2]
	word := result[3]
	delete(c.running, number)
	id, isRetry := c.tests[number]
	if !isRetry {
		id = c.names.next(test{name: name})
	}
	if !isRetry && len(c.tests) < maxNamed && c.nameBytes < maxNameBytes {
		c.tests[number] = id.clone()
		c.nameBytes += len(name)
	}
	seconds, _ := strconv.ParseFloat(result[4], 64) // at worst it is zero
	switch word {
	case "Passed":
		c.run.add(id, record.CasePassed, &seconds)
		if h := c.run.index[id]; h != nil && h.passes == 1 {
			c.passed[c.dir] = append(c.passed[c.dir], h.test)
		}
	case "Skipped", "Not Run (Disabled)":
		c.run.add(id, record.CaseSkipped, &seconds)
		c.run.explainSkip(id, word)
	case "Not Run":
		c.run.add(id, record.CaseSkipped, &seconds)
		c.run.markIncomplete("ctest could not run " + name)
	default:
		c.run.add(id, record.CaseFailed, &seconds)
		c.failed = id
		c.status = word
		c.excerpt = c.run.newExcerpt()
	}
}

func (c *ctestParser) closeFailure() {
	if c.excerpt == nil {
		return
	}
	f := failure{runner: toolchain.CTest, excerpt: c.run.excerptText(c.excerpt)}
	said := gist(f.excerpt)
	if c.status != "Failed" || said == "" {
		said = c.status
	}
	f.message = c.run.oneLine(said)
	c.run.explain(c.failed, f)
	c.excerpt = nil
}

func (c *ctestParser) end() string {
	c.closeFailure()
	if !c.inside {
		return ""
	}
	c.run.markIncomplete("ctest ended without its summary")
	for _, id := range c.running {
		c.run.leftRunning(id)
	}
	return ""
}
