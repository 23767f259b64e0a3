package git

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

const history = `git init -qb main $FORMAT
save() { seq $1 > file; git add .; git commit -qm "up to $1" -m body --date '1700000000 +0100'; }
loose() { git rev-parse "$1" | sed 's|..|.git/objects/&/|'; }
save 500; save 501; git tag light; git tag -am note v1; git tag -am again nested v1 2>/dev/null
git checkout -qb side/a; save 502; git checkout -q main; git merge -q --no-ff -m merge side/a; save 503
git update-ref refs/remotes/origin/dev main~1; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/dev
git branch both main~1; git tag both main; git tag tree main^{tree}; git fetch -q . side/a
`

func openWith(t *testing.T, checkout string, start gitcmd.Start) *Repository {
	options := Options{Checkout: checkout, Allowed: fspath.Under(checkout + "/.."), Scratch: t.TempDir(), Start: start}
	repo, err := Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(repo.Close)
	return repo
}

// after opens the checkout in which a script ends.
func after(t *testing.T, script string) *Repository {
	checkout := gitscript.Run(t, t.TempDir(), "mkdir repo; cd repo; {\n"+history+script+"\n} >&2; pwd -P")
	return openWith(t, checkout, gitscript.Start)
}

func (r *Repository) revParse(t *testing.T, revision string) Hash {
	return Hash(gitscript.Run(t, r.Checkout(), "git rev-parse '"+revision+"'"))
}

