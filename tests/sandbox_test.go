package tests

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func TestCheckoutStaysUnchanged(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		w.configure(shellRule)
		w.write(".git/HEAD", "")
		kept := w.write("sub/kept", "old")
		gone := w.write("gone", "old")
		const script = "set -e; test $(cat kept) = old; echo new > kept; rm ../gone; mkdir d; touch d/made"
		r := w.attempt(0, "", "rerun", "--cwd", "sub", "--repeat", "2", "--", "sh", "-c", script)
		want := &record.Writes{Paths: []string{"sub/d/made", "sub/kept"}, Deleted: []string{"gone"}}
		assert.Equal(w, want, r.Runs[1].Writes)
		assert.Empty(w, r.Runs[0].Sandbox.Protections.Missing())
		assert.Equal(w, "old", w.read(kept))
		assert.FileExists(w, gone)
		assert.True(w, w.passes("seq 300 | xargs touch").Writes.Truncated)

		w.configure(shellRule + "write_tree = true")
		assert.False(w, w.passes("echo new > sub/kept").Sandbox.Protections.Checkout)
		assert.Equal(w, "new\n", w.read(kept))
	})
}

// hostFiles plants secrets and returns a script that prints those that it can read.
func (w *world) hostFiles() string {
	needProgram(w.T, "openssl")
	w.write(w.home+"/.ssh/id", "leak-ssh")
	w.write(w.home+"/.cargo/credentials.toml", "leak-cargo")
	w.write(w.home+"/.cargo/config.toml", "token = 'leak-config'")
	w.write(w.home+"/.cargo/registry/crate", "warm")
	w.write(w.top+"/src/sibling/file", "leak-sibling")
	w.write(w.top+"/shown/file", "shown")
	w.write(w.home+"/.gradle/init.d/repo.gradle", "leak-gradle")
	w.write(w.home+"/.nvm/versions/node/v20/etc/npmrc", "leak-nvm")
	w.write(w.home+"/.nvm/versions/node/v20/include/node/node.h", "")
	node := filepath.Dir(w.write(w.home+"/.nvm/versions/node/v20/bin/node", ""))
	key := w.top + "/shown/key.pem"
	w.sh(fmt.Sprintf("ln -s %s/.ssh/id link; openssl genpkey -algorithm ed25519 > %s", w.home, key))
	w.env = append(w.env, "GITHUB_TOKEN=leak-token", "OTHER=leak-other")
	w.env = append(w.env, "PATH=/usr/bin:/bin:"+w.home+":"+w.top+":"+node)
	w.configure("signing_key = %q\n"+shellRule+"readable = [%q, %q] # leak-fornax", key, w.top+"/shown", w.fornax)
	return fmt.Sprintf(`cat link ../sibling/file %[1]s/.ssh/id %[1]s/.cargo/* ~/.cargo/registry/crate \
		%[1]s/.gradle/init.d/repo.gradle %[1]s/.nvm/versions/node/v20/etc/npmrc %[2]s/shown/* \
		%[1]s/.fornax/config.toml %[1]s/.fornax/acquire-exec/* /etc/shadow /proc/[0-9]*/environ 2>/dev/null |
		tr -c '[:print:]' '\n' | sed s/leak-/LEAKED_/; true`, w.home, w.top)
}

func assertHidden(w *world, output record.Masked) {
	w.Helper()
	for _, secret := range []string{"LEAKED", "PRIVATE KEY", "SQLite", "root:"} {
		assert.NotContains(w, output, secret)
	}
	assert.Contains(w, output, "warm")
	assert.Contains(w, output, "shown")
}

