package attempt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/repofile"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// stepWords are the only verbs and flags that a repository may put in a step.
var stepWords = []string{
	"rerun", "--cwd", "--timeout", "--repeat", "--jobs", "--junit", "--min-tests",
	"--at", "--against", "--with-tests", "--carry",
	"ci", "--commit", "--pr", "--repo", "--require", "--required-by", "--wait",
}

// barredWords say why, for the words that someone is likely to try.
var barredWords = []struct {
	why   string
	words []string
}{
	{
		"it trusts, reads or writes outside the checkout, or softens a verdict",
		[]string{
			"--trust-repo-config", "--attest", "--evidence", "--failed", "--logs", "--ignore-check", "--allow-lost",
			"--allow-rewritten", "--artifact", "--artifact-dir",
		},
	},
	{
		"it is for the operator to give to `run`",
		[]string{"--dry-run", "--json", "--non-interactive", "--nonce", "--quiet", "--verbose"},
	},
	{"a sequence cannot hold another", []string{"run", "--from-repo"}},
}

// reservedNames cannot name a sequence. The list never grows, since a file that was valid must stay so.
var reservedNames = []string{
	"rerun", "ci", "run", "init", "doctor", "log", "attest", "verify", "key", "approvals", "help", "completion",
}

// The most that a step may ask for.
const (
	maxStepTime   = time.Hour
	maxStepRepeat = 100
	maxStepJobs   = 8
)

// A StepParser reads a step's words as a command line. It asks allow about the verb and each flag.
type StepParser func(words []string, allow func(word string) error) (Probe, error)

// An origin is the repository file from which a probe comes.
type origin struct {
	fspath.Place
	trustFlag bool
}

func allowInStep(word string) error {
	if slices.Contains(stepWords, word) {
		return nil
	}
	why := "a step is `rerun` or `ci`, with their flags"
	for _, barred := range barredWords {
		if slices.Contains(barred.words, word) {
			why = barred.why
		}
	}
	return fmt.Errorf("%s is not allowed: %s", termtext.Word(word), why)
}

// ParseSequences checks every sequence of a file, so that a bad one is found whichever is asked for.
func ParseSequences(
	file *repofile.File, place fspath.Place, trustFlag bool, parse StepParser,
) (map[string][]Probe, error) {
	from := origin{Place: place, trustFlag: trustFlag}
	sequences := map[string][]Probe{}
	for _, name := range file.Names() {
		if name == "" || strings.HasPrefix(name, "-") || slices.Contains(reservedNames, name) {
			return nil, fmt.Errorf("sequence %q: the name is empty, or that of a built-in verb or a flag", name)
		}
		for i, words := range file.Sequences[name].Steps {
			probe, err := parseStep(words, from, parse)
			if err != nil {
				return nil, fmt.Errorf("sequence %q, step %d: %w", name, i+1, err)
			}
			sequences[name] = append(sequences[name], probe)
		}
	}
	return sequences, nil
}

func parseStep(words []string, from origin, parse StepParser) (Probe, error) {
	probe, err := parse(words, allowInStep)
	if err != nil {
		return nil, err
	}
	return probe.asStep(from)
}

var errStepBounds = fmt.Errorf(
	"a step's --timeout and --wait are at most %s, its --repeat at most %d, and its --jobs at most %d",
	maxStepTime, maxStepRepeat, maxStepJobs)

func (q Query) asStep(from origin) (Probe, error) {
	if max(q.Request.Timeout, q.Request.Wait) > maxStepTime {
		return nil, errStepBounds
	}
	q.Dir = from.Dir
	return q, nil
}

func (r Rerun) asStep(from origin) (Probe, error) {
	request := r.Request
	if request.Timeout > maxStepTime || request.Repeat > maxStepRepeat || request.Jobs > maxStepJobs {
		return nil, errStepBounds
	}
	if !from.Contains(request.Dir) {
		return nil, fmt.Errorf("--cwd %s leaves the checkout", termtext.Word(request.Dir))
	}
	dir := fspath.Join(from.Dir, request.Dir)
	if request.JUnit != "" {
		place := fspath.Place{Dir: filepath.Clean(dir), Checkout: from.Checkout}
		if _, err := toolchain.ParseGlob("--junit", request.JUnit, place); err != nil {
			return nil, err
		}
	}
	for _, revision := range r.Question.Revisions() {
		if _, isSHA := record.ParseCommit(revision); !isSHA && revision != "HEAD" {
			return nil, fmt.Errorf("a step names a commit by its SHA or as HEAD, not as %s", termtext.Word(revision))
		}
	}
	if err := grants.CheckArgv(request.Argv); err != nil {
		return nil, err
	}
	return r.from(from, dir, request.Argv), nil
}

// from marks a command as a repository's, so that the gates treat it as one.
func (r Rerun) from(from origin, dir string, argv []string) Rerun {
	r.Request.Dir = dir
	r.Request.Argv = argv
	r.Request.RepoDir = from.Dir
	r.Request.TrustFlag = from.trustFlag
	return r
}
