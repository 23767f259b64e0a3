package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/exec/internal/gate/repofile"
	"fornax-acquire-exec/internal/fspath"
)

var place = fspath.Place{Dir: "/no/such/checkout", Checkout: "/no/such/checkout"}

func checkStep(words ...string) error {
	file := &repofile.File{Sequences: map[string]repofile.Sequence{"s": {Steps: []repofile.Words{words}}}}
	_, err := attempt.ParseSequences(file, place, false, parseStep)
	return err
}

// A new flag is barred until someone decides otherwise, here and in package acquire.
func TestOnlyTheseFlagsAreAllowedInSteps(t *testing.T) {
	allowed := map[string][]string{
		"rerun": {"against", "at", "carry", "cwd", "jobs", "junit", "min-tests", "repeat", "timeout", "with-tests"},
		"ci":    {"commit", "pr", "repo", "require", "required-by", "timeout", "wait"},
	}
	for verb, names := range allowed {
		cmd, _, err := Command().Find([]string{verb})
		require.NoError(t, err)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			err := checkStep(verb, "--"+flag.Name+"=1")
			if err == nil || !strings.Contains(err.Error(), "is not allowed") {
				assert.Contains(t, names, flag.Name)
			}
		})
	}
}

func TestSteps(t *testing.T) {
	for _, step := range []string{
		"rerun --repeat 3 --jobs 2 --cwd a --junit *.xml -- go test --attest",
		"ci --commit HEAD --require a --wait 1h",
	} {
		assert.NoError(t, checkStep(strings.Fields(step)...))
	}
	for _, step := range []string{
		"sh -c x", "run other", "init", "--cwd", "--claim c", "bisect --good HEAD -- a",
		"rerun --from-repo", "rerun --evidence x", "rerun --attest=x -- a", "rerun --failed last",
		"rerun --trust-repo-config -- a", "rerun --dry-run -- a", "rerun --json -- a", "rerun -q -- a",
		"rerun -h", "rerun a", "rerun --", "rerun --cwd .. -- a", "rerun --cwd / -- a",
		"rerun --junit ../x -- a", "rerun --repeat 101 -- a", "rerun --jobs 9 -- a", "rerun --timeout 2h -- a",
		"rerun --at main -- a", "rerun --against HEAD~1 -- a", "rerun --against HEAD --allow-lost . -- a",
		"rerun --format junit -- a", "ci --commit HEAD --format text",
		"ci --commit HEAD --wait 2h", "ci --commit HEAD --ignore-check a", "ci",
	} {
		assert.Error(t, checkStep(strings.Fields(step)...), step)
	}
}

func parseFile(text string) (map[string][]attempt.Probe, error) {
	file, err := repofile.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return attempt.ParseSequences(file, place, false, parseStep)
}

func TestBadFiles(t *testing.T) {
	for text, cause := range map[string]string{
		`commands = []`:                                      "empty",
		`commands = [[]]`:                                    "empty",
		`commands = [["a", 1]]`:                              "array of strings",
		`comands = [["a"]]`:                                  "unknown key",
		`prepare = ["make all"]`:                             "never split",
		`prepare = [{argv = ["a"], keep = true}]`:            "array of strings",
		`[sequences.a]`:                                      "empty",
		`sequences.a.steps = ["make test"]`:                  "never split",
		`sequences.a = {steps = [["ci"]], shell = true}`:     "unknown key",
		`sequences.doctor.steps = [["rerun", "--", "a"]]`:    "built-in verb",
		"commands = [" + strings.Repeat(`["a"],`, 101) + "]": "limit",
	} {
		_, err := parseFile(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestSequencesAreLimited(t *testing.T) {
	var text strings.Builder
	for i := range 101 {
		fmt.Fprintf(&text, "sequences.s%d.steps = [['rerun', '--', 'a']]\n", i)
	}
	_, err := parseFile(text.String())
	assert.ErrorContains(t, err, "limit of 100")
}

func TestANewVerbTakesNoSequencesName(t *testing.T) {
	_, err := parseFile(`sequences = {bisect.steps = [["rerun", "--", "a"]], cache.steps = [["rerun", "--", "a"]]}`)
	assert.NoError(t, err)
}

func FuzzRepositoryFile(f *testing.F) {
	f.Add("commands = [['a']]\n[sequences.s]\npure = true\n" +
		"steps = [['rerun', '--cwd', 'a', '--repeat=2', '--', 'a'], ['ci', '--commit', 'HEAD']]")
	f.Fuzz(func(t *testing.T, text string) {
		sequences, _ := parseFile(text)
		for _, steps := range sequences {
			for _, step := range steps {
				switch step := step.(type) {
				case attempt.Rerun:
					assert.True(t, place.Contains(step.Request.Dir))
					assert.Equal(t, place.Dir, step.Request.RepoDir)
					assert.Nil(t, step.Evidence)
					assert.LessOrEqual(t, step.Request.Repeat, 100)
				case attempt.Query:
					assert.Nil(t, step.Evidence)
					assert.Empty(t, step.Request.Ignore)
				}
			}
		}
	})
}
