package subject

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

const twoCommits = `mkdir -p root/repo; cd root/repo; git init -qb main
mkdir -p dir/deep; seq 500 | (cd dir; xargs touch); echo a > dir/deep/file
echo '*.o' > .gitignore; printf 'out/\n!keep.o\n' > dir/.gitignore
ln -s dir link; touch run; chmod +x run
git add .; git commit -qm one; echo b > dir/1; git commit -qam two
save() { git add -A; git commit -qm more; }
`

const submodule = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm three; "

func TestMain(m *testing.M) {
	// The user's own core.autocrlf must not reach the tests.
	_ = os.Setenv("HOME", "/nonexistent")
	_ = os.Unsetenv("XDG_CONFIG_HOME")
	m.Run()
}

// after reads the checkout in which a script ends, and returns what git says its commit is.
func after(ctx context.Context, t *testing.T, script string) (*record.Subject, record.Commit) {
	top := fspath.Real(t.TempDir())
	out := gitscript.Run(t, top, twoCommits+script+"\npwd -P; git rev-parse -q --verify HEAD || true")
	checkout, commit, _ := strings.Cut(out, "\n")
	repo, err := git.Open(ctx, git.Options{
		Checkout: checkout, Allowed: fspath.Under(top + "/root"), Scratch: t.TempDir(), Start: gitscript.Start,
	})
	if err != nil {
		return &record.Subject{Note: err.Error()}, ""
	}
	defer repo.Close()
	subject, _ := OfWorktree(ctx, repo)
	return subject, record.Commit(commit)
}

// differences checks the note after each script. An empty one means clean.
func differences(t *testing.T, notes map[string]string) {
	for script, difference := range notes {
		t.Run(script[:min(len(script), 80)], func(t *testing.T) {
			t.Parallel()
			s, commit := after(t.Context(), t, script)
			assert.Equal(t, commit, s.Commit)
			assert.Equal(t, difference, s.Note)
			assert.Equal(t, new(difference != ""), s.Dirty)
		})
	}
}

func TestClean(t *testing.T) {
	notes := map[string]string{}
	for _, script := range []string{
		"",
		"git gc -q --aggressive",
		"git gc -q; git checkout -q HEAD~1",
		"git -c repack.useDeltaBaseOffset=false repack -qadf; git checkout -q HEAD~1",
		"git worktree add -q ../linked; cd ../linked",
		"cd ../..; mv root/repo main; cd main; git worktree add -q ../root/linked; cd ../root/linked",
		"git clone -q --depth 1 file://$PWD ../shallow; cd ../shallow",
		"git clone -q --shared . ../shared; cd ../shared",
		"mkdir -p empty/inner; rm .git/index",
		"mkdir dir/out; touch dir/out/forced; git add -f dir/out; save; touch dir/out/keep.o",
		submodule,
		"rm -rf .git; git init -q --object-format=sha256; save",
	} {
		notes[script] = ""
	}
	differences(t, notes)
}

func TestDirty(t *testing.T) {
	differences(t, map[string]string{
		submodule + "echo x > lib/run":                         "lib/run is changed",
		"echo c > dir/deep/file":                               "dir/deep/file is changed",
		"echo c > run; git add run":                            "run is changed",
		"chmod -x run":                                         "run is changed",
		"ln -sfn run link":                                     "link is changed",
		"printf dir > run; chmod -x run; save; ln -sf dir run": "run is changed",
		"rm run; mkfifo run":                                   "run is changed",
		"rm -r dir/deep":                                       "dir/deep is missing",
		"rm dir/1??":                                           "dir/100 is missing",
		"touch dir/keep.o":                                     "dir/keep.o is untracked",
		"mkdir x; echo '*' > x/.gitignore":                     "x/.gitignore is untracked",
		"touch new; echo new >> .git/info/exclude":             "new is untracked",

		"git update-index --assume-unchanged run; echo evil > run":          "run is changed",
		"echo '[!c]*.py' >> .gitignore; save; touch a.py conftest.py":       "conftest.py is untracked",
		`printf '*\n!*/\n!*.go\n' >> .gitignore; save; touch dir/deep/x.go`: "dir/deep/x.go is untracked",
	})
}

