package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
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

func gitLabAt(host string, repos ...string) config.Forge {
	return config.Forge{Kind: record.GitLab, APIURL: "https://" + host + "/api/v4", Repos: repos}
}

func goRules() []grants.Entry { return []grants.Entry{{Preset: "go"}} }

// granted returns the config of text with each of wants added in turn.
func granted(t *testing.T, text string, wants ...Wanted) *config.Config {
	t.Helper()
	c, err := config.Parse("/h", []byte(text))
	require.NoError(t, err)
	for _, want := range wants {
		result, err := Grant(c, want)
		require.NoError(t, err)
		assert.Equal(t, result.Text != string(c.Text), len(result.Changes) > 0)
		c, err = config.Parse("/h", []byte(result.Text))
		require.NoError(t, err)
	}
	return c
}

func TestGrantKeepsWhatIsThere(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	want := Wanted{Roots: []string{"/srv/\"quoted\"\n"}, Entries: goRules(), CIRepos: []string{"a/b"}}
	merged := granted(t, shared, want)
	text := string(merged.Text)
	for line := range strings.Lines(shared) {
		if !strings.HasPrefix(line, "allowed_roots") {
			assert.Contains(t, text, line)
		}
	}
	assert.Contains(t, text, `allowed_roots = ["~/códe/", `)
	assert.Equal(t, []policy.Effect{policy.NetworkCall, policy.ProcessSpawn}, merged.Policy.Allowed)
	assert.Equal(t, roots.Roots{"/home/op/códe", want.Roots[0]}, merged.Roots)
	assert.False(t, merged.Grants.Rules[0].Network)

	assert.Equal(t, text, string(granted(t, text, want).Text))
	want.Network = true
	assert.True(t, granted(t, text, want).Grants.Rules[0].Network)
}

func TestGrantKeepsFornaxsDefaultEffect(t *testing.T) {
	c := granted(t, "# empty\n", Wanted{CIRepos: []string{"a/b"}})
	assert.Equal(t, []policy.Effect{policy.WorktreeMutation, policy.NetworkCall}, c.Policy.Allowed)
}

func TestAPresetIsWhatItIsSpelledOutAs(t *testing.T) {
	for _, preset := range toolchain.Presets() {
		text, err := SpellOut(preset.Name)
		require.NoError(t, err)
		spelled := granted(t, text).Grants
		named := granted(t, fmt.Sprintf("[[acquisition_exec.rule]]\npreset = %q", preset.Name)).Grants
		for i := range spelled.Rules {
			spelled.Rules[i].Entry = 0
		}
		// As text, an empty list and none are the same.
		assert.Equal(t, fmt.Sprintf("%+v", named), fmt.Sprintf("%+v", spelled))
		assert.Empty(t, risksOf(named))
	}
}

func TestThreePresetsAreAFewLines(t *testing.T) {
	entries := []grants.Entry{{Preset: "go"}, {Preset: "pytest"}, {Preset: "npm"}}
	c := granted(t, "#", Wanted{Roots: []string{"/a"}, Entries: entries, Hosts: []string{"a.example"}})
	assert.LessOrEqual(t, strings.Count(string(c.Text), "\n"), 25)
	for _, rule := range c.Grants.Rules {
		assert.Equal(t, []string{"/a"}, rule.Roots)
	}
}

func TestNoStepThatRunsTheCheckoutComesBeforeAKeptOrFetchingOne(t *testing.T) {
	const rule = "[[acquisition_exec.rule]]\nreason = 'r'\nargv = ['make']\nfetch_hosts = ['a.example']\n"
	steps := granted(t, rule+"steps_of = ['maven', 'npm', 'pytest', 'cargo', 'go']").Grants.Rules[0].Prepare
	mayHaveRunCode := false
	for _, step := range steps {
		isGuarded := step.Keep || len(step.Hosts) > 0 && !step.RunsCheckout()
		assert.False(t, isGuarded && mayHaveRunCode, step.Argv)
		assert.Equal(t, step.Fetch, len(step.Hosts) > 0)
		assert.Empty(t, step.CommandWords)
		mayHaveRunCode = mayHaveRunCode || !isGuarded
	}
	assert.True(t, mayHaveRunCode)
}

func TestABadEntryIsRefused(t *testing.T) {
	for keys, cause := range map[string]string{
		"preset = 'og'":                              `no preset "og"`,
		"preset = 'go'\nargv = ['go']":               "takes no argv",
		"preset = 'go'\nsteps_of = ['x']":            "steps_of: there is no",
		"preset = 'go'\nfetch_hosts = ['http://a/']": "leave out the scheme",
		"preset = 'go'\nroots = []":                  "the list is empty",
	} {
		_, err := config.Parse("/h", []byte("[[acquisition_exec.rule]]\n"+keys))
		assert.ErrorContains(t, err, cause)
	}
}

