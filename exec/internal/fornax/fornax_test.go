package fornax

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func planOf(body string) (*Plan, error) {
	r, err := Claim{}.decode([]byte(body))
	if err != nil {
		return nil, err
	}
	return r.plan()
}

func found(members string) string { return `{"found": true, ` + members + `}` }

func objects(n int) string { return "[" + strings.Repeat("{},", n-1) + "{}]" }

func TestWhatIsNoPlan(t *testing.T) {
	for _, c := range []struct{ members, complaint string }{
		{`"other": 1`, "no plan"},
		{`"plan": null`, "no plan"},
		{`"plan": []`, "cannot unmarshal"},
		{`"plan": {}, "provenance_rejected": {}`, "cannot unmarshal"},
		{`"plan": {}, "error": "locked"`, "locked"},
		{`"plan": {"candidates": [{}], "unavailable": ` + objects(maxCandidates) + `}`, "1000 candidates"},
		{`"plan": {"candidates": ` + objects(2*maxPlanValues) + `}`, "250000 values"},
		{`"plan": {}, "provenance_rejected": ` + objects(2*maxPlanValues), "250000 values"},
	} {
		_, err := planOf(found(c.members))
		assert.ErrorContains(t, err, c.complaint)
	}
	plan, err := planOf(found(`"provenance_rejected": null, "plan": {"candidates": ` + objects(maxCandidates) + `}`))
	require.NoError(t, err)
	assert.Len(t, plan.Candidates(), maxCandidates)
}

func TestThePortIsANumber(t *testing.T) {
	for _, port := range []string{"x", "65536"} {
		t.Setenv("FORNAX_HTTP_PORT", port)
		_, err := Claim{}.Plan(t.Context(), "balanced")
		assert.ErrorContains(t, err, "which is not a port")
	}
}

func TestRankZeroPicksNoUnrankedCandidate(t *testing.T) {
	_, err := (&Plan{Unranked: []Candidate{{}}}).Pick(0, "")
	assert.Equal(t, record.NoSuchCandidate, record.ResultOf(err).Reason)
}

func TestAProbesNameInTheLog(t *testing.T) {
	assert.Equal(t, "QueryCiStatus", variantName(record.QueryCIStatus))
	const words = 1 << 20
	assert.Equal(t, strings.Repeat("A", words), variantName(record.Probe(strings.Repeat("a_", words))))
}

func TestARowThatFornaxCouldNotRead(t *testing.T) {
	const source = `{"sensor_name": "", "trust_class": "", "collected_at": ""}`
	const extension = `{"schema_version": 2, "provider": "codex", "adapter_version": "", "content_class": "",
		"fields": {}}`
	for whole, readable := range map[string]func(string) bool{source: readableSource, extension: readableExtension} {
		assert.True(t, readable("null"))
		assert.True(t, readable(whole))
		assert.False(t, readable("{"))
		var members map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(whole), &members))
		for name := range members {
			assert.False(t, readable(strings.Replace(whole, name, "other", 1)), name)
		}
	}
}

// FuzzReply holds that the daemon cannot crash us, change the probe that was asked for, or spoil its own log.
func FuzzReply(f *testing.F) {
	f.Add(found(`"provenance_rejected": [{"evidence_id": "a"}], "plan": {"policy_name": "voi", "policy_version": 2,
		"candidates": [{"rank": 1, "request": {"kind": "rerun_test", "required_side_effects": ["network_call"]}}],
		"unavailable": [{"rank": null, "request": {"kind": "human_review", "description": "ask"}}]}`))
	f.Fuzz(func(t *testing.T, body string) {
		plan, err := planOf(body)
		if err != nil {
			return
		}
		picked, err := plan.Pick(1, record.QueryCIStatus)
		require.NoError(t, err)
		require.Equal(t, record.QueryCIStatus, picked.Request.Kind)
		for _, candidate := range plan.Candidates() {
			require.NotContains(t, variantName(candidate.Request.Kind), "_")
			text, err := logEntry(candidate.Request, &document.Record{})
			require.NoError(t, err)
			require.True(t, json.Valid(text))
		}
	})
}
