package results

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// The real runners are in tests/harnesses_test.go. This is what a pipe or a script can make of their output.
func TestOutputThatDoesNotAddUp(t *testing.T) {
	const (
		mesonPass    = "1/2 p:a OK 0.01s\n"
		nextestPass  = "    Starting 2 tests across 1 binary\n        PASS [   0.001s] p a\n"
		ginkgoPass   = ginkgoBanner + "S\n" + ginkgoRule + "\na\n/a.go:1\n• [0.001 seconds]\n" + ginkgoRule + "\n"
		automakeEnds = "Testsuite summary for p\n# TOTAL: 1\n# PASS:  1\n# ERROR: 0\n"
	)
	for _, c := range []struct {
		about, output string
		reason        record.Reason
	}{
		{"chatter", "PASS: a\nERROR: b\n3 tests passed\n1/2 done\nDONE building\n[1] a\n", record.Passed},
		{"meson is cut off", mesonPass, record.Incomplete},
		{"meson stops early", mesonPass + "Ok:     1\nFail:   0\n", record.Incomplete},
		{"meson lists too many", mesonPass + mesonPass + "Ok:     1\nSkipped: 1\n", record.Incomplete},
		{"only meson's summary", "Ok:     1\nFail:   1\n", record.TestsFailed},
		{"nextest is cut off", nextestPass, record.Incomplete},
		{"nextest stops early", nextestPass + "     Summary [ 1s] 1/2 tests run: 1 passed\n", record.Incomplete},
		{"only nextest's summary", "     Summary [ 1s] 2 tests run: 1 passed, 1 timed out\n", record.TestsFailed},
		{"Ginkgo is cut off", ginkgoPass, record.Incomplete},
		{
			"Ginkgo fails for no spec", ginkgoPass + "FAIL! -- 1 Passed | 0 Failed | 1 Pending | 0 Skipped\n",
			record.Incomplete,
		},
		{"only Ginkgo's summary", "FAIL! -- 1 Passed | 1 Failed | 0 Pending | 0 Skipped\n", record.TestsFailed},
		{"only Ginkgo's last line", ginkgoFailed + "\n", record.Incomplete},
		{"a succinct focus", "[1] S - 1/2 specs •S SUCCESS! 1ms PASS | FOCUSED\n", record.Incomplete},
		{"automake is cut off", "make  check-TESTS\nPASS: a\n", record.Incomplete},
		{"automake lists too few", automakeEnds, record.Incomplete},
		{"only automake's counts", "# TOTAL: 2\n# PASS:  1\n# FAIL:  1\n# ERROR: 0\n", record.Incomplete},
		{"only gotestsum's summary", "DONE 2 tests, 1 failure in 1s\n", record.TestsFailed},
		{"gotestsum has errors", "DONE 2 tests, 1 error in 1s\n", record.Incomplete},
	} {
		assert.Equal(t, c.reason, inMemory(t, "make test").prints(c.output).exits(0).Reason, c.about)
	}
}
