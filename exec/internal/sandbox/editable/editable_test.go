package editable

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPointerIsReadAsPythonReadsIt(t *testing.T) {
	for text, path := range map[string]string{
		"/src/app\r\n":           "/src/app",
		"\ufeff/src/app\n":       "/src/app",
		"# note\n../../src\n":    "/site/../../src",
		"./../../src":            "/site/./../../src",
		`MAP = {"a": "/src/a"}`:  "/src/a",
		"import os; add('/src')": "/src",
	} {
		assert.Contains(t, pathsNamedIn([]byte(text), "/site"), path, "%q", text)
	}
}

// Nothing before a line hides its path.
func FuzzPointer(f *testing.F) {
	f.Add("import sys; sys.path.append('/a\n../b")
	f.Fuzz(func(t *testing.T, before string) {
		paths := pathsNamedIn([]byte("#"+before+"\n/src/app\n"), "/site")
		assert.Contains(t, paths, "/src/app")
		for _, path := range paths {
			assert.True(t, filepath.IsAbs(path), path)
		}
	})
}
