package attempt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestEvidenceNeverTellsAnotherStory(t *testing.T) {
	rerun := func(reason record.Reason, exitCode int) *record.Record {
		r := &record.Record{Probe: record.RerunTest, Command: &record.Command{}}
		r.Conclude(record.Result{Reason: reason})
		r.Runs = []record.Run{{Verdict: r.Verdict, ExitCode: &exitCode}}
		return r
	}
	assert.Equal(t, 0, evidenceOf(rerun(record.Passed, 0), "", "").Payload.ExitCode)
	assert.Equal(t, 1, evidenceOf(rerun(record.TestsFailed, 1), "", "").Payload.ExitCode)
	narrowed := rerun(record.Passed, 0)
	narrowed.Command.Only = []record.Masked{"a"}
	for name, r := range map[string]*record.Record{
		"a failure that exited 0":    rerun(record.TestsFailed, 0),
		"too few tests":              rerun(record.TooFewTests, 0),
		"missing dependencies":       rerun(record.DependenciesMissing, 1),
		"a pass of only a few tests": narrowed,
	} {
		assert.Nil(t, evidenceOf(r, "", ""), name)
	}
}
