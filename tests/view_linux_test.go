package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// rerunAfterMounts reruns a script in a mount namespace of our own, once the set-up has run there.
func (w *world) rerunAfterMounts(setUp, script string) *document.Record {
	w.Helper()
	flags := "-rm"
	if os.Geteuid() == 0 {
		flags = "-m"
	}
	cmd := w.command("unshare", flags, "sh", "-ec", setUp+`; exec fornax-acquire-exec rerun -- sh -c "$0"`, script)
	stderr := &strings.Builder{}
	cmd.Stderr = stderr
	out, _ := cmd.Output()
	r, err := parseRecord(string(out))
	require.NoError(w, err, stderr)
	return r
}

func TestEachRepeatGetsAFreshCopy(t *testing.T) {
	for name, tier := range map[string]record.Tier{"docker": record.Landlock, "": record.Namespaces} {
		t.Run(string(tier), func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = name
				w.needTier(tier)
				w.configure(shellRule+"copy_tree = %t", tier == record.Namespaces)
				w.write("dir/file", "old")
				w.sh("git init -q; git add .; git commit -qm one")
				const script = `set -e; git --no-optional-locks status --short; git log --format=%s; echo "$PWD/dir"
					perl -e 'rename "dir", "moved" or die $!'; echo new > moved/file`
				r := w.attempt(0, "", "rerun", "--repeat", "2", "--", "sh", "-c", script)
				for _, run := range r.Runs {
					assert.Equal(w, tier, run.Sandbox.Tier)
					assert.True(w, run.Sandbox.Protections.Checkout)
					assert.Equal(w, record.Masked("one\n"+w.dir+"/dir\n"), run.Output)
					assert.Equal(w, &record.Writes{Paths: []string{"moved/file"}, Deleted: []string{"dir"}}, run.Writes)
				}
				assert.Empty(w, w.sh(`git status --short; ls -A "$TMPDIR"`))
			})
		})
	}
}

func TestWriteTreeNeedsNoCopy(t *testing.T) {
	w := parallelWorld(t)
	w.host = "docker"
	w.needTier(record.Landlock)
	w.configure(shellRule + "write_tree = true")
	assert.False(t, w.passes("touch made").Sandbox.Protections.Checkout)
	assert.FileExists(t, w.dir+"/made")
}

func TestACheckoutWithAMountInItKeepsTheFullTier(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	const setUp = "mkdir data; mount -t tmpfs none data; echo inside > data/file"
	r := w.rerunAfterMounts(setUp, "cat data/file; touch made")
	require.Len(t, r.Runs, 1, r.Message)
	assert.Equal(t, record.Namespaces, r.Runs[0].Sandbox.Tier)
	assert.Equal(t, record.Masked("inside\n"), r.Runs[0].Output)
	assert.NoFileExists(t, w.dir+"/made")
}

func TestAToolchainThatCannotBeOverlaidIsStillShownInPart(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.write(w.home+"/.nvm/versions/node/v20/etc/npmrc", "LEAKED")
	w.write(w.home+"/.nvm/versions/node/v20/lib/file", "shown")
	const setUp = "cd ~/.nvm/versions/node/v20; ln -s etc link; mount --bind lib lib; cd -  > /dev/null"
	r := w.rerunAfterMounts(setUp, "cd ~/.nvm/versions/node/v20; cat */* 2>/dev/null; true")
	require.Len(t, r.Runs, 1, r.Message)
	assert.Equal(t, record.Masked("shown"), r.Runs[0].Output)
}

func TestFullScratchSpaceIsNoReasonToFallBack(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.host = "nolandlock" // so that an attempt to fall back shows, even if there is no room for the weaker tier
	// Every place for scratch files is put in memory or made read-only, so that TMPDIR is the one.
	const setUp = `cp "$HOME/.fornax/config.toml" "$HOME"; for d in /tmp /var/tmp; do
			mount --bind $d $d; mount -o remount,bind,ro $d
		done
		mount -t tmpfs -o mode=700 none "$HOME/.fornax"; cat "$HOME/config.toml" > "$HOME/.fornax/config.toml"
		mount -t tmpfs -o nr_inodes=%d none "$TMPDIR"`
	for inodes := 2; inodes < 1000; inodes += 1 + inodes/30 {
		r := w.rerunAfterMounts(fmt.Sprintf(setUp, inodes), "test -w . && test -w ~")
		if r.Verdict == record.Pass {
			assert.Equal(t, record.Namespaces, r.Runs[0].Sandbox.Tier)
			assert.Greater(t, inodes, 5)
			return
		}
		assert.Contains(t, []record.Reason{record.SandboxUnavailable, record.LimitExceeded}, r.Reason, r.Message)
		assert.NotContains(t, r.Message, "this host refuses")
		for _, run := range r.Runs {
			assert.Equal(t, record.Namespaces, run.Sandbox.Tier)
		}
	}
	t.Fatal("no number of inodes was enough")
}

