package toolchain

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func instrument(command string, selectArgs ...record.Case) (Instrumented, error) {
	return Instrument(Command{Argv: strings.Split(command, " "), Reports: "R", Only: selectArgs})
}

func TestWhatIsAddedToACommand(t *testing.T) {
	for command, want := range map[string]string{
		"/bin/go -C a test ./...":            "/bin/go -C a test -json -count=1 ./...",
		"go test -C a -args x":               "go test -C a -json -count=1 -args x",
		"env -u A X=1 go test":               "env -u A X=1 go test -json -count=1",
		"uv run --frozen pytest -q -- a":     "uv run --frozen pytest -q --junitxml=R/junit.xml -- a",
		"uv run --with pytest python run.py": "uv run --with pytest python run.py",
		"python3.12 -B -m unittest a":        "python3.12 -B -m unittest a -v",
		"python run.py -m pytest":            "python run.py -m pytest",
		"go vet test":                        "go vet test",
		"./gradlew build -x test":            "./gradlew build -x test",
		"env":                                "env",
	} {
		launch, err := instrument(command)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(launch.Argv, " "))
	}
	assert.Same(t, &cargoRunner, Recognise([]string{"cargo", "--color", "never", "test"}).direct)
}

func TestHooksGoOnlyWhereARunnerMayStart(t *testing.T) {
	for command, want := range map[string]bool{"true": false, "go test": false, "make": true, "./check": true} {
		launch, err := instrument(command)
		require.NoError(t, err)
		assert.Equal(t, want, len(launch.Env) > 0, command)
	}
}

func TestTheOperatorsVariablesAreKept(t *testing.T) {
	env := map[string]string{"NODE_OPTIONS": "--a", "GOFLAGS": "-tags=b", "PYTHONPATH": "c", "BASH_ENV": "d"}
	launch, err := Instrument(Command{Argv: []string{"make"}, Env: env, Reports: `/t/a "b"`})
	require.NoError(t, err)
	assert.Equal(t, `--a --require "/t/a \"b\"/hook.cjs"`, launch.Env["NODE_OPTIONS"])
	assert.Equal(t, "-tags=b -test.v=true -test.count=1", launch.Env["GOFLAGS"])
	assert.Equal(t, `c:/t/a "b"`, launch.Env["PYTHONPATH"])
	assert.NotContains(t, launch.Env, "BASH_ENV")
}

func TestWhichDefaultsDisplaceAHook(t *testing.T) {
	for _, c := range []struct {
		command, file, text, variable string
		isKept                        bool
	}{
		{"make test", "Makefile", "NODE_OPTIONS ?= --a", "NODE_OPTIONS", false},
		{"make -C a test", "a/Makefile", "ifndef SPEC_OPTS", "SPEC_OPTS", false},
		{"make -f b.mk", "b.mk", "BASH_ENV += c", "BASH_ENV", false},
		{"./check", "check", ": ${PHP_INI_SCAN_DIR:=d}", "PHP_INI_SCAN_DIR", false},
		{"./check", "check", "PYTHONPATH=e:${PYTHONPATH:-}", "PYTHONPATH", true},
		{"make test", "Makefile", "NODE_OPTIONS += --a", "NODE_OPTIONS", true},
		{"make test", "Makefile", "NODE_OPTIONS ?=\ntest:", "NODE_OPTIONS", true},
		{"make test", "Makefile", "MY_PYTHONPATH ?= f", "PYTHONPATH", true},
		{"make test", "Makefile", "PYTEST_ADDOPTS ?= -x", "PYTEST_ADDOPTS", true}, // the operator has set it
	} {
		dir := t.TempDir()
		require.NoError(t, writeFile(dir+"/"+c.file, c.text))
		given := map[string]string{"PYTEST_ADDOPTS": "-q"}
		argv := strings.Split(c.command, " ")
		scripts := ReadScripts(argv, os.DirFS(dir), ".")
		launch, err := Instrument(Command{Argv: argv, Env: given, Reports: "R", Scripts: scripts})
		require.NoError(t, err)
		assert.Equal(t, c.isKept, launch.Env[c.variable] != "", c.text)
	}
}

