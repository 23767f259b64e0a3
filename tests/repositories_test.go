package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

// useNewGit puts conda-forge's git before the host's own.
func (w *world) useNewGit() { w.setPath(gitscript.NewGit(w.T) + ":" + w.sh("echo $PATH")) }

func (w *world) setPath(path string) { w.env = append(w.env, "PATH="+path) }

// bothGits runs a test with the host's git and with conda-forge's.
func bothGits(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, name := range []string{"host", "new"} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.configure(shellRule)
			if name == "new" {
				w.useNewGit()
			}
			test(w)
		})
	}
}

// threeCommits has `code` pass at the tag v1, and fail from the next commit on.
const threeCommits = `echo 'exit 0' > code; save one; git tag -am first v1
	echo 'exit 1' > code; save two; echo > other; save three
	`

// outputAt runs a script at a revision, and returns its output.
func (w *world) outputAt(revision, script string, more ...string) string {
	w.Helper()
	args := append([]string{"rerun", "--at", revision}, more...)
	return string(w.attempt(0, "", append(args, "--", "sh", "-c", script)...).Runs[0].Output)
}

// answersEveryQuestion checks a checkout of threeCommits with a plain rerun, --at, --against and bisect.
func (w *world) answersEveryQuestion() {
	first := w.shaOf("v1^{commit}")
	clean := record.Subject{
		Source: record.FromWorktree, Commit: w.shaOf("HEAD"), Branch: "main",
		Dirty: new(false), IgnoredFiles: new(false),
	}
	assert.Equal(w, &clean, w.attempt(0, "", withScript("rerun", "true")...).Subject)
	const look = "cat code; git rev-parse HEAD; git describe --dirty; git status --short"
	assert.Equal(w, "exit 0\n"+string(first)+"\nv1\n", w.outputAt("v1", look))
	assert.Equal(w, w.sh("git describe")+"\n", w.outputAt("main", "git describe"))
	assert.Equal(w, first, w.attempt(0, "", withScript("rerun --against v1", "true")...).Comparison.Base)
	found := w.attempt(1, record.CulpritFound, withScript("bisect --good v1", ". ./code")...)
	assert.Equal(w, w.shaOf("HEAD~1"), found.Bisect.Culprit)
	w.write("other", "edited")
	assert.Equal(w, "other is changed", w.attempt(0, "", withScript("rerun", "true")...).Subject.Note)
}

func TestASHA256Repository(t *testing.T) {
	bothGits(t, func(w *world) {
		w.withGit("rm -r .git; git init -qb main --object-format=sha256\n" + threeCommits)
		w.answersEveryQuestion()

		sha := string(w.shaOf("HEAD~2"))
		require.Len(w, sha, 64)
		key := w.write(w.top+"/key.pem", w.start("key").exits(0).stdout.String())
		r := w.attempt(0, "", withScript("rerun --attest ../a.att --at "+sha, "true")...)
		w.start("verify", "../a.att", "--key", key, "--commit", sha, "--", "sh", "-c", "true").exits(0)
		w.start("verify", "../a.att", "--key", key, "--commit", string(w.shaOf("HEAD")),
			"--", "sh", "-c", "true").exits(1)
		for _, revision := range []string{sha, "v1"} {
			assert.Contains(w, w.start("log", "list", "--json", "--commit", revision).exits(0).stdout.String(), r.ID)
		}
	})
}

func TestAReftableRepository(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			w := parallelWorld(t)
			w.configure(shellRule)
			w.useNewGit()
			options := "--ref-format=reftable --object-format=" + format
			w.withGit("rm -r .git; git init -qb main " + options + "\n" + threeCommits)
			w.answersEveryQuestion()
		})
	}
}

