package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAnswerPastTheLimitIsNamed(t *testing.T) {
	git := &cannedGit{reply: strings.Repeat("a", maxOutput+1)}
	_, err := git.open(t).Tags(t.Context())
	assert.EqualError(t, err, `git's answer for "tags" cannot be read: larger than the limit of 64 MiB`)
}

func TestAPatchThatInflatesPastTheLimitIsRefusedBeforeGitStarts(t *testing.T) {
	const half = "diff --git a/b b/b\nGIT binary patch\nliteral 134217728\n"
	_, err := ParsePatch([]byte(half + half))
	require.NoError(t, err)
	for _, more := range []string{"literal 1", "delta  +1", "literal 99999999999999999999"} {
		_, err = ParsePatch([]byte(half + half + more))
		assert.ErrorContains(t, err, "limit of 256 MiB", more)
	}
}

func TestAPatchThatClaimsAHugeFileIsRefusedByTheLimit(t *testing.T) {
	patch, err := ParsePatch([]byte("diff --git a/b b/b\nnew file mode 100644\n" +
		"GIT binary patch\nliteral 200000000\nHcmV?d00001\n\n"))
	require.NoError(t, err)
	_, err = after(t, "").Apply(t.Context(), patch)
	assert.ErrorContains(t, err, "larger than the limit of 128 MiB")
}
