package results

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestClosingCountsOfJavaScriptsRunners(t *testing.T) {
	for output, want := range map[string]record.Reason{
		"Tests:       1 passed, 1 total\nSnapshots:   1 passed, 1 total\n":  record.Passed,
		"Tests:       1 passed, 1 total\nSnapshots:   1 updated, 1 total\n": record.Incomplete,
		"  Snapshots  1 written\n      Tests  1 passed (1)\n":               record.Incomplete,
		"  1 known failure\n  2 tests todo\n":                               record.NoTests,
		"  1 test passed\n  1 uncaught exception\n":                         record.TestsFailed,
		"1 spec, 0 failures\nIncomplete: fit() or fdescribe() was found\n":  record.Incomplete,
		"2 specs, 0 failures, 2 pending specs\n":                            record.NoTests,
		"  Total:     2\n  Passed:    1\n  Skipped:   0\n":                  record.TestsFailed,
	} {
		assert.Equal(t, want, begin(t, newTally(), "make test").prints(output).exits(0).Reason, output)
	}
}

func TestAFileThatNodeCancelsIsNoFailedTest(t *testing.T) {
	tr := begin(t, newTally(), "make test").journals(`{"session":"1","event":"begin","runner":"node"}` + "\n" +
		`{"session":"1","event":"end"}` + "\n")
	result := tr.prints("ℹ tests 1\nℹ cancelled 1\nℹ duration_ms 1\n").exits(0)
	assert.Equal(t, record.Incomplete, result.Reason)
	assert.Zero(t, tr.tally.Tests().Failed)
}