func TestAGitThatIsTooOldForReftableSaysSo(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	if w.command("git", "init", "-q", "--ref-format=reftable", w.top+"/probe").Run() == nil {
		t.Skip("this host's own git knows reftable")
	}
	w.sh("PATH=" + gitscript.NewGit(t) + ":$PATH; git init -q --ref-format=reftable; git commit -qm one --allow-empty")
	refused := w.attempt(4, record.TreeUnavailable, withScript("rerun --at HEAD", "true")...)
	assert.Contains(t, refused.Message, "too old")
	subject := w.attempt(0, "", withScript("rerun", "true")...).Subject
	assert.Nil(t, subject.Dirty)
	assert.Contains(t, subject.Note, "too old")
}

func TestARevisionIsWhateverGitTakesItFor(t *testing.T) {
	bothGits(t, func(w *world) {
		w.withGit(threeCommits + `git clone -q . ../fork; (cd ../fork; echo theirs > code; save); git fetch -q ../fork`)
		for revision, code := range map[string]string{"FETCH_HEAD": "theirs", "HEAD@{2}": "exit 0", ":/one": "exit 0"} {
			assert.Equal(w, code+"\n", w.outputAt(revision, "cat code"), revision)
		}
		w.attempt(record.UnknownCommit.Meaning().Exit, record.UnknownCommit, withScript("rerun --at=--all", "true")...)
		w.sh("git branch v1")
		assert.Contains(w, w.attempt(5, record.BadCommit, withScript("rerun --at v1", "true")...).Message, "could mean")
	})
}

func TestACloneThatBorrowsFromOutsideTheRoots(t *testing.T) {
	everyTier(t, func(w *world) {
		w.withGit(threeCommits + `mv .git ../../lender; rm code other
			git clone -q --reference ../../lender "file://$(cd ../../lender; pwd)" .`)
		require.Contains(w, w.sh("git count-objects -v"), "in-pack: 0")
		assert.Equal(w, new(false), w.attempt(0, "", withScript("rerun", "true")...).Subject.Dirty)
		assert.Equal(w, "exit 0\none\n", w.outputAt("v1", "cat code; git log --format=%s; git status --short"))
	})
}

func TestACheckoutCannotBorrowWhatItsOwnerCannotRead(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run another user's checkout")
	}
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit(`echo secret > code; save; mv .git ../private; rm code; git clone -qn --shared ../private .
		chmod 755 ../..; chown -R 54321 .`)
	assert.Equal(t, "secret\n", w.outputAt("HEAD", "cat code"))
	w.sh("chmod 700 ../private")
	refused := w.attempt(5, record.BadCommit, withScript("rerun --at HEAD", "cat code")...)
	assert.Contains(t, refused.Message, "cannot read them")
}

func TestShallowAndPartialClonesNeverFetch(t *testing.T) {
	bothGits(t, func(w *world) {
		w.configure("sandbox = 'off'\n" + shellRule) // so that nothing but git's setup keeps it from the origin
		w.withGit(threeCommits + `git config uploadpack.allowFilter true; mv .git ../origin; cd ..
			git clone -q --depth 1 "file://$PWD/origin" shallow
			git clone -q --filter=blob:none "file://$PWD/origin" partial`)
		before := w.sh("cd ..; " + everyByteOfTheCheckout)
		for _, clone := range []string{"../shallow", "../partial"} {
			assert.Equal(w, "exit 1\n", w.outputAt("HEAD", "cat code", "--cwd", clone))
		}
		r := w.attempt(4, record.UnknownCommit, withScript("rerun --cwd ../shallow --at HEAD~1", "true")...)
		assert.Contains(w, r.Hint, "--unshallow")
		r = w.attempt(4, record.TreeUnavailable, withScript("rerun --cwd ../partial --at v1", "true")...)
		assert.Contains(w, r.Hint, "partial clone")
		assert.Equal(w, before, w.sh("cd ..; "+everyByteOfTheCheckout))
	})
}

