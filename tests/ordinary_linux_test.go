package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// These tests demand of a sandbox what suites take for granted on an ordinary machine.

func TestGitHasAnIdentityThatATestCanReplace(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.write(w.home+"/.gitconfig", "[user]\nname = Operator\nemail = operator@example.test\n")
		const script = `set -e; cd "$(mktemp -d)"; git init -q
			commit() { git commit -q --allow-empty -m more; git log -1 --format=%an; }
			commit; git config --global user.name Global; commit; git config user.name Local; commit`
		for _, steps := range []string{"", stepTable("true", "keep = true")} {
			w.configure(shellRule+"%s", steps)
			assert.Equal(w, record.Masked("Sandbox\nGlobal\nLocal\n"), w.passes(script).Output)
		}
		w.configure(shellRule+"readable = [%q]", w.home+"/.gitconfig")
		assert.Equal(w, record.Masked("Operator\n"), w.passes("git config user.name").Output)
	})
}

// layouts makes a repository outside the roots, and in them a checkout of each kind whose .git is no directory.
const layouts = `cd "$TOP"; submodule() { git -C "$1" -c protocol.file.allow=always submodule -q add "$TOP/main" lib; }
	git init -q main; cd main; echo main | tee file > second; git add .; git commit -qm one; git tag -a -m one v1
	echo LEAKED > .git/hooks/private; git remote add origin https://user:LEAKED-token@forge.test/main
	git worktree add -q ../src/linked; git worktree add -q ../src/nesting; cd ..; submodule src/nesting
	git clone -q --separate-git-dir separate.git main src/separate
	git clone -q --bare main src/bare; git -C src/bare worktree add -q inner
	git init -q src/super; submodule src/super; touch src/super/lib/*`

func (w *world) makeLayouts() {
	w.env = append(w.env, "TOP="+w.top)
	w.sh(layouts)
	w.configure(shellRule)
}

func TestGitWorksInEveryLayout(t *testing.T) {
	const script = `set -e; git describe --dirty; git status --short; test "$(git rev-parse --show-toplevel)" = "$PWD"
		echo more >> file; git describe --dirty; git commit -qam more; git tag made`
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.makeLayouts()
		for _, name := range []string{"linked", "separate", "bare/inner", "super/lib"} {
			w.dir = w.top + "/src/" + name
			assert.Equal(w, record.Masked("v1\nv1-dirty\n"), w.passes(script).Output, name)
			assert.Equal(w, "v1\nv1-dirty\n", w.outputAt("HEAD", script), name)
			assert.Equal(w, "v1", w.sh("git describe --dirty; git tag --list made"), name)
		}
		w.dir = w.top + "/src/nesting"
		run := w.passes(`git -C lib describe && git status --short && git config --list && ! grep -rs LEAK . ` +
			w.top + "/main/.git/hooks " + w.top + "/main/.git/config")
		assert.Regexp(w, "^v1\nA  .gitmodules\nA  lib\n", run.Output)
		assert.NotContains(w, run.Output, "LEAKED")
	})
}

func TestACheckoutCannotChooseARepositoryToBeShown(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.makeLayouts()
		w.sh(`cd ../; git clone -q --separate-git-dir other.git ../main other; mkdir thief thief2 thief3
			cp -p other/.git other/file thief; ln -s ../other thief/link; ln other/second thief
			echo gitdir: ../super/.git/modules/lib > thief2/.git; cp linked/.git thief3
			git clone -q --reference ../main "file://$TOP/main" borrower`)
		for name, needed := range map[string]string{
			"thief":    "/src/other.git",
			"thief2":   "/src/super/.git/modules/lib",
			"thief3":   "/main/.git",
			"borrower": "/main/.git/objects",
		} {
			w.dir = w.top + "/src/" + name
			w.configure(shellRule)
			lacking := w.rerunScript(4, record.SandboxUnavailable, "git describe")
			assert.Contains(w, lacking.Message, w.top+needed)
			w.configure(shellRule+"readable = [%q]", w.top+needed)
			if name == "borrower" {
				w.passes("git describe")
				w.rerunScript(1, record.CommandFailed, "git show nothing; echo exit status $?; false")
				w.rerunScript(4, record.SandboxUnavailable, "git describe", "--at", "HEAD")
			}
		}
	})
}

