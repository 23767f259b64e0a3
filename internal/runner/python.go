package runner

import (
	"regexp"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

// pytestParser reads what pytest's report can leave out: that tests were retried, or that it left early.
type pytestParser struct {
	run    *Run
	reruns *regexp.Regexp
}

func newPytestParser(r *Run, _ []string) parser {
	return &pytestParser{r, regexp.MustCompile(`^[= ]*\d+ \w+, (\d+ \w+, )*\d+ rerun in [\d.]+s`)}
}

func (p *pytestParser) line(text []byte) []byte {
	line := plain(text)
	p.run.retried = p.run.retried || strings.Contains(line, " rerun in ") && p.reruns.MatchString(line)
	if strings.HasPrefix(line, "!") && strings.Contains(line, " _pytest.outcomes.Exit") {
		p.run.incomplete = "pytest was told to exit before it had run every test"
	}
	return text
}

func (p *pytestParser) end() {}

// unittestParser reads `python -m unittest -v`. A test's own output can stand between its name and
// its status, so the last status before the next name counts, and only the closing list tells failures.
type unittestParser struct {
	run                    *Run
	title, ran, conclusion *regexp.Regexp

	current  test
	status   record.Status
	previous string

	failure test
	excerpt *redact.Clip

	total     int
	concluded bool
}

func newUnittestParser(r *Run, _ []string) parser {
	return &unittestParser{
		run:        r,
		title:      regexp.MustCompile(`^([\pL_][\pL\pN_.]*) \(([\pL_][\pL\pN_.-]*)\)( |$)`),
		ran:        regexp.MustCompile(`^Ran (\d{1,9}) tests? in `),
		conclusion: regexp.MustCompile(`^(OK|FAILED|NO TESTS RAN)( \(.*\))?$`),
	}
}

// named reads "test_x (module.Class)", and the "test_x (module.Class.test_x)" of Python 3.11.
func (u *unittestParser) named(line string) (test, bool) {
	m := u.title.FindStringSubmatch(line)
	if m == nil {
		return test{}, false
	}
	return test{name: strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]}, true
}

func (u *unittestParser) line(text []byte) []byte {
	line := plain(text)
	_, title, _ := strings.Cut(line, ": ")
	if strings.HasPrefix(u.previous, strings.Repeat("=", 70)) {
		if id, ok := u.named(title); ok {
			u.end()
			u.run.retract(id)
			u.run.fail(id)
			u.run.buildFailed = u.run.buildFailed || strings.HasPrefix(id.name, "unittest.loader._FailedTest")
			u.failure, u.excerpt = id, u.run.newExcerpt()
		}
	} else if m := u.ran.FindStringSubmatch(line); m != nil {
		u.end()
		u.total, _ = strconv.Atoi(m[1])
	} else if m := u.conclusion.FindStringSubmatch(line); m != nil && u.current.name == "" && u.excerpt == nil {
		u.conclude(m[1], m[2])
	} else if u.excerpt == nil {
		u.progress(line)
	} else if strings.Trim(line, "-=") != "" {
		_, _ = u.excerpt.Write(text) // a Clip takes everything
	}
	u.previous = line
	return text
}

func (u *unittestParser) progress(line string) {
	if u.concluded && !strings.Contains(line, " ... ") { // buffered output follows the summary
		return
	}
	if id, ok := u.named(line); ok && id != u.current && strings.Count(id.name, ".") > 1 {
		u.end()
		u.current, u.concluded = id, false
	}
	switch {
	case strings.HasPrefix(line, "skipped "), strings.Contains(line, " ... skipped "), strings.HasSuffix(line, "expected failure"):
		u.status = record.CaseSkipped
	case strings.HasSuffix(line, "ok"):
		u.status = record.CasePassed
	}
}

// conclude squares what was read with unittest's own totals.
func (u *unittestParser) conclude(word, details string) {
	r, idle := u.run, 0
	for _, m := range regexp.MustCompile(`(?:skipped|expected failures)=(\d{1,9})`).FindAllStringSubmatch(details, -1) {
		n, _ := strconv.Atoi(m[1])
		idle += n
	}
	if word == "FAILED" && r.counts.Failed+r.counts.Flaky == 0 {
		r.addUnnamed(record.CaseFailed, 1)
	}
	r.addUnnamed(record.CaseSkipped, min(idle-r.counts.Skipped, u.total-r.counts.Total()))
	r.addUnnamed(record.CasePassed, u.total-r.counts.Total())
	u.concluded, r.incomplete = true, ""
}

// end closes the open test or failure. It runs at each boundary, and when the output ends.
func (u *unittestParser) end() {
	if u.current.name != "" && u.status != "" {
		u.run.add(u.current, u.status, nil)
	}
	u.run.explain(u.failure, u.excerpt)
	u.current, u.status, u.excerpt = test{}, "", nil
	if !u.concluded {
		u.run.incomplete = "unittest ended without its summary"
	}
}