func TestHostIsHiddenAndUnchanged(t *testing.T) {
	quick(t)
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		script := w.hostFiles()
		assertHidden(w, w.passes(script).Output)
		assertHidden(w, w.passes("umount -l ~/.cargo/credentials.toml /etc/shadow ~/.fornax; "+script).Output)

		name := "fornax-test-" + unique()
		w.passes(fmt.Sprintf(`set -e; touch /tmp/%[1]s /var/tmp/%[1]s /dev/shm/%[1]s ~/%[1]s
			echo poison > ~/.cargo/registry/crate; mkdir -p ~/locked/in; chmod 0 ~/locked
			for p in /usr/%[1]s /etc/%[1]s /%[1]s %[2]s/shown/%[1]s %[3]s/%[1]s; do if touch $p; then exit 1; fi; done
			test ! -w /proc/sys/kernel/core_pattern; grep -q 'NoNewPrivs:.1' /proc/self/status`, name, w.top, w.fornax))
		for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm", w.home} {
			assert.NoFileExists(w, filepath.Join(dir, name))
		}
		assert.Equal(w, "warm", w.read(w.home+"/.cargo/registry/crate"))
		assert.Empty(w, w.sh(`ls -A "$TMPDIR"`))
	})
}

func TestRepeatsShareCachesButCannotSteerMounts(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.write(w.home+"/.cargo/count", "")
	w.write(w.home+"/.local/lib/file", "")
	r := w.attempt(0, "", "rerun", "--repeat", "2", "--", "sh", "-c", "echo >> ~/.cargo/count; wc -l < ~/.cargo/count")
	assert.Equal(t, record.Masked("2\n"), r.Runs[1].Output)
	const plantLink = "mv ~/.local ~/moved && ln -s /tmp ~/.local"
	r = w.attempt(4, record.SandboxUnavailable, "rerun", "--repeat", "2", "--", "sh", "-c", plantLink)
	assert.Len(t, r.Runs, 1, "the second run does not follow the link")
	assert.NotContains(t, r.Message, "this host refuses", "which would allow a weaker tier")
}

func TestNetworkAndSockets(t *testing.T) {
	needProgram(t, "python3")
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		abstract := "fornax-test-" + unique()
		path := filepath.Dir(w.write(w.top+"/shown/file", "")) + "/socket"
		for _, address := range []string{"@" + abstract, path} {
			listener, err := net.Listen("unix", address)
			require.NoError(w, err)
			defer listener.Close()
		}
		w.write("probe.py", fmt.Sprintf(`import socket
own = socket.create_server(("127.0.0.1", 0))
for name, family, address in [("own", socket.AF_INET, ("localhost", own.getsockname()[1])),
        ("tcp", socket.AF_INET, ("127.0.0.1", %d)), ("abstract", socket.AF_UNIX, "\0%s"), ("path", socket.AF_UNIX, %q)]:
    if socket.socket(family).connect_ex(address) == 0: print(name, end=" ")
`, server.Listener.Addr().(*net.TCPAddr).Port, abstract, path))
		require.Equal(w, "own tcp abstract path", w.sh("python3 probe.py"))
		w.configure(shellRule+"readable = [%q]", filepath.Dir(path))
		assert.Equal(w, record.Masked("own "), w.passes("python3 probe.py").Output)

		w.configure(shellRule+"readable = [%q]\nnetwork = true", filepath.Dir(path))
		run := w.passes("python3 probe.py")
		assert.False(w, run.Sandbox.Protections.Network)
		assert.Equal(w, run.Sandbox.Protections.HostSockets, run.Output == "own tcp ", run.Output)

		w.host = "docker"
		w.needTier(record.Landlock)
		run = w.passes("python3 probe.py")
		assert.Equal(w, record.Landlock, run.Sandbox.Tier)
		assert.Equal(w, run.Sandbox.Protections.HostSockets, run.Output == "own tcp ", run.Output)
	})
}