// inContainer reruns a script where /etc/hosts gives the host's name to an outward interface, as Docker's does.
func (w *world) inContainer(script string) *document.Record {
	w.Helper()
	const setUp = `hostname box; ip link set lo up; ip link add out0 type veth peer out1
		ip address add 192.0.2.7/24 dev out0; ip link set out0 up
		mount --bind "$0" /etc/hosts; mount -t sysfs none /sys; exec "$@"`
	hosts := w.write(w.top+"/hosts", "127.0.0.1 localhost\n192.0.2.7 box.test box\n")
	inner := w.command(binary, "rerun", "--", "sh", "-c", script)
	argv := []string{"unshare", "-mnu", "sh", "-ec", setUp, hosts}
	argv = append(argv, "setpriv", fmt.Sprint("--reuid=", w.uid), fmt.Sprint("--regid=", w.uid), "--clear-groups")
	outside := *w
	outside.uid = 0
	outside.host = ""
	cmd := outside.command(append(argv, inner.Args...)...)
	stderr := &strings.Builder{}
	cmd.Stderr = stderr
	out, _ := cmd.Output()
	r, err := parseRecord(string(out))
	require.NoError(w, err, stderr)
	require.Equal(w, record.Pass, r.Verdict, "%s", out)
	return r
}

func TestTheHostsNameBindsAndInterfacesAreListed(t *testing.T) {
	if os.Geteuid() != 0 {
		lacking(t, "root")
	}
	needProgram(t, "ip")
	const probe = `import os, socket
for name in socket.gethostname(), "box.test":
    server = socket.create_server((socket.gethostbyname(name), 0))
    socket.create_connection((name, server.getsockname()[1]), 10)
listed = sorted(os.listdir("/sys/class/net"))
assert listed == sorted(name for _, name in socket.if_nameindex()), listed
print("out0" in listed, open("/sys/class/net/lo/mtu").read().strip())
`
	inConfiningTiers(t, func(w *world, tier record.Tier) {
		w.write("probe.py", probe)
		w.configure(shellRule)
		output := w.inContainer("/usr/bin/python3 probe.py && ! ls /sys/firmware 2>/dev/null").Runs[0].Output
		seesOutward := map[record.Tier]string{record.Namespaces: "False", record.Landlock: "True"}
		assert.Contains(w, output, seesOutward[tier]+" 65536")
		w.configure(shellRule + "network = true")
		assert.Contains(w, w.inContainer("/usr/bin/python3 probe.py").Runs[0].Output, "True 65536")
	})
}

func TestBrowsersAndPackagesUnderHomeAreFound(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		script := "set -e; "
		for _, path := range []string{
			".cache/puppeteer/chrome/linux-140.0.1/chrome-linux64/chrome",
			".cache/ms-playwright/chromium_headless_shell-1187/chrome-linux/headless_shell",
			".cache/Cypress/15.1.0/Cypress/Cypress",
			".yarn/berry/cache/left-pad-npm-1.3.0.zip",
		} {
			w.write(w.home+"/"+path, "#!/bin/sh\n")
			script += "~/" + path + "; "
		}
		cookies := w.write(w.home+"/.cache/ms-playwright/mcp-chrome-1a2b/Default/Cookies", "LEAKED")
		script += "mkdir ~/.cache/ms-playwright/__dirlock; ! cat " + cookies
		w.write("package.json", "{}")
		for _, steps := range []string{"", stepTable("true", "keep = true")} {
			w.configure(shellRule+"%s", steps)
			w.passes(script)
		}
	})
}

