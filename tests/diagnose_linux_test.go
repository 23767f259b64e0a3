package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// diagnosed demands one diagnosis, and that its command fails outside the sandbox.
func (w *world) diagnosed(r *document.Record, cause document.Cause) document.Diagnosis {
	w.Helper()
	require.Len(w, r.Diagnosis, 1, r.Message)
	d := r.Diagnosis[0]
	require.Equal(w, cause, d.Cause, r.Message)
	var argv []string
	for _, word := range d.Reproduce {
		argv = append(argv, string(word))
	}
	out, err := w.command(append([]string{"env"}, argv...)...).CombinedOutput()
	assert.Error(w, err, "%q: %s", argv, out)
	assert.Contains(w, string(out), "polluted", argv)
	return d
}

// Each suite passes in its own order, in which the victim comes first. The names need escaping.
var pollutedSuites = map[string]struct{ file, text, command string }{
	"go": {"a_test.go", `package a
		import "testing"
		var dirty bool
		func TestVictim(t *testing.T) { t.Run("a (b)", func(t *testing.T) { if dirty { t.Fatal("polluted") } }) }
		func TestOne(t *testing.T) {}
		func TestPolluter(t *testing.T) { t.Run("part", func(*testing.T) { dirty = true }) }
		func TestTwo(t *testing.T) {}`, "go test -vet=off ./..."},
	"pytest": {"tests/test_a.py", `dirty = []
def test_victim(): assert not dirty, "polluted"
def test_one(): pass
def test_polluter(): dirty.append(1)
def test_two(): pass
`, "pytest -q tests"},
	"rspec": {"spec/a_spec.rb", `RSpec.describe('a') do
		it('victim (b)') { raise 'polluted' if $dirty }
		it('one') {}
		it('polluter') { $dirty = true }
		it('two') {}
		end`, "rspec spec"},
	"jest":    {"a.test.js", pollutedJavaScript, "jest"},
	"vitest":  {"a.test.js", pollutedJavaScript, "vitest run --globals"},
	"jasmine": {"a.test.js", pollutedJavaScript, "jasmine a.test.js"},
}

const pollutedJavaScript = `let dirty;
	describe('a', () => {
		it('victim (b)', () => { if (dirty) throw new Error('polluted'); });
		it('one', () => {});
		it('polluter', () => { dirty = true; });
		it('two', () => {});
	});`

func TestDiagnoseNamesThePolluter(t *testing.T) {
	t.Parallel()
	for runner, suite := range pollutedSuites {
		t.Run(runner, func(t *testing.T) {
			w := parallelWorld(t)
			w.dir = filepath.Dir(w.write(w.top+"/src/app/package.json", "{}")) // vite cannot take the usual name
			w.env = append(w.env, "PATH="+w.sh("echo $PATH")+":"+testTools()+"/node/node_modules/.bin")
			if _, err := w.command("sh", "-c", "command -v "+runner).Output(); err != nil {
				lacking(t, runner)
			}
			w.write("go.mod", "module a\n")
			w.write(suite.file, suite.text)
			w.configure("[[acquisition_exec.rule]]\nreason = 'test'\nargv = [%q]\nargs = ['.+']\n"+
				"flags = ['-vet=off', '-q', '--globals']", runner)
			r := w.attempt(1, record.CauseFound, strings.Fields("diagnose -- "+suite.command)...)
			assert.Equal(t, record.Flaky, r.Verdict)
			d := w.diagnosed(r, document.ByOrder)
			assert.Regexp(t, "(?i)victim", d.Test)
			assert.Contains(t, d.Message, "polluted")
			require.Len(t, d.Polluters, 1)
			assert.Regexp(t, "(?i)polluter$", d.Polluters[0])
			assert.Equal(t, d.Runs, d.Failures)
			assert.Zero(t, d.Without.Failures)
		})
	}
}