func TestOnlyWhatAToolWritesPassesInItsCache(t *testing.T) {
	const cache = "mkdir -p .pytest_cache/v/cache; cd .pytest_cache; echo '*' > .gitignore; " +
		"touch CACHEDIR.TAG README.md v/cache/nodeids; "
	differences(t, map[string]string{
		cache + "cd ..":                    "",
		"cd dir; " + cache + "cd ../..":    "",
		cache + "touch conftest.py; cd ..": ".pytest_cache/conftest.py is untracked",

		cache + "ln -s ../../../run v/cache/stepwise; cd ..": ".pytest_cache/v/cache/stepwise is untracked",

		cache + "rm .gitignore; cd ..": ".pytest_cache/CACHEDIR.TAG is untracked",

		"mkdir htmlcov; cd htmlcov; echo '*' > .gitignore; touch a.test.js; cd ..": "htmlcov/a.test.js is untracked",
	})
}

func TestLineEnds(t *testing.T) {
	const (
		withCRLF  = `printf 'a\r\n' > dir/deep/file`
		attribute = "> .gitattributes; save; "
	)
	differences(t, map[string]string{
		"echo 'file eol=crlf'" + attribute + "rm dir/deep/file; git checkout -q .": "",

		"echo '* text=auto'" + attribute + withCRLF:   "",
		"git config core.autocrlf input; " + withCRLF: "",
		withCRLF: "dir/deep/file is changed",
		"git config core.autocrlf true; echo '* -text'" + attribute + withCRLF: "dir/deep/file is changed",
		"echo '* text'" + attribute + `printf 'b\r\n' > dir/deep/file`:         "dir/deep/file is changed",
	})
}

func TestLFS(t *testing.T) {
	gitscript.NeedLFS(t)
	const large = "git lfs install --local >&2; git lfs track '*.bin' >&2; echo one > a.bin; save; "
	differences(t, map[string]string{
		large + "true":                        "",
		large + "git show HEAD:a.bin > a.bin": "",
		large + "echo two > a.bin":            "a.bin is changed",
	})
}

func TestIgnoredFilesAndBranch(t *testing.T) {
	s, commit := after(t.Context(), t, "git pack-refs --all; mkdir dir/out; touch dir/out/x a.o")
	want := &record.Subject{
		Source: record.FromWorktree, Commit: commit, Branch: "main", Dirty: new(false), IgnoredFiles: new(true),
		Ignored: []string{"a.o", "dir/out"},
	}
	assert.Equal(t, want, s)
}

func TestWhatCannotBeToldIsNull(t *testing.T) {
	// An older tree is put in the place of the commit's own.
	const swapTrees = `path() { git rev-parse "$1^{tree}" | sed 's|..|.git/objects/&/|'; }
		git checkout -q HEAD~1 .; cp -f $(path HEAD~1) $(path HEAD)`
	// Without its index, nothing shows that a repository is this checkout's.
	const strangers = "rm .git/index; mv .git ../../outside; "
	for script, note := range map[string]string{
		"rm -rf .git":              "not a git repository",
		"rm -rf .git; git init -q": "no commit yet",
		"mkdir -p $(yes d/ | head -258 | tr -d '\\n')": "nest deeper",
		swapTrees: "does not match its name",

		strangers + "echo 'gitdir: ../../outside' > .git":    "outside the allowed roots",
		strangers + "ln -s ../../outside .git":               "outside the allowed roots",
		"rm .git/HEAD; mkfifo .git/HEAD; pwd -P; echo; exit": "HEAD cannot be read",

		"rm -r .git; mkfifo pipe; echo 'gitdir: pipe' > .git; pwd -P; echo; exit": "HEAD cannot be read",
		"rm -r .git/objects; mkfifo .git/objects; pwd -P; echo; exit":             "not a regular file",
	} {
		s, _ := after(t.Context(), t, script)
		assert.Nil(t, s.Dirty, script)
		assert.Contains(t, s.Note, note)
	}
	late, cancel := context.WithCancel(t.Context())
	cancel()
	s, _ := after(late, t, "")
	assert.Nil(t, s.Dirty)
}
