package toolchain

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichScriptsAreRead(t *testing.T) {
	const line = "PYTHONPATH ?= src\n"
	files := fstest.MapFS{
		"common.mk":      {Data: []byte(line)},
		"a/Makefile":     {Data: []byte("include ../common.mk\n")},
		"b/build.gradle": {},
		"pipe":           {Data: []byte(line), Mode: fs.ModeNamedPipe},
		"large":          {Data: []byte(line + strings.Repeat("#", maxFileSize))},
	}
	found := Scripts{Defaults: []string{"PYTHONPATH"}}
	for _, c := range []struct {
		command, dir string
		want         Scripts
	}{
		{"make -f common.mk", ".", found},
		{"make", "a", found},
		{"make", "b", Scripts{Gradle: true}},
		{"sh -c gradle", ".", Scripts{Gradle: true}},
		{"make -f pipe", ".", Scripts{}},
		{"make -f large", ".", Scripts{}},
		{"make -f /common.mk", ".", Scripts{}},
		{"make -f ../common.mk", ".", Scripts{}},
		{"pytest common.mk", ".", Scripts{}},
	} {
		assert.Equal(t, c.want, ReadScripts(strings.Fields(c.command), files, c.dir), "%s in %s", c.command, c.dir)
	}
}

func TestAPlaceholderForTheReportsStaysWhole(t *testing.T) {
	const placeholder = "\x00reports\x00"
	planned, err := Instrument(Command{Argv: []string{"make"}, Reports: placeholder})
	require.NoError(t, err)
	direct, err := Instrument(Command{Argv: []string{"make"}, Reports: "/a b"})
	require.NoError(t, err)
	require.NotEmpty(t, direct.Env)
	for name, value := range direct.Env {
		assert.Equal(t, value, strings.ReplaceAll(planned.Env[name], placeholder, "/a b"), name)
	}
}
