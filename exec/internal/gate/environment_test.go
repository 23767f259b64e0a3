package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStepThatFetchesOrKeepsGetsOurVariablesUnlessTheConfigSetsThem(t *testing.T) {
	for keys, want := range map[string]string{
		"":             "",
		"fetch = true": "0",
		"keep = true":  "0",
		"fetch = true\nenv = {COREPACK_ENV_FILE = 'mine'}": "mine",
	} {
		s := newScene(t)
		s.env["COREPACK_ENV_FILE"] = "the host's"
		admitted := s.admit(rule("check")+step+keys, "check")
		variant := s.planWith(admitted, Facts{Trees: []TreeFacts{{Steps: []int{0}}}}).Variants()[0]
		assert.Equal(t, want, variant.Prepare[0].Env["COREPACK_ENV_FILE"], keys)
		assert.NotContains(t, variant.Command.Env, "COREPACK_ENV_FILE")
	}
}
