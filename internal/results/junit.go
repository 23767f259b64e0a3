package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
	"fornax-acquire-exec/internal/toolchain"
)

const junitName record.Runner = "junit"

const maxXMLDepth = 256

// A junitReader reads the reports of one run. It counts cases, and believes a suite's totals only where they
// tell of something worse.
type junitReader struct {
	run    *Run
	runner record.Runner
	names  nameCounts

	elements []string
	suites   []*junitSuite
	current  *junitCase
	previous *junitCase // kept until it is clear that it was not retried
	// explaining is the depth of the failure whose text is being read, or zero.
	explaining int
}

// A junitSuite is a <testsuite> or <testsuites> that is being read.
type junitSuite struct {
	// path is its name after those of the suites around it.
	path                          string
	declaresTests, declaresFailed bool
	hasCase, hasFailure           bool
	// failedSoFar are its cases that have not passed. A case that comes again is another try of such a one.
	failedSoFar map[digest]bool
}

// A junitCase is a <testcase> as far as it has been read.
type junitCase struct {
	id          test
	suite       *junitSuite
	class, name string
	seconds     *float64
	status      record.Status
	retries     int
	todo        bool
	// bareSkip is set if it was skipped and no reason is given.
	bareSkip   bool
	skipReason string
	message    string
	excerpt    *redact.Clip
}

func newJUnitReader(r *Run, runner record.Runner) *junitReader {
	return &junitReader{run: r, runner: runner, names: nameCounts{}}
}

