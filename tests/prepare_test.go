package tests

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/kept"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// stepTable is a prepare step that runs a script, with more keys.
func stepTable(script string, keys ...string) string {
	return "[[acquisition_exec.rule.prepare]]\nargv = " + input.TOMLList([]string{"sh", "-ec", script}) + "\n" +
		strings.Join(keys, "\n") + "\n"
}

// configureSteps grants `sh -c SCRIPT`. The first of tables may be keys of that rule.
func (w *world) configureSteps(tables ...string) {
	w.configure("%s", shellRule+strings.Join(tables, ""))
}

func (w *world) rerunScript(code int, reason record.Reason, script string, flags ...string) *document.Record {
	w.Helper()
	return w.attempt(code, reason, append(append([]string{"rerun"}, flags...), "--", "sh", "-c", script)...)
}

// confiningHosts names the host to imitate for each tier that confines.
var confiningHosts = map[record.Tier]string{record.Namespaces: "", record.Landlock: "docker"}

// confinedTiers runs a test in both tiers that confine, as both users.
func confinedTiers(t *testing.T, test func(*world)) {
	t.Parallel()
	for tier, host := range confiningHosts {
		t.Run(string(tier), func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = host
				w.configureSteps()
				w.needTier(tier)
				test(w)
			})
		})
	}
}

func (w *world) keptCaches(verb ...string) []kept.Entry {
	w.Helper()
	var entries []kept.Entry
	require.NoError(w, json.Unmarshal(w.start(append([]string{"cache"}, verb...)...).exits(0).stdout.Bytes(), &entries))
	return entries
}

// followHint runs the command on the last line of a record's hint.
func (w *world) followHint(r *document.Record) {
	w.Helper()
	command := r.Hint[strings.LastIndex(r.Hint, "\n")+1:]
	require.True(w, strings.HasPrefix(command, "fornax-acquire-exec init --"), r.Hint)
	w.sh(command)
}

// inCache starts a script in one of the caches, wherever the tier has it.
const inCache = `c=${PIP_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pip}; mkdir -p "$c"; cd "$c"; `

func TestStepsRunOnceAndInOrderInTheCommandsView(t *testing.T) {
	quick(t)
	confinedTiers(t, func(w *world) {
		w.dir = w.top + "/src/plain" // a directory with a colon cannot be on PATH
		w.write("present", "")
		w.configureSteps(
			"env = { FROM_RULE = 'r' }\npath = ['tools', '~/bin']\n",
			stepTable(`echo "$FROM_RULE$OWN" >> log`, "env = { OWN = 'o' }"),
			stepTable("echo never >> log", "when = ['absent']"),
			stepTable("echo never >> log", "unless = ['present']"),
			stepTable(`mkdir tools ~/bin; echo 'echo made' | tee tools/one > ~/bin/two; chmod +x tools/one ~/bin/two`),
			stepTable(`one >> log; echo said; exit 1`, "optional = true"),
		)
		const script = `two >> log; echo "[$OWN]" >> log; cat log`
		r := w.rerunScript(0, "", script, "--repeat", "3")
		require.Len(w, r.Prepared, 3)
		assert.EqualValues(w, "said\n", r.Prepared[2].Output)
		assert.Equal(w, 1, *r.Prepared[2].ExitCode)
		for _, run := range r.Runs {
			assert.EqualValues(w, "ro\nmade\nmade\n[]\n", run.Output)
		}
		assert.NoFileExists(w, w.dir+"/log")

		preview := w.rerunScript(0, record.DryRun, script, "--dry-run")
		assert.Len(w, preview.Command.Prepare, 5)
		assert.Empty(w, preview.Prepared)
	})
}

func TestAFailedStepStopsTheRerun(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable("echo 'x.c:1: error: no'; exit 2"), stepTable("true"))
	r := w.rerunScript(1, record.BuildFailed, "true")
	assert.Len(t, r.Prepared, 1)
	assert.Empty(t, r.Runs)

	w.configureSteps(stepTable("exit 1", "fetch = true"))
	w.rerunScript(3, record.DependenciesMissing, "true")

	const absent = "[[acquisition_exec.rule.prepare]]\nargv = ['no-such-program']\n"
	w.configureSteps(absent)
	w.rerunScript(4, record.ProgramNotFound, "true")
	w.configureSteps(absent+"when = ['absent']\n", absent+"optional = true\n")
	w.passes("true")
}

