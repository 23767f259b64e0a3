package document

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestAnUnsetResultIsNoPass(t *testing.T) {
	r := &Record{Recorded: true}
	r.Conclude(record.Result{})
	assert.Equal(t, record.NotRun, r.Verdict)
	assert.Equal(t, record.ExitUnavailable, r.ExitCode())
}

func TestACheckSucceededOnlyIfEachOfItsNameDid(t *testing.T) {
	for _, state := range CheckStates {
		ci := &CI{Checks: []Check{{Name: "test", State: CheckSuccess}, {Name: "test", State: state}}}
		assert.Equal(t, state == CheckSuccess, ci.Succeeded("test"), state)
	}
}
