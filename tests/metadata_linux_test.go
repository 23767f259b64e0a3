package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
)

// underDocker gives a world the landlock tier, and the scripts of testdata/metadata in its checkout.
func (w *world) underDocker() {
	w.Helper()
	needProgram(w.T, "python3")
	w.host = "docker"
	w.needTier(record.Landlock)
	w.configure(shellRule)
	require.NoError(w, os.CopyFS(w.dir, os.DirFS("testdata/metadata")))
}

// metadataOf has the modes, owners and modification times of files.
func (w *world) metadataOf(paths ...string) string {
	w.Helper()
	var lines []string
	for _, path := range paths {
		var stat unix.Stat_t
		require.NoError(w, unix.Lstat(path, &stat))
		lines = append(lines, fmt.Sprintf("%s %o %d:%d %v", path, stat.Mode, stat.Uid, stat.Gid, stat.Mtim))
	}
	return strings.Join(lines, "\n")
}

// leavesAlone reruns a script that must exit 0, and must not change the metadata of the paths.
func (w *world) leavesAlone(script string, paths ...string) record.Run {
	w.Helper()
	w.sh("true") // which gives the world's files to its user
	before := w.metadataOf(paths...)
	run := w.passes(script)
	assert.Equal(w, before, w.metadataOf(paths...))
	assert.Equal(w, record.Landlock, run.Sandbox.Tier)
	assert.True(w, run.Sandbox.Protections.HostMetadata)
	return run
}

func quoted(paths []string) string { return "'" + strings.Join(paths, "' '") + "'" }

func TestMetadataOfTheHostsFilesStays(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		// Should the guard fail, no link may lead to this machine's toolchains.
		w.env = []string{"HOME=" + w.home, "TMPDIR=" + w.tmp, "PATH=/usr/bin:/bin"}
		shared, err := os.CreateTemp("/dev/shm", "fornax-test-")
		require.NoError(w, err)
		defer os.Remove(shared.Name())
		require.NoError(w, shared.Chown(w.uid, -1))
		require.NoError(w, shared.Close())
		paths := []string{
			w.write(w.home+"/.ssh/id", "made up"),
			w.write(w.home+"/.cargo/bin/tool", ""),
			w.fornax + "/config.toml",
			w.dir + "/calls.py",
			w.dir, w.home, shared.Name(),
		}
		// Spelled apart, or the paths into the checkout would be made to lead into its copy.
		list := strings.ReplaceAll(quoted(paths), "/src/", "/s''rc/")
		assert.Equal(w, record.Masked("tried\n"), w.leavesAlone("python3 foreign.py "+list, paths...).Output)

		run := w.leavesAlone(`touch ~/own; find $HOME -exec chmod 700 {} +; find -L $HOME -exec touch {} +
			stat -c 'own is %a' ~/own`, paths[1], filepath.Dir(paths[1]))
		assert.Contains(w, run.Output, "own is 700")
		assert.Contains(w, run.Output, "Operation not permitted")
	})
}

func TestMetadataOfOwnFilesChangesAsItDoesBare(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		bare := w.sh("python3 own.py")
		require.Contains(w, bare, "\nlink ok ok ok ")
		assert.Equal(w, bare+"\n", string(w.leavesAlone("python3 own.py").Output))
	})
}

// One thread keeps changing what a path, a symlink and a descriptor stand for, while another calls chmod.
func TestMetadataGuardActsOnTheFileThatItChecked(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		host := w.write(w.home+"/.cargo/bin/tool", "")
		assert.Equal(w, record.Masked("EPERM ok\n"), w.leavesAlone("python3 swap.py "+host, host).Output)
	})
}

func TestMetadataGuardRefusesACallerThatItCannotRead(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		host := w.write(w.home+"/.cargo/bin/tool", "")
		w.write("hidden.py", "from calls import *\nlibc.prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE\nimport foreign")
		assert.Equal(w, record.Masked("tried\n"), w.leavesAlone("python3 hidden.py "+host, host).Output)
	})
}

func TestRootGuardsTheOwnFilesOfACallerThatIsNotDumpable(t *testing.T) {
	var held [2]unix.CapUserData
	require.NoError(t, unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]))
	if held[0].Effective&(1<<unix.CAP_SYS_PTRACE) == 0 {
		t.Skip("this needs CAP_SYS_PTRACE")
	}
	w := parallelWorld(t)
	landlockWorld(w)
	w.write("hidden.py", `import ctypes, os
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
os.chmod("hidden.py", 0o600)
os.fchmod(os.open("hidden.py", os.O_RDONLY), 0o400)`)
	assert.Equal(t, record.Masked("400\n"), w.passes("python3 hidden.py; stat -c %a hidden.py").Output)
}