func TestAStepReachesOnlyItsHostsAndTheCommandNone(t *testing.T) {
	needProgram(t, "curl")
	confinedTiers(t, func(w *world) {
		named := w.newTLSRegistry()
		named.files.Store("/file", "fetched")
		other := w.newRegistry()
		other.files.Store("/file", "other")
		fetch := func(r *registry) string { return `curl -fsS --cacert "$SSL_CERT_FILE" ` + r.url + "/file >> got; " }
		steps := []string{
			stepTable(fetch(named)+"echo $https_proxy > proxy", "hosts = ['"+named.host+"']"),
			stepTable(`test -z "$https_proxy"; ! curl -fs -x "$(cat proxy)" -k ` + named.url + "/file"),
		}
		w.configureSteps(steps...)
		r := w.rerunScript(0, "", `cat got; env | grep -i _proxy=; ! curl -fs -x "$(cat proxy)" -k `+named.url+"/file")
		assert.EqualValues(w, "fetched", r.Runs[0].Output)
		assert.Equal(w, []string{named.host}, r.Prepared[0].HostsReached)
		assert.EqualValues(w, 1, named.requests.Load())

		w.configureSteps(stepTable(fetch(named)+fetch(other), "hosts = ['"+named.host+"']"))
		r = w.rerunScript(3, record.DependenciesMissing, "cat got")
		assert.Equal(w, []string{other.host}, r.Prepared[0].HostsRefused)
		assert.Zero(w, other.requests.Load())
		w.followHint(r)
		assert.EqualValues(w, "fetchedother", w.passes("cat got").Output)
	})
}

func TestAStepWithHostsHasNoOtherWayOut(t *testing.T) {
	needProgram(t, "curl")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	named := w.newRegistry()
	other := w.newRegistry()
	w.configureSteps("network = true\n", stepTable(
		"curl -s --noproxy '*' "+named.url+"; ! curl -s --noproxy '*' "+other.url, "hosts = ['"+named.host+"']"))
	w.passes("true")
	assert.EqualValues(t, 1, named.requests.Load())
	assert.Zero(t, other.requests.Load())
}

func TestHostsAndPortsNeedGateOne(t *testing.T) {
	w := parallelWorld(t)
	for keys, code := range map[string]int{
		stepTable("true", "hosts = ['a.example']"):         5,
		stepTable("true", "private_hosts = ['a.example']"): 5,
		"host_ports = [1]\n":                               5,
		stepTable("true", "fetch = true"):                  0,
	} {
		w.configureSteps(keys)
		config := w.fornax + "/config.toml"
		w.write(config, strings.Replace(w.read(config), ", 'network_call'", "", 1))
		w.start("rerun", "--dry-run", "--", "sh", "-c", "true").exits(code)
	}
}

func TestEachCommitIsPrepared(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable("cp source built", "when = ['source']"))
	w.sh(`git init -q; for v in good good bad bad; do echo $v > source; git add .; git commit -qm $v --allow-empty; done
		rm source`)
	const script = "grep good built"
	assert.Len(t, w.rerunScript(0, "", script, "--at", "HEAD~2").Prepared, 1)
	w.rerunScript(1, record.CommandFailed, script, "--at", "HEAD")
	r := w.attempt(1, record.CulpritFound, "bisect", "--good", "HEAD~3", "--", "sh", "-c", script)
	assert.EqualValues(t, w.sh("git rev-parse HEAD~1"), r.Bisect.Culprit)
}

func TestTheRepositorysStepsPassGateTwoAndGetNothing(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps("network = true\n")
	const commands = "commands = [['sh', '-c', 'cat made']]\n"
	w.write(".fornax-exec.toml", commands+fmt.Sprintf("prepare = [['sh', '-c', %q]]\n",
		`echo "made$https_proxy" > made; `+inCache+"touch file"))
	r := w.attempt(0, "", "rerun", "--from-repo")
	if len(r.Steps) > 0 {
		r = r.Steps[0]
	}
	assert.EqualValues(t, "made\n", r.Runs[0].Output)
	assert.Empty(t, w.keptCaches("list"))

	w.write(".fornax-exec.toml", commands+"prepare = [['touch', 'made']]\n")
	w.attempt(5, record.PolicyRefused, "rerun", "--from-repo")
	w.write(".fornax-exec.toml", commands+"prepare = [{ argv = ['sh', '-c', 'true'], keep = true }]\n")
	w.attempt(2, record.RepoFileInvalid, "rerun", "--from-repo")
}

func TestOnlyWhatKeepStepsAddIsKept(t *testing.T) {
	confinedTiers(t, func(w *world) {
		w.write(w.home+"/.cache/pip/users", "theirs")
		w.configureSteps(
			stepTable(inCache+"cat kept || echo honest > kept", "keep = true"),
			stepTable(inCache+"ls; echo poison > kept; touch by-step"),
		)
		const poison = inCache + "echo poison > kept; echo poison > users; touch by-test"
		w.rerunScript(0, "", poison)
		r := w.rerunScript(0, "", poison)
		assert.EqualValues(w, "honest\n", r.Prepared[0].Output)
		assert.NotContains(w, r.Prepared[1].Output, "by-")
		assert.Equal(w, "users\ntheirs", w.sh("cd ~/.cache/pip; ls; cat users"))

		entries := w.keptCaches("list")
		require.Len(w, entries, 1)
		assert.Equal(w, w.dir, entries[0].Checkout)

		first := w.dir
		w.dir = filepath.Dir(w.write(w.top+"/src/second/file", ""))
		assert.NotContains(w, w.rerunScript(0, "", "true").Prepared[0].Output, "honest")
		assert.Len(w, w.keptCaches("clear", "."), 1)
		assert.Equal(w, first, w.keptCaches("clear")[0].Checkout)
		assert.Empty(w, w.keptCaches("list"))
	})
}

