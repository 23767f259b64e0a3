package attest

import (
	"encoding/json"
	"errors"
	"fmt"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// ErrNoTestResult is returned for a record that in-toto's test-result predicate would misstate.
var ErrNoTestResult = errors.New("a test-result is only for counted tests on a clean commit")

// A testResult is in-toto's test-result predicate, version 0.1.
type testResult struct {
	Result        string          `json:"result"`
	Configuration []configuration `json:"configuration"`
	Passed        []record.Masked `json:"passedTests,omitzero"`
	Warned        []record.Masked `json:"warnedTests"`
	Failed        []record.Masked `json:"failedTests"`
}

// A configuration is an in-toto resource descriptor. Ours holds the record, which says what ran and how.
type configuration struct {
	Name        string `json:"name"`
	URI         string `json:"uri"`
	Annotations struct {
		Record *document.Record `json:"record"`
	} `json:"annotations"`
}

func testResultOf(r *document.Record, carry []string) (json.RawMessage, error) {
	if obstacle := testResultObstacle(r); obstacle != "" {
		return nil, fmt.Errorf("%w, and %s", ErrNoTestResult, obstacle)
	}
	if err := CheckIgnored(r, carry); err != nil {
		return nil, fmt.Errorf("%w, and %w", ErrNoTestResult, err)
	}
	ran := configuration{Name: "record", URI: "urn:uuid:" + string(r.ID)}
	ran.Annotations.Record = withoutOutput(r)
	result := testResult{
		// A flaky verdict is FAILED too, since readers may take WARNED for a pass.
		Result:        "FAILED",
		Configuration: []configuration{ran},
		Warned:        namesWith(record.CaseFlaky, r.Tests),
		Failed:        namesWith(record.CaseFailed, r.Tests),
	}
	if r.Verdict == record.Pass {
		result.Result = "PASSED"
	}
	// A part of the list would read as the whole.
	if passed := namesWith(record.CasePassed, r.Tests); len(passed) == r.Tests.Passed {
		result.Passed = passed
	}
	return termtext.JSON(result)
}

func testResultObstacle(r *document.Record) string {
	switch {
	case !r.Probe.TestsOneTree():
		return fmt.Sprintf("this record's probe is %s", r.Probe)
	case r.Verdict == record.NotRun || r.Verdict == record.Inconclusive:
		return fmt.Sprintf("it has no word for this record's verdict, %s", r.Verdict)
	case !counted(r):
		return "no tests were counted in this record"
	case r.Narrowed():
		return "this record ran only some of its command's tests"
	case r.Subject.Combined():
		return fmt.Sprintf("this record is of a %s", r.Subject.Source)
	case r.ProvenCommit() == "":
		return "this record's tree was not known to be a clean commit"
	}
	return ""
}

func namesWith(status record.Status, tests *record.Tests) []record.Masked {
	names := []record.Masked{}
	for _, test := range tests.Cases {
		if test.Status == status {
			names = append(names, test.Name)
		}
	}
	return names
}

// counted reports whether tests stand behind a verdict. A record from before there was a basis has only its counts.
func counted(r *document.Record) bool {
	return r.Basis != record.BasisExitCode && r.Tests != nil && r.Tests.Total() > r.Tests.Skipped
}
