package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// A hintCase provokes a hint, and follows it.
type hintCase struct {
	// config goes in [acquisition_exec], beside the rule for `sh -c`.
	config string
	// setUp is a script for a new repository.
	setUp string
	// attempt is the command line, as a shell reads it. Flags from the hint go in the place of FLAGS.
	attempt string
	before  record.Reason
	// advice is a pattern, whose groups are what to take from the hint: commands to run, or else flags to add.
	advice string
	// after is the reason of the same attempt once the hint has been followed.
	after record.Reason
}

const (
	onItsLastLine = `\n(fornax-acquire-exec .*)$`
	inBackquotes  = "`(git [^`]*)`"

	// closedGates is a config that exists, so that init changes it only if the line says --write.
	closedGates = `echo '# mine' > ~/.fornax/config.toml; `
	// lacksAModule is a project whose manifest calls for a step, and whose script finds a dependency missing.
	lacksAModule = `printf 'module m\n\nrequire a.example/b v1.0.0\n' > go.mod; touch go.sum
		echo 'echo "sh: 1: jest: not found"; exit 127' > check; `
	// cloned leaves three commits in ../origin, and the working directory empty.
	cloned = `for n in 1 2 3; do echo $n > n; save; done; git config uploadpack.allowFilter true
		mv .git ../origin; rm n; origin="file://$(cd ../origin; pwd)"; `
	// twoCases commits a suite of two tests, of which the first has a name that needs quoting.
	twoCases = `echo 'greet() { echo hello; }' > code.sh; mkdir tests
		printf '%s\n' "it's(one) [ \$(greet) = hello ]" 'two true' > tests/cases; save; `
	runSuite = ` -- sh -c "$SUITE"`
)

var hintCases = map[string]hintCase{
	"a preset for a refused command": {
		setUp:   closedGates + "git init -q ../other",
		attempt: "rerun --dry-run --cwd ../other -- go test -short ./...",
		before:  record.PolicyRefused,
		advice:  `usual flags, run:\n(.*)`,
		after:   record.DryRun,
	},
	"a repository behind gate 1": {
		setUp:   closedGates,
		attempt: "ci --dry-run --repo acme/api --commit " + gh.SHA,
		before:  record.PolicyRefused,
		advice:  onItsLastLine,
		after:   record.DryRun,
	},
	"a repository behind gate 2": {
		config:  "allowed_ci_repos = ['acme/web']",
		setUp:   "save",
		attempt: "ci --dry-run --repo acme/api --commit HEAD",
		before:  record.PolicyRefused,
		advice:  onItsLastLine,
		after:   record.DryRun,
	},
	"one of several repositories": {
		config:  "allowed_ci_repos = ['acme/api', 'acme/web']",
		attempt: "ci --dry-run FLAGS --commit " + gh.SHA,
		before:  record.PolicyRefused,
		advice:  `pass (--repo) with one of: ([^,]+)`,
		after:   record.DryRun,
	},
	"a shallow clone": {
		setUp:   cloned + `git clone -q --depth 1 "$origin" .`,
		attempt: "rerun --at HEAD~1 -- sh -c true",
		before:  record.UnknownCommit,
		advice:  inBackquotes,
	},
	"a partial clone": {
		setUp:   cloned + `git clone -q --filter=blob:none "$origin" .`,
		attempt: "rerun --at HEAD~1 -- sh -c true",
		before:  record.TreeUnavailable,
		advice:  inBackquotes,
	},
	"a tag that was not fetched": {
		setUp:   cloned + `git clone -q "$origin" .; git -C ../origin tag v1`,
		attempt: "rerun --at v1 -- sh -c true",
		before:  record.UnknownCommit,
		advice:  inBackquotes,
	},
	"a submodule that was not fetched": {
		setUp: cloned + `git config --global protocol.file.allow always; git init -q ../outer
			(cd ../outer; git submodule -q add "$origin" lib; save); git clone -q ../outer .`,
		attempt: "rerun --at HEAD -- sh -c 'cat lib/n'",
		before:  record.TreeUnavailable,
		advice:  inBackquotes + ", and then " + inBackquotes,
	},
	"a lost test": {
		setUp:   twoCases + "sed -i 1d tests/cases",
		attempt: "rerun --against HEAD FLAGS" + runSuite,
		before:  record.TestsLost,
		advice:  `(--allow-lost .*); if`,
	},
	"a redefined test": {
		setUp:   twoCases + "git checkout -qb fix; sed -i s/hello/bye/ code.sh tests/cases",
		attempt: "review --budget 0 FLAGS" + runSuite,
		before:  record.TestsRedefined,
		advice:  `(--allow-rewritten .*)`,
	},
	"a conflict": {
		setUp: twoCases + `git checkout -qb fix; echo '# ours' >> code.sh; save
			git checkout -q main; echo '# theirs' >> code.sh; save`,
		attempt: "review --at fix --budget 0 FLAGS" + runSuite,
		before:  record.MergeConflict,
		advice:  `(--no-merge)`,
	},
}

// typed runs a command line as a shell reads it, and returns the record that it prints.
func (w *world) typed(line string) *document.Record {
	w.Helper()
	out, _ := w.command("sh", "-c", line).Output() // the record has the outcome
	r, err := parseRecord(string(out))
	require.NoError(w, err, line)
	return r
}

// takeFrom returns the groups of a pattern in a hint.
func (w *world) takeFrom(hint, pattern string) []string {
	w.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(hint)
	require.NotNil(w, match, hint)
	return match[1:]
}

