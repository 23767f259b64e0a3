package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/acquire"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/repofile"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/runner"
	"fornax-acquire-exec/internal/termtext"
)

// A class says whether a repository may put a verb or a flag in a step, and if not, why.
type class string

const (
	inSteps     class = "allowed"
	widening    class = "it trusts, reads or writes outside the checkout, or softens a verdict"
	wholeRun    class = "it is for the operator to give to `run`"
	nesting     class = "a sequence cannot hold another"
	notForSteps class = "a step is `rerun` or `ci`, with their flags"
)

// classes covers every verb and flag of the program. One that is missing is refused, and fails a test.
var classes = map[class]string{
	inSteps:  "rerun ci --cwd --timeout --repeat --junit --commit --repo --require --wait",
	widening: "--trust-repo-config --attest --evidence --ignore-check",
	wholeRun: "--dry-run --json --non-interactive",
	nesting:  "run --from-repo",
	notForSteps: `init doctor log attest verify key approvals help completion --help --version
		--root --preset --ci-repo --network --claim --session --rank --risk --timeout-secs --probe --plan
		--verdict --since --until --limit --key --head --before --dir --tier --max-age --no-descriptions`,
}

// The most that a step may ask for.
const (
	maxStepTime   = time.Hour
	maxStepRepeat = 100
)

func classOf(word string) (class, bool) {
	for c, words := range classes {
		if slices.Contains(strings.Fields(words), word) {
			return c, true
		}
	}
	return notForSteps, false
}

func allowedInSteps(word string) error {
	if c, _ := classOf(word); c != inSteps {
		return fmt.Errorf("%s is not allowed: %s", termtext.Word(word), c)
	}
	return nil
}

func parseStep(words []string, place roots.Place) (acquire.Request, error) {
	define := map[string]func(*pflag.FlagSet) *probeFlags{"rerun": newRerunFlags, "ci": newCIFlags}[words[0]]
	if err := allowedInSteps(words[0]); err != nil || define == nil {
		return acquire.Request{}, cmp.Or(err, errors.New(string(notForSteps)))
	}
	flags := pflag.NewFlagSet(words[0], pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	p := define(flags)
	err := flags.ParseAll(words[1:], func(flag *pflag.Flag, text string) error {
		if err := allowedInSteps("--" + flag.Name); err != nil {
			return err
		}
		return flags.Set(flag.Name, text)
	})
	if err == nil {
		err = p.check(flags)
	}
	if err == nil {
		err = withinBounds(&p.request, place)
	}
	return p.request, err
}

// withinBounds checks a step's values, and makes its directory absolute.
func withinBounds(r *acquire.Request, place roots.Place) error {
	if max(r.Rerun.Timeout, r.CI.Timeout, r.CI.Wait) > maxStepTime || r.Rerun.Repeat > maxStepRepeat {
		return fmt.Errorf("a step's --timeout and --wait are at most %s, and its --repeat at most %d", maxStepTime, maxStepRepeat)
	}
	if !place.Contains(r.Rerun.Dir) {
		return fmt.Errorf("--cwd %s leaves the checkout", termtext.Word(r.Rerun.Dir))
	}
	r.Rerun.Dir = roots.Join(place.Dir, r.Rerun.Dir)
	if r.Probe == record.QueryCIStatus {
		return nil
	}
	if r.Rerun.JUnit != "" {
		if _, err := runner.ParseGlob(r.Rerun.JUnit, roots.Place{Dir: filepath.Clean(r.Rerun.Dir), Checkout: place.Checkout}); err != nil {
			return err
		}
	}
	return grants.CheckArgv(r.Rerun.Argv)
}

// parseSequences checks every sequence, so that a bad one is found whichever is asked for.
func parseSequences(file *repofile.File, place roots.Place) (map[string][]acquire.Request, error) {
	sequences := map[string][]acquire.Request{}
	for _, name := range file.Names() {
		if _, builtIn := classOf(name); builtIn || name == "" || name[0] == '-' {
			return nil, fmt.Errorf("sequence %q: the name is empty, or that of a built-in verb or a flag", name)
		}
		for i, words := range file.Sequences[name].Steps {
			request, err := parseStep(words, place)
			if err != nil {
				return nil, fmt.Errorf("sequence %q, step %d: %w", name, i+1, err)
			}
			sequences[name] = append(sequences[name], request)
		}
	}
	return sequences, nil
}

type stepReader = func(*repofile.File, roots.Place) ([]acquire.Request, error)

func stepsOf(name string) stepReader {
	return func(file *repofile.File, place roots.Place) ([]acquire.Request, error) {
		sequences, err := parseSequences(file, place)
		if err == nil && sequences[name] == nil {
			err = fmt.Errorf("there is no sequence %q; it has %q", name, file.Names())
		}
		return sequences[name], err
	}
}

// commandsOf gives each of the file's commands the flags that the operator typed.
func commandsOf(typed acquire.Request) stepReader {
	return func(file *repofile.File, place roots.Place) ([]acquire.Request, error) {
		if _, err := parseSequences(file, place); err != nil {
			return nil, err
		}
		var requests []acquire.Request
		for _, argv := range file.Commands {
			typed.Rerun.Dir, typed.Rerun.Argv = place.Dir, argv
			requests = append(requests, typed)
		}
		if requests == nil {
			return nil, fmt.Errorf("it has no commands; its sequences, for `run`, are %q", file.Names())
		}
		return requests, nil
	}
}