func TestRevisionsAreThoseOfGit(t *testing.T) {
	for _, format := range []string{"", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			program := "git"
			prelude := "FORMAT=" + format + "\n"
			if strings.Contains(format, "reftable") {
				program = gitscript.NewGit(t) + "/git"
				prelude += "PATH=" + filepath.Dir(program) + ":$PATH\n"
			}
			top := fspath.Real(t.TempDir()) + `/odd "name": é\`
			require.NoError(t, os.Mkdir(top, 0o700))
			const linked = "git worktree add -qb other linked main~2; cd linked; git fetch -q . main; " +
				"git reset -q --hard; git commit -q --allow-empty -m other; mv ../linked ../../linked; " +
				"cd ../../linked; git worktree repair 2>&1"
			gitscript.Run(t, top, prelude+"mkdir main; cd main; "+history+"git gc -q; save 504; "+linked)
			for checkout, branch := range map[string]string{top + "/main": "main", top + "/linked": "other"} {
				repo := openWith(t, checkout, gitscript.StartOf(program))
				theirs := func(revision string) string {
					return gitscript.Run(t, checkout, prelude+"git rev-parse $(git rev-parse '"+revision+"')^{commit}")
				}
				sha := theirs("main~2")
				for _, revision := range []string{
					"HEAD", "@~", "HEAD^0", "main~2^2", "side/a~2", "light", "v1", "nested", "nested^", "origin/dev",
					"origin", "heads/both", "refs/tags/both", sha, sha[:7] + "^2", strings.ToUpper(sha[:9]), sha[:39],
					"FETCH_HEAD", "HEAD@{1}", "main@{2}", ":/up to 502", "v1-1-g" + sha[:7],
				} {
					commit, err := repo.Resolve(revision)
					require.NoError(t, err, revision)
					assert.Equal(t, theirs(revision), string(commit.Hash), revision)
				}
				head, gotBranch, err := repo.Head(t.Context())
				require.NoError(t, err)
				assert.Equal(t, theirs("HEAD")+branch, string(head)+gotBranch)
				tags, err := repo.Tags(t.Context())
				require.NoError(t, err)
				assert.Equal(t, gitscript.Run(t, checkout, prelude+"git show-ref --tags")+"\n", tags)
			}
		})
	}
}

func TestBadRevisions(t *testing.T) {
	// A branch that is named like one commit leads to another.
	repo := after(t, "git branch $(git rev-parse --short=8 light); git tag FETCH_HEAD main")
	for reason, revisions := range map[record.Reason][]string{
		record.BadCommit: {
			"", "~1", "both", "both~1", string(repo.revParse(t, "light")[:8]), "FETCH_HEAD", "tree", "HEAD^3", "HEAD~9",
			"HEAD~99999999999999999999", "../HEAD", "main..v1", "main:file", "HEAD^{tree}", "@{upstream}",
			"main@{99}", "main~0\nHEAD", "^main", strings.Repeat("a", 2000),
		},
		record.UnknownCommit: {"nope", "nope~1", "config", "--all", "0000000", strings.Repeat("1", 40)},
	} {
		for _, revision := range revisions {
			_, err := repo.Resolve(revision)
			require.Error(t, err, revision)
			assert.Equal(t, reason, record.ResultOf(err).Reason, "%q: %v", revision, err)
		}
	}
	_, err := repo.Resolve("main")
	assert.NoError(t, err, "git must be started again after it has failed")
}

func TestDamageIsNamedAndNotWaitedOn(t *testing.T) {
	for damage, fault := range map[string]string{
		"truncate -s 5K .git/refs/heads/main; sed -i s/^./x/ .git/refs/heads/main": "is not in the repository",

		"rm .git/refs/heads/main; mkfifo .git/refs/heads/main": `"refs/heads/main" cannot be read`,
		"truncate -s 257M .git/packed-refs":                    "limit of 256 MiB",
		"f=$(loose main); rm $f; mkfifo $f":                    "not a regular file",
		"mkfifo .git/objects/info/alternates":                  "not a regular file",
		"cp -f $(loose main~1) $(loose main)":                  "does not match its name",
		`echo '"/quoted"' > .git/objects/info/alternates`:      "not a plain path",
		`printf '/a\0b' > .git/objects/info/alternates`:        "not a plain path",
		"echo $PWD > .git/objects/info/alternates":             "not a directory of git objects",

		"mv .git/refs refs; ln -s $PWD/refs .git/refs": `"refs" cannot be read`,
		"ln -sf gone .git/refs/heads/main":             `"refs/heads/main" cannot be read`,

		"ln -s .git/refs/tags l; echo $PWD/l/../objects > .git/objects/info/alternates": "not a plain path",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			_, err := after(t, "git pack-refs --all; save 504; "+damage).Resolve("main")
			assert.ErrorContains(t, err, fault, damage)
		})
	}
}

func TestASwappedTagIsRefused(t *testing.T) {
	_, err := after(t, "git tag -am later v2; cp -f $(loose v2) $(loose v1)").Resolve("v1")
	assert.ErrorContains(t, err, "does not match its name")
}

func TestNothingIsWrittenThroughALinkInThePrivateRepository(t *testing.T) {
	repo := after(t, "")
	call, err := repo.withRefs()
	require.NoError(t, err)
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, call.GitDir+"/logs"))
	_, err = repo.Resolve("main@{1}")
	assert.Error(t, err)
	assert.NoFileExists(t, outside+"/HEAD")
}

func TestCommit(t *testing.T) {
	commit, err := after(t, "").Resolve("main")
	require.NoError(t, err)
	assert.Equal(t, "t <t@example.com>", commit.Author)
	assert.Equal(t, time.Unix(1700000000, 0).UTC(), commit.Date)
	assert.Equal(t, "up to 503", commit.Subject)
}

func TestALenderMustBeReadableByTheCheckoutsOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's checkout")
	}
	const borrow = "chmod 755 .. ../..; git clone -q --shared . ../borrower; chown -R 54321 ../borrower; "
	for lender, readable := range map[string]bool{
		"true":                          true,
		"chmod 700 .; chown -R 54321 .": true,
		"chmod 700 .":                   false,
		"chmod 711 .git/objects":        false,
		"chmod 400 $(loose main:file)":  false,
		"chmod 700 .; r=$PWD; mv ../borrower/.git ../old; echo gitdir: $r/.git > ../borrower/.git": false,
		"chmod 700 .; b=../borrower/.git; rm -r $b/objects; ln -s $PWD/.git/objects $b":            false,
	} {
		_, err := after(t, borrow+lender+"; cd ../borrower").Resolve("HEAD")
		if readable {
			assert.NoError(t, err, lender)
		} else {
			assert.ErrorContains(t, err, "user 54321, cannot read them", lender)
		}
	}
}

func TestAnObjectOfAnotherKindOrSizeIsRefused(t *testing.T) {
	repo := after(t, `git tag blob $(git cat-file commit HEAD | git hash-object -w --stdin)
		head -c 33M /dev/zero | git hash-object -w -t tree --literally --stdin > huge`)
	_, err := repo.Commit(repo.revParse(t, "blob"))
	assert.ErrorContains(t, err, "is a blob, not a commit")
	_, err = repo.Tree(t.Context(), Hash(gitscript.Run(t, repo.Checkout(), "cat huge")))
	assert.ErrorContains(t, err, "limit of 32 MiB")
}

func TestGitBuildsNoHugeObjectInMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	repo := after(t, "head -c 140M /dev/zero | git hash-object -w -t tree --literally --stdin > huge")
	_, err := repo.Resolve(gitscript.Run(t, repo.Checkout(), "cat huge") + ":file")
	assert.ErrorContains(t, err, "over limit")
}

func TestAStreamedBlobIsChecked(t *testing.T) {
	repo := after(t, "cp -f $(loose main~1:file) $(loose main:file)")
	err := repo.CopyBlob(t.Context(), io.Discard, repo.revParse(t, "main:file"), MaxInMemory)
	assert.ErrorContains(t, err, "does not match its name")
}

func TestSubmodulesShareAFewProcesses(t *testing.T) {
	running := 0
	counted := func(ctx context.Context, call gitcmd.Call) (*gitcmd.Process, error) {
		process, err := gitscript.Start(ctx, call)
		require.NoError(t, err)
		running++
		stop := process.Stop
		process.Stop = func() error {
			running--
			return stop()
		}
		return process, nil
	}
	repo := openWith(t, after(t, "").Checkout(), counted)
	head := repo.revParse(t, "HEAD")
	for i := range 2 * maxProcesses {
		_, err := repo.Submodule(gitdir.Repo{Dir: fmt.Sprint(i % (maxProcesses + 2)), Common: repo.Common}).Commit(head)
		require.NoError(t, err)
	}
	assert.Equal(t, maxProcesses, running)
	repo.Close()
	assert.Zero(t, running)
}

func TestFiles(t *testing.T) {
	repo := after(t, `mkdir -p a/b; echo deep > a/b/c; ln -s a/b dir; ln -s ../../file a/b/up; save 2; git tag sound
		ln -s ../repo/file out; ln -s /file absolute; ln -s loop loop; ln -s dir/../b/c back; save 3`)
	files, err := repo.Files(repo.revParse(t, "sound"))
	require.NoError(t, err)
	for name, size := range map[string]int64{"file": 4, "a/b/c": 5, "a/b/up": 4, "dir": 0} {
		info, err := fs.Stat(files, name)
		require.NoError(t, err)
		assert.Equal(t, size, info.Size(), name)
		assert.Equal(t, name == "dir", info.IsDir(), name)
	}
	target, err := fs.ReadLink(files, "dir")
	require.NoError(t, err)
	assert.Equal(t, "a/b", target)
	_, err = files.Open("a/../file")
	require.ErrorIs(t, err, fs.ErrInvalid)

	files, err = repo.Files(repo.revParse(t, "HEAD"))
	require.NoError(t, err)
	for name, want := range map[string]string{"dir/up": "1\n2\n3\n", "back": "deep\n"} {
		content, err := fs.ReadFile(files, name)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
	for _, name := range []string{"out", "absolute", "file/x", "nope"} {
		_, err := fs.Stat(files, name)
		assert.ErrorIs(t, err, fs.ErrNotExist, name)
	}
	_, err = fs.Stat(files, "loop")
	assert.ErrorContains(t, err, "symbolic links")
	info, err := fs.Lstat(files, "out")
	require.NoError(t, err)
	assert.Equal(t, fs.ModeSymlink, info.Mode().Type())
}

func TestSubmoduleNames(t *testing.T) {
	const text = "\uFEFF[Submodule \"a\"]\npath = old\n[other \"b\"]\npath = b\n[submodule]\npath = c\n" +
		"[submodule \"a\"]\nPATH = lib/a/\n"
	names, err := SubmoduleNames([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"lib/a": "a"}, names)
	_, err = SubmoduleNames([]byte("[submodule"))
	assert.ErrorContains(t, err, ".gitmodules cannot be read")
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	entry := func(name string) string { return "100644 " + name + "\x00" + strings.Repeat("h", 20) }
	for _, name := range []string{"", ".", "..", ".GIT", "a/b", strings.Repeat("a", maxName+1)} {
		_, err := parseTree([]byte(entry(name)), 20)
		assert.ErrorContains(t, err, "unsafe name", name)
	}
	_, err := parseTree([]byte(entry("a")+entry("b")+entry("a")), 20)
	assert.ErrorContains(t, err, "twice")
}

func FuzzObjects(f *testing.F) {
	sha := strings.Repeat("a", 40)
	f.Add([]byte("tree " + sha + "\nparent " + sha + "\nauthor a <a> 1700000000 +0100\n\nsubject\n"))
	f.Add([]byte("tree " + sha + "\nauthor a <a> 999999999999 +0100\n\n"))
	f.Add([]byte("100644 a\x00" + sha[:20] + "40000 b\x00" + sha[:20]))
	f.Add([]byte(sha + " blob 3"))
	f.Add([]byte("[submodule \"a\\\"\"] ; c\r\npath = \"b\\t\" \\\r\n c # d\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if commit, err := parseCommit("", content); err == nil {
			_, err := json.Marshal(commit.Date)
			require.NoError(t, err)
		}
		entries, _ := parseTree(content, 20)
		for _, entry := range entries {
			require.True(t, filepath.IsLocal(entry.Name) && filepath.Base(entry.Name) == entry.Name, entry.Name)
			require.NotEqual(t, ".git", strings.ToLower(entry.Name))
		}
		found, _ := parseAnswer(string(content))
		require.GreaterOrEqual(t, found.size, int64(0))
		_, _ = SubmoduleNames(content)
	})
}
