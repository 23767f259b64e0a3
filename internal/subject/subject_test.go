package subject

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

const repository = `mkdir -p root/repo; cd root/repo; git init -qb main; mkdir -p dir/deep; seq 500 | (cd dir; xargs touch)
echo a > dir/deep/file; echo '*.o' > .gitignore; printf 'out/\n!keep.o\n' > dir/.gitignore; ln -s dir link; touch run; chmod +x run
git add .; git commit -qm one; echo b > dir/1; git commit -qam two
`

// after reads the checkout in which a script ends, and returns what git says its commit is.
func after(ctx context.Context, t *testing.T, script string) (*record.Subject, record.Commit) {
	top := roots.Real(t.TempDir())
	cmd := exec.Command("sh", "-ec", repository+script+"\npwd -P; git rev-parse -q --verify HEAD || true")
	cmd.Dir, cmd.Stderr = top, t.Output()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}
	out, err := cmd.Output()
	require.NoError(t, err)
	lines := strings.Split(string(out), "\n")
	return Read(ctx, lines[0], roots.Roots{top + "/root"}), record.Commit(lines[1])
}

const submodule = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm three; "

func TestCleanAndDirty(t *testing.T) {
	for script, difference := range map[string]string{
		"":                                  "",
		"git gc -q --aggressive":            "",
		"git gc -q; git checkout -q HEAD~1": "",
		"git -c repack.useDeltaBaseOffset=false repack -qadf; git checkout -q HEAD~1":                 "",
		"git worktree add -q ../linked; cd ../linked":                                                 "",
		"cd ../..; mv root/repo main; cd main; git worktree add -q ../root/linked; cd ../root/linked": "",
		"git clone -q --depth 1 file://$PWD ../shallow; cd ../shallow":                                "",
		"git clone -q --shared . ../shared; cd ../shared":                                             "",
		"mkdir -p empty/inner; rm .git/index":                                                         "",
		submodule:                                                                                     "",

		submodule + "echo x > lib/run":             "lib/run is changed",
		"echo c > dir/deep/file":                   "dir/deep/file is changed",
		"echo c > run; git add run":                "run is changed",
		"chmod -x run":                             "run is changed",
		"ln -sfn run link":                         "link is changed",
		"rm run; mkfifo run":                       "run is changed",
		"rm -r dir/deep":                           "dir/deep is missing",
		"touch dir/keep.o":                         "dir/keep.o is untracked",
		"mkdir x; echo '*' > x/.gitignore":         "x/.gitignore is untracked",
		"touch new; echo new >> .git/info/exclude": "new is untracked",
		"git update-index --assume-unchanged run; echo evil > run": "run is changed",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			s, commit := after(t.Context(), t, script)
			assert.Equal(t, commit, s.Commit)
			assert.Equal(t, difference, s.Note)
			assert.Equal(t, new(difference != ""), s.Dirty)
		})
	}
}

func TestIgnoredFilesAndBranch(t *testing.T) {
	s, commit := after(t.Context(), t, "git pack-refs --all; mkdir dir/out; touch dir/out/x a.o")
	assert.Equal(t, &record.Subject{Commit: commit, Branch: "main", Dirty: new(false), IgnoredFiles: new(true)}, s)
}

func TestWhatCannotBeToldIsNull(t *testing.T) {
	for script, note := range map[string]string{
		"rm -rf .git":              "not a git repository",
		"rm -rf .git; git init -q": "no commit yet",
		"mv .git ../../outside; echo 'gitdir: ../../outside' > .git": "outside the allowed roots",
		"mv .git ../../outside; ln -s ../../outside .git":            "outside the allowed roots",
		"rm .git/HEAD; mkfifo .git/HEAD; pwd -P; echo; exit":         "HEAD cannot be read",
		// An older tree is put in the place of the commit's own.
		`path() { git rev-parse "$1^{tree}" | sed 's|..|.git/objects/&/|'; }; git checkout -q HEAD~1 .; cp -f $(path HEAD~1) $(path HEAD)`: "does not match its name",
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