func TestOneProjectsPermissionsStayItsOwn(t *testing.T) {
	first := Wanted{Roots: []string{"/a"}, Entries: goRules(), Hosts: []string{"a.example"}}
	second := Wanted{Roots: []string{"/b"}, Entries: goRules()}
	host := Wanted{Around: []string{"/b/sub"}, Hosts: []string{"b.example"}}
	named := Wanted{RuleNames: []string{"go-test"}, PrivateHosts: []string{"c.example"}}
	rules := granted(t, "#", first, second, host, named, second, Wanted{Roots: []string{"/c"}}).Grants.Rules
	require.Len(t, rules, 2)
	assert.Equal(t, []string{"/a"}, rules[0].Roots)
	assert.Equal(t, []string{"a.example", "c.example"}, rules[0].Prepare[0].AllHosts())
	assert.Equal(t, "go-test.2", rules[1].Name)
	assert.Equal(t, []string{"/b"}, rules[1].Roots)
	assert.Equal(t, []string{"b.example"}, rules[1].Prepare[0].AllHosts())
	assert.Empty(t, rules[1].Prepare[1].AllHosts(), "a step that compiles gets no host")
}

func TestARootAloneGetsThePlainPresets(t *testing.T) {
	c := granted(t, "#", Wanted{Roots: []string{"/a"}, Entries: goRules()}, Wanted{Roots: []string{"/b"}})
	assert.Equal(t, []string{"/a", "/b"}, c.Grants.Rules[0].Roots)
}

func TestWhatCannotBeGrantedIsAnError(t *testing.T) {
	inline := granted(t, `acquisition_exec.rule = [{reason = "r", argv = ["a"]}]`)
	for cause, want := range map[string]Wanted{
		"nothing was changed": {Roots: []string{"/a"}, Entries: goRules()},
		"would go to none":    {Hosts: []string{"a.example"}},
		"no rule named":       {Hosts: []string{"a.example"}, RuleNames: []string{"absent"}},
	} {
		_, err := Grant(inline, want)
		assert.ErrorContains(t, err, cause)
	}
}

func TestSaveKeepsALinkAndAModeAndLosesNoEdit(t *testing.T) {
	dir := home.Dir(t.TempDir())
	target := filepath.Join(t.TempDir(), "mine.toml")
	require.NoError(t, os.WriteFile(target, []byte("# one\n"), 0o640))
	require.NoError(t, os.Symlink(target, dir.Config()))
	c, err := config.Load(dir)
	require.NoError(t, err)
	require.NoError(t, Save(c, "# two\n"))
	require.ErrorContains(t, Save(c, "# three\n"), "has changed")

	text, err := os.ReadFile(target)
	require.NoError(t, err)
	assert.Equal(t, "# two\n", string(text))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}

// FuzzConfig holds that init never takes a grant away from a valid config, and gives what it was asked for.
func FuzzConfig(f *testing.F) {
	f.Add(shared)
	f.Add(template + forgeText(gitLabAt("a.example", "a/b/c")))
	f.Add(`acquisition_exec = {max_memory = "1GiB", approval.timeout = "1m", rule = [{reason = "r", argv = ["a"],
		flags = ["-n=[0-9]+"], prepare = [{argv = ["b"], hosts = ["*.example:8443"]}]}]}`)
	rule := grants.Rule{Name: "wanted", Reason: "r", Argv: []string{"wanted"}}
	want := Wanted{Roots: []string{"/srv/api"}, Entries: []grants.Entry{{Rule: rule}}}
	want.CIRepos = []string{"acme/api"}
	f.Fuzz(func(t *testing.T, text string) {
		before, err := config.Parse("/h", append([]byte{}, text...))
		if err != nil {
			return
		}
		result, err := Grant(before, want)
		if err != nil {
			return
		}
		after, err := config.Parse("/h", []byte(result.Text))
		require.NoError(t, err)
		require.Subset(t, after.Policy.Allowed, append(before.Policy.Allowed, policy.ProcessSpawn))
		require.Subset(t, after.CIRepos, append(before.CIRepos, "acme/api"))
		require.True(t, after.Roots.Holds("/srv/api"))
		require.Equal(t, before.Grants.Prefixes, after.Grants.Prefixes)
		require.Equal(t, before.Sandbox, after.Sandbox)
		require.Equal(t, before.Approval, after.Approval)
		for i, rule := range before.Grants.Rules {
			require.Equal(t, rule, after.Grants.Rules[i])
		}
	})
}

func TestWhatIsLackingCanBeAppended(t *testing.T) {
	text := ""
	add := func(want config.Forge) config.Forge {
		c, err := config.Parse("/nowhere", []byte(text))
		require.NoError(t, err)
		lacking := lackingIn(c.OtherForges, want)
		if len(lacking.Repos) > 0 {
			text += forgeText(lacking)
		}
		return lacking
	}
	assert.Equal(t, "GITLAB_TOKEN", add(gitLabAt("a.example", "a/b/c")).TokenVariable())
	assert.Equal(t, []string{"a/d"}, add(gitLabAt("a.example", "A/B/C", "a/d")).Repos)
	assert.Equal(t, "GITLAB_TOKEN_2", add(gitLabAt("b.example", "b/b")).TokenVariable())
	assert.Equal(t, "GITLAB_TOKEN_2", add(gitLabAt("b.example", "b/c")).TokenVariable())
	assert.Empty(t, add(gitLabAt("b.example", "b/c")).Repos)
}

func TestAConfigThatCouldNotBeLoadedIsNotSaved(t *testing.T) {
	c := &config.Config{Home: home.Dir(t.TempDir())}
	require.ErrorContains(t, Save(c, strings.Repeat("#", config.MaxSize+1)), "larger than the limit")
	assert.NoFileExists(t, c.Home.Config())
}