func TestWhatIsNotKept(t *testing.T) {
	w := parallelWorld(t)
	const add = inCache + "touch file; "

	w.configureSteps(stepTable(add+"exit 1", "keep = true"))
	w.rerunScript(1, record.BuildFailed, "true")

	w.configureSteps(stepTable(add+"kill -9 $$", "keep = true", "optional = true"))
	assert.Contains(t, w.rerunScript(0, "", "true").Prepared[0].NotKept, "killed")

	w.configure("max_cache = '1MiB'\n%s", shellRule+stepTable(add+"head -c 2000000 /dev/zero > big", "keep = true"))
	assert.Contains(t, w.rerunScript(0, "", "true").Prepared[0].NotKept, "max_cache")

	w.configureSteps(stepTable(add, "keep = true"))
	w.sh("ln -s elsewhere go.sum")
	assert.Contains(t, w.rerunScript(0, "", "true").Prepared[0].NotKept, "go.sum")

	assert.Empty(t, w.keptCaches("list"))
}

func TestAKeepStepRunsNoProgramOfTheCheckout(t *testing.T) {
	w := parallelWorld(t)
	w.dir = w.top + "/src/plain"
	w.write("tools/uname", "#!/bin/sh\necho checkout\n")
	w.env = append(w.env, "PATH="+w.top+"/src/link:"+os.Getenv("PATH"))
	require.NoError(t, os.Symlink(w.dir+"/tools", w.top+"/src/link"))
	w.configureSteps("path = ['tools']\npass_env = ['PATH']\n", stepTable("uname", "keep = true"), stepTable("uname"))
	r := w.rerunScript(0, "", "true")
	assert.EqualValues(t, "Linux\n", r.Prepared[0].Output)
	assert.EqualValues(t, "checkout\n", r.Prepared[1].Output)
}

func TestTheCapEvicts(t *testing.T) {
	w := parallelWorld(t)
	w.configure("max_cache = '1MiB'\n%s", shellRule+stepTable(inCache+"head -c 600000 /dev/zero > big", "keep = true"))
	w.passes("true")
	w.dir = filepath.Dir(w.write(w.top+"/src/second/file", ""))
	w.passes("true")
	entries := w.keptCaches("list")
	require.Len(t, entries, 1)
	assert.Equal(t, w.dir, entries[0].Checkout)
}

func TestAWarmStepRunsAgainOnlyForNewInputs(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable("grep -q good manifest", "keep = true", "warm = true", "when = ['manifest']"))
	for i, c := range []struct {
		manifest string
		steps    int
	}{{"bad", 1}, {"bad", 1}, {"good", 1}, {"good", 0}, {"good too", 1}, {"good", 0}} {
		w.write("manifest", c.manifest)
		assert.Len(t, w.rerunScript(0, "", "true").Prepared, c.steps, "rerun %d", i)
	}
}

// The step fails unless all its files hold one mark, and then gives them all another.
func TestKilledAndConcurrentPreparationsLeaveTheStoreWhole(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable(inCache+`
		if [ -n "$(ls)" ]; then test "$(cat * | sort | uniq -c | awk '{print $1}')" = 300; fi
		mark=$(date +%N)
		for i in $(seq 300); do echo $mark > $i; done`, "keep = true"))
	began := time.Now()
	w.passes("true")
	whole := time.Since(began)
	random := seeded()
	for range 15 {
		killed := w.start("rerun", "--", "sh", "-c", "true")
		beside := w.start("rerun", "--", "sh", "-c", "true")
		time.Sleep(time.Duration(random.Float64() * float64(2*whole)))
		_ = killed.Process.Kill() // it may have ended
		_ = killed.Wait()
		beside.record(0, "")
	}
	w.passes("true")
	w.start("log", "verify").exits(0)

	files := 0
	store := w.fornax + "/acquire-exec/cache"
	require.NoError(t, filepath.WalkDir(store, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		return err
	}))
	assert.Equal(t, 301, files, "one entry, and nothing left over")
}

func TestBothSidesOfAComparisonArePrepared(t *testing.T) {
	w := parallelWorld(t)
	w.configureSteps(stepTable("cp source built"))
	w.sh("git init -q; echo good > source; git add .; git commit -qm one; echo bad > source")
	r := w.rerunScript(1, record.CommandFailed, "grep good built", "--against", "HEAD")
	assert.EqualValues(t, record.Pass, r.Comparison.AtBase.Verdict)
}
