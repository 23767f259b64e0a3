package safedir

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/environ"
)

func TestSafeDirectories(t *testing.T) {
	for config, want := range map[string][]string{
		"[safe]\ndirectory = *":                                      {"*"},
		"[Safe]\r\n\tDirectory = \"/src/app\" ; ours\r\n":            {"/src/app"},
		"\xef\xbb\xbf[safe]\ndirectory = /src/*":                     {"/src/*"},
		"[safe]\ndirectory = /src\ndirectory = /src/app/module":      {"/src/app/module"},
		"[safe]\ndirectory = *\ndirectory =\n":                       nil,
		"[include]\npath = ~/.gitconfig\npath = .gitconfig":          nil,
		"[alias]\nx = \"!f() { a \\\n b; }\"\n[safe]\ndirectory = *": {"*"},
	} {
		home := t.TempDir()
		require.NoError(t, os.WriteFile(home+"/.gitconfig", []byte(config), 0o600))
		assert.ElementsMatch(t, want, covering("/src/app", environ.Env{"HOME": home}), config)
	}
}
