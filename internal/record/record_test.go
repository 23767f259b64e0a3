package record

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryReasonIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/record.md")
	require.NoError(t, err)
	schema, err := os.ReadFile("../../docs/record.schema.json")
	require.NoError(t, err)
	for _, reason := range slices.Concat(slices.Collect(maps.Values(meanings))...) {
		if reason != Passed && reason != FlakyCulpritFound {
			assert.True(t, strings.Contains(string(page), "`"+string(reason)+"`"), reason)
			assert.True(t, strings.Contains(string(schema), `"`+string(reason)+`"`), reason)
		}
	}
}

func TestAnUnsetResultIsNoPass(t *testing.T) {
	r := &Record{Recorded: true}
	r.Conclude(Result{})
	assert.Equal(t, NotRun, r.Verdict)
	assert.Equal(t, ExitUnavailable, r.ExitCode())
}

func TestRedactedMasksNestedTextAndLeavesTheOriginal(t *testing.T) {
	r := &Record{ID: "id", Steps: []*Record{{Command: &Command{Argv: []string{"secret"}}}}}
	masked := r.Redacted(func(string, int) string { return "x" })
	assert.Equal(t, &Record{ID: "id", Steps: []*Record{{Command: &Command{Argv: []string{"x"}}}}}, masked)
	assert.Equal(t, "secret", r.Steps[0].Command.Argv[0])
}
