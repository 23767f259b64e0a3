package installed

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// files maps a path to its text, or to "-> " and a link's target.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) fs() fs.FS {
	all := fstest.MapFS{}
	for name, text := range f {
		all[name] = &fstest.MapFile{Data: []byte(text)}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			all[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return all
}

const sitePackages = ".venv/lib/python3.12/site-packages/"

var (
	npm = files{
		"package.json":                    `{"dependencies": {"a": "^1.0.0", "b": "2"}}`,
		"node_modules/.package-lock.json": `{}`,
		"node_modules/a/package.json":     `{"version": "1.2.0", "dependencies": {"b": "2"}}`,
		"node_modules/b/package.json":     `{"version": "2.0.0"}`,
		"node_modules/stray/package.json": `{"version": "9.0.0"}`,
		"node_modules/w":                  "-> ../packages/w",
		"packages/w/package.json":         `{"version": "1.0.0"}`,
	}
	yarn = npm.with(files{"node_modules/.yarn-integrity": "{}"})
	pnpm = files{
		"package.json":               `{"dependencies": {"a": "^1.0.0"}}`,
		"node_modules/.modules.yaml": "",
		"node_modules/a":             "-> .pnpm/a@1.2.0/node_modules/a",
		"node_modules/.pnpm/a@1.2.0/node_modules/a/package.json": `{"version": "1.2.0"}`,
	}
	python = files{
		"requirements.txt": "Left.Pad==1.2\nsix\n",
		".venv/pyvenv.cfg": "home = /usr/bin\nuv = 0.9\n",
		sitePackages + "left_pad-1.2.0.dist-info/METADATA": "Requires-Dist: six (>=1)\n",
		sitePackages + "six-1.16.0.dist-info/METADATA":     "",
	}
	golang = files{
		"go.mod":             "module m\nrequire x.test/a v1.0.0\n",
		"vendor/modules.txt": "# x.test/a v1.0.0\n## explicit\nx.test/a\n",
	}
	composer = files{
		"composer.json": `{"require": {"x/a": "^1"}}`,
		"vendor/composer/installed.json": `{"packages": [
			{"name": "x/a", "version": "v1.5.0", "replace": {"x/b": "*"}}]}`,
	}
	ruby = files{
		"Gemfile": "gem 'rake'\n",
		"vendor/bundle/ruby/3.1.0/specifications/rake-13.0.6.gemspec": "",
	}
)

var carried = []string{"node_modules", ".venv", "vendor", "notes.txt"}

var cases = []struct {
	worktree      files
	file, content string
	// mismatch is empty for an honest setup.
	mismatch string
}{
	{npm, "package.json", "\uFEFF" + `{"scripts": {"test": "x"},` + "\r\n" + `"dependencies": {"a": "1.x"}}`, ""},
	{npm, "package.json", `{"dependencies": {"a": "1", "ghost": "1"}}`, "needs ghost, which is not installed"},
	{npm, "package.json", `{"devDependencies": {"a": "^2.0.0"}}`, "needs a ^2.0.0, but 1.2.0 is installed"},
	{npm, "package.json", `{"dependencies": {"a": "npm:@x/y@^2"}}`, "but 1.2.0 is installed"},
	{npm, "package.json", `{"dependencies": {"b": "2"}}`, "does not name a, which is still installed"},
	{npm, "package.json", `{"dependencies": {"a": "2"}, "overrides": {"a": "1.2.0"}}`, ""},
	{npm, "package.json", `{"dependencies": {"a": "github:x/a#v3", "w": "^2", "f": "file:f", "s": "workspace:*"}}`, ""},
	{npm, "package.json", `{"optionalDependencies": {"a": "1", "mac": "1"}, "peerDependencies": {"p": "1"}}`, ""},
	{npm, "package.json", `{`, "package.json cannot be read"},
	{npm, "package-lock.json", `{"packages": {"node_modules/b": {"version": "2.1.0"}}}`, "has b 2.1.0, but 2.0.0"},
	{npm, "package-lock.json", `{"packages": {"node_modules/mac": {"version": "2.1.0"}}}`, ""},
	{npm, "yarn.lock", "b@2:\n  version \"2.1.0\"\n", ""},
	{
		npm.with(files{"package.json": `{"workspaces": ["packages/*"]}`}),
		"packages/w/package.json", `{"dependencies": {"b": "2", "ghost": "1"}}`, "w/package.json needs ghost",
	},
	{yarn, "yarn.lock", "b@2:\r\n  version \"2.1.0\"\r\n", "has b 2.1.0"},
	{yarn, "yarn.lock", "\"b@npm:2\":\n  version: 2.0.0\n\n\"b@npm:3\":\n  version: 3.0.0\n", ""},
	{pnpm, "pnpm-lock.yaml", "packages:\n  a@1.2.0:\n  '@x/b@1.0.0':\n", ""},
	{pnpm, "pnpm-lock.yaml", "packages:\n  a@1.3.0:\n", "has a 1.3.0"},
	{pnpm, "package.json", `{"dependencies": {"a": "^2"}}`, "but 1.2.0 is installed"},
	{python, "requirements.txt", "left-pad[x] ~=1.1, !=1.3.* # why\nwin; os_name == 'nt'\n", ""},
	{python, "requirements.txt", "left-pad\n-e .\ngit+https://x.test/y\n", ""},
	{python, "requirements.txt", "left-pad==1.3 \\\n  --hash=sha256:00\n", "needs left-pad ==1.3, but 1.2.0"},
	{python, "requirements.txt", "left-pad~=1.1.0\n", "but 1.2.0"},
	{python, "requirements.txt", "six\n", "does not name left-pad"},
	{python.with(files{"more.txt": "ghost"}), "requirements.txt", "-r more.txt", "more.txt needs ghost"},
	{python, "pyproject.toml", "[project]\ndependencies = ['ghost>=1']", "needs ghost"},
	{python, "pyproject.toml", "[dependency-groups]\ndocs = ['sphinx', {include-group = 'x'}]", ""},
	{python, "uv.lock", "[[package]]\nname = 'six'\nversion = '1.17.0'\nsource = {registry = 'x'}", "has six 1.17.0"},
	{python, "uv.lock", "[[package]]\nname = 'six'\nversion = '1.17.0'\nsource = {editable = '.'}", ""},
	{golang, "go.mod", "require (\n\tx.test/a v1.0.0 // indirect\n)\nexclude (\n\tx.test/b v1.0.0\n)\n", ""},
	{golang, "go.mod", "require (\n\tx.test/a v1.1.0\n)\n", "needs x.test/a v1.1.0"},
	{golang, "go.mod", "require (\n\tx.test/a v1.0.0\n", ""},
	{golang, "go.mod", "module m\n", "does not name x.test/a"},
	{composer, "composer.json", `{"require": {"php": "^8", "x/a": "~0.1|~1.2", "x/b": "^4"}}`, ""},
	{composer, "composer.json", `{"require-dev": {"x/a": "~1.6"}}`, "but v1.5.0 is installed"},
	{composer, "composer.lock", `{"packages": [{"name": "x/a", "version": "v1.6.0"}]}`, "has x/a v1.6.0"},
	{ruby, "Gemfile", "gem 'rake', '~> 13'\ngem 'json'\ngem 'win', platforms: :mswin\n", ""},
	{ruby, "Gemfile", "gem 'rake'\ngem \"ghost\", '1' # why\n", "needs ghost"},
	{ruby, "Gemfile.lock", "GEM\n  specs:\n    rake (13.1.0)\n", "has rake 13.1.0"},
}

func TestASideMustMatchWhatIsCarried(t *testing.T) {
	for _, c := range cases {
		err := Check(c.worktree.fs(), c.worktree.with(files{c.file: c.content}).fs(), c.worktree.fs(), carried)
		if c.mismatch == "" {
			assert.NoError(t, err, c.content)
		} else if assert.ErrorContains(t, err, c.mismatch, c.content) {
			assert.Equal(t, record.DependenciesMissing, record.ResultOf(err).Reason)
		}
	}
}

func TestTheWorkingTreeMayBeTheSide(t *testing.T) {
	ghost := npm.with(files{"package.json": `{"dependencies": {"ghost": "1"}}`}).fs()
	require.ErrorContains(t, Check(ghost, ghost, ghost, carried), "needs ghost")
	require.NoError(t, Check(ghost, ghost, ghost, nil))

	withoutA := npm.with(files{"package.json": `{"dependencies": {"b": "2"}}`}).fs()
	require.ErrorContains(t, Check(npm.fs(), withoutA, withoutA, carried), "does not name a")
	require.NoError(t, Check(withoutA, withoutA, npm.fs(), carried), "a base is not blamed for what is added")
}

func TestTooManyPackagesAreRefusedBeforeMoreFilesAreRead(t *testing.T) {
	many := "-r more.txt\n" + strings.Repeat("a\n", maxPackages+1)
	side := python.with(files{"requirements.txt": many, "more.txt": "\xff"})
	require.ErrorContains(t, Check(python.fs(), side.fs(), python.fs(), carried), "more than 100000 packages")
}

func FuzzManifests(f *testing.F) {
	for i, c := range cases {
		f.Add(uint(i), c.content)
	}
	f.Fuzz(func(t *testing.T, i uint, content string) {
		c := cases[i%uint(len(cases))]
		if strings.HasPrefix(content, "-> ") {
			t.Skip("a link")
		}
		side := c.worktree.with(files{c.file: content})
		requireAVerdict(t, Check(c.worktree.fs(), side.fs(), c.worktree.fs(), carried))
	})
}

// FuzzCarriedFiles replaces a file of what is installed.
func FuzzCarriedFiles(f *testing.F) {
	worktrees := []files{npm, pnpm, python, golang, composer, ruby}
	for i, worktree := range worktrees {
		for j, name := range slices.Sorted(maps.Keys(worktree)) {
			f.Add(uint(i), uint(j), strings.TrimPrefix(worktree[name], "-> "))
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint, content string) {
		if strings.HasPrefix(content, "-> ") {
			t.Skip("a link")
		}
		side := worktrees[i%uint(len(worktrees))]
		names := slices.Sorted(maps.Keys(side))
		worktree := side.with(files{names[j%uint(len(names))]: content})
		requireAVerdict(t, Check(worktree.fs(), side.fs(), worktree.fs(), carried))
	})
}

// requireAVerdict accepts a match, or a mismatch that is safe to print.
func requireAVerdict(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		require.Equal(t, record.DependenciesMissing, record.ResultOf(err).Reason)
		require.NotContains(t, err.Error(), "\x1b")
	}
}
