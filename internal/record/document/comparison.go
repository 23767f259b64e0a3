package document

import "fornax-acquire-exec/internal/record"

// MaxCompared is the number of names that the lists of a Comparison hold together.
const MaxCompared = 2000

// A Comparison says how the tests differ from those at a base commit. A test is in one list at most.
type Comparison struct {
	Base record.Commit `json:"base"`
	// Inconclusive says why the tests could not be compared. The lists and the counts are then absent.
	Inconclusive string `json:"inconclusive,omitempty"`

	Broken       []record.Masked `json:"broken,omitzero"`
	Fixed        []record.Masked `json:"fixed,omitzero"`
	StillFailing []record.Masked `json:"still_failing,omitzero"`
	Added        []record.Masked `json:"added,omitzero"`
	// Weakened tests pass only because their own files changed.
	Weakened []record.Masked `json:"weakened,omitzero"`
	// Redefined tests pass only with this side's code and this side's test files together. Where the base's tests
	// no longer build, the list has what did not build.
	Redefined []record.Masked `json:"redefined,omitzero"`
	// AllowedRewritten tests are weakened or redefined too, but match one of the patterns in AllowRewritten.
	AllowedRewritten []record.Masked `json:"allowed_rewritten,omitempty"`
	// Lost tests ran at the base, and are gone, skipped or deselected here.
	Lost []record.Masked `json:"lost,omitzero"`
	// AllowedLost tests are lost too, but match one of the patterns in AllowLost.
	AllowedLost []record.Masked `json:"allowed_lost,omitempty"`
	// Flaky tests both passed and failed on one side, so they are neither broken nor fixed.
	Flaky []record.Masked `json:"flaky,omitempty"`
	// Counts is exact even when the lists are Truncated.
	Counts    *ChangeCounts `json:"counts,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`

	// Files sorts the paths in which the two sides differ.
	Files *ChangedFiles `json:"files,omitempty"`
	// OldFailures are the first few weakened and redefined tests, as the base has them, failing on this side's code.
	OldFailures []record.Case `json:"old_failures,omitempty"`

	AllowLost      []string `json:"allow_lost,omitempty"`
	AllowRewritten []string `json:"allow_rewritten,omitempty"`
	// Carried are the paths that the base took from the working tree.
	Carried []string `json:"carried,omitempty"`
	// AtBase is how the command ended at the base as it was committed.
	AtBase *BaseResult `json:"at_base,omitempty"`
	// WithTests is present when test files changed, or --with-tests was given.
	WithTests *WithTests `json:"with_tests,omitempty"`
	// WithBaseTests is how the command ended on this side's code with the base's test files, if those differ.
	WithBaseTests *BaseResult `json:"with_base_tests,omitempty"`
}

// MaxChangedFiles is the number of paths that each list of ChangedFiles holds.
const MaxChangedFiles = 500

// ChangedFiles sorts a change's paths, from the checkout's top. A file that holds two kinds is in both lists.
type ChangedFiles struct {
	Code []string `json:"code"`
	// Tests has fixtures, helpers and snapshots too.
	Tests []string `json:"tests"`
	// Harness is whatever steers the runner.
	Harness []string `json:"harness"`
	// Added and Deleted are those of the paths above that only one side has.
	Added   []string `json:"added,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
	// Unchecked are files of code whose own tests changed, and could not be told apart from the code.
	Unchecked []string `json:"unchecked,omitempty"`
	Truncated bool     `json:"truncated,omitempty"`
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

	Weakened         int `json:"weakened"`
	Redefined        int `json:"redefined"`
	AllowedRewritten int `json:"allowed_rewritten"`
}

// A BaseResult is how the command ended on files of the base.
type BaseResult struct {
	Verdict record.Verdict `json:"verdict"`
	Reason  record.Reason  `json:"reason,omitempty"`
	Message string         `json:"message"`
	Tests   *record.Counts `json:"tests,omitempty"`
	// Partial is true if some tests were never reached there, so that their loss cannot be seen.
	Partial bool `json:"partial,omitempty"`
	// Output is kept only when it has to explain why the tests did not run.
	Output record.Masked `json:"output,omitempty"`
}

// WithTests describes the run of the base's code with this side's test files.
type WithTests struct {
	// Globs are those of --with-tests.
	Globs []string `json:"globs"`
	// Files counts the files that were copied.
	Files  int         `json:"files"`
	Result *BaseResult `json:"result,omitempty"`
	// Narrowed is set if Result is of only the tests that are new or in a changed file.
	Narrowed bool `json:"narrowed,omitempty"`
}

// MayHideLoss reports whether a test of the base could be gone although the record's comparison does not list it.
// A run that fails may have stopped early, and neither a wrapper nor -failfast says so. Only a pass of the base's test
// files, on either side's code, shows that all of them were reached.
func (r *Record) MayHideLoss() bool {
	c := r.Comparison
	switch {
	case c == nil:
		return true
	case c.AtBase.reachedEveryTest():
		return false
	case c.Files == nil || len(c.Files.Unchecked) > 0:
		return true // some of the base's tests were never tried on this side's code
	case len(c.Files.Tests)+len(c.Files.Harness) == 0:
		return r.Verdict != record.Pass // this side's test files are the base's
	}
	return !c.WithBaseTests.reachedEveryTest()
}

func (b *BaseResult) reachedEveryTest() bool {
	return b != nil && b.Verdict == record.Pass && !b.Partial
}