func TestNamespacesThatAreTurnedOffAreARefusal(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	within := func(limit string) *document.Record { // the limit is that of a user namespace of our own
		const script = `echo $0 > /proc/sys/user/max_user_namespaces
			if [ $0 != 0 ]; then exec 3< <(unshare -U sh -c 'echo $$; exec sleep 60'); read holder <&3; fi
			fornax-acquire-exec rerun -- sh -c true; kill $holder`
		out, _ := w.command("unshare", "-r", "bash", "-c", script, limit).Output()
		r, err := parseRecord(string(out))
		require.NoError(t, err)
		return r
	}
	off := within("0")
	require.Len(t, off.Runs, 1, off.Message)
	assert.Equal(t, record.Landlock, off.Runs[0].Sandbox.Tier)
	assert.Equal(t, record.SandboxUnavailable, within("1").Reason, "all are in use, which may pass")
}

func TestAFIFOCarriesNothingOut(t *testing.T) {
	for _, host := range []string{"", "nolandlock", "docker"} {
		t.Run("host="+host, func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = host
				w.configure(shellRule+"readable = [%q]", w.top+"/shown")
				w.env = append(w.env, "PATH=/usr/bin:/bin:"+w.home+"/tool/bin:"+w.top+"/tool/bin")
				readers := map[string]int{}
				dirs := []string{"/home/tool/bin", "/home/tool/bin/in", "/tool/bin", "/tool/lib", "/shown"}
				for _, dir := range dirs {
					readers[w.top+dir+"/pipe"] = w.listenOnFIFO(w.top + dir + "/pipe")
				}
				script := ""
				for path := range readers {
					script += "echo data 1<> " + path + "; "
				}
				w.passes(script + "true")
				for path, reader := range readers {
					size, _ := unix.Read(reader, make([]byte, 1))
					assert.Less(w, size, 1, path)
				}
			})
		})
	}
}

func (w *world) listenOnFIFO(path string) int {
	require.NoError(w, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w, unix.Mkfifo(path, 0o666))
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	require.NoError(w, err)
	w.Cleanup(func() { unix.Close(fd) })
	return fd
}

func TestAFIFOInTheSystemCarriesNothingOut(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	reader := w.listenOnFIFO(w.top + "/src-dir/pipe")
	const script = "test -p /usr/src/pipe && echo there; echo data 1<> /usr/src/pipe"
	r := w.rerunAfterMounts("mount --bind "+w.top+"/src-dir /usr/src", script)
	require.Len(t, r.Runs, 1, r.Message)
	assert.Contains(t, r.Runs[0].Output, "there")
	const needed = 6
	if r.Runs[0].Sandbox.LandlockABI < needed {
		lacking(t, "Landlock ABI "+strconv.Itoa(needed))
	}
	size, _ := unix.Read(reader, make([]byte, 1))
	assert.Less(t, size, 1)
}

func TestAFIFOBesideAMountCarriesNothingOut(t *testing.T) {
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	shown := w.home + "/shown"
	w.configure(shellRule+"readable = [%q]", shown)
	reader := w.listenOnFIFO(shown + "/in/pipe")
	w.write(shown+"/mounted/file", "there")
	r := w.rerunAfterMounts("mount --bind ~/shown/mounted ~/shown/mounted",
		"cat ~/shown/mounted/file; echo data 1<> ~/shown/in/pipe")
	require.Len(t, r.Runs, 1, r.Message)
	assert.Contains(t, r.Runs[0].Output, "there")
	size, _ := unix.Read(reader, make([]byte, 1))
	assert.Less(t, size, 1)
}

