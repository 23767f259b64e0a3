package prepare

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

func withHost(argv ...string) grants.Step {
	return grants.Step{Argv: argv, Hosts: []string{"a.example"}}
}

func TestHazards(t *testing.T) {
	cargo, pnpm, other := withHost("cargo", "fetch"), withHost("pnpm", "install", "--ignore-scripts"), withHost("x")
	for _, c := range []struct {
		step             grants.Step
		name             string
		harmless, barred []string
	}{
		{other, ".tool-versions",
			[]string{"# see ../README\ngolang 1.26.0 # or ./x\r\n"},
			[]string{"golang path:go\n", "golang ref:x\n", "golang 1/../../x\n", "# {{ exec(command='x') }}\n"}},
		{other, "a/.python-version", []string{"3.12.1\n", "3.12/envs/x\n"}, []string{"../../src/x\n", "3\n/src/x"}},
		{other, ".nvmrc", []string{"lts/iron\n", "lts/*"}, []string{"path:x"}},
		{other, "rust-toolchain", []string{"nightly-2026-01-01\n"}, []string{"/src/x\n"}},
		{other, "rust-toolchain.toml",
			[]string{"[toolchain]\nchannel = 'stable' # https://a.example/path\n"},
			[]string{
				"[toolchain]\npath = 'x'\n", `toolchain."p\u0061th" = 'x'`, "toolchain.channel = '/x'",
				"toolchain = { profile = '''\n#''', path = '/x' }", strings.Repeat("#\n", maxSettings),
			}},
		{other, ".config/mise.toml",
			[]string{"tools.node = '24'\nenv._.path = ['./bin']"},
			[]string{"tools.node = ['path:x']", "tools.node = { path = 'x' }"}},
		{other, "a/.volta/hooks.json", nil, []string{"{}"}},
		{other, "a/b/package.json",
			[]string{`{"volta": {"node": "24.0.0"}}`, `{"volta": {"extends": "../../package.json"}}`, "\uFEFF{}"},
			[]string{`{"volta": {"ext\u0065nds": "x/package.json"}, "Volta": {}}`, `{"volta": []}`, "[]"}},
		{cargo, ".cargo/config.toml",
			[]string{
				"[env]\nRUST_LOG = 'x'\nPATH_TO_DATA = 'x'\n[build]\nrustflags = ['-Dwarnings']",
				"registry.global-credential-providers = ['cargo:token']",
			},
			[]string{
				"registries.x.credential-provider = './x'", "include = ['x.toml']", "[[include]]\npath = 'x.toml'",
				"registry.global-credential-providers = ['cargo:token', 'cargo:token-from-stdout x']",
				"credential-alias.'cargo:token' = 'x'", "env.LD_PRELOAD = 'x'", "env.PATH = { value = 'x' }",
				"build.target = 'x.json'", "host.rustflags = ['x']", "[",
			}},
		{other, ".cargo/config.toml", []string{"include = ['x.toml']"}, nil},
		{pnpm, "pnpm-workspace.yaml",
			[]string{"# no configDependencies\npackages:\n  - python/*\n"},
			[]string{
				"configDependencies:\n  pacquet: 1\n", "python:\n  enabled: true\n", "{cargo: {enabled: true}}",
				`"pyth\x6fn": {}`, "npmrcAuthFile: x",
			}},
	} {
		for _, text := range c.harmless {
			assert.Nil(t, newTree(t, map[string]string{c.name: text}).Hazard(c.step), "%s: %s", c.name, text)
		}
		for _, text := range c.barred {
			hazard := newTree(t, map[string]string{c.name: text}).Hazard(c.step)
			if assert.NotNil(t, hazard, "%s: %.80s", c.name, text) {
				assert.Equal(t, c.name, hazard.File)
			}
		}
	}
}

func TestOnlyAStepWithHostsOrKeepHasHazards(t *testing.T) {
	tree := newTree(t, map[string]string{".volta/hooks.json": "{}"})
	assert.Nil(t, tree.Hazard(grants.Step{Argv: []string{"x"}, Fetch: true}))
	assert.NotNil(t, tree.Hazard(grants.Step{Argv: []string{"x"}, Keep: true}))
}

func TestALinkCannotHideAHazard(t *testing.T) {
	for _, link := range []string{".volta", ".tool-versions"} {
		tree := newTree(t, nil)
		require.NoError(t, os.Symlink("/proc/self/cwd/x", string(tree.Files.(Dir))+"/"+link))
		assert.NotNil(t, tree.Hazard(withHost("x")), link)
	}
}

func TestVoltaCannotExtendThroughALink(t *testing.T) {
	tree := newTree(t, map[string]string{
		"a/b/package.json": `{"volta": {"extends": "../../package.json"}}`,
		"x/package.json":   "{}",
	})
	require.NoError(t, os.Symlink("x/package.json", string(tree.Files.(Dir))+"/package.json"))
	assert.NotNil(t, tree.Hazard(withHost("x")))
}