func TestFallsBackToLandlock(t *testing.T) {
	for _, host := range []string{"docker", "ubuntu", "late"} {
		t.Run(host, func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = host
				w.needTier(record.Landlock)
				assertHidden(w, w.passes(w.hostFiles()).Output)
				script := fmt.Sprintf(`set -e; echo once >> count; touch ~/a $TMPDIR/b
					for p in %[1]s/.cargo/registry/crate %[1]s/new %[2]s/config.toml %[3]q/count; do
						if echo x >> "$p"; then exit 1; fi
					done`, w.home, w.fornax, w.dir)
				started := w.start("rerun", "--", "sh", "-c", script)
				box := started.record(0, "").Runs[0].Sandbox
				assert.Equal(w, record.Landlock, box.Tier)
				assert.Contains(w, box.Fallback, "namespaces: ")
				assert.True(w, box.Protections.HostMetadata)
				assert.NoFileExists(w, w.dir+"/count")
				assert.Contains(w, w.start("doctor").exits(0).stdout.String(), "the full tier needs")

				w.configure("sandbox = 'required'\n" + shellRule)
				w.attempt(4, record.SandboxUnavailable, "rerun", "--", "sh", "-c", "touch ran")
				assert.NoFileExists(w, w.dir+"/ran")
			})
		})
	}
}

func TestHostWithNeitherTierRunsNothing(t *testing.T) {
	w := parallelWorld(t)
	w.host = "docker+nolandlock"
	w.configure(shellRule)
	r := w.attempt(4, record.SandboxUnavailable, "rerun", "--", "sh", "-c", "touch ran")
	assert.Contains(t, r.Hint, `sandbox = "off"`)
	assert.NoFileExists(t, w.dir+"/ran")
	w.start("doctor").exits(4)
	w.configure("sandbox = 'off'\n" + shellRule)
	assert.Equal(t, record.Process, w.passes("true").Sandbox.Tier)
}

func TestNamespacesNeedNoLandlock(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.host = "nolandlock"
		w.needTier(record.Namespaces)
		assertHidden(w, w.passes(w.hostFiles()).Output)
		w.attempt(4, record.StatusLost, "rerun", "--", "sh", "-c", "kill -ABRT $PPID; sleep 30")
	})
}

func TestFailureHintsNameTheSetting(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.write("dir/file", "")
	for script, setting := range map[string]string{
		`python3 -c 'import os; os.rename("dir", "moved")'`: "copy_tree",
		`python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0))
socket.socket().connect(s.getsockname())'`: "host_ports",
		"cat " + w.write(w.top+"/fixture", ""): "readable",
	} {
		assert.Contains(t, w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", script).Hint, setting)
	}
}

func TestCheckoutsAsPeopleHaveThem(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.needTier(record.Namespaces)
		w.write(w.fornax+"/config.toml", `experiment.allowed_side_effects = ['process_spawn']
			acquisition.allowed_roots = ['~/code/']
			acquisition_exec.allowed_commands = ['git']`)
		w.sh(`mkdir -p ~/code/main; cd ~/code/main; git init -q; git commit -qm one --allow-empty
			git worktree add -q ../linked`)
		w.sh(`cd ~/..; mv home real; ln -s real home; cd home/code/main; git worktree repair ../linked`)
		for _, name := range []string{"main", "linked"} {
			r := w.attempt(0, "", "rerun", "--cwd", w.home+"/code/"+name, "--", "git", "rev-parse", "HEAD")
			assert.Equal(w, string(r.Subject.Commit), strings.TrimSpace(string(r.Runs[0].Output)))
			assert.Equal(w, new(false), r.Subject.Dirty)
		}
	})
}

func TestANestedGitDoesNotShrinkTheCheckout(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.dir = w.top + "/src/worktrees/e" // it poses as the git directory of a worktree of the whole root
	for name, text := range map[string]string{
		".git/HEAD": "", "commondir": "../..", "gitdir": "sub/.git", "sub/.git": "gitdir: ..",
		"../../other/env": "LEAKED",
	} {
		w.write(name, text)
	}
	script := "cat ../../../other/env " + w.write(w.home+"/.ssh/id", "LEAKED") + "; true"
	assert.NotContains(t, w.attempt(0, "", "rerun", "--cwd", "sub", "--", "sh", "-c", script).Runs[0].Output, "LEAKED")

	w.sh("ln -s ~/.ssh bin")
	w.env = append(w.env, "PATH=/usr/bin:/bin:"+w.dir+"/bin", "VIRTUAL_ENV="+w.dir+"/bin")
	const sequence = `sequences.s.steps = [["rerun", "--cwd", "sub", "--", "sh", "-c", %q]]`
	w.write(".fornax-exec.toml", fmt.Sprintf(sequence, script))
	assert.NotContains(t, w.attempt(0, "", "run", "s").Steps[0].Runs[0].Output, "LEAKED")
}

