package input

import (
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAVariablesNameMayHaveCapitals(t *testing.T) {
	var file struct {
		Rule []struct {
			Name string            `toml:"name"`
			Env  map[string]string `toml:"env"`
		} `toml:"rule"`
	}
	parse := func(text string) error { return TOML([]byte(text), &file, func(toml.Key) bool { return true }) }
	require.NoError(t, parse("[[rule]]\nenv = { CGO_ENABLED = '0' }"))
	assert.Equal(t, map[string]string{"CGO_ENABLED": "0"}, file.Rule[0].Env)
	assert.ErrorContains(t, parse("[[rule]]\nName = 'a'"), "keys are lower case")
}
