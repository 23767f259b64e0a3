package gitea

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		glob    string
		matches string
		misses  string
	}{
		{"CI / test (push)", "CI / test (push)", "CI / test push"},
		{"CI*", "CI / a / b", "xCI"},
		{"a.?", "a.é", "axb"},
		{"{lint,test{1,2}}", "test2", "test"},
		{"a,b}", "a,b}", "a"},
		{"job-[0-3]", "job-2", "job-4"},
		{"job-[!0-3]", "job-4", "job-2"},
		{`\*`, "*", "a"},
	} {
		pattern, err := compileGlob(c.glob)
		require.NoError(t, err, c.glob)
		assert.True(t, pattern.MatchString(c.matches), c.glob)
		assert.False(t, pattern.MatchString(c.misses), c.glob)
	}
	for _, glob := range []string{"[a", "{a", `a\`, "[z-a]", strings.Repeat("a", maxGlobLength+1)} {
		_, err := compileGlob(glob)
		assert.Error(t, err, glob)
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("{a,[!b]}*(c)|$")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = compileGlob(text)
		if !utf8.ValidString(text) || len(text) > maxGlobLength/2 {
			return
		}
		escaped := ""
		for _, r := range text {
			escaped += `\` + string(r)
		}
		pattern, err := compileGlob(escaped)
		require.NoError(t, err)
		assert.True(t, pattern.MatchString(text))
		assert.False(t, pattern.MatchString(text+"x"))
	})
}
