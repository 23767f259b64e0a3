package results

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestAnExitCodeThatHidesARunnersProvesNothing(t *testing.T) {
	for makefile, want := range map[string]record.Reason{
		"test:\n\tA=b pytest >/dev/null 2>&1 || true":                    record.Incomplete,
		"test:\n\tcd a && go test ./... 2>&1 | wc -l":                    record.Incomplete,
		"test:\r\n\t@-cargo test \\\r\n\t\t> log\r\n":                    record.Incomplete,
		"test:\n\trspec > log; echo over":                                record.Incomplete,
		"test: lint unit # all\nunit: test\n\tbats t | wc":               record.Incomplete,
		"test:\n\t$(MAKE) -s unit\nunit e2e:\n\tuv run pytest | wc":      record.Incomplete,
		"test:\n\tset -o pipefail; pytest | wc || true":                  record.Incomplete,
		"test:\n\tpytest > log 2>&1":                                     record.Passed,
		"test:\n\tpytest > log && echo fine":                             record.Passed,
		"test:\n\tpytest > log || { cat log; exit 1; }":                  record.Passed,
		"test:\n\tset -o pipefail; pytest | wc":                          record.Passed,
		"test:\n\tset -e; pytest > log; echo fine":                       record.Passed,
		"test:\n\tif true; then true; pytest > log; fi":                  record.Passed,
		"test:\n\tpytest --version | wc\n\t# pytest | wc\n\techo a | wc": record.Passed,
		"test:\n\t./check\nother:\n\tpytest | wc":                        record.Passed,
	} {
		result := begin(t, newTally(), "make test").leaves("Makefile", makefile).exits(0)
		assert.Equal(t, want, result.Reason, makefile)
	}
	script := begin(t, newTally(), "./check").leaves("check", "#!/bin/bash\npytest > log || :\n")
	assert.Contains(t, script.exits(0).Message, "hides the exit code of pytest")
}

func TestAClosingLineAloneIsRead(t *testing.T) {
	for closing, want := range map[string]record.Reason{
		"1 failed, 2 passed in 0.12s":                                  record.TestsFailed,
		"3 examples, 1 failure, 1 pending":                             record.TestsFailed,
		"Tests: 3, Assertions: 1, Errors: 2.":                          record.TestsFailed,
		"0 examples, 0 failures, 1 error occurred outside of examples": record.BuildFailed,
		"FAIL":                           record.Incomplete,
		"FAILED (failures=1, skipped=2)": record.Incomplete,
		"test result: FAILED. 0 passed; 1 failed;": record.Incomplete,
		"Result: FAIL":               record.Incomplete,
		"Errors while running CTest": record.Incomplete,
		"[INFO] BUILD FAILURE":       record.Incomplete,
		"BUILD FAILED in 3s":         record.Incomplete,
		"FAILED to reach the mirror": record.Passed,
	} {
		result := begin(t, newTally(), "make test").prints(goPasses + closing + "\n").exits(0)
		assert.Equal(t, want, result.Reason, closing)
	}
	chatter := begin(t, newTally(), "make test").prints("3 files copied in 0.1s\n")
	assert.Equal(t, record.Passed, chatter.exits(0).Reason)
}
