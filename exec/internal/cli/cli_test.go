package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record/redact"
)

// execute runs a command line in a home that has no config.
func execute(t *testing.T, words ...string) error {
	t.Setenv("FORNAX_HOME", t.TempDir())
	root := (&app{redactor: redact.New(nil)}).root()
	root.SetArgs(words)
	return root.Execute()
}

func TestCommandLinesThatAreRefused(t *testing.T) {
	verify := func(words ...string) []string { return append([]string{"verify", "a.att", "--key=k.pem"}, words...) }
	allowLost := func(n int, pattern string) []string {
		flags := slices.Repeat([]string{"--allow-lost=" + pattern}, n)
		return slices.Concat([]string{"rerun", "--against=HEAD"}, flags, []string{"--", "a"})
	}
	for _, c := range []struct {
		words     []string
		complaint string
	}{
		{strings.Fields("rerun --format junit --json -- a"), "--json and --format junit"},
		{strings.Fields("review --format text --json -- a"), "--json and --format text"},
		{strings.Fields("run triage --format markdown --json"), "--json and --format markdown"},
		{strings.Fields("bisect --good v1 --format text --attest - -- a"), "both need stdout"},
		{strings.Fields("ci --commit HEAD --format junit --attest -"), "both need stdout"},
		{strings.Fields("--claim c --session s --plan --format text"), "--plan makes no record"},
		{verify("--none-lost"), "goes with --against"},
		{verify("--"), "a command after any --"},
		{verify(slices.Repeat([]string{"b.att"}, attest.MaxHosts)...), "limit of 100000 files"},
		{allowLost(maxPatterns+1, "a"), "the limit is 1000 patterns"},
		{allowLost(1, strings.Repeat("a", maxPatternBytes+1)), "the limit is 1000 patterns"},
		{[]string{"log", "tests", strings.Repeat("a", maxTestPattern+1)}, "longer than the limit"},
	} {
		assert.ErrorContains(t, execute(t, c.words...), c.complaint)
	}
}

func TestNoOldAttestationOutlivesAnUnknownRecord(t *testing.T) {
	old := filepath.Join(t.TempDir(), "old.att")
	require.NoError(t, os.WriteFile(old, nil, 0o600))
	require.ErrorIs(t, execute(t, "rerun", "--failed", "last", "--attest", old), errNoLedger)
	assert.NoFileExists(t, old)
}
