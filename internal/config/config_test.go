package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/roots"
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
allowed_commands = ["cargo  test"]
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
	for text, cause := range map[string]string{
		`experiment.allowed_side_effects = ["spawn"]`:                                   `"spawn" is not one of`,
		`acquisition.allowed_roots = ["src"]`:                                           "not an absolute path",
		`acquisition_exec.pass_env = ["gh_token"]`:                                      "never be passed",
		`acquisition_exec.Sandbox = "off"`:                                              "lower case",
		`acquisition_exec.github_api_url = "http://ghe.example"`:                        "https",
		`acquisition_exec.allowed_ci_repos = ["a/.."]`:                                  "OWNER/NAME",
		`acquisition_exec.ci_sources = []`:                                              "at least one",
		`acquisition_exec.approval.provider = "command"`:                                "approval.command",
		`acquisition_exec.approval.timeout = 30`:                                        "timeout",
		`acquisition_exec.rule = [{reason="r", argv=["a"], netwrk=true}]`:               "netwrk",
		`acquisition_exec.rule = [{reason="r", argv=["a"], pass_env=["GITHUB_TOKEN"]}]`: "never be passed",
		"# caf\xe9":                          "UTF-8",
		"a = " + strings.Repeat("[", 10_000): "nested deeper",
	} {
		_, err := Parse("/h", []byte(text))
		assert.ErrorContains(t, err, cause)
	}
}

func TestGrantKeepsWhatIsThere(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	c, err := Parse("/h", []byte(shared))
	require.NoError(t, err)
	want := Wanted{Roots: []string{"/srv/\"quoted\"\n"}, Rules: grants.Presets()[0].Rules, CIRepos: []string{"a/b"}}
	text, err := c.Grant(want)
	require.NoError(t, err)
	assert.Contains(t, text, "# Fornax's own\n[sensors]")
	assert.Contains(t, text, "# why")
	merged, err := Parse("/h", []byte(text))
	require.NoError(t, err)
	assert.Equal(t, []policy.Effect{policy.NetworkCall, policy.ProcessSpawn}, merged.Policy.Allowed)
	assert.Equal(t, roots.Roots{"/home/op/códe", want.Roots[0]}, merged.Roots)
	assert.False(t, merged.Grants.Rules[0].Network)

	again, err := merged.Grant(want)
	require.NoError(t, err)
	assert.Equal(t, text, again)
	want.Network = true
	again, err = merged.Grant(want)
	require.NoError(t, err)
	assert.Contains(t, again, "network = true")
}