func TestARepositorysSettingsRunNothingAndChangeNoAnswer(t *testing.T) {
	bothGits(t, func(w *world) {
		w.configure("sandbox = 'off'\n" + shellRule) // so that a program which ran could leave its mark
		w.withGit(threeCommits)
		first, second, third := w.shaOf("HEAD~2"), w.shaOf("HEAD~1"), w.shaOf("HEAD")
		w.write(w.top+"/program", "#!/bin/sh\ntouch "+w.top+"/ran\n")
		w.sh(`git commit-graph write --reachable; top=` + w.top + `
			git replace $(git rev-parse v1:code) $(git rev-parse HEAD:code)
			git replace --graft HEAD~1; echo $(git rev-parse HEAD v1^{}) > .git/info/grafts
			echo '* filter=evil diff=evil eol=crlf' > .git/info/attributes
			for hook in post-checkout post-index-change reference-transaction; do cp $top/program .git/hooks/$hook; done
			for key in core.fsmonitor core.pager core.alternateRefsCommand filter.evil.smudge filter.evil.clean \
				diff.evil.textconv pager.cat-file; do
				git config $key $top/program; git config --global $key $top/program
			done`)
		w.forgeParentInCommitGraph()

		assert.Equal(w, new(false), w.attempt(0, "", withScript("rerun", "true")...).Subject.Dirty)
		for revision, want := range map[string]record.Commit{"HEAD": third, "HEAD~1": second, "HEAD~2": first} {
			assert.Equal(w, want, w.attempt(0, "", withScript("rerun --at "+revision, "true")...).Subject.Commit)
		}
		assert.Equal(w, "exit 0\n", w.outputAt("v1", "cat code"))
		found := w.attempt(1, record.CulpritFound, withScript("bisect --good v1", ". ./code")...)
		assert.Equal(w, second, found.Bisect.Culprit)
		assert.NoFileExists(w, w.top+"/ran")
	})
}

// forgeParentInCommitGraph has the graph of three commits say that each is its own first parent.
func (w *world) forgeParentInCommitGraph() {
	file := w.dir + "/.git/objects/info/commit-graph"
	const (
		rowSize = 36
		parent  = 20 // after the tree
	)
	graph := []byte(w.read(file))
	// The table of chunks has each one's name, and then its offset in eight bytes.
	entry := strings.Index(string(graph), "CDAT")
	rows := int(graph[entry+10])<<8 | int(graph[entry+11])
	for i := range 3 {
		copy(graph[rows+i*rowSize+parent:], []byte{0, 0, 0, byte(i)})
	}
	require.NoError(w, os.Remove(file))
	w.write(file, string(graph))
}

func TestASwappedBlobIsRefused(t *testing.T) {
	bothGits(t, func(w *world) {
		w.withGit(threeCommits + `loose() { git rev-parse $1 | sed 's|..|.git/objects/&/|'; }
			cp -f $(loose v1:code) $(loose HEAD:code)`)
		r := w.attempt(5, record.BadTree, withScript("rerun --at HEAD", ". ./code")...)
		assert.Contains(w, r.Message, "does not match its name")
		assert.Empty(w, r.Runs)
	})
}

func TestAHostWithoutGit(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.withGit(threeCommits + "mkdir ../../bin; ln -s /bin/sh ../../bin")
	w.setPath(w.top + "/bin")
	subject := w.attempt(0, "", withScript("rerun", "true")...).Subject
	assert.Empty(t, subject.Commit)
	assert.Nil(t, subject.Dirty)
	assert.Contains(t, subject.Note, "could not name the commit")
	assert.Contains(t, w.attempt(4, record.ProgramNotFound, withScript("rerun --at HEAD", "true")...).Message, "git")
}

func TestAGitInTheCheckoutIsNeverStarted(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.write("bin/git", "#!/bin/sh\ntouch "+w.top+"/ran\n")
	w.withGit("save; ln -s \"$PWD/bin\" ../../bin")
	w.setPath(w.top + "/bin:bin:" + w.sh("echo $PATH"))
	_ = w.start(withScript("rerun --at HEAD", "true")...).Wait()
	assert.NoFileExists(t, w.top+"/ran")
}
