package record

import "strconv"

// A Status is how a test case ended.
type Status string

// The statuses.
const (
	CasePassed  Status = "passed"
	CaseFailed  Status = "failed"
	CaseSkipped Status = "skipped"
	CaseFlaky   Status = "flaky"
)

// Counts counts each test once, however often it ran.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	Flaky   int `json:"flaky"`
}

// Total is the number of tests.
func (c Counts) Total() int { return c.Passed + c.Failed + c.Skipped + c.Flaky }

// A Runner is a source of per-test results.
type Runner string

// Tests is the per-test result of all runs.
type Tests struct {
	Runner Runner `json:"runner"`
	Counts
	Cases          []Case `json:"cases"`
	CasesTruncated bool   `json:"cases_truncated,omitempty"`
	// Running names the tests that had started and not ended when the command was stopped.
	Running []Masked `json:"running,omitempty"`
	// SkipReasons has the commonest reasons for which tests were skipped, in that order.
	SkipReasons []SkipReason `json:"skip_reasons,omitempty"`
}

// A SkipReason is why some tests were skipped, in their runner's words, and how many.
type SkipReason struct {
	Reason Masked `json:"reason"`
	Count  int    `json:"count"`
}

// A Case is one test.
type Case struct {
	Name       Masked   `json:"name"`
	Suite      Masked   `json:"suite,omitempty"`
	Status     Status   `json:"status"`
	DurationMS *float64 `json:"duration_ms,omitempty"`
	Passes     int      `json:"passes,omitempty"`
	Failures   int      `json:"failures,omitempty"`
	Excerpt    Masked   `json:"excerpt,omitempty"`
	SkipReason Masked   `json:"skip_reason,omitempty"`

	// The rest is given only for a test that failed, and only where its runner tells.

	// Place is the failure's file and line, and Message the one line that says what went wrong.
	Place   Masked `json:"place,omitempty"`
	Message Masked `json:"message,omitempty"`
	// Runner is absent for a failure that is no single test's, such as a file that did not load.
	Runner Runner `json:"runner,omitempty"`
	// Selector is the runner's own name for the test, where that is not Name.
	Selector Masked `json:"selector,omitempty"`
	// Seed is that of the order in which it failed, if its runner shuffled the tests.
	Seed Seed `json:"seed,omitempty"`
	// RerunArgs are words that make the runner run just this test. They are for people, and are never run.
	RerunArgs []Masked `json:"rerun_args,omitempty"`
}

// A Basis is what stands behind a rerun's verdict.
type Basis string

// The bases.
const (
	BasisTests    Basis = "tests"
	BasisExitCode Basis = "exit_code"
)

// A TimeZone is a name in the IANA database.
type TimeZone string

// A Seed is a runner's number for one order of its tests. It is text, since it may not fit a double.
type Seed string

// Valid reports whether it is a whole number.
func (s Seed) Valid() bool {
	_, err := strconv.ParseInt(string(s), 10, 64)
	return err == nil
}
