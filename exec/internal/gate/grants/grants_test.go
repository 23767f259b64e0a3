package grants

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

var words = strings.Fields

func admits(g Grants, argv []string) bool {
	_, _, err := g.admit(argv, func(path string) bool { return path == "" || filepath.IsLocal(path) })
	return err == nil
}

func judge(t *testing.T, g Grants, allowed, refused []string) {
	t.Helper()
	for _, command := range allowed {
		assert.True(t, admits(g, words(command)), command)
	}
	for _, command := range refused {
		assert.False(t, admits(g, words(command)), command)
	}
}

func prefixes(commands ...string) (g Grants) {
	for _, command := range commands {
		g.Prefixes = append(g.Prefixes, words(command))
	}
	return g
}

func presetGrants() (g Grants) {
	for _, preset := range toolchain.Presets() {
		rules, _ := Entry{Preset: preset.Name}.Rules()
		g.Rules = append(g.Rules, rules...)
	}
	return g
}

func TestPrefixes(t *testing.T) {
	g := prefixes("go test", "cargo test", "pytest", "npm test", "python3 -m pytest", "echo")
	allowed := []string{
		"go test -race -run /Sub ./...", "cargo test -p core -- --nocapture", "pytest -xvk slow tests/a.py::b",
		"npm test -- --ci", "echo -exec /etc",
	}
	refused := []string{
		"go testx", "go", "./go test", "go vet", "go test -exec true", "go test --exec=true", "go test -toolexec=x",
		"go test -C /", "go test ../other", "go test /abs", "go test -coverprofile=/tmp/x",
		"go test -ldflags=-extld=x", "cargo test --config x", "cargo test -Zx", "cargo test --manifest-path=x",
		"cargo test +nightly", "pytest -p evil", "pytest -xpevil", "pytest -c x", "pytest @args",
		"pytest --rootdir=.", "python3 -m pytest -oaddopts=x", "pytest --cov-report=xml:/etc/x",
		"npm test --script-shell=x", "npm test --prefix x", "npm test -- --require x", "pytest -k @args",
	}
	judge(t, g, allowed, refused)
}

func TestPresets(t *testing.T) {
	for _, rule := range presetGrants().Rules {
		require.NoError(t, rule.Validate())
	}
	allowed := []string{
		"go test", "go test -v -race -count 3 -run=A/b ./...", "go test . ./a/b",
		"cargo test --workspace --features a,b name -- --exact", "pytest -q -k a tests/test_a.py::T::x",
		"python -m unittest discover -s tests -v", "npm test", "make test -j4",
		"go test example.com/m/a example.com/m/...", "pytest-3 tests", "pytest a.py::t[http://x/../y]",
		"npm run test:unit", "pnpm test", "yarn run test:unit", "ctest --test-dir build", "npx jest --ci",
		"npx vitest run", "mvn -B verify", "./gradlew :app:test --tests=a.B",
		"bundle exec rspec spec/a_spec.rb[1:2]", "uv run --frozen pytest -q", "tox -e py",
		".venv/bin/pytest -q", "venv/bin/python3 -m unittest", "coverage run -m pytest tests", "pnpm vitest run",
		"npm test -w @a/b", "npm run test:unit --workspaces --if-present", "pnpm -r test", "pnpm -r run test",
		"pnpm --filter ./packages/* test", "pnpm --filter=a... test:unit",
	}
	refused := []string{
		"go test -exec true", "go test -count=0", "go test -run -exec", "go test -run", "go test ./../x",
		"go test -v=x", "cargo test --config=x", "pytest -pevil", "pytest ../x", "pytest /x", "pytest @x",
		"pytest a/../../x", "python -c x", "npm test --prefix=x", "make test CC=x", "make test -f x",
		"make install", "go test example.com/../x", "go test example.com/x@v1", "pytest ../a.py::t",
		"npm run deploy", "npm run test:unit --prefix=x", "npx other", "npx jest --config=x",
		"node --test --require=x", "ctest -S x", "ctest --test-dir ..", "mvn deploy", "mvn test -Dx=y",
		"gradle publish", "gradle test -I x", "rspec -r x", "phpunit --bootstrap=x", "prove --exec=x",
		"uv run --with x pytest", "pytest -k @args", "pytest -m @args",
		"../.venv/bin/pytest", ".venv/bin/python -c x", "coverage run x.py", "npm test -w ../a", "npm test -w /a",
		"pnpm -r publish", "pnpm -r exec x", "pnpm --filter a publish", "pnpm --filter test ./x", "pnpm run run",
		"pnpm --filter {../a} test", "pnpm test -r test", "pnpm -C a test",
	}
	judge(t, presetGrants(), allowed, refused)
}

func TestOnlyARunnersPresetDemandsATest(t *testing.T) {
	for command, want := range map[string]int{"go test": 1, "npx jest": 1, "ctest": 1, "npm test": 0, "make test": 0} {
		assert.Equal(t, want, presetGrants().Restrictions(words(command)).MinTests, command)
	}
}

