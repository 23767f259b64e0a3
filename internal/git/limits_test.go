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

func TestAPatchThatClaimsAHugeFileIsRefusedByTheLimit(t *testing.T) {
	patch, err := ParsePatch([]byte("diff --git a/b b/b\nnew file mode 100644\n" +
		"GIT binary patch\nliteral 300000000\nHcmV?d00001\n\n"))
	require.NoError(t, err)
	_, err = after(t, "").Apply(t.Context(), patch)
	assert.ErrorContains(t, err, "larger than the limit of 128 MiB")
}
