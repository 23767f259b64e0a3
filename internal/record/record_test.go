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

func TestEvidenceNeverTellsAnotherStory(t *testing.T) {
	rerun := func(reason Reason, exitCode int) *Record {
		r := &Record{Probe: RerunTest, Command: &Command{}}
		r.Conclude(Result{Reason: reason})
		r.Runs = []Run{{Verdict: r.Verdict, ExitCode: &exitCode}}
		return r
	}
	assert.Equal(t, 0, rerun(Passed, 0).AsEvidence("", "").Payload.ExitCode)
	assert.Equal(t, 1, rerun(TestsFailed, 1).AsEvidence("", "").Payload.ExitCode)
	narrowed := rerun(Passed, 0)
	narrowed.Command.Only = []Masked{"a"}
	for name, r := range map[string]*Record{
		"a failure that exited 0":    rerun(TestsFailed, 0),
		"too few tests":              rerun(TooFewTests, 0),
		"missing dependencies":       rerun(DependenciesMissing, 1),
		"a pass of only a few tests": narrowed,
	} {
		assert.Nil(t, r.AsEvidence("", ""), name)
	}
}

func TestACheckSucceededOnlyIfEachOfItsNameDid(t *testing.T) {
	for _, state := range CheckStates {
		ci := &CI{Checks: []Check{{Name: "test", State: CheckSuccess}, {Name: "test", State: state}}}
		assert.Equal(t, state == CheckSuccess, ci.Succeeded("test"), state)
	}
}

func TestANonceIsShortAndPlain(t *testing.T) {
	_, err := ParseNonce(strings.Repeat("a", maxNonce))
	require.NoError(t, err)
	for _, text := range []string{"", "a b", strings.Repeat("a", maxNonce+1)} {
		_, err := ParseNonce(text)
		assert.Error(t, err, text)
	}
}