func TestGosOwnSettingsAreKeptWithoutSecrets(t *testing.T) {
	path := t.TempDir() + "/env"
	require.NoError(t, writeFile(path, "GOFLAGS=-tags=a\nGOPROXY=https://me:word@proxy.example\nCC=clang\n"))
	files := goSettings(&environment{given: map[string]string{"GOENV": path}})
	assert.Equal(t, "CC=clang\nGOFLAGS=-tags=a -test.v=true -test.count=1\n", files["go.env"])
}

func TestNarrowing(t *testing.T) {
	parent := record.Case{Name: "a.b/c.TestA", Runner: Go}
	subtest := record.Case{Name: "a.b/c.TestA/x.TestB(1)", Runner: Go}
	launch, err := instrument("go test -run Other ./... -args x", parent, subtest, record.Case{Name: "d.TestC"})
	require.NoError(t, err)
	assert.Equal(t, `go test -json -count=1 -run Other ./... -run=^TestA$/^x\.TestB\(1\)$|^TestC$ -args x`,
		strings.Join(launch.Argv, " "))

	launch, err = instrument("cargo test -- --nocapture", record.Case{Name: "a::b", Runner: Cargo})
	require.NoError(t, err)
	assert.Equal(t, "cargo test -- --nocapture --exact a::b", strings.Join(launch.Argv, " "))

	for command, tests := range map[string][]record.Case{
		"cargo test":  {{Name: "--config=x", Runner: Cargo}},
		"make test":   {{Name: "a", Runner: Cargo}},
		"make check":  {{Name: "p.TestA -exec=x", Runner: Go}},
		"pytest":      {{Name: "a", Selector: "@args", Runner: Pytest}},
		"mvn test":    {{Name: "a", Selector: "A#b,*", Runner: Maven}},
		"gradle test": {{Name: "a", Selector: "*#b", Runner: Gradle}},
		"npx jest":    {{Name: "a file that did not load"}},
		"npx mocha":   {{Name: "a\x00", Runner: Mocha}},
		"ctest":       {{Name: record.Masked(strings.Repeat("x", maxSelectedBytes)), Runner: CTest}},
		"go test":     slices.Repeat([]record.Case{parent}, maxSelected+1),
	} {
		_, err := instrument(command, tests...)
		require.Error(t, err, command)
		assert.Equal(t, record.BadSelection, record.ResultOf(err).Reason, command)
	}
}

// FuzzNarrowing demands that no name becomes a flag, or a word of its own that a runner would load.
func FuzzNarrowing(f *testing.F) {
	for _, name := range []string{"-exec=x", "p.TestA/-x", "A#b", "@file", "a b\n--c", ""} {
		f.Add(name)
	}
	ours := []string{
		"-run", "--", "--exact", "-k", "--testNamePattern", "--grep", "--test-name-pattern", "-Dtest",
		"-Dsurefire.failIfNoSpecifiedTests", "--tests", "-R", "--filter", "-E", "--name", "--focus", "--match",
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, r := range runners {
			c := record.Case{Name: record.Masked(name), Selector: record.Masked(name), Runner: r.name}
			for _, word := range RerunArgs(c) {
				flag, _, _ := strings.Cut(string(word), "=")
				if strings.IndexAny(flag, "-@+") == 0 {
					assert.Contains(t, ours, flag)
					assert.True(t, flag != name || r == &cargoRunner || r == &ctestRunner || r == &batsRunner)
				}
				if r == &goRunner { // it may go into GOFLAGS, which go splits at these
					assert.False(t, strings.ContainsAny(string(word), " \t\r\n"))
				}
			}
		}
	})
}

func TestDropped(t *testing.T) {
	environ := []string{"PYTEST_ADDOPTS=-x", "GOFLAGS=-short", "NODE_OPTIONS=", "RUSTFLAGS=-g", "EDITOR=vi"}
	assert.Equal(t, []string{"GOFLAGS", "PYTEST_ADDOPTS"}, Dropped(environ, map[string]string{"RUSTFLAGS": "-g"}))
}