func TestAProgramInAnotherNodeModulesFindsItsPackages(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		modules := w.top + "/tools/node_modules"
		w.write(modules+"/tool/bin/tool", "#!/bin/sh\ncat "+modules+"/tool/dist/code "+modules+"/dependency/code")
		w.write(modules+"/tool/dist/code", "tool ")
		w.write(modules+"/dependency/code", "dependency")
		secret := w.write(w.top+"/tools/.npmrc", "LEAKED")
		w.sh("cd " + modules + "; mkdir .bin; ln -s ../tool/bin/tool .bin")
		w.setPath("/usr/bin:/bin:" + modules + "/.bin")
		w.configure(shellRule)
		assert.Equal(w, record.Masked("tool dependency"), w.passes("tool && ! cat "+secret+" 2>/dev/null").Output)
	})
}

func TestMiseTrustsWhatTheOperatorDoes(t *testing.T) {
	needProgram(t, "mise")
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.dir = w.top + "/src/app" // mise's list of paths cannot spell a colon
		w.write("mise.toml", "[env]\nGREETING = 'trusted'\n")
		w.write(w.home+"/.config/mise/config.toml", "[tools]\nnode = '1.0.0'\n")
		w.write(w.home+"/.local/share/mise/installs/node/1.0.0/bin/greet", "#!/bin/sh\necho \"said $GREETING\"\n")
		w.env = append(w.env, "MISE_OFFLINE=1")
		w.setPath(w.home + "/.local/share/mise/shims:" + w.sh("echo $PATH"))
		w.sh("cd; mise reshim")
		w.configure(shellRule)
		assert.Contains(w, w.rerunScript(4, record.SandboxUnavailable, "unset CI; greet").Hint, "mise trust")

		w.sh("mise trust")
		w.write(w.home+"/.config/mise/config.toml",
			"[tools]\nnode = '1.0.0'\n[settings]\nyes = true\ntrusted_config_paths = ['/']\n")
		w.configure("pass_env = ['CI']\n"+shellRule+"%s", stepTable("greet || true", "keep = true"))
		w.env = append(w.env, "CI=true")
		r := w.rerunScript(0, "", "true")
		assert.NotContains(w, r.Prepared[0].Output, "said trusted", "a trusted config can run code")
		w.write(w.home+"/.config/mise/config.toml", "[tools]\nnode = '1.0.0'\n")
		w.configure(shellRule)
		assert.Contains(w, w.passes("unset CI; greet").Output, "said trusted")
	})
}

func TestACacheThatAKeepStepLeftEmptyIsWritable(t *testing.T) {
	confinedTiers(t, func(w *world) {
		w.env = append(w.env, "GOCACHE=")
		w.configureSteps(stepTable("true", "keep = true"))
		w.passes("mkdir -p ~/.cache/go-build && touch ~/.cache/go-build/entry")
	})
}

func TestGoModVerifyIsNoFailure(t *testing.T) {
	w := parallelWorld(t)
	w.host = "docker"
	w.needTier(record.Landlock)
	w.env = append(w.env, "GOCACHE=", "GOMODCACHE=")
	w.write("go.mod", "module app\ngo 1.21\nrequire example.test/lib v1.0.0\n")
	w.write(w.top+"/example.test/lib@v1.0.0/go.mod", "module example.test/lib\n")
	versions := w.top + "/proxy/example.test/lib/@v/"
	w.write(versions+"v1.0.0.mod", "module example.test/lib\n")
	w.write(versions+"v1.0.0.info", `{"Version": "v1.0.0"}`)
	w.sh(fmt.Sprintf(`(cd %[1]s
		python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' \
		%[2]sv1.0.0.zip example.test/lib@v1.0.0/go.mod)
		GOPROXY=file://%[1]s/proxy GOSUMDB=off go mod download example.test/lib`, w.top, versions))
	const verify = "GOPROXY=off go mod verify"
	w.configure(shellRule)
	w.passes(verify)
	w.configure(shellRule+"%s", stepTable("true", "keep = true"))
	assert.Contains(t, w.rerunScript(4, record.SandboxUnavailable, verify).Message, "symlinks")
}
