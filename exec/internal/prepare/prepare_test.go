package prepare

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// newTree has its working directory in a/b, and a parent directory with a go.work.
func newTree(t *testing.T, files map[string]string) Tree {
	parent := t.TempDir()
	require.NoError(t, os.WriteFile(parent+"/go.work", nil, 0o644))
	require.NoError(t, os.MkdirAll(parent+"/root/a/b", 0o755))
	for name, text := range files {
		path := filepath.Join(parent, "root", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return Tree{Files: Dir(parent + "/root"), Dir: "a/b"}
}

func TestConditions(t *testing.T) {
	tree := newTree(t, map[string]string{"go.mod": "module m", "a/b/here": "", "a/middle": ""})
	require.NoError(t, syscall.Mkfifo(string(tree.Files.(Dir))+"/a/b/fifo", 0o600))
	worktree := newTree(t, map[string]string{"node_modules/x": "", "left": ""}).Files.(Dir)
	tree.Files = Carrying{Commit: tree.Files, Worktree: worktree, Paths: []string{"node_modules"}}
	for i, c := range []struct {
		step grants.Step
		want bool
	}{
		{grants.Step{}, true},
		{grants.Step{When: []string{"absent", "here"}}, true},
		{grants.Step{When: []string{"go.mod"}}, false},
		{grants.Step{When: []string{".../go.mod"}}, true},
		{grants.Step{When: []string{".../go.work"}}, false},
		{grants.Step{When: []string{"here"}, Unless: []string{".../middle"}}, false},
		{grants.Step{When: []string{".../go.mod"}, Mentions: []string{"x", "module"}}, true},
		{grants.Step{When: []string{".../go.mod"}, Mentions: []string{"require"}}, false},
		{grants.Step{When: []string{"fifo"}, Mentions: []string{"x"}}, true},
		{grants.Step{Unless: []string{".../node_modules"}}, false},
		{grants.Step{Unless: []string{".../left"}}, true},
	} {
		assert.Equal(t, c.want, tree.Needs(c.step), "case %d", i)
	}
}

func TestSteering(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"Cargo.toml", "[workspace]\n[package]\nversion.workspace = true\n", ""},
		{"Cargo.toml", "package = { 'workspace'='top' }\n", "Cargo.toml"},
		{"Cargo.toml", `package."w\u006frkspace" = 'top'`, "Cargo.toml"},
	} {
		assert.Equal(t, c.want, newTree(t, map[string]string{c.name: c.text}).Steering(), c.text)
	}
	tree := newTree(t, nil)
	require.NoError(t, os.Symlink("/nowhere", string(tree.Files.(Dir))+"/go.sum"))
	assert.Equal(t, "go.sum", tree.Steering())
}

func TestWarmInputsFollowTheManifests(t *testing.T) {
	steps := []grants.Step{{Warm: true, When: []string{".../go.sum"}}}
	inputs := func(sum, code string) record.Digest {
		return newTree(t, map[string]string{"go.sum": sum, "x.go": code}).WarmInputs(steps, nil, "")
	}
	assert.Equal(t, inputs("a", "1"), inputs("a", "2"))
	assert.NotEqual(t, inputs("a", "1"), inputs("b", "1"))
}

func rulesOf(t *testing.T, preset string) []grants.Rule {
	rules, err := grants.Entry{Preset: preset}.Rules()
	require.NoError(t, err)
	return rules
}

func TestGoCompilesWhatTheCommandWill(t *testing.T) {
	step := rulesOf(t, "go")[0].Prepare[1]
	command := []string{
		"go", "test", "-race", "-run", "TestX", "-tags=a,b", "-toolexec=./x", "-exec", "/x",
		".", "./a/...", "a.example/m/b",
	}
	added := step.ArgvFor(command)[len(step.Argv):]
	assert.Equal(t, []string{"-race", "-tags=a,b", ".", "./a/...", "a.example/m/b"}, added)
}

func TestProposals(t *testing.T) {
	tree := newTree(t, map[string]string{"go.mod": "", "a/package.json": "", "yarn.lock": "", "Makefile": "all:\n"})
	assert.Equal(t, []Proposal{{"go", "go.mod"}, {"yarn", "yarn.lock"}}, tree.Propose())
}

func TestEveryNamedPresetExists(t *testing.T) {
	var names []string
	for _, preset := range toolchain.Presets() {
		names = append(names, preset.Name)
	}
	for _, marker := range slices.Concat(markers...) {
		assert.Contains(t, names, marker.preset)
	}
}

