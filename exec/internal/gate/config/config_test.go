package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/roots"
)

const shared = `# Fornax's own
[sensors]
disabled = ["x"]
[experiment]
allowed_side_effects = [
  "network_call", # why
]
[acquisition]
allowed_roots = ["~/códe/"]
[acquisition_exec]
allowed_commands = ["cargo  test", " "]
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shared)
	require.NoError(t, err)
	for _, text := range []string{shared, "\uFEFF" + shared, strings.ReplaceAll(shared, "\n", "\r\n\r\n"), utf16} {
		c, err := Parse("/h", []byte(text))
		require.NoError(t, err)
		assert.Equal(t, roots.Roots{"/home/op/códe"}, c.Roots)
		assert.Equal(t, [][]string{{"cargo", "test"}}, c.Grants.Prefixes)
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	rule := func(keys string) string { return `acquisition_exec.rule = [{reason="r", argv=["a"], ` + keys + `}]` }
	step := func(keys string) string { return rule(`prepare=[{argv=["b"], ` + keys + `}]`) }
	for _, c := range []struct{ text, cause string }{
		{`experiment.allowed_side_effects = ["spawn"]`, `"spawn" is not one of`},
		{`acquisition.allowed_roots = ["src"]`, "not an absolute path"},
		{`acquisition_exec.pass_env = ["gh_token"]`, "never be passed"},
		{`acquisition_exec.Sandbox = "off"`, "lower case"},
		{`acquisition_exec.github_api_url = "http://ghe.example"`, "https"},
		{`acquisition_exec.allowed_ci_repos = ["a/.."]`, "OWNER/NAME"},
		{`acquisition_exec.ci_sources = []`, "at least one"},
		{`acquisition_exec.approval.provider = "command"`, "approval.command"},
		{`acquisition_exec.approval.timeout = 30`, "timeout"},
		{`acquisition_exec.github_api_url = "https://ghe.example/?a"`, "no user, query or fragment"},
		{rule(`roots=[]`), "the list is empty"},
		{rule(`write_tree=true, copy_tree=true`), "gives the real checkout"},
		{rule(`host_ports=[80, 80]`), "different ports"},
		{rule(`path=["../bin"]`), "not a directory in the checkout"},
		{rule(`env={A="\u0000"}`), "has a NUL"},
		{rule(`min_tests=-1`), "below zero"},
		{rule(`flags=["x"]`), "does not start with -"},
		{rule(`pass_env=["A*"]`), "not a variable's name"},
		{step(`mentions=["x"]`), "mentions needs when"},
		{step(`env={"A=B"="x"}`), "is not a variable"},
		{rule(`netwrk=true`), "netwrk"},
		{rule(`pass_env=["GITHUB_TOKEN"]`), "never be passed"},
		{step(`hosts=["https://a.example/"]`), "leave out the scheme"},
		{step(`hosts=["*"]`), "not an address"},
		{step(`hosts=["a.*.example"]`), "not an address"},
		{step(`private_hosts=["a.example:0"]`), "no port from 1"},
		{step(`hosts=[` + strings.Repeat(`"a",`, grants.MaxHosts+1) + `]`), "limit of 256"},
		{step(`when=["../x"]`), "stays in the checkout"},
		{step(`warm=true`), "needs keep"},
		{step(`script="stepscript.go"`), "is not one of"},
		{step(`env={GH_TOKEN="x"}`), "never be given"},
		{rule(`prepare=[` + strings.Repeat(`{argv=["b"]},`, grants.MaxSteps+1) + `]`), "limit of 32"},
		{"# caf\xe9", "UTF-8"},
		{"a = " + strings.Repeat("[", 10_000), "nested deeper"},
	} {
		_, err := Parse("/h", []byte(c.text))
		assert.ErrorContains(t, err, c.cause)
	}
}