func TestMetadataWithWriteTree(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		w.configure(shellRule + "write_tree = true")
		stored := w.write(w.home+"/store/package", "")
		require.NoError(w, os.Link(stored, w.dir+"/linked"))
		require.NoError(w, os.Link(w.write("built", ""), w.dir+"/twin"))
		run := w.leavesAlone(`set -e; chmod 700 built; touch new; chmod 600 new
			python3 foreign.py "$PWD/linked"
			exec 3< linked; rm linked; ! chmod 777 /dev/fd/3 2> /dev/null`, stored)
		assert.Equal(w, record.Masked("tried\n"), run.Output)
		assert.Equal(w, "700\n600", w.sh("stat -c %a twin new"))
	})
}

func TestMetadataIsNotHeldWithoutTheListener(t *testing.T) {
	w := parallelWorld(t)
	w.host = "listening+docker"
	w.configure("sandbox = 'best-effort'")
	w.needTier(record.Landlock)
	assert.Regexp(t, `not held: [a-z_, ]*host_metadata`, w.start("doctor").exits(0).stdout.String())
}

func TestAutoRefusesAHostThatCannotGuardMetadata(t *testing.T) {
	quick(t)
	bothUsers(t, func(w *world) {
		w.host = "listening+docker"
		w.configure("sandbox = 'best-effort'\n" + shellRule + "write_tree = true")
		w.needTier(record.Landlock)
		assert.False(w, w.passes("true").Sandbox.Protections.HostMetadata)

		w.configure(shellRule + "write_tree = true")
		r := w.attempt(4, record.SandboxUnavailable, "rerun", "--", "sh", "-c", "touch ran")
		assert.Contains(w, r.Message, "host_metadata")
		assert.Contains(w, r.Hint, `sandbox = "best-effort"`)
		assert.NoFileExists(w, w.dir+"/ran")
		assert.Contains(w, w.start("doctor").exits(4).stdout.String(), "best-effort")
	})
}

// toolsThatSetMetadata each check what they have set.
var toolsThatSetMetadata = map[string]string{
	"tar": `mkdir -p a/d b; echo x > a/d/f; ln -s d/f a/l; chmod 741 a/d/f; chmod 555 a/d; touch -hd @86400 a/d/f a/l
		tar -cf a.tar -C a .; tar -xpf a.tar -C b; cp -a b c; install -m 711 -p c/d/f ~/f; touch /dev/null
		test "$(stat -c '%a %Y' c/d/f c/l ~/f | xargs)" = '741 86400 777 86400 711 86400'`,
	"python3": `touch -d @86400 a; chmod 741 a; mkdir d; cp -p a d
		python3 -c 'import shutil; shutil.copytree("d", "e"); shutil.copystat("a", "e")'
		test "$(stat -c '%a %Y' e e/a | xargs)" = '741 86400 741 86400'`,
	"git": `git init -q r; cd r; touch f; chmod +x f; git add f; git -c user.name=n -c user.email=e commit -qm m
		git gc -q; git clone -q . ../clone; test -x ../clone/f; test "$(git config core.fileMode)" = true`,
	"npm": `mkdir tool app; cd tool; printf '#!/bin/sh\n' > cli
		echo '{"name": "tool", "version": "1.0.0", "bin": "cli"}' > package.json; npm pack --offline
		cd ../app; echo {} > package.json; npm install --offline --no-audit ../tool/*.tgz; node_modules/.bin/tool`,
	"cargo": `mkdir src; echo 'fn main() {}' > src/main.rs; printf '[package]\nname="c"\nversion="0.1.0"' > Cargo.toml
		cargo run --offline; touch src/main.rs; cargo run --offline`,
}

func TestToolsSetTheMetadataOfOwnFiles(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		for tool, script := range toolsThatSetMetadata {
			needProgram(w.T, tool)
			if w.command(tool, "--version").Run() != nil {
				continue // it is installed for another user
			}
			w.Log(tool)
			w.leavesAlone("set -e; cd $TMPDIR; " + script) // cargo cannot work under the checkout's odd name
		}
	})
}

func TestGoWorksWithoutRefreshingTheHostsCache(t *testing.T) {
	w := parallelWorld(t)
	w.underDocker()
	w.env = append(w.env, "GOCACHE="+w.home+"/.cache/go-build")
	w.write("go.mod", "module example\n")
	w.write("lib.go", "package example\n")
	const build = "go build -trimpath ./..."
	w.sh(build + "; find ~/.cache/go-build -type f -exec touch -d '2 hours ago' {} +")
	entries, err := filepath.Glob(w.home + "/.cache/go-build/*/*")
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	w.leavesAlone(build, entries...)
}

func TestMetadataInAContainer(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.underDocker()
		host := w.write(w.home+"/.cargo/bin/tool", "")
		script := fmt.Sprintf("set -e; python3 foreign.py %s; %s", host, toolsThatSetMetadata["tar"])
		run := container{}.start(w, "rerun", "--", "sh", "-c", script).record(0, "").Runs[0]
		assert.Equal(w, record.Masked("tried\n"), run.Output)
		assert.True(w, run.Sandbox.Protections.HostMetadata)
	})
}
