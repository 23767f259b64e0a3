package attempt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func TestEvidenceNeverTellsAnotherStory(t *testing.T) {
	rerun := func(reason record.Reason, exitCode int) *document.Record {
		r := &document.Record{Probe: record.RerunTest, Command: &document.Command{}}
		r.Conclude(record.Result{Reason: reason})
		r.Runs = []record.Run{{Verdict: r.Verdict, ExitCode: &exitCode}}
		return r
	}
	assert.Equal(t, 0, evidenceOf(rerun(record.Passed, 0), "", "").Payload.ExitCode)
	assert.Equal(t, 1, evidenceOf(rerun(record.TestsFailed, 1), "", "").Payload.ExitCode)
	narrowed := rerun(record.Passed, 0)
	narrowed.Command.Only = []record.Masked{"a"}
	for name, r := range map[string]*document.Record{
		"a failure that exited 0":    rerun(record.TestsFailed, 0),
		"too few tests":              rerun(record.TooFewTests, 0),
		"missing dependencies":       rerun(record.DependenciesMissing, 1),
		"a pass of only a few tests": narrowed,
	} {
		assert.Nil(t, evidenceOf(r, "", ""), name)
	}
}
