package home

import (
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStrangersFileIsNotTrusted(t *testing.T) {
	files := fstest.MapFS{"config.toml": {Mode: 0o600, Sys: &syscall.Stat_t{Uid: 54321}}}
	info, err := files.Stat("config.toml")
	require.NoError(t, err)
	assert.ErrorContains(t, Trusted("config.toml", info), "belongs to uid 54321")
}
