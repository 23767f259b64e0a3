package tests

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	bothPresets = "service = [{ preset = 'redis' }, { preset = 'postgres' }]\n"
	// useBoth fails if either server has what an earlier run left.
	useBoth = `set -e; psql -X -v ON_ERROR_STOP=1 "$DATABASE_URL" -c 'create table once (n int)'
		[ "$(redis-cli --no-auth-warning -u "$REDIS_URL" incr runs)" = 1 ]`
)

// addToRule appends to the config, whose last table is a rule.
func (w *world) addToRule(text string, args ...any) {
	path := w.fornax + "/config.toml"
	w.write(path, w.read(path)+fmt.Sprintf(text, args...)+"\n")
}

// withService gives the rule for `sh -c` a service that is a script, and a check that is another.
func (w *world) withService(script, ready string) {
	w.addToRule("[[acquisition_exec.rule.service]]\nname = 'mine'\nargv = ['sh', '-c', %q]\nready = ['sh', '-c', %q]",
		script, ready)
}

func TestEachRunGetsFreshServers(t *testing.T) {
	everyTier(t, func(w *world) {
		w.needServers()
		w.addToRule(bothPresets)
		w.sh(`sed -i "s/, 'network_call'//" ~/.fornax/config.toml`)
		r := w.attempt(0, "", withScript("rerun --repeat 2 --jobs 2", useBoth)...)
		assert.Len(w, r.Runs, 2)
		assert.Zero(w, r.Runs[0].Leftovers)
		assert.Subset(w, r.Command.AddedEnv, []string{"DATABASE_URL", "PGPORT", "REDIS_URL"})
		require.Len(w, r.Services, 2)
		assert.Equal(w, "postgres", r.Services[0].Name)
		assert.Contains(w, r.Services[0].Output, "ready to accept connections")
		assert.NotContains(w, r.Runs[0].Output, "ready to accept connections")
	})
}

func TestOnTheHostsLoopbackAServerWantsTheRunsPassword(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.host = "docker"
	w.configure(shellRule + bothPresets)
	w.needTier(record.Landlock)
	output := w.passes(`echo "ports $PGPORT $REDIS_PORT."
		PGPASSWORD=wrong psql -X -c 'select 1'; redis-cli -p "$REDIS_PORT" ping`).Output
	assert.Contains(t, output, "password authentication failed")
	assert.Contains(t, output, "NOAUTH")
	assert.NotContains(t, output, "ports 5432")
	assert.NotContains(t, output, " 6379.")
}

func TestRootInAContainerGetsPostgreSQLAndTheTestsCannotChangeUser(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	needProgram(t, "setpriv")
	if os.Geteuid() != 0 {
		lacking(t, "root")
	}
	w.host = "docker"
	w.configure(shellRule + bothPresets)
	w.needTier(record.Landlock)
	bounding := "-all,+" + strings.ToLower(strings.ReplaceAll(strings.Join(dockerCapabilities, ",+"), "CAP_", ""))
	script := useBoth + "; ! setpriv --reuid 65534 true"
	out, err := w.command("setpriv", "--bounding-set", bounding, binary, "rerun", "--", "sh", "-c", script).Output()
	assert.NoError(t, err, "%s", out)
}

func TestTheRuleSpellsAServicesVariables(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule + `service = [{ preset = 'postgres' }]
		env = { PGUSER = 'app', PGDATABASE = 'app_test', TEST_DB = '${DATABASE_URL}?application_name=${OTHER}' }`)
	output := w.passes(`psql -XAt "$TEST_DB" -c "select current_user, current_database()" \
		-c 'show application_name'`).Output
	assert.Equal(t, record.Masked("app|app_test\n${OTHER}\n"), output)
}

func TestInitAddsAService(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`git init -q; fornax-acquire-exec init --service redis -- true
		fornax-acquire-exec init --service postgres --service redis --write`)
	r := w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "true")
	assert.Equal(t, []document.PlannedService{{Name: "postgres"}, {Name: "redis"}}, r.Command.Services)
	w.start("init", "--service", "oracle").exits(2)
}

func TestAServiceThatFailsIsNeverTheCodesFailure(t *testing.T) {
	const up = `echo its last words; mkdir "${TMPDIR:-/tmp}/up"; `
	const isUp = `[ -d "${TMPDIR:-/tmp}/up" ]`
	everyTier(t, func(w *world) {
		config := w.read(w.fornax + "/config.toml")
		for _, c := range []struct{ server, ready, flags, says string }{
			{"echo its last words; exit 9", "false", "", "exited 9 before the command started"},
			{"echo its last words; sleep 120", "false", "--timeout 1s", "was not ready after 1s"},
			{"echo its last words; sleep 120", "sleep 120", "--timeout 1s", "was not ready after 1s"},
			{up + `until rmdir "${TMPDIR:-/tmp}/ran"; do sleep 0.01; done 2>&-; kill -9 $$`, isUp, "", "SIGKILL while"},
		} {
			w.write(w.fornax+"/config.toml", config)
			w.withService(c.server, c.ready)
			started := w.start(withScript("rerun "+c.flags, `mkdir "${TMPDIR:-/tmp}/ran"; sleep 120`)...)
			r := started.record(3, record.ServiceFailed)
			assert.Contains(w, r.Message, c.says)
			assert.Equal(w, []document.Service{{Name: "mine", Output: "its last words\n"}}, r.Services)
			assert.Contains(w, started.stderr.String(), "its last words")
			assert.Nil(w, r.Evidence)
		}
		w.write(w.fornax+"/config.toml", config)
		w.addToRule("service = [{ name = 'mine', argv = ['no-such-server'] }]")
		assert.Contains(w, w.attempt(3, record.ServiceFailed, withScript("rerun", "true")...).Message, "no-such-server")
	})
}

