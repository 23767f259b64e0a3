package committree

import (
	"context"
	"errors"
	"os"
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

func (f *fixture) graft(glob string) (Graft, error) {
	globs, err := ParseGlobs([]string{glob})
	require.NoError(f, err)
	return f.mustList("HEAD").GraftWorktree(f.Context(), globs, nil, nil)
}

func TestLimitsOfAGraft(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	f := newFixture(t, "save; truncate -s 100M a b c")
	_, err := f.graft("?")
	require.ErrorContains(t, err, "past the limit")

	require.NoError(t, os.MkdirAll(f.checkout+strings.Repeat("/d", maxDepth+1), 0o700))
	_, err = f.graft("none")
	require.ErrorContains(t, err, "nest deeper")
}

func TestAGraftTakesALinkAndNotItsTarget(t *testing.T) {
	f := newFixture(t, "save; echo secret > ../key; mkdir sub; ln -s ../key test_link; touch sub/test_link")
	graft, err := f.graft("./test_link")
	require.NoError(t, err)
	require.Equal(t, 1, graft.Len())
	assert.Equal(t, git.ModeSymlink, graft.files[0].mode)
	assert.Equal(t, "../key", string(graft.files[0].content))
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
