package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/repofile"
	"fornax-acquire-exec/internal/roots"
)

func TestEveryVerbAndFlagHasAClass(t *testing.T) {
	root := Command()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	classified := func(word string) {
		_, ok := classOf(word)
		assert.True(t, ok, "decide whether a repository may use %s, and add it to classes", word)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { classified("--" + flag.Name) })
		if cmd.Parent() == root {
			classified(cmd.Name())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
}

var place = roots.Place{Dir: "/no/such/checkout", Checkout: "/no/such/checkout"}

func TestSteps(t *testing.T) {
	for _, step := range []string{"rerun --repeat 3 --cwd a --junit *.xml -- go test --attest", "ci --commit HEAD --require a --wait 1h"} {
		_, err := parseStep(strings.Fields(step), place)
		assert.NoError(t, err)
	}
	for step := range strings.SplitSeq(`sh -c x | run other | init | --cwd | --claim c | rerun --from-repo | rerun --evidence x | rerun --attest=x -- a |
		rerun --trust-repo-config -- a | rerun --dry-run -- a | rerun --json -- a | rerun -h | rerun a | rerun -- | rerun --cwd .. -- a | rerun --cwd / -- a |
		rerun --junit ../x -- a | rerun --repeat 101 -- a | rerun --timeout 2h -- a | ci --commit HEAD --wait 2h | ci --commit HEAD --ignore-check a | ci`, "|") {
		_, err := parseStep(strings.Fields(step), place)
		assert.Error(t, err, step)
	}
}

func TestBadFiles(t *testing.T) {
	for text, cause := range map[string]string{
		`commands = []`:                                      "empty",
		`commands = [[]]`:                                    "empty",
		`commands = [["a", 1]]`:                              "array of strings",
		`comands = [["a"]]`:                                  "unknown key",
		`[sequences.a]`:                                      "empty",
		`sequences.a.steps = ["make test"]`:                  "never split",
		`sequences.a = {steps = [["ci"]], shell = true}`:     "unknown key",
		`sequences.doctor.steps = [["rerun", "--", "a"]]`:    "built-in verb",
		"commands = [" + strings.Repeat(`["a"],`, 101) + "]": "limit",
	} {
		file, err := repofile.Parse([]byte(text))
		if err == nil {
			_, err = parseSequences(file, place)
		}
		assert.ErrorContains(t, err, cause, text)
	}
}

func FuzzRepositoryFile(f *testing.F) {
	f.Add("commands = [['a']]\n[sequences.s]\npure = true\nsteps = [['rerun', '--cwd', 'a', '--repeat=2', '--', 'a'], ['ci', '--commit', 'HEAD']]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := repofile.Parse([]byte(text))
		if err != nil {
			return
		}
		sequences, _ := parseSequences(file, place)
		for _, steps := range sequences {
			for _, step := range steps {
				assert.True(t, place.Contains(step.Rerun.Dir) && step.Evidence == nil && step.CI.Ignore == nil && step.Rerun.Repeat <= maxStepRepeat)
			}
		}
	})
}
