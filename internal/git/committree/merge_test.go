package committree

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// diverged leaves the branch side checked out. Main has renamed and edited the file that side edits.
const diverged = `seq 20 > old; echo 1 | tee gone tool; save; git branch side
	mkdir lib; git mv old lib/new; sed -i 's/^2$/main/' lib/new; echo 2 > theirs; save
	git checkout -q side; sed -i 's/^19$/side/' old; rm gone; chmod +x tool; ln -s tool link; save
`

// swap stores the second object's content under the name of the first.
const swap = `loose() { git rev-parse $1 | sed 's|..|.git/objects/&/|'; }
	swap() { cp -f $(loose $2) $(loose $1); }
`

func (f *fixture) merge() (Merged, error) {
	return f.lister.Merge(f.Context(), f.mustList("main"), f.worktree())
}

// holdsWhat asserts that a listing has the files which a script leaves in a copy of the checkout.
func (f *fixture) holdsWhat(listing *Listing, script string) {
	require.NotNil(f, listing)
	f.write(listing)
	f.sh(f.top, "rm -rf theirs; cp -a repo theirs; cd theirs; "+script)
	assert.Equal(f, f.describe(f.top+"/theirs"), f.describe(f.dir.Path))
}

func (f *fixture) describeGitDir() string {
	return f.sh(f.checkout, `find .git -type f -exec cksum {} + | sort | cksum`)
}

func TestAMergeIsThatOfGit(t *testing.T) {
	const edits = "sed -i 's/^10$/edit/' old; echo 3 > 'un tracked'; : > empty; rm link"
	for name, script := range map[string]string{
		"commits":      diverged,
		"working tree": diverged + edits,
		"SHA-256":      asSHA256 + diverged + edits,
		"shallow": "save root; save older; " + diverged + `git clone -q --depth 2 --no-single-branch file://$PWD ../thin
			cd ..; rm -rf repo; mv thin repo; cd repo; git branch -q main origin/main`,
		"already merged": diverged + "git checkout -q main; git merge -q side; git checkout -q side",
		"criss-cross": diverged + `git merge -q main; git checkout -q main; git merge -q side~1
			echo 4 > later; save; git checkout -q side; echo 5 > tool; save`,
		"new attributes": diverged + `git checkout -q main; echo 'tool eol=crlf' > .gitattributes; save
			git checkout -q side`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, script)
			before := f.describeGitDir()
			merged, err := f.merge()
			require.NoError(t, err)
			assert.False(t, merged.FastForward)
			f.holdsWhat(merged.Listing, `git add -A; git commit -q --allow-empty -m x; git merge -q main
				rm tool; git checkout -q tool`)
			assert.Equal(t, before, f.describeGitDir())
			assert.Equal(t, f.sh(f.checkout, "git rev-parse HEAD"), f.sh(f.dir.Path, "cat .git/HEAD"))
		})
	}
}

func TestAFastForwardIsTheSideItself(t *testing.T) {
	f := newFixture(t, "echo 1 > a; save; echo 2 > a; save; echo 3 > a")
	for _, side := range []*Listing{f.mustList("HEAD"), f.worktree()} {
		for _, base := range []string{"HEAD", "HEAD~1"} {
			merged, err := f.lister.Merge(t.Context(), f.mustList(base), side)
			require.NoError(t, err)
			assert.True(t, merged.FastForward)
			assert.Same(t, side, merged.Listing)
		}
	}
}

func TestConflictsOfAMerge(t *testing.T) {
	const clash = diverged + "sed -i 's/^2$/clash/' old\n"
	for script, want := range map[string][]string{
		clash:                        {"lib/new"},
		diverged + "echo 3 > theirs": {"theirs"},
		clash + `echo '* merge=union' | tee .gitattributes > .git/info/attributes; save`: {"lib/new"},
		clash + `echo '* merge=mine' > .gitattributes; save; git config merge.mine.driver true
			git config merge.default mine`: {"lib/new"},
		`mkdir d; seq 9 > d/a; seq 20 30 > d/b; save; git branch side; mkdir x y; git mv d/a x; git mv d/b y; save
			git checkout -q side; echo 1 > d/c`: {"."},
	} {
		merged, err := newFixture(t, script).merge()
		require.NoError(t, err, script)
		assert.Equal(t, Merged{Conflicts: want}, merged, script)
	}
}

func TestMergesThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		script string
		reason record.Reason
		phrase string
	}{
		{"save; git checkout -q --orphan side; save other", record.BadCommit, "--no-merge"},
		{
			diverged + `git clone -q --depth 1 --no-single-branch file://$PWD ../thin; cd ../thin
				git branch -q main origin/main`,
			record.UnknownCommit, "--unshallow",
		},
		{
			diverged + `git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD ../thin
				cd ../thin; git checkout -q main; git checkout -q side`,
			record.TreeUnavailable, "partial clone",
		},
		{swap + diverged + "swap side~1:old $(seq 21 | blob)", record.BadTree, "does not match its name"},
		{swap + diverged + "swap main:lib/new $(seq 0 20 | blob)", record.BadTree, "does not match its name"},
	} {
		_, err := newFixture(t, c.script).merge()
		require.Error(t, err, c.script)
		result := record.ResultOf(err)
		assert.Equal(t, c.reason, result.Reason, c.script)
		assert.Contains(t, result.Message+result.Hint, c.phrase)
	}
}

func TestAMergeWithSubmodules(t *testing.T) {
	t.Parallel()
	f := newFixture(t, withSubmodule+`git branch side; echo 1 > theirs; save; git branch unmoved
		git -C deps/lib checkout -q HEAD~1; save; git checkout -q side; git submodule -q update
		echo 1 > ours; echo 3 > deps/lib/new`)
	merged, err := f.merge()
	require.NoError(t, err)
	assert.Equal(t, "deps/lib/f:1 deps/lib/new:3 ours:1 theirs:1", f.written(merged.Listing))

	f.sh(f.checkout, "echo 4 > deps/lib/f")
	merged, err = f.merge()
	require.NoError(t, err)
	assert.Equal(t, []string{"deps/lib/f"}, merged.Conflicts)

	f.sh(f.checkout, "rm -r deps")
	merged, err = f.lister.Merge(t.Context(), f.mustList("unmoved"), f.worktree())
	require.NoError(t, err)
	assert.Equal(t, "ours:1 theirs:1", f.written(merged.Listing))
}