func TestAFlakyRerunLeadsToATestThatNeedsAnother(t *testing.T) {
	w := parallelWorld(t)
	w.write("go.mod", "module a\n")
	w.write("a_test.go", `package a
		import "testing"
		var ready bool
		func TestSetUp(t *testing.T) { ready = true }
		func TestOther(t *testing.T) {}
		func TestBrittle(t *testing.T) { if !ready { t.Fatal("polluted") } }`)
	w.write("Makefile", "test:\n\tgo test -vet=off ./...\n"+
		"both:\n\t-go test -vet=off -shuffle=1 ./...\n\t-go test -vet=off -shuffle=2 ./...\n\tgo test -vet=off ./...\n")
	w.configure("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['make']\nargs = ['.+']")
	w.withGit("save")
	flaky := w.attempt(1, record.FlakyTests, "rerun", "--at", "HEAD", "--", "make", "both")
	assert.Regexp(t, "the seed [12]", flaky.Message)

	line := w.takeFrom(flaky.Hint, onItsLastLine)[0]
	r := w.typed(strings.Replace(line, "make both", "make test", 1))
	d := w.diagnosed(r, document.ByOrder)
	assert.Equal(t, record.FromCommit, r.Subject.Source)
	assert.Equal(t, []record.Masked{"a.TestSetUp"}, d.Polluters)
	assert.True(t, d.PassesAfter)
}

// tapOf is a script for one test, which passes if the condition holds.
func tapOf(condition string) string {
	return fmt.Sprintf(`echo 1..1; if %s; then echo ok 1 - it; else echo not ok 1 - it; echo polluted; exit 1; fi`,
		condition)
}

func TestDiagnoseBlamesATimeZoneAndHandsBackThatRunsFiles(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "approval = true\n[acquisition_exec.approval]\nprovider = 'auto'")
	script := `date +%z > zone; ` + tapOf(`[ "$(cat zone)" != -1100 ]`)
	started := w.start(withScript("diagnose --artifact zone --artifact-dir ../files", script)...)
	r := started.record(1, record.CauseFound)
	assert.Equal(t, map[string]string{"zone": "-1100"}, w.handedBack(r))
	assert.Equal(t, record.TimeZone("Pacific/Pago_Pago"), w.diagnosed(r, document.ByTimeZone).TimeZone)
	assert.Contains(t, started.stderr.String(), "reproduce env TZ=Pacific/Pago_Pago sh -c")
	assert.Equal(t, r.Plan, r.Approval.Plan)
	assert.Equal(t, "1", w.sh("fornax-acquire-exec log list | jq length"))
}

func TestDiagnoseStarvesOnlyTheRun(t *testing.T) {
	// A process learns that it was stopped from the signal that continues it. No time is measured.
	script := tapOf(`perl -e '$SIG{CONT} = sub { exit 1 }; select undef, undef, undef, 0.01 for 1..15'`)
	everyTier(t, func(w *world) {
		if w.uid == nobody {
			return
		}
		bystander := w.command("perl", "-e", "$SIG{CONT} = sub { exit 1 }; $| = 1; print 1; <STDIN>")
		input, _ := bystander.StdinPipe()
		require.NoError(w, bystander.Start())
		w.diagnosed(w.attempt(1, record.CauseFound, withScript("diagnose", script)...), document.ByLoad)
		input.Close()
		assert.NoError(w, bystander.Wait())
	})
}

func TestDiagnoseSaysWhatItCouldNotFind(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	r := w.attempt(1, record.CauseFound, withScript("diagnose", "echo polluted; exit 1")...)
	assert.Equal(t, record.Fail, r.Verdict)
	assert.Equal(t, record.Masked("(the command)"), w.diagnosed(r, document.Always).Test)

	assert.Empty(t, w.attempt(1, record.TestsFailed, withScript("diagnose --max-runs 3", tapOf("false"))...).Diagnosis)
	assert.Nil(t, w.attempt(3, record.NotReproduced, withScript("diagnose --max-runs 9", tapOf("true"))...).Evidence)
	w.attempt(3, record.NoTests, withScript("diagnose --test other", tapOf("false"))...)
	w.attempt(3, record.DependenciesMissing, withScript("diagnose", "echo 'sh: 1: jest: not found'; exit 127")...)
	w.write("test_a.py", "def test_a(): import made_up_module\n")
	w.attempt(3, record.DependenciesMissing, withScript("diagnose", "pytest")...)
	w.attempt(5, record.PolicyRefused, "diagnose", "--", "true")
}

func TestDiagnoseBlamesNothingForChance(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	// The runs count themselves, and a fixed third of them fail.
	script := `echo >> ../runs; ` + tapOf(`[ $(($(wc -l < ../runs) % 3)) != 0 ]`)
	r := w.attempt(1, record.CauseFound, withScript("diagnose", script)...)
	assert.Equal(t, document.ByChance, r.Diagnosis[0].Cause)
	assert.Equal(t, w.sh("wc -l < ../runs"), fmt.Sprint(r.Diagnosis[0].Runs))
}
