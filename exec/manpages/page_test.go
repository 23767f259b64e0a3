package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/cli"
)

func TestPagesKeepValueNamesAndBrackets(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, writePages(cli.Command(), dir))
	require.FileExists(t, filepath.Join(dir, "fornax-acquire-exec-log-verify.1"))
	text, err := os.ReadFile(filepath.Join(dir, "fornax-acquire-exec-rerun.1"))
	require.NoError(t, err)
	for _, want := range []string{
		`rerun [flags] (\-\- ARGV`,
		`\fB\-\-attest\fR \fIFILE\fR`,
		`\fB\-\-json\fR`,
		`\(aqreports/*\&.xml\(aq`,
	} {
		require.Contains(t, string(text), want)
	}
}