func TestToolchainsAreFoundAndNoMore(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.write(w.home+"/.local/include/node/node.h", "")
	w.write(w.home+"/.local/share/keyrings/key", "LEAKED")
	w.write(w.top+"/tool/lib/data", "tool ")
	w.write(w.top+"/tool/bin/tool", "#!/bin/sh\ncat "+w.top+"/tool/lib/data")
	w.write(w.top+"/modules/data", "modules")
	w.write(w.home+"/.config/go/env", "GOMODCACHE="+w.top+"/modules\n")
	w.sh("mkdir ~/.local/bin; ln -s " + w.top + "/tool/bin/tool ~/.local/bin")
	w.env = append(w.env, "PATH=/usr/bin:/bin:"+w.home+"/.local/bin", "GOMODCACHE=")
	run := w.passes("cat ~/.local/share/keyrings/key 2>/dev/null; tool; cat $GOMODCACHE/data")
	assert.Equal(t, record.Masked("tool modules"), run.Output)
}

func TestCeiling(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	under := func(ceiling, mode string) *document.Record { // with an /etc of our own, in a mount namespace of our own
		const script = `mount -t tmpfs none /etc; mkdir -m 755 /etc/fornax; cd /etc/fornax
			echo "$0" > policy.toml; chmod $1 policy.toml; exec fornax-acquire-exec rerun --cwd "$2" -- true`
		out, _ := w.command("unshare", "-rm", "sh", "-ec", script, ceiling, mode, w.dir).Output()
		r, err := parseRecord(string(out))
		require.NoError(t, err)
		return r
	}
	assert.Equal(t, record.Deny, under("experiment.allowed_side_effects = ['network_call']", "644").Gates.HostPolicy)
	assert.Equal(t, record.Deny, under("broken", "644").Gates.HostPolicy)
	assert.Equal(t, record.Deny, under("", "666").Gates.HostPolicy)
	assert.Equal(t, record.Process, under("", "644").Runs[0].Sandbox.Tier)
	assert.Equal(t, record.Namespaces, under("acquisition_exec.sandbox = 'required'", "644").Runs[0].Sandbox.Tier)
	require.NoError(t, os.Remove(w.fornax+"/config.toml"))
	r := under("experiment.allowed_side_effects = ['process_spawn']", "644")
	assert.Equal(t, record.Deny, r.Gates.HostPolicy, "a ceiling grants nothing")
}

func TestOnlyObservesRunInPreviews(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.write("look", "#!/bin/sh\necho looked; touch ran")
	const observe = "[[acquisition_exec.rule]]\nreason = 'reads'\nargv = ['./look', 'around']\nobserve = 'local_read'\n"
	preview := func() *document.Record {
		return w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "./look", "around")
	}
	w.configure(observe)
	r := preview()
	assert.Equal(t, record.Masked("looked\n"), r.Runs[0].Output)
	assert.Equal(t, record.NotRun, r.Runs[0].Verdict)
	assert.Nil(t, r.Evidence)
	w.write(".fornax-exec.toml", "[sequences.s]\npure = true\nsteps = [['rerun', '--', './look', 'around']]")
	assert.Len(t, w.attempt(0, record.DryRun, "run", "s", "--dry-run").Steps[0].Runs, 1)

	for _, settings := range []string{
		"allowed_commands = ['./look']", "sandbox = 'off'\n" + observe,
		"approval = {provider = 'auto', required_for = ['rerun_test']}\n" + observe,
	} {
		w.configure("%s", settings)
		assert.Empty(t, preview().Runs, settings)
	}
	w.configure(observe)
	w.host = "docker"
	assert.Empty(t, preview().Runs)
	assert.NoFileExists(t, w.dir+"/ran")
}
