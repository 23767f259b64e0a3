package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

const everyArtifact = " --artifact ** --artifact-dir ../files"

func TestWhatWasThereBeforeARunIsNoArtifact(t *testing.T) {
	everyTier(t, func(w *world) {
		w.addToConfig("prepare = [{argv = ['sh', '-c', 'echo p > prepared; sleep 0.1']}]\n")
		w.sh(`echo o > old; echo l > linked; echo m > moved; ln -s old shortcut; touch -d tomorrow early`)
		const script = `echo new > new; mv moved renamed; ln linked hard; touch hard; ln -s /etc/hostname host`
		r := w.attempt(0, "", withScript("rerun"+everyArtifact, script)...)
		assert.Equal(w, map[string]string{"new": "new"}, w.handedBack(r))
		for path, why := range map[string]string{
			"prepared": "before the run", "renamed": "before the run", "hard": "hard link", "host": "symlink",
		} {
			assert.Contains(w, left(r)[path], why, path)
		}
		for _, path := range []string{"old", "shortcut", "early"} {
			assert.NotContains(w, left(r), path)
		}
	})
}

func TestWhatIsCarriedIsNoArtifact(t *testing.T) {
	everyTier(t, func(w *world) {
		w.withGit(`echo deps > .gitignore; mkdir sub; touch sub/code; save; mkdir sub/deps; touch sub/deps/old
			touch sub/deps/gone`)
		const words = "rerun --at HEAD --carry deps --cwd sub"
		const script = "echo a > deps/new; echo b > new; touch ../above; rm deps/gone"
		r := w.attempt(0, "", withScript(words+everyArtifact, script)...)
		assert.Equal(w, map[string]string{"sub/deps/new": "a", "sub/new": "b"}, w.handedBack(r))
		assert.Empty(w, r.ArtifactsLeft)
	})
}

func TestADirectoryThatCannotBeReadIsNamed(t *testing.T) {
	bothUsers(t, func(w *world) {
		w.configure(shellRule)
		const script = "mkdir shut; touch open shut/file; chmod 0 shut"
		r := w.attempt(0, "", withScript("rerun"+everyArtifact, script)...)
		if _, cameOut := w.handedBack(r)["shut/file"]; !cameOut {
			assert.Contains(w, left(r)["shut"], "permission denied")
		}
	})
}

func TestNoArtifactIsOneThatGitObeys(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	const script = "mkdir -p objects refs .GitHub; touch objects/x refs/x config HEAD .gitattributes .GitHub/x"
	r := w.attempt(0, "", withScript("rerun"+everyArtifact, script)...)
	assert.Equal(t, map[string]string{"objects/x": "", "refs/x": "", "config": ""}, w.handedBack(r))
	assert.Len(t, r.ArtifactsLeft, 3)
}

func TestArtifactsDoNotMixWithOtherFiles(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.write("code", "")
	r := w.attempt(0, "", withScript("rerun --artifact *.py --artifact-dir .", "touch conftest.py")...)
	assert.Equal(t, "attempt-2/conftest.py", r.Artifacts[0].Path)
	assert.NoFileExists(t, w.dir+"/conftest.py")
}

func TestARunCannotRedirectItsArtifacts(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "write_tree = true")
	const script = "mkdir elsewhere; ln -s elsewhere files; touch out"
	r := w.attempt(0, "", withScript("rerun --artifact out --artifact-dir files", script)...)
	assert.Empty(t, r.Artifacts)
	assert.Contains(t, left(r)["."], "symlink")
	assert.NoFileExists(t, w.dir+"/elsewhere/out")
}

func TestTheNamesOfArtifactsStayText(t *testing.T) {
	w := parallelWorld(t)
	const secret = "made-up-7f3a9c1e5b2d"
	w.env = append(w.env, "MY_TOKEN="+secret)
	w.configure("pass_env = ['MY_TOKEN']\n" + shellRule)
	const script = `touch "a-$MY_TOKEN" "$(printf 'b\033[2J\n# <img>')" "$(printf 'c\377')"; mkfifo "d-$MY_TOKEN"
		deep=$(printf 'directory/%.0s' $(seq 200)); mkdir -p $deep; touch $deep/file`
	started := w.start(withScript("rerun"+everyArtifact, script)...)
	r := started.record(0, "")
	assert.Len(t, w.handedBack(r), 2)
	assert.Contains(t, left(r)["c\uFFFD"], "UTF-8")
	assert.Contains(t, fmt.Sprint(r.ArtifactsLeft), "longer than")
	shown := started.stdout.String() + started.stderr.String() + w.sh(`ls ../files | grep ^a
		for format in text markdown junit; do fornax-acquire-exec log show last --format $format; done`)
	assert.NotContains(t, shown, secret)
	assert.NotContains(t, shown, "\x1b")
	assert.NotContains(t, shown, "\n# <img>")
	assert.NotContains(t, fmt.Sprint(r.ArtifactsLeft), strings.Repeat("directory/", 150))
}

func TestArtifactsAreNumberedAsTheRecordsRuns(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	const script = `id=$(date +%N); sleep 0.$(echo $id | cut -c5); echo $id | tee out`
	r := w.attempt(0, "", withScript("rerun --repeat 12 --jobs 6"+everyArtifact, script)...)
	texts := w.handedBack(r)
	for i, run := range r.Runs {
		assert.Equal(t, strings.TrimSpace(string(run.Output)), texts[fmt.Sprintf("run-%d/out", i+1)])
	}
}

func TestArtifactsComeOutAfterAnInterrupt(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule + "write_tree = true")
	started := w.start(withScript("rerun --artifact out --artifact-dir ../files", "touch out; sleep 120")...)
	w.eventuallyExists(w.dir + "/out")
	require.NoError(t, started.Process.Signal(syscall.SIGINT))
	_ = started.Wait()
	r, err := parseRecord(started.stdout.String())
	require.NoError(t, err)
	assert.NotEqual(t, record.Pass, r.Verdict)
	assert.Equal(t, map[string]string{"out": ""}, w.handedBack(r))
}

func TestSudoLendsNoDirectoryForArtifacts(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.env = append(w.env, "SUDO_UID=54321")
	w.sh("mkdir -m 1777 ../shared")
	for _, dir := range []string{"files", "../files/below"} {
		r := w.attempt(5, record.BadReportPath, withScript("rerun --artifact out --artifact-dir "+dir, "touch out")...)
		assert.Contains(t, r.Message, "sudo")
	}
	r := w.attempt(0, "", withScript("rerun --artifact out --artifact-dir ../shared/files", "touch out")...)
	assert.Len(t, w.handedBack(r), 1)
}

func TestPruningDropsTheNamesOfArtifacts(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.write("script", "echo x > in-name; mkfifo in-name-too")
	r := w.attempt(0, "", withScript("rerun"+everyArtifact, ". ./script")...)
	require.Contains(t, w.allThatIsKept(r.ID), "in-name")
	w.start("log", "prune", "--before", "1ns", "--names").exits(0)
	assert.False(t, strings.Contains(w.allThatIsKept(r.ID), "in-name"))
	assert.Equal(t, r.Artifacts[0].SHA256, w.attempt(0, "", "log", "show", "last").Artifacts[0].SHA256)
}
