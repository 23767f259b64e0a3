package committree

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
)

func TestLimitsOfWhatIsTyped(t *testing.T) {
	f := newFixture(t, "touch x")
	place := fspath.Place{Dir: f.checkout, Checkout: f.checkout}
	_, err := Carried(place, slices.Repeat([]string{"x"}, maxCarried))
	require.NoError(t, err)
	_, err = Carried(place, slices.Repeat([]string{"x"}, maxCarried+1))
	require.ErrorContains(t, err, "limit of 100")

	_, err = ParseGlobs(slices.Repeat([]string{strings.Repeat("x", maxGlob)}, maxGlobs))
	require.NoError(t, err)
	_, err = ParseGlobs(slices.Repeat([]string{"x"}, maxGlobs+1))
	require.ErrorContains(t, err, "limit of 100")
	_, err = ParseGlobs([]string{strings.Repeat("x", maxGlob+1)})
	require.ErrorContains(t, err, "limit of 1024")
}

func TestAGlobWithADotStartsAtTheTop(t *testing.T) {
	globs, err := ParseGlobs([]string{"./checks"})
	require.NoError(t, err)
	assert.True(t, globs.Pick("checks/a"))
	assert.False(t, globs.Pick("sub/checks/a"))
}

func TestAHistoryThatCannotBeWalked(t *testing.T) {
	f := newFixture(t, "save 1; save 2; save 3")
	good := f.mustList("HEAD~2").Commit()
	bad := f.mustList("HEAD").Commit()
	stop := errors.New("stop")
	stopped, cancel := context.WithCancelCause(t.Context())
	cancel(stop)
	_, err := f.repository.FirstParents(stopped, good, bad)
	require.ErrorIs(t, err, stop)

	bad.Parents = []git.Hash{git.Hash(strings.Repeat("1", 40))}
	_, err = f.repository.FirstParents(t.Context(), good, bad)
	assert.Equal(t, record.UnknownCommit, record.ResultOf(err).Reason)
}

func TestAPointerWithAnExtensionIsRefused(t *testing.T) {
	const pointer = `sum=$(printf %064d 0); echo '*.bin filter=lfs' > .gitattributes
		printf 'version https://git-lfs.github.com/spec/v1\n' > a.bin
		printf 'ext-0-zip sha256:%s\noid sha256:%s\nsize 1\n' $sum $sum >> a.bin; save`
	refusals{pointer: {record.TreeUnavailable, "with an extension"}}.check(t)
}
