package tests

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// publishSource commits this tree, as it is now, to a repository of its own, and returns that one's URL.
func publishSource(w *world) string {
	source, err := filepath.Abs("..")
	require.NoError(w, err)
	w.env = append(w.env, "SOURCE="+source, "TOP="+w.top)
	w.sh(`mkdir "$TOP/origin"
		tar -C "$SOURCE" --exclude=./.git --exclude=./bin --exclude=./dist -cf - . | tar -C "$TOP/origin" -xof -
		cd "$TOP/origin"; git init -q; git add .; git commit -qm release; git tag v1.2.0-rc1`)
	return "file://" + w.top + "/origin"
}

// installedBinaryWorks does the main job with an installed program, as an ordinary user, away from our source.
func installedBinaryWorks(t *testing.T, program string) {
	needProgram(t, "/usr/bin/python3")
	w := newWorld(t)
	if w.uid == 0 {
		w.uid = nobody
	}
	w.env = append(w.env, "PATH="+filepath.Dir(program)+":/usr/bin:/bin")
	w.write("test_a.py", "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n")
	rerun := []string{program, "rerun", "--attest", w.tmp + "/a.att", "--", "python3", "-m", "unittest"}

	out, _ := w.command(rerun...).Output()
	refused, err := parseRecord(string(out))
	require.NoError(t, err)
	assert.Equal(t, record.PolicyRefused, refused.Reason, "installing grants nothing")

	w.sh("fornax-acquire-exec init --preset unittest")
	out, err = w.command(rerun...).Output()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, w.sh(`cd "$TMPDIR"; fornax-acquire-exec key > key.pem
		fornax-acquire-exec verify a.att --key key.pem --min-tests 1 -- python3 -m unittest`), `"version":"v1.2.0-rc1"`)
}

func TestInstallFromAGitURL(t *testing.T) {
	needProgram(t, "make")
	w := newWorld(t)
	require.NoError(t, os.Chmod(w.top, 0o755))
	w.env = append(w.env, "URL="+publishSource(w))
	w.sh(`git clone -q "$URL" "$TOP/clone"; make -s -C "$TOP/clone" install PREFIX="$TOP/prefix"; rm -rf "$TOP/clone"`)
	assert.FileExists(t, w.top+"/prefix/share/man/man1/fornax-acquire-exec-verify.1")
	installedBinaryWorks(t, w.top+"/prefix/bin/fornax-acquire-exec")
}

func TestPackages(t *testing.T) {
	for _, program := range []string{"make", "nfpm", "dpkg-deb", "lintian", "rpm"} {
		needProgram(t, program)
	}
	w := newWorld(t)
	require.NoError(t, os.Chmod(w.top, 0o755))
	w.env = append(w.env, "URL="+publishSource(w), "PLATFORMS=linux_"+runtime.GOARCH)
	const build = `git clone -q "$URL" .; make -s dist NFPM=nfpm PLATFORMS="$PLATFORMS" >&2`
	w.sh(`mkdir "$TOP/one"; cd "$TOP/one"; ` + build)
	w.sh(`umask 077; export TZ=Asia/Tokyo; mkdir "$TOP/another"; cd "$TOP/another"; ` + build)
	sums := w.read(w.top + "/one/dist/SHA256SUMS")
	assert.Equal(t, sums, w.read(w.top+"/another/dist/SHA256SUMS"), "two builds of one commit")
	assert.Regexp(t, `(?s)-1\.2\.0~rc1-1\.\w+\.rpm\n.*_1\.2\.0~rc1_\w+\.deb\n.*\.tar\.gz\n$`, sums)

	w.dir = w.top + "/one/dist"
	w.sh("lintian --fail-on error,warning *.deb")
	assert.Equal(t, "control\nmd5sums", w.sh("dpkg-deb --control *.deb control; find control -type f -size +0 | "+
		"sed 's|.*/||' | grep -v conffiles | sort"), "no install scripts")
	assert.Empty(t, w.sh("rpm -qp --scripts *.rpm"))
	for _, listing := range []string{w.sh("dpkg-deb --contents *.deb"), w.sh("rpm -qplv *.rpm")} {
		for line := range strings.Lines(listing) {
			assert.Regexp(t, `^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) .*root.*root.* \.?/usr/`, line)
		}
		for _, want := range []string{
			"/usr/bin/fornax-acquire-exec",
			"/usr/share/man/man1/fornax-acquire-exec-rerun.1.gz",
			"/usr/share/bash-completion/completions/fornax-acquire-exec",
			"/_fornax-acquire-exec",
			"/usr/share/fish/vendor_completions.d/fornax-acquire-exec.fish",
			"/usr/share/apparmor/extra-profiles/fornax-acquire-exec",
			"/usr/share/fornax-acquire-exec/ansible/library/fornax_exec.py",
			"/usr/share/doc/fornax-acquire-exec/NOTICES",
			"/usr/share/doc/fornax-acquire-exec/CHANGELOG.md",
		} {
			assert.Contains(t, listing, want)
		}
	}

	w.sh(`dpkg-deb --extract *.deb "$TOP/root"`)
	program := w.top + "/root/usr/bin/fornax-acquire-exec"
	notices := w.read(w.top + "/root/usr/share/doc/fornax-acquire-exec/NOTICES")
	linked, err := buildinfo.ReadFile(program)
	require.NoError(t, err)
	require.NotEmpty(t, linked.Deps)
	for _, module := range linked.Deps {
		assert.Contains(t, notices, "\n==== "+module.Path+"@"+module.Version+": ")
	}
	installedBinaryWorks(t, program)
}

func TestAppArmorProfileCompiles(t *testing.T) {
	needProgram(t, "apparmor_parser-4")
	w := parallelWorld(t)
	profile := w.read("../exec/packaging/apparmor.profile")
	require.Contains(t, profile, "\n  userns,\n")
	check := func(text string) ([]byte, error) {
		return w.command("apparmor_parser-4", "--skip-kernel-load", "--skip-cache", w.write("p", text)).CombinedOutput()
	}
	out, err := check(profile)
	require.NoError(t, err, "%s", out)
	_, err = check(strings.Replace(profile, "userns,", "usrens,", 1))
	assert.Error(t, err, "the parser reads the rule")
}
