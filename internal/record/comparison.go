package record

// MaxCompared is the number of names that the lists of a Comparison hold together.
const MaxCompared = 2000

// A Comparison says how the tests differ from those at a base commit. A test is in one list at most.
type Comparison struct {
	Base Commit `json:"base"`
	// Inconclusive says why the tests could not be compared. The lists and the counts are then absent.
	Inconclusive string `json:"inconclusive,omitempty"`

	Broken       []Masked `json:"broken,omitzero"`
	Fixed        []Masked `json:"fixed,omitzero"`
	StillFailing []Masked `json:"still_failing,omitzero"`
	Added        []Masked `json:"added,omitzero"`
	// Lost tests ran at the base, and are gone, skipped or deselected here.
	Lost []Masked `json:"lost,omitzero"`
	// AllowedLost tests are lost too, but match one of the patterns in AllowLost.
	AllowedLost []Masked `json:"allowed_lost,omitempty"`
	// Flaky tests both passed and failed on one side, so they are neither broken nor fixed.
	Flaky []Masked `json:"flaky,omitempty"`
	// Counts is exact even when the lists are Truncated.
	Counts    *ChangeCounts `json:"counts,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`

	AllowLost []string `json:"allow_lost,omitempty"`
	// Carried are the paths that the base took from the working tree.
	Carried []string `json:"carried,omitempty"`
	// AtBase is how the command ended at the base as it was committed.
	AtBase *BaseResult `json:"at_base,omitempty"`
	// WithTests is present when the base was also run with this side's tests.
	WithTests *WithTests `json:"with_tests,omitempty"`
}

// ChangeCounts counts the tests of each list of a Comparison.
type ChangeCounts struct {
	Broken       int `json:"broken"`
	Fixed        int `json:"fixed"`
	StillFailing int `json:"still_failing"`
	Added        int `json:"added"`
	Lost         int `json:"lost"`
	AllowedLost  int `json:"allowed_lost"`
	Flaky        int `json:"flaky"`
}

// A BaseResult is how the command ended at the base.
type BaseResult struct {
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason,omitempty"`
	Message string  `json:"message"`
	Tests   *Counts `json:"tests,omitempty"`
	// Partial is true if some tests were never reached there, so that their loss cannot be seen.
	Partial bool `json:"partial,omitempty"`
	// Output is kept only when it has to explain why the tests did not run.
	Output Masked `json:"output,omitempty"`
}

// WithTests describes the run of the base with this side's copies of some files.
type WithTests struct {
	Globs []string `json:"globs"`
	// Files counts the files that were copied.
	Files  int         `json:"files"`
	Result *BaseResult `json:"result,omitempty"`
}