// Conditions are judged before any step runs, so no step that may run the checkout's code can come first.
func TestPresetsNameNoHostAndKeepFirst(t *testing.T) {
	for _, preset := range toolchain.Presets() {
		for _, rule := range rulesOf(t, preset.Name) {
			require.NoError(t, grants.ValidateSteps(rule.Prepare))
			for i, step := range rule.Prepare {
				assert.Empty(t, step.AllHosts())
				assert.False(t, step.Keep && i > 0 && !rule.Prepare[i-1].Keep, rule.Name)
			}
		}
	}
}

func TestWhatAFailedStepMeans(t *testing.T) {
	build := grants.Step{Argv: []string{"build"}}
	fetch := grants.Step{Argv: []string{"fetch"}, Fetch: true}
	for i, c := range []struct {
		ended Ended
		want  record.Reason
	}{
		{Ended{Step: build, Output: "-- Could NOT find Doxygen\nx.c:1:1: error: no"}, record.BuildFailed},
		{Ended{Step: build, Output: "CMake Error\n  Could NOT find ZLIB"}, record.DependenciesMissing},
		{Ended{Step: build, Output: "fatal: Could not resolve host: a.example"}, record.DependenciesMissing},
		{Ended{Step: fetch, Output: "no matching version"}, record.DependenciesMissing},
		{Ended{Step: fetch, Output: "./x.go:3:2: undefined: y"}, record.BuildFailed},
		{Ended{Step: fetch, Output: "./x.go:3:2: reading a.example: 404 Not Found"}, record.DependenciesMissing},
		{Ended{Step: fetch, Output: "./x.go:3:2: no", Refused: []string{"a.example:443"}}, record.DependenciesMissing},
		{Ended{Step: fetch, Output: "./x.go:3:2: no", Unreachable: []string{"a:1: gone"}}, record.DependenciesMissing},
	} {
		assert.Equal(t, c.want, c.ended.Result().Reason, "case %d", i)
	}
}

func TestWhichFailuresStop(t *testing.T) {
	refused := []string{"a.example:443"}
	assert.False(t, Ended{Refused: refused}.Stops())
	assert.True(t, Ended{Failure: "exited 1"}.Stops())
	assert.False(t, Ended{Step: grants.Step{Optional: true}, Failure: "exited 1", Refused: refused}.Stops())
	assert.False(t, Ended{Step: grants.Step{Warm: true}, Failure: "exited 1"}.Stops())
	assert.True(t, Ended{Step: grants.Step{Warm: true}, Failure: "exited 1", Refused: refused}.Stops())
}

func TestTheHintIsTheExactCommand(t *testing.T) {
	ended := Ended{
		Step:      grants.Step{Argv: []string{"fetch"}, Fetch: true},
		Rule:      "my rule",
		Refused:   []string{"a.example:443", "b.example:8080"},
		NotPublic: []string{"b.example:8080"},
	}
	assert.Contains(t, ended.Result().Hint,
		"\nfornax-acquire-exec init --fetch-host a.example --private-fetch-host b.example:8080 "+
			"--rule 'my rule' --write")
}

func TestAnOptionalStepsFailureExplainsTheCommands(t *testing.T) {
	ended := Ended{Step: grants.Step{Argv: []string{"fetch"}}, Failure: "exited 1", Refused: []string{"a.example:443"}}
	for reason, want := range map[record.Reason]record.Reason{
		record.Passed:              record.Passed,
		record.TestsFailed:         record.TestsFailed,
		record.BuildFailed:         record.DependenciesMissing,
		record.CommandFailed:       record.DependenciesMissing,
		record.DependenciesMissing: record.DependenciesMissing,
	} {
		explained := ended.Explain(record.Because(reason, "it ran"))
		assert.Equal(t, want, explained.Reason)
		assert.Equal(t, reason != record.Passed, explained.Hint != "", reason)
	}
}

func TestAHintSaysWhenHostsWouldGoToTheCheckoutsCode(t *testing.T) {
	for _, preset := range toolchain.Presets() {
		for _, rule := range rulesOf(t, preset.Name) {
			for _, step := range rule.Prepare {
				if !step.Fetches() {
					continue
				}
				refused := Ended{Step: step, Failure: "exited 1", Refused: []string{"a.example:443"}}.Result()
				skipped := WithoutHosts(step, rule.Name).Explain(record.Because(record.DependenciesMissing, "it ran"))
				for _, hint := range []string{refused.Hint, skipped.Hint} {
					warns := strings.Contains(hint, grants.RunsCheckoutWarning)
					assert.Equal(t, preset.Name == "maven" || preset.Name == "gradle", warns, rule.Name)
				}
			}
		}
	}
}
