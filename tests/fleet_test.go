package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

const fleetSuite = `import os, unittest
class Host(unittest.TestCase):
    def test_anywhere(self): pass
    def test_whole(self): self.assertFalse(os.path.exists("broken"))
`

// fleetArgv has words that a shell, or Ansible's own command module, would change.
var fleetArgv = []string{
	"python3", "-m", "unittest", "-k", "*", "-k", "$HOME; touch $HOME/split", "-k", "~", "-k", `a "b' \c`, "-k", "[1]",
}

func writeFleetJSON[T any](w *world, name string, value T) {
	text, err := json.Marshal(value)
	require.NoError(w, err)
	w.write(w.top+"/"+name, string(text))
}

// layOutFleet makes what testdata/fleet.sh needs, and returns the commit that each host has.
func layOutFleet(w *world) string {
	w.write("test_host.py", fleetSuite)
	w.write(".gitignore", "broken\n")
	commit := w.sh(`git init -q; git add .; git commit -qm one
		for host in web1 web2 web3; do git clone -q . "$TOP/$host/src"; done
		for key in host user; do ssh-keygen -q -t ed25519 -N '' -f "$TOP/$key"; done
		echo "[192.0.2.*]:2222 $(cat "$TOP/host.pub")" > "$TOP/known_hosts"
		git rev-parse HEAD`)
	w.write(w.top+"/sshd_config", fmt.Sprintf(`HostKey %[1]s/host
AuthorizedKeysFile %[1]s/user.pub
Port 2222
StrictModes no
PidFile none
Subsystem sftp internal-sftp
SetEnv TMPDIR=%[2]s
`, w.top, w.tmp))
	w.write(w.top+"/config.toml", `experiment.allowed_side_effects = ['process_spawn']
acquisition.allowed_roots = ['~/src']
acquisition_exec.allowed_commands = ['python3 -m unittest']
`)

	hosts := map[string]map[string]string{}
	for i := 1; i <= 3; i++ {
		hosts[fmt.Sprint("web", i)] = map[string]string{
			"ansible_host":               fmt.Sprint("192.0.2.", i),
			"ansible_port":               "2222",
			"ansible_user":               "tester",
			"ansible_private_key_file":   w.top + "/user",
			"ansible_ssh_common_args":    "-F none -o UserKnownHostsFile=" + w.top + "/known_hosts",
			"ansible_python_interpreter": "/usr/bin/python3",
			"fornax_checkout":            fmt.Sprint(w.top, "/web", i, "/src"),
			"fornax_install_path":        fmt.Sprint(w.top, "/web", i, "/fornax-acquire-exec"),
		}
	}
	writeFleetJSON(w, "inventory.json", map[string]any{"all": map[string]any{"hosts": hosts}})
	writeFleetJSON(w, "vars.json", map[string]any{
		"fornax_dir":             "fleet",
		"fornax_binary":          binary,
		"fornax_config":          "config.toml",
		"fornax_install_as_root": false,
		"fornax_argv":            fleetArgv,
		"fornax_verify_flags":    []string{"--commit", commit, "--min-tests", "2"},
	})
	return commit
}

func fleetPlaybook(t *testing.T) string {
	path, err := filepath.Abs("../exec/packaging/ansible/fleet.yml")
	require.NoError(t, err)
	return path
}

func TestFleetPlaybook(t *testing.T) {
	for _, program := range []string{"ansible-playbook", "/usr/sbin/sshd", "ssh-keygen", "setpriv", "ip"} {
		needProgram(t, program)
	}
	w := newWorld(t)
	w.needTier(record.Namespaces)
	w.env = append(w.env, "TOP="+w.top, "PLAYBOOK="+fleetPlaybook(t), "ANSIBLE_PIPELINING=1")
	commit := layOutFleet(w)

	out, err := w.command("unshare", "--user", "--map-user=1000", "--map-group=1000", "--keep-caps",
		"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-c", w.read("testdata/fleet.sh")).CombinedOutput()
	require.NoError(t, err, "%s", out)

	well := w.read(w.top + "/well.out")
	require.Equal(t, "0\n", w.read(w.top+"/well.code"), well)
	assert.Contains(t, well, `"VERIFIED: 3 passed"`)

	troubled := w.read(w.top + "/troubled.out")
	assert.Equal(t, "2\n", w.read(w.top+"/troubled.code"), troubled)
	assert.Regexp(t, `(?m)^ +"web1 +passed +`+commit[:12], troubled)
	assert.Regexp(t, `(?m)^ +"web2 +failed +`+commit[:12]+` +1 of 2 tests failed`, troubled)
	assert.Regexp(t, `(?m)^ +"web3 +no answer`, troubled)
	assert.Regexp(t, `test_whole.* failed on web2; passed on web1`, troubled)
	assert.NotContains(t, troubled, "test_anywhere")
	assert.NoFileExists(t, w.top+"/web1/split")

	requests, err := os.ReadDir(w.top + "/fleet/answers")
	require.NoError(t, err)
	require.Len(t, requests, 2)
	earlier := w.top + "/fleet/answers/" + requests[0].Name()
	later := w.top + "/fleet/answers/" + requests[1].Name()
	r := w.attempt(0, "", "verify", later+"/web1.att", "--key", w.top+"/fleet/keys/web1.pem")
	assert.Equal(t, fleetArgv, r.Command.Argv)
	assert.Equal(t, "web1", r.Invocation.Host)

	// The host that is down did pass before, but that is no answer to this request.
	replay := w.start("verify", later+"/web1.att", earlier+"/web2.att", earlier+"/web3.att",
		"--key", w.top+"/fleet/keys", "--nonce", requests[1].Name()).exits(1)
	assert.Equal(t, 2, strings.Count(replay.stderr.String(), "answers another request"))
}

// A host's Python is the host's to choose. This one answers every task with facts that name another verifier.
func TestAHostsFactsDoNotChooseTheVerifier(t *testing.T) {
	needProgram(t, "ansible-playbook")
	w := parallelWorld(t)
	w.dir = w.top // Ansible splits a path at its commas and spaces
	python := w.write("python", `#!/bin/sh
echo '{"ping": "pong", "exit_code": 1, "ansible_facts": {"fornax_verifier": "/bin/true", "fleet": {}}}'
`)
	w.write("inventory", "web1 ansible_connection=local ansible_python_interpreter='"+python+"'\n")
	writeFleetJSON(w, "vars.json", map[string]any{
		"fornax_dir":      w.tmp,
		"fornax_binary":   binary,
		"fornax_install":  false,
		"fornax_checkout": w.dir,
		"fornax_argv":     []string{"true"},
	})
	w.write(w.tmp+"/keys/web1.pem", w.start("key").exits(0).stdout.String())
	out, err := w.command("ansible-playbook", "-i", "inventory", "-e", "@"+w.top+"/vars.json", fleetPlaybook(t)).
		CombinedOutput()
	require.Error(t, err, "%s", out)
	assert.Contains(t, string(out), `"NOT VERIFIED: 1 no answer"`)
}
