package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// handedBack checks a record's artifacts against their directory, which must hold nothing else. It returns their texts.
func (w *world) handedBack(r *document.Record) map[string]string {
	w.Helper()
	dir := r.Command.ArtifactDir
	texts := map[string]string{}
	for _, artifact := range r.Artifacts {
		text := w.read(filepath.Join(dir, artifact.Path))
		assert.Equal(w, record.Sum([]byte(text)), artifact.SHA256)
		assert.Len(w, text, int(artifact.Bytes))
		texts[artifact.Path] = strings.TrimSpace(text)
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, _ := entry.Info()
			assert.Equal(w, fs.FileMode(0o600), info.Mode(), path)
			assert.Contains(w, texts, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return texts
}

func left(r *document.Record) map[string]string {
	why := map[string]string{}
	for _, file := range r.ArtifactsLeft {
		why[file.Path] = file.Why
	}
	return why
}

func TestOnlyRegularFilesThatTheRunWroteComeOut(t *testing.T) {
	everyTier(t, func(w *world) {
		w.write("out/stale", "from an earlier run")
		w.write("out/again", "from an earlier run")
		w.withGit("save")
		const script = `echo new > out/new; chmod 4755 out/new; echo rewritten > out/again; mkfifo out/fifo
			mkdir hidden; echo h > hidden/file; ln -s ../hidden/file out/link; ln -s hidden through
			ln -s /etc/hostname out/host; truncate -s 2G out/huge; echo x > .git/mine; exit 1`
		const flags = " --artifact out/* --artifact through/file --artifact .git/mine --artifact-dir ../files"
		for i, verb := range []string{"rerun --at HEAD", "rerun"} {
			r := w.attempt(1, record.CommandFailed, withScript(verb+flags+strings.Repeat("2", i), script)...)
			assert.Equal(w, map[string]string{"out/new": "new", "out/again": "rewritten"}, w.handedBack(r))
			for path, why := range map[string]string{
				"out/fifo": "not a regular", "out/link": "symlink", "through/file": "symlink", "out/huge": "limit",
				".git/mine": ".git",
			} {
				assert.Contains(w, left(r)[path], why)
			}
		}
	})
}

func TestArtifactsComeOutAfterATimeout(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	args := withScript("rerun --timeout 3s --artifact *.log --artifact *.png --artifact-dir ../files",
		"echo so far > a.log; sleep 120")
	started := w.start(args...)
	r := started.record(3, record.Timeout)
	assert.Equal(t, map[string]string{"a.log": "so far"}, w.handedBack(r))
	assert.Contains(t, started.stderr.String(), "*.png: the run wrote no such file")
}

func TestRepeatsAndSidesKeepTheirOwnArtifacts(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit("echo old > code; save; echo new > code")
	// Were they delivered between the runs, the second would see the first's.
	const script = `[ ! -e files ] && cp code out`
	const words = "rerun --against HEAD --repeat 2 --jobs 2 --artifact out --artifact-dir files"
	r := w.attempt(0, "", withScript(words, script)...)
	assert.Equal(t, map[string]string{
		"here/run-1/out": "new", "here/run-2/out": "new", "base/run-1/out": "old", "base/run-2/out": "old",
	}, w.handedBack(r))
}

func TestAnArtifactReplacesNothingAndFollowsNoLink(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	mine := w.write(w.top+"/files/sub/out", "mine")
	const script = "mkdir sub; echo theirs > sub/out"
	args := withScript("rerun --artifact sub/out --artifact-dir ../../files", script)
	assert.Equal(t, "attempt-2/sub/out", w.attempt(0, "", args...).Artifacts[0].Path)
	assert.Equal(t, "mine", w.read(mine))

	w.sh("cd ../../files; rm -r sub; mkdir elsewhere; ln -s elsewhere sub")
	assert.Equal(t, "attempt-3/sub/out", w.attempt(0, "", args...).Artifacts[0].Path)

	require.NoError(t, os.Symlink(w.top+"/files/elsewhere", w.dir+"/planted"))
	for _, dir := range []string{"planted", "planted/below", ".git/hooks", "../../files/attempt-2/sub/out"} {
		r := w.attempt(5, record.BadReportPath, withScript("rerun --artifact sub/out --artifact-dir "+dir, script)...)
		assert.Empty(t, r.Runs)
	}
	assert.Empty(t, w.sh("ls ../../files/elsewhere"))
	w.attempt(5, record.BadReportPath, withScript("rerun --artifact ../* --artifact-dir files", script)...)
	w.start(withScript("rerun --artifact out", script)...).exits(2)
}

func TestArtifactsStopAtTheLimit(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	r := w.attempt(0, "", withScript("rerun --artifact * --artifact-dir ../files", "seq 1200 | xargs touch")...)
	assert.Len(t, r.Artifacts, 1000)
	assert.Len(t, r.ArtifactsLeft, 101)
	assert.Equal(t, "100 more were left than are listed", left(r)["."])
}

func TestARepositoryCannotAskForArtifacts(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.write(".fornax-exec.toml", `[sequences.mine]
		steps = [["rerun", "--artifact", "a", "--artifact-dir", "../out", "--", "sh", "-c", "touch a"]]`)
	assert.Contains(t, w.attempt(2, record.RepoFileInvalid, "run", "mine").Message, "--artifact is not allowed")
}
