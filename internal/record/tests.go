package record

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
}

// A Basis is what stands behind a rerun's verdict.
type Basis string

// The bases.
const (
	BasisTests    Basis = "tests"
	BasisExitCode Basis = "exit_code"
)