// pathOf makes a directory with only these programs. It moves to a checkout whose name PATH can spell.
func (w *world) pathOf(programs ...string) string {
	w.dir = w.top + "/src/plain"
	require.NoError(w, os.Mkdir(w.dir, 0o755))
	w.sh("mkdir ../../bin")
	for _, program := range programs {
		w.sh("ln -s $(command -v " + program + ") ../../bin")
	}
	return w.top + "/bin"
}

func TestAPresetSaysThatItsServerIsMissing(t *testing.T) {
	w := parallelWorld(t)
	path := w.pathOf("sh", "git")
	w.write("redis-server", "#!/bin/sh\necho the checkout has answered")
	w.configure(shellRule+"service = [{ preset = 'redis' }]\npath = ['.']\nenv = { PATH = %q }", path)
	r := w.attempt(3, record.ServiceFailed, withScript("rerun", "true")...)
	assert.Contains(t, r.Services[0].Output, "Redis is not installed")
}

func TestRedisWithoutItsClientIsMissingToo(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	path := w.pathOf("sh", "git", "redis-server")
	w.configure(shellRule+"service = [{ preset = 'redis' }]\nenv = { PATH = %q }", path)
	r := w.attempt(3, record.ServiceFailed, withScript("rerun", "true")...)
	assert.Contains(t, r.Services[0].Output, "there is no redis-cli on PATH")
}

func TestAServiceThatIsNeverReadyHasItsChecksLastAnswer(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withService("sleep 120", "echo connection refused >&2; false")
	r := w.attempt(3, record.ServiceFailed, withScript("rerun --timeout 1s", "true")...)
	assert.Equal(t, record.Masked("connection refused\n"), r.Services[0].Output)
}

func TestAServiceCountsAgainstTheLimits(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "max_processes = 5")
	w.withService("for n in 1 2 3 4 5 6 7 8; do sleep 120 & done; wait", "sleep 120")
	w.attempt(3, record.LimitExceeded, withScript("rerun", "true")...)
}

func TestAServiceEndsWithTheRunAndWithTheExecutor(t *testing.T) {
	everyTier(t, func(w *world) {
		b := w.newBrood()
		config := w.read(w.fornax + "/config.toml")
		w.withService(". ./brood; wait", "true")
		w.passes("sleep 0.1")
		assert.Zero(w, b.alive())

		w.write(w.fornax+"/config.toml", config)
		w.withService(". ./brood; wait", "false")
		executor := w.start(withScript("rerun", "true")...)
		w.eventually("the service starts", func() bool { return b.alive() > 3 })
		require.NoError(w, executor.Process.Signal(syscall.SIGKILL))
		w.eventually("the service ends", func() bool { return b.alive() == 0 })
	})
}

func TestBadServicesAreRefused(t *testing.T) {
	w := parallelWorld(t)
	for service, says := range map[string]string{
		"{ preset = 'oracle' }":                      "oracle",
		"{ preset = 'redis', argv = ['x'] }":         "a preset takes no",
		"{ argv = ['x'] }":                           "a name and an argv",
		"{ preset = 'redis' }, { preset = 'redis' }": "two are named",
		"{ name = 'x', argv = ['x'], ready = [] }":   "service 1",
	} {
		w.configure(shellRule+"service = [%s]", service)
		assert.Contains(t, w.attempt(2, record.ConfigInvalid, withScript("rerun", "true")...).Message, says)
	}
}

func TestOnlySidesWithTheirOwnServiceCanFixATest(t *testing.T) {
	const suite = `echo 1..1; if [ -e mended ]; then echo ok 1 - works; else echo not ok 1 - works; exit 1; fi`
	w := parallelWorld(t)
	w.needServers()
	w.withGit("save; touch mended")
	w.configure(shellRule + "service = [{ preset = 'redis' }]")
	fresh := `[ "$(redis-cli --no-auth-warning -u "$REDIS_URL" incr runs)" = 1 ] || exit 9; `
	r := w.attempt(0, "", withScript("rerun --against HEAD", fresh+suite)...)
	assert.Equal(t, []record.Masked{"works"}, r.Comparison.Fixed)

	w.configure(shellRule+"host_ports = [%d]", ownPort(t))
	r = w.attempt(3, record.NothingFixed, withScript("review --base HEAD --budget 0 --expect fix", suite)...)
	assert.Empty(t, r.Comparison.Fixed)
	assert.Contains(t, r.Message, "host_ports")
}

// ownPort is one of the loopback's that the test holds.
func ownPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

func TestAVariableThatAHookExtendsMayNameAService(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule + "service = [{ preset = 'redis' }]\nenv = { PYTHONPATH = '/${REDIS_HOST}' }")
	assert.Contains(t, w.passes(`echo "$PYTHONPATH"`).Output, "/127.0.0.1:")
}

func TestANewRootDoesNotGetAnotherProjectsService(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`git init -q; mkdir ../other; fornax-acquire-exec init --preset make --service redis
		fornax-acquire-exec init --root ../other --write`)
	w.rerun(5, record.PolicyRefused, "--dry-run --cwd ../other -- make test")
}
