package tiers

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/sandbox"
)

func TestAnUnknownTierPreparesNothing(t *testing.T) {
	_, err := Backend("chroot").Prepare(sandbox.View{})
	assert.ErrorIs(t, err, sandbox.ErrRefused)
}