func (j *junitReader) read(file io.Reader) error {
	*j = junitReader{run: j.run, runner: j.runner, names: j.names}
	defer j.advance(nil)
	decoder := newXMLDecoder(file)
	hasRoot := false
	for {
		token, err := decoder.next()
		if errors.Is(err, io.EOF) && hasRoot {
			return nil
		}
		if errors.Is(err, errManyAttributes) || errors.Is(err, errTooSlow) {
			return err
		}
		if err != nil {
			return fmt.Errorf("not whole XML: %w", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(j.elements) == 0 && !isSuite(t.Name.Local) {
				return errors.New("its root is neither <testsuites> nor <testsuite>")
			}
			if len(j.elements) == maxXMLDepth {
				return fmt.Errorf("nested deeper than the limit of %d", maxXMLDepth)
			}
			hasRoot = true
			j.start(t)
		case xml.CharData:
			if j.explaining > 0 {
				_, _ = j.current.excerpt.Write(t) // a Clip takes everything
			}
		case xml.EndElement:
			j.finish()
		}
	}
}

func isSuite(element string) bool { return element == "testsuite" || element == "testsuites" }

func (j *junitReader) suite() *junitSuite { return j.suites[len(j.suites)-1] }

func (j *junitReader) start(e xml.StartElement) {
	j.elements = append(j.elements, e.Name.Local)
	switch e.Name.Local {
	case "testsuite", "testsuites":
		j.startSuite(e)
	case "testcase":
		if j.current != nil { // a case inside a case
			j.advance(j.current)
		}
		j.current = j.newCase(e)
		j.explaining = 0
	case "skipped":
		if c := j.current; c != nil {
			c.bareSkip = len(e.Attr) == 0
			c.todo = attribute(e, "type") == "todo"
			c.skipReason = attribute(e, "message")
			if c.todo || attribute(e, "type") == "pytest.xfail" {
				c.skipReason = expectedFailure
			}
			if c.status == record.CasePassed {
				c.status = record.CaseSkipped
			}
		}
	case "failure", "error":
		j.suite().hasFailure = true
		if j.current == nil { // of a suite, or of an enclosing case
			j.failSuite(attribute(e, "message"))
			return
		}
		j.current.status = record.CaseFailed
		j.startExcerpt(e)
	case "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun":
		j.suite().hasFailure = true
		if j.current != nil {
			j.current.retries++
			j.startExcerpt(e)
		}
	}
}

func (j *junitReader) startSuite(e xml.StartElement) {
	declared := func(name string) int {
		n, _ := strconv.Atoi(strings.TrimSpace(attribute(e, name))) // what is no number declares nothing
		return n
	}
	s := &junitSuite{
		declaresTests:  declared("tests") > declared("skipped")+declared("disabled"),
		declaresFailed: declared("failures") > 0 || declared("errors") > 0,
		failedSoFar:    map[digest]bool{},
	}
	if len(j.suites) > 0 {
		s.path = j.suite().path
	}
	if e.Name.Local == "testsuite" {
		if s.path != "" {
			s.path += " > "
		}
		s.path = j.run.groupName(s.path + attribute(e, "name"))
	}
	j.suites = append(j.suites, s)
}

func (j *junitReader) failSuite(message string) {
	id := test{name: j.suite().path}
	j.run.fail(id)
	j.run.explain(id, failure{runner: j.runner, whole: true, message: j.run.oneLine(message)})
}

func (j *junitReader) startExcerpt(e xml.StartElement) {
	c := j.current
	if c.excerpt != nil {
		return
	}
	c.message = cmp.Or(attribute(e, "message"), attribute(e, "type"))
	c.excerpt = j.run.newExcerpt()
	appendTo(c.excerpt, attribute(e, "message")+"\n")
	j.explaining = len(j.elements)
}

func (j *junitReader) newCase(e xml.StartElement) *junitCase {
	c := &junitCase{
		suite:  j.suite(),
		class:  attribute(e, "classname"),
		name:   attribute(e, "name"),
		status: statusAttribute(e),
	}
	c.suite.hasCase = true
	c.id = test{suite: c.suite.path, name: c.name}
	if c.class != "" && c.class != c.name {
		c.id.name = c.class + "." + c.name
	}
	if file := attribute(e, "file"); file != "" && file != c.id.suite {
		c.id.suite = strings.TrimSpace(c.id.suite + " " + file)
	}
	if seconds, err := strconv.ParseFloat(attribute(e, "time"), 64); err == nil {
		c.seconds = &seconds
	}
	c.suite.hasFailure = c.suite.hasFailure || c.status == record.CaseFailed
	return c
}

// statusAttribute reads the result that GoogleTest, CTest and others put in an attribute.
func statusAttribute(e xml.StartElement) record.Status {
	s := record.CasePassed
	for _, word := range []string{attribute(e, "result"), attribute(e, "status")} {
		switch strings.ToLower(word) {
		case "fail", "failed", "failure", "error":
			return record.CaseFailed
		case "notrun", "disabled", "skipped", "suppressed", "ignored", "pending":
			s = record.CaseSkipped
		}
	}
	return s
}

func (j *junitReader) finish() {
	if j.explaining == len(j.elements) {
		j.explaining = 0
	}
	element := j.elements[len(j.elements)-1]
	j.elements = j.elements[:len(j.elements)-1]
	if isSuite(element) {
		j.finishSuite()
	}
	if element == "testcase" && j.current != nil {
		j.advance(j.current)
		j.current = nil
		j.explaining = 0
	}
}

func (j *junitReader) finishSuite() {
	s := j.suite()
	switch {
	case s.declaresFailed && !s.hasFailure:
		j.failSuite("the report declares a failure in this suite, and lists none")
		s.hasFailure = true
	case s.declaresTests && !s.hasCase:
		j.run.markIncomplete(fmt.Sprintf("the report declares tests in the suite %q, and lists none", s.path))
	}
	j.suites = j.suites[:len(j.suites)-1]
	if len(j.suites) > 0 {
		outer := j.suite()
		outer.hasCase = outer.hasCase || s.hasCase
		outer.hasFailure = outer.hasFailure || s.hasFailure
	}
}

// advance counts the previous case, and keeps next in its place.
func (j *junitReader) advance(next *junitCase) {
	c := j.previous
	j.previous = next
	if c == nil {
		return
	}
	if c.todo {
		c.status = record.CaseSkipped
	}
	if c.suite.path == string(toolchain.Pytest) && c.status == record.CasePassed {
		// pytest writes a bare case for a test that was cut short, and for each failed try before the last.
		if c.id.name == "" {
			j.run.markIncomplete("pytest ended in the middle of a test")
			return
		}
		if next != nil && next.id == c.id {
			c.status = record.CaseFailed
		}
	}
	if j.runner == toolchain.Gradle && c.bareSkip {
		j.run.rejectGradleSkip(c.id.name)
	}
	j.count(c)
}

func (j *junitReader) count(c *junitCase) {
	r := j.run
	key := c.id.digest()
	id := j.names.last(c.id)
	if !c.suite.failedSoFar[key] {
		id = j.names.next(c.id)
	}
	delete(c.suite.failedSoFar, key)
	if c.status == record.CaseFailed && len(c.suite.failedSoFar) < maxFailures {
		c.suite.failedSoFar[key] = true
	}
	if c.retries > 0 {
		r.merge(history{test: id, failures: c.retries})
	}
	r.add(id, c.status, c.seconds)
	r.explainSkip(id, c.skipReason)
	if c.status != record.CaseFailed && c.retries == 0 {
		return
	}
	f := failure{runner: j.runner, whole: j.runner == junitName, excerpt: r.excerptText(c.excerpt)}
	f.message = r.oneLine(cmp.Or(c.message, f.excerpt))
	if c.message == "collection failure" { // as pytest says
		f.message = r.oneLine(lastLine(f.excerpt))
		r.failToLoad(id, f)
		return
	}
	if j.runner != junitName {
		f.selector, f.place = javaTest(c.class, c.name, f.excerpt)
	}
	r.explain(id, f)
}

// javaTest returns a test's Class#method, and its own line in a stack trace.
func javaTest(class, name, trace string) (selector, place string) {
	method := name
	if parameters := strings.IndexAny(name, "([ "); parameters >= 0 {
		method = name[:parameters]
	}
	if _, frame, found := strings.Cut(trace, class+"."+method+"("); found {
		place, _, _ = strings.Cut(frame, ")")
	}
	return class + "#" + method, place
}