func TestSystemSecretsAreUnreadable(t *testing.T) {
	if os.Geteuid() != 0 {
		lacking(t, "root")
	}
	for _, host := range []string{"", "mounts inside"} {
		w := newWorld(t)
		w.needTier(record.Namespaces)
		w.configure(shellRule)
		w.write(w.top+"/etc/open", "open")
		w.write(w.top+"/etc/closed/file", "LEAKED")
		require.NoError(t, os.Chmod(w.top+"/etc/closed", 0o750))
		require.NoError(t, os.Chmod(w.write(w.top+"/etc/\xff", "LEAKED"), 0o640))
		setUp := "mount --bind " + w.top + "/etc /etc"
		if host != "" { // as in a container, where /etc cannot be overlaid
			setUp += "; mount --bind /etc/open /etc/open"
		}
		r := w.rerunAfterMounts(setUp, "cat /etc/* /etc/closed/file 2>/dev/null; true")
		require.Len(t, r.Runs, 1, r.Message)
		assert.Equal(t, record.Masked("open"), r.Runs[0].Output, host)
	}
}

func TestGitHonoursTheOperatorsSafeDirectory(t *testing.T) {
	if os.Geteuid() != 0 {
		lacking(t, "root")
	}
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.sh("git init -q; git commit -qm one --allow-empty; chown -R 12345 .")
	const status = "git status --short"
	w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", status)
	w.write(w.home+"/.gitconfig", "[include]\npath = more\n[http]\nextraHeader = LEAKED\n")
	w.write(w.home+"/more", "[safe]\ndirectory = /LEAKED\ndirectory = "+w.dir+"\n")
	w.sh(status)
	assert.NotContains(t, w.passes(status+" && git config --list && env").Output, "LEAKED")
}

func TestDeepScratchSpaceIsRemoved(t *testing.T) {
	everyTier(t, func(w *world) {
		const dig = `perl -e 'chdir($ENV{TMPDIR} || "/tmp"); for (1..3000) { mkdir "d"; chdir "d"; chmod 0, ".." }'`
		if w.passes("true").Sandbox.Tier == record.Process {
			return // it has no scratch space of ours to dig in
		}
		out, err := w.command("sh", "-c", `ulimit -n 1024; exec "$0" rerun -- sh -c "$1"`, binary, dig).CombinedOutput()
		require.NoError(w, err, "%s", out)
		assert.Empty(w, w.sh(`ls -A "$TMPDIR"`))
	})
}

func TestJavaFindsTheSandboxsHome(t *testing.T) {
	needProgram(t, "java")
	everyTier(t, func(w *world) {
		run := w.passes(`java -XshowSettings:properties -version 2>&1 | grep -cF "user.home = $HOME" || true`)
		if run.Sandbox.Tier != record.Process { // which changes nothing
			assert.Equal(w, record.Masked("1\n"), run.Output)
		}
	})
}

func TestALockedCheckoutIsCopied(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.host = "docker"
		w.needTier(record.Landlock)
		w.configure(shellRule)
		w.write("unsearchable/file", "")
		w.sh("git init -q; git add .; git commit -qm one; chmod a-x unsearchable; chmod a-w .git")
		assert.Equal(w, record.Masked("one\n"), w.passes("git log --format=%s").Output)
	})
}

func TestARefusedConnectionIsExplainedInTheLandlockTier(t *testing.T) {
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.host = "docker"
	w.needTier(record.Landlock)
	w.configure(shellRule)
	const script = `python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0))
socket.socket().connect(s.getsockname())'`
	hint := w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", script).Hint
	assert.Regexp(t, "the sandbox has no network, and reaches only its own servers.*host_ports", hint)
}

func TestAnOrdinaryUserCanWriteInACheckoutOfAnotherGroup(t *testing.T) {
	const user = 4321 // in a namespace, every other group looks like nobody's
	w := parallelWorld(t)
	if os.Geteuid() != 0 {
		lacking(t, "root, to give files to another group")
	}
	w.needTier(record.Namespaces)
	w.configure(shellRule)
	w.write("node_modules/a", "")
	w.sh(fmt.Sprintf("chown -R %[1]d:%[1]d %[2]s; chgrp -R 0 .", user, w.top))
	rerun := w.command(binary, "rerun", "--", "sh", "-c", "mkdir node_modules/.cache")
	rerun.SysProcAttr.Credential = &syscall.Credential{Uid: user, Gid: user}
	out, err := rerun.CombinedOutput()
	assert.NoError(t, err, "%s", out)
	assert.NoDirExists(t, w.dir+"/node_modules/.cache")
}