func TestFollowingAHintGetsFurther(t *testing.T) {
	t.Parallel()
	for name, c := range hintCases {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.env = append(w.env, "SUITE="+tapSuite)
			w.configure("%s\n%s", c.config, shellRule)
			w.withGit(c.setUp)
			withFlags := func(flags ...string) *document.Record {
				words := strings.Replace(c.attempt, "FLAGS", strings.Join(flags, " "), 1)
				return w.typed("fornax-acquire-exec " + words)
			}
			first := withFlags()
			require.Equal(t, c.before, first.Reason, first.Message)
			advice := w.takeFrom(first.Hint, c.advice)
			if !strings.Contains(c.attempt, "FLAGS") {
				w.sh(strings.Join(advice, "\n"))
			}
			second := withFlags(advice...)
			assert.Equal(t, c.after, second.Reason, "%s\n%s", first.Hint, second.Message)
		})
	}
}

func TestMissingDependenciesOfferTheProjectsSteps(t *testing.T) {
	t.Parallel()
	const rule = "[[acquisition_exec.rule]]\nreason = 'r'\nargv = ['sh', 'check']\n"
	for name, c := range map[string]struct {
		grant     string
		isOffered bool
	}{
		"a prefix":                 {"allowed_commands = ['sh check']", true},
		"the project's own rule":   {rule + "roots = ['CHECKOUT']", true},
		"a rule for every project": {rule, false}, // init would leave it as it is
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.configure("%s", strings.Replace(c.grant, "CHECKOUT", w.dir, 1))
			w.withGit(lacksAModule)
			hint := w.rerun(3, record.DependenciesMissing, "-- sh check").Hint
			if !c.isOffered {
				assert.NotContains(t, hint, "init")
				return
			}
			w.sh(w.takeFrom(hint, onItsLastLine)[0])
			steps := w.rerun(0, record.DryRun, "--dry-run -- sh check").Command.Prepare
			require.NotEmpty(t, steps)
			assert.Equal(t, []string{"go", "mod", "download"}, steps[0].Argv)
		})
	}
}

func TestTheLineForACommitThatCannotBeJudgedShowsWhy(t *testing.T) {
	t.Parallel()
	const script = `'cat ../deps/note; case $(cat n) in 1) exit 0;; 2) echo "it is $((1 + 1))"; exit 125;; esac; '`
	for name, attempt := range map[string]string{
		"bisect":  "bisect --good HEAD~2 --cwd sub --carry ../deps -- sh -c " + script + "false",
		"against": "rerun --against HEAD~1 --cwd sub --carry ../deps -- sh -c " + script + `"$SUITE"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.env = append(w.env, "SUITE=echo 'TAP version 13'; echo ok 1 - a; echo 1..1")
			w.configure(shellRule)
			w.withGit(`mkdir sub deps; echo deps > .gitignore; echo carried > deps/note
				for n in 1 2 3; do echo $n > sub/n; save; done`)
			first := w.typed("fornax-acquire-exec " + attempt)
			shown := w.typed(w.takeFrom(first.Message+"\n"+first.Hint, onItsLastLine)[0])
			require.NotEmpty(t, shown.Runs, shown.Message)
			assert.EqualValues(t, "carried\nit is 2\n", shown.Runs[0].Output)
		})
	}
}

func TestTheLineForAStepsOutputShowsIt(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable(`echo "it is $((1 + 1))"; exit 1`, "optional = true"))
	hint := w.rerunScript(3, record.DependenciesMissing, "echo 'sh: 1: jest: not found'; exit 127").Hint
	assert.Contains(t, w.sh(w.takeFrom(hint, onItsLastLine)[0]), "it is 2")
}

func TestAnOfferWarnsAsDoctorWould(t *testing.T) {
	t.Parallel()
	const risky = "allowed_commands = ['env']\n" + shellRule + "write_tree = true\n" +
		"[[acquisition_exec.rule]]\nreason = 'elsewhere'\nargv = ['ls']\nroots = ['/usr']\nwrite_tree = true"
	for name, c := range map[string]struct {
		edit     string
		reason   record.Reason
		warnings int
	}{
		"it opens gate 1":     {"s/'process_spawn', //", record.PolicyRefused, 3},
		"it adds the root":    {`s,/src",/tmp",`, record.CwdOutsideRoots, 3},
		"it adds only a rule": {"", record.PolicyRefused, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.configure(risky)
			require.NoError(t, w.command("sed", "-i", c.edit, w.fornax+"/config.toml").Run())
			hint := w.rerun(5, c.reason, "-- true").Hint
			warnings := regexp.MustCompile(`(?m)^warning: [^,]*, (.*)`).FindAllStringSubmatch(hint, -1)
			assert.Len(t, warnings, c.warnings, hint)
			w.sh(lastLine(hint))
			diagnosis := w.sh("fornax-acquire-exec doctor || true") // this host may lack a sandbox
			for _, warning := range warnings {
				assert.Contains(t, diagnosis, "risk  "+warning[1])
			}
		})
	}
}

func TestNoLineIsOfferedThatInitWouldRefuse(t *testing.T) {
	w := parallelWorld(t)
	assert.NotContains(t, w.attempt(5, record.PolicyRefused, "rerun", "--", "go test").Hint, "--write")
	refused := w.attempt(5, record.PolicyRefused, "ci", "--dry-run", "--repo", "a/../b", "--commit", gh.SHA)
	assert.NotContains(t, refused.Hint, "--write")
}

func TestInitRefusesAnEmptyPort(t *testing.T) {
	w := parallelWorld(t)
	refused := w.start("init", "--forge", "gitea", "--api-url", "http://127.0.0.1:/api/v1", "--ci-repo", "a/b").exits(2)
	assert.Contains(t, refused.stderr.String(), "its port is empty")
	assert.NoFileExists(t, w.fornax+"/config.toml")
}
