package prepare

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

func TestAFailedStepSaysItsCause(t *testing.T) {
	for _, c := range []struct{ before, cause, after string }{
		{"Traceback (most recent call last):\n  File x\n", "tomllib.TOMLDecodeError: Invalid value", "\n"},
		{"WARNING: old pip\n", "ERROR: No matching distribution found for nosuch", "\r\nsee the log\r\n"},
		{"npm error code ETARGET\n", "npm error notarget No matching version", "\nnpm error A complete log is in x"},
		{"cc -c x.c\n", "x.c:1:1: error: no", "\n1 | no\nmake: *** [Makefile:2: all] Error 1\n"},
		{"-- Could NOT find Doxygen\nCMake Error at a:3 (message):\n  ", "Could NOT find ZLIB", "\n-- incomplete"},
		{"reading\n", "reading pyproject.toml takes Python 3.11, or pip", "\n\n"},
	} {
		output := c.before + c.cause + c.after
		ended := Ended{Step: grants.Step{Argv: []string{"x"}}, Failure: "exited 1", Output: output}
		assert.Equal(t, "the prepare step `x` exited 1: "+c.cause, ended.Result().Message)
	}
	assert.Empty(t, cause(" \n"))
	assert.Less(t, len(cause(strings.Repeat("x", 9999))), 2*maxCause)
}

// A step that has a hint of its own is not put down to an earlier one that had no hosts.
func TestWhatNoHostWouldMendHasItsOwnHint(t *testing.T) {
	for output, want := range map[string]string{
		"CMake Error\n  Could NOT find ZLIB": "install that",
		"x.go:3:2: missing go.sum entry":     "go mod tidy",
	} {
		hint := Ended{Step: grants.Step{Argv: []string{"x"}}, Failure: "exited 1", Output: output}.Result().Hint
		assert.Contains(t, hint, want)
		assert.NotContains(t, hint, "host")
	}
}
