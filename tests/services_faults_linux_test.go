package tests

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

const postgresPreset = "service = [{ preset = 'postgres' }]\n"

// unconfined is a world whose runs can write to the checkout, and share the host's loopback.
func unconfined(t *testing.T, more string) *world {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n%s%s", shellRule, more)
	return w
}

func TestACrashOfPostgreSQLIsNotTheCodesFailure(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule + postgresPreset)
	// The program's parent is the backend that serves this connection.
	const crash = `psql -X -c "copy (select 1) to program 'kill -9 \$PPID'"`
	w.attempt(3, record.ServiceFailed, withScript("rerun", crash)...)
	const awaitRecovery = "; sleep 0.5; until pg_isready; do sleep 0.1; done; false"
	w.attempt(3, record.ServiceFailed, withScript("rerun", crash+awaitRecovery)...)
	w.attempt(1, record.CommandFailed, withScript("rerun", "psql -X -c 'select nothing'")...)
}

func TestADeathThatIsSeenLateIsStillTheServices(t *testing.T) {
	w := unconfined(t, "")
	w.withService(`trap 'kill -9 $$' TERM; touch up; sleep 120 & wait`, "rm up")
	w.attempt(3, record.ServiceFailed, withScript("rerun", "false")...)
	w.passes("true")
}

func TestWhatAServiceStartsIsNoLeftover(t *testing.T) {
	w := unconfined(t, "")
	w.withService("sleep 120 & touch up; wait", "rm up")
	assert.Equal(t, 1, w.passes("sleep 120 &").Leftovers)
}

func TestAServiceIsAskedToEndAndNotToDump(t *testing.T) {
	needProgram(t, "make")
	w := unconfined(t, "[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['make']\n")
	w.write("Makefile", "all:\n\ttest ! -e stuck || sleep 120\n")
	w.withService(`trap 'echo dump; exit' QUIT; trap 'echo end; exit' TERM; sleep 120 & touch up; wait`, "rm up")
	assert.Equal(t, record.Masked("end\n"), w.attempt(0, "", "rerun", "--", "make").Services[0].Output)
	w.write("stuck", "")
	r := w.attempt(3, record.Timeout, "rerun", "--timeout", "2s", "--", "make")
	assert.Equal(t, record.Masked("end\n"), r.Services[0].Output)
}

func TestAnotherServerOnThePortIsNotThePresets(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule + `service = [
		{ name = 'other', argv = ['redis-server', '--save', '', '--bind', '127.0.0.1'], ready = ['redis-cli', 'ping'] },
		{ preset = 'redis' }]
	`)
	w.needTier(record.Namespaces) // so the port is one of the run's own loopback
	// The preset's server is slow, so the other is asked first.
	server := w.sh("command -v redis-server")
	w.write(w.top+"/bin/redis-server", "#!/bin/sh\n[ $1 != - ] || sleep 0.5\nexec "+server+` "$@"`)
	w.addToRule("readable = [%q]\nenv = { PATH = %q }", w.top+"/bin", w.top+"/bin:"+os.Getenv("PATH"))
	r := w.attempt(3, record.ServiceFailed, withScript("rerun", "true")...)
	assert.Contains(t, r.Message, "redis exited 1 before the command started")
}

func TestThePresetsURLsHoldTheRulesPasswords(t *testing.T) {
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule+bothPresets+"env = { PGPASSWORD = %[1]q, REDIS_PASSWORD = %[1]q, DB = '${DATABASE_URL}' }",
		`a@b/c:d%e "f#`)
	w.passes(`unset PGPASSWORD; [ "$DB" = "$DATABASE_URL" ] || exit; ` + useBoth)
}

// A kill during initdb would leave a segment of shared memory on the host.
func TestInitdbIsAskedToEnd(t *testing.T) {
	w := unconfined(t, postgresPreset)
	w.write(w.top+"/bin/initdb", `#!/usr/bin/perl
		$SIG{INT} = sub { select undef, undef, undef, 0.1; warn "cleaned up\n"; exit 1 };
		mkdir "`+w.top+`/bin/began"; sleep 120`)
	require.NoError(t, os.Chmod(w.top+"/bin", 0o777))
	w.addToRule("env = { PATH = %q }", w.top+"/bin:"+os.Getenv("PATH"))
	executor := w.start(withScript("rerun", "true")...)
	w.eventuallyExists(w.top + "/bin/began")
	require.NoError(t, executor.Process.Signal(syscall.SIGINT))
	r := executor.record(3, record.Interrupted)
	assert.Contains(t, r.Services[0].Output, "cleaned up")
}

func TestPostgreSQLFreesItsSharedMemory(t *testing.T) {
	w := unconfined(t, postgresPreset)
	w.needServers()
	const segment = `psql -XAt -c "select split_part(pg_read_file('postmaster.pid'), E'\n', 7)"`
	keyAndID := strings.Fields(string(w.passes(segment).Output))
	require.Len(t, keyAndID, 2)
	assert.NotRegexp(t, `(?m)^ *`+keyAndID[0]+` +`+keyAndID[1]+` `, w.read("/proc/sysvipc/shm"))
}

func TestOnlyPostgreSQLsStartHasMorePowerThanTheTests(t *testing.T) {
	const powers = `grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp):' /proc/self/status; ls /proc/self/fd`
	w := parallelWorld(t)
	w.needServers()
	w.configure(shellRule)
	alone := w.passes(powers).Output
	const mine = "{ name = 'mine', argv = ['sh', '-c', %q], ready = ['sh', '-c', 'rmdir ${TMPDIR:-/tmp}/up'] }"
	w.addToRule("service = ["+mine+", { preset = 'postgres' }]", powers+"; mkdir ${TMPDIR:-/tmp}/up; sleep 120")
	r := w.attempt(0, "", withScript("rerun", powers)...)
	assert.Equal(t, alone, r.Runs[0].Output)
	assert.Equal(t, alone, r.Services[1].Output)
}

func TestAServicesLogIsMaskedAndAStepHasNoService(t *testing.T) {
	const secret = "made-up-4f9a1c77d2e0"
	w := parallelWorld(t)
	w.env = append(w.env, "API_TOKEN="+secret)
	w.configure(shellRule + `pass_env = ['API_TOKEN']
		prepare = [{ argv = ['sh', '-c', '[ -z "$REDIS_URL" ]'] }]
		service = [{ name = 'mine', argv = ['sh', '-c', 'echo "got $API_TOKEN"; exit 1'], ready = ['false'] },
			{ preset = 'redis' }]`)
	started := w.start(withScript("rerun", "true")...)
	assert.Contains(t, started.record(3, record.ServiceFailed).Services[0].Output, "got ")
	assert.NotContains(t, started.stdout.String()+started.stderr.String(), secret)
}

func TestInitGivesNoOtherProjectAService(t *testing.T) {
	w := parallelWorld(t)
	w.sh("git init -q")
	w.configure(shellRule + "name = 'shared'")
	assert.Contains(t, w.start("init", "--service", "redis", "--write").exits(2).stderr.String(), "--rule shared")
	assert.NotContains(t, w.read(w.fornax+"/config.toml"), "redis")
	w.start("init", "--service", "redis", "--rule", "shared", "--write").exits(0)
	assert.Contains(t, w.read(w.fornax+"/config.toml"), "redis")
}

func TestTooManyServicesAreRefused(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule+"service = [%s]", strings.Repeat("{ preset = 'redis' },", 9))
	assert.Contains(t, w.attempt(2, record.ConfigInvalid, withScript("rerun", "true")...).Message, "limit of 8")
}
