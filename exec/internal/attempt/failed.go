package attempt

import (
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// narrowToFailures asks for only the tests that failed in an earlier record. What the request leaves
// open, its command and its directory, comes from that record and passes the gates like any other.
func narrowToFailures(request gate.Request, earlier *document.Record) (gate.Request, error) {
	if earlier.Command == nil || earlier.Tests == nil {
		return gate.Request{}, record.Because(record.BadSelection, "record %s has no results of tests", earlier.ID).
			Try("give the ID of a rerun whose tests were counted; for a sequence, that of its step")
	}
	if slices.Contains(earlier.Pruned, document.Names) {
		return gate.Request{}, record.Because(record.BadSelection,
			"the names of the tests in record %s were pruned", earlier.ID).Try("rerun the whole command")
	}
	for _, test := range earlier.Tests.Cases {
		if test.Status == record.CaseFailed || test.Status == record.CaseFlaky {
			request.Only = append(request.Only, identityOf(test))
		}
	}
	failures := earlier.Tests.Failed + earlier.Tests.Flaky
	switch {
	case failures == 0:
		return gate.Request{}, record.Because(record.BadSelection, "no test failed in record %s", earlier.ID)
	case len(request.Only) < failures:
		return gate.Request{}, record.Because(record.BadSelection,
			"record %s names only %d of its %d failures", earlier.ID, len(request.Only), failures).
			Try("rerun the whole command")
	}

	if request.Dir == "" {
		request.Dir = earlier.Command.Cwd
	}
	if request.Argv != nil {
		return request, nil
	}
	masked := func(word string) bool { return strings.Contains(word, redact.Mask) }
	if slices.ContainsFunc(earlier.Command.Argv, masked) {
		return gate.Request{}, record.Because(record.BadSelection,
			"the command in record %s held a secret, which was not stored", earlier.ID).
			Try("give the command again, after --")
	}
	request.Argv = earlier.Command.Argv
	if request.JUnit == "" {
		request.JUnit = earlier.Command.JUnit
	}
	return request, nil
}

// identityOf leaves out how the test went.
func identityOf(test record.Case) record.Case {
	test.DurationMS = nil
	test.Excerpt = ""
	test.Message = ""
	test.RerunArgs = nil
	return test
}