func TestRefusalNamesTheWordAndTheCure(t *testing.T) {
	_, _, err := presetGrants().admit(words("go test -exec true"), nil)
	assert.Contains(t, record.ResultOf(err).Message, "the word -exec")
}

func TestRestrictionsBindAndPermissionsDoNot(t *testing.T) {
	g := Grants{Prefixes: [][]string{words("make")}, Rules: []Rule{
		{
			Argv: words("make deploy"), Approval: true, Timeout: Duration(time.Hour),
			Permissions: Permissions{Network: true},
		},
		{Argv: words("make"), SHA256: "AB", Timeout: Duration(time.Minute)},
	}}
	want := Restrictions{Pins: []record.Digest{"ab"}, Approval: true, Timeout: time.Minute}
	assert.Equal(t, want, g.Restrictions(words("make deploy extra")))
	for command, network := range map[string]bool{"make deploy": true, "make deploy extra": false} {
		_, permissions, err := g.admit(words(command), nil)
		require.NoError(t, err)
		assert.Equal(t, network, permissions.Network, command)
	}
}

func TestARulesRootsHoldOnlyWhatNoCheckoutCanSteer(t *testing.T) {
	top := fspath.Real(t.TempDir())
	require.NoError(t, os.Mkdir(top+"/here", 0o700))
	require.NoError(t, os.Symlink("here", top+"/link"))
	place := fspath.Place{Dir: top + "/here", Checkout: top + "/here"}
	for root, want := range map[string]bool{"/here": true, "/elsewhere": false, "/link": false} {
		g := Grants{Rules: []Rule{{Argv: words("make"), Roots: []string{top + root}}}}
		_, _, err := g.AdmitIn(words("make"), place, roots.Roots{top})
		assert.Equal(t, want, err == nil, root)
	}
}

func TestValidate(t *testing.T) {
	observe := func(argv, flags string) Rule {
		permissions := Permissions{Observe: "local_read"}
		return Rule{Reason: "r", Argv: words(argv), Flags: words(flags), Permissions: permissions}
	}
	writing := observe("git status", "")
	writing.WriteTree = true
	for fault, rule := range map[string]Rule{
		"needs a reason": {Argv: words("a")},
		"empty":          {Reason: "r"},
		"64 hex":         {Reason: "r", Argv: words("a"), SHA256: "ab"},
		"unexpected )":   {Reason: "r", Argv: words("a"), Args: []string{"a)|(.*"}},
		"allows:":        {Reason: "r", Argv: words("a"), Allows: [][]string{words("a b")}},
		"refuses:":       {Reason: "r", Argv: words("a"), Refuses: [][]string{words("a")}},
		"two words":      observe("ls", ""),
		"write_tree":     writing,
		"git fetch":      observe("/usr/bin/git --no-optional-locks fetch", "--prune"),
		"-mod=mod":       observe("go list", "-mod=.+"),
		"auth token":     observe("gh auth token", ""),
		"status -t":      observe("gh auth status", "-t"),
		"leave open":     observe("sh -e", "-c=.+"),
	} {
		assert.ErrorContains(t, rule.Validate(), fault)
	}
	assert.NoError(t, observe("git --no-optional-locks status", "--short").Validate())
	assert.NoError(t, observe("gh auth status", "").Validate())
}

func TestCheckArgv(t *testing.T) {
	tooMany := slices.Repeat([]string{"a"}, MaxWords+1)
	for _, argv := range [][]string{nil, {""}, {"a", "b\x00"}, {"\xff"}, tooMany, {strings.Repeat("a", maxBytes)}} {
		assert.Error(t, CheckArgv(argv))
	}
}

func TestNoAppendedWordTurnsAnExactRefusalIntoAGrant(t *testing.T) {
	word := rapid.SampledFrom([]string{"go", "test", "-v", "--", "", "a=b", "go test"})
	rapid.Check(t, func(t *rapid.T) {
		rule := rapid.SliceOfN(word, 1, 3).Draw(t, "rule")
		argv := rapid.SliceOfN(word, len(rule), 5).Draw(t, "argv")
		g := Grants{Rules: []Rule{{Argv: rule}}}
		assert.Equal(t, slices.Equal(rule, argv), admits(g, argv))
		assert.False(t, admits(g, append(argv, word.Draw(t, "more"))))
	})
}

func FuzzAdmit(f *testing.F) {
	f.Add("go test -run=x ./...")
	f.Add("pytest -xk a --cov-report=xml:a")
	strict := presetGrants()
	loose := prefixes("go test", "pytest", "cargo test", "npm test")
	f.Fuzz(func(t *testing.T, command string) {
		argv := strings.Split(command, " ")
		if CheckArgv(argv) != nil {
			return
		}
		for _, g := range []Grants{strict, loose} {
			if admits(g, argv) && argv[0] == "go" {
				assert.NotContains(t, argv, "-exec")
			}
		}
	})
}
