package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyADiagnosisVariesARunAndOnlyInFixedWays(t *testing.T) {
	s := newScene(t)
	admitted := s.admit(rule("check"), "check")
	facts := Facts{Trees: []TreeFacts{{}}, Narrows: true}
	inUTC := LaunchID{Conditions: Conditions{TimeZone: "UTC"}}
	_, err := s.planWith(admitted, facts).Launch(inUTC)
	require.ErrorContains(t, err, "such conditions")

	facts.Varies = true
	plan := s.planWith(admitted, facts)
	launch, err := plan.Launch(inUTC)
	require.NoError(t, err)
	assert.Equal(t, "UTC", launch.Env["TZ"])
	assert.NotContains(t, plan.Terms().Command.Env, "TZ")
	for _, conditions := range []Conditions{{TimeZone: ":/etc/shadow"}, {Seed: "1 -exec=sh"}} {
		_, err := plan.Launch(LaunchID{Conditions: conditions})
		assert.ErrorContains(t, err, "such conditions")
	}
}
