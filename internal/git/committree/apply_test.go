package committree

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// apply applies to main the patch that a script prints.
func (f *fixture) apply(script string) (Merged, error) {
	f.sh(f.checkout, "{\n"+script+"\n} > ../patch || test $? = 1") // diff exits 1
	patch, err := os.ReadFile(f.top + "/patch")
	require.NoError(f, err)
	return f.lister.Apply(f.Context(), f.mustList("main"), patch)
}

func TestPatchesOfGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir src; seq 20 > src/old; echo 1 | tee gone tool 'src/é x'; printf 'a\r\n' > dos; save
		git checkout -qb side; sed -i 's/^2$/two/' src/old; echo 1 > brief; printf '\0\1' > src/binary; save
		git commit -q --allow-empty -m empty
		git mv src/old src/new; rm gone brief; chmod +x tool; ln -s tool link; printf 'é' > 'src/é x'
		printf 'b\r\n' > dos; : > empty; save`)
	const diff = "git diff --binary main"
	for _, script := range []string{
		diff,
		diff + " --no-prefix",
		diff + " --src-prefix=old/ --dst-prefix=new/",
		"git format-patch --stdout --cover-letter --always main",
		"git log --reverse -p --binary main..",
		`printf '\357\273\277'; ` + diff,
		diff + " | head -c -1",
		diff + ` | sed 's/$/\r/'`,
		diff + ` | sed 's/$/\r/' | head -c -2`,
		`printf '\377\376'; ` + diff + ` | sed 's/$/\r/' | iconv -f UTF-8 -t UTF-16LE`,
	} {
		before := f.describeGitDir()
		patched, err := f.apply(script)
		require.NoError(t, err, script)
		require.Empty(t, patched.Conflicts, script)
		assert.Empty(t, Changes(f.mustList("side"), patched.Listing), script)
		assert.Equal(t, before, f.describeGitDir())
		f.holdsWhat(patched.Listing, "")
	}
}

func TestPatchesOfDiff(t *testing.T) {
	t.Parallel()
	f := newFixture(t, asSHA256+`mkdir src; echo 1 | tee top src/top; save; cp -a . ../old; cp -a . ../new
		printf '\351\n' | tee ../new/src/top ../new/src/added top.new src/top.new`)
	for script, want := range map[string][]Change{
		"cd ..; diff -ruN -x .git old new": {{Path: "src/added", Added: true}, {Path: "src/top"}},
		"diff -u top top.new":              {{Path: "top"}},
		"diff -u ./top ./top.new":          {{Path: "top"}},
		"diff -u src/top src/top.new":      {{Path: "src/top"}},
		"diff -u /dev/null src/top.new":    {{Path: "src/top.new", Added: true}},
		"diff -u src/top /dev/null":        {{Path: "src/top", Deleted: true}},

		"diff -u -L /dev/null -L b/src/x /dev/null top": {{Path: "src/x", Added: true}},
	} {
		patched, err := f.apply(script)
		require.NoError(t, err, script)
		require.Empty(t, patched.Conflicts, script)
		assert.Equal(t, want, Changes(f.mustList("main"), patched.Listing), script)
	}
}

const (
	patchable = `mkdir d; echo 1 | tee f d/f; printf '1\r\n' > dos; printf '\0' > binary; ln -s d link; save`
	// adds and edits print patches of the path that they are given.
	patchers = `adds() { printf -- '--- /dev/null\n+++ %s\n@@ -0,0 +1 @@\n+2\n' "$1"; }
		edits() { printf -- '--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-%s\n+2\n' "$1" "$1" "$2"; }
		`
)

func TestConflictsOfAPatch(t *testing.T) {
	t.Parallel()
	f := newFixture(t, patchable)
	for script, want := range map[string][]string{
		"edits f 9; edits d/f 9": {"d/f", "f"},
		"edits none 1":           {"none"},
		"adds b/f":               {"f"},
		"adds b/d":               {"d"},
		"edits dos '9\r'":        {"dos"},
	} {
		patched, err := f.apply(patchers + script)
		require.NoError(t, err, script)
		assert.Equal(t, Merged{Conflicts: want}, patched, script)
	}
	for _, script := range []string{"edits dos 1", "edits f '1\r'"} {
		_, err := f.apply(patchers + script)
		require.ErrorContains(t, err, "CRLF", script)
		assert.Equal(t, record.MergeConflict, record.ResultOf(err).Reason)
	}
}

func TestPatchesThatAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, patchable+`; echo 2 > f; printf '\0\0' > binary`)
	for script, phrase := range map[string]string{
		"echo hello":                      "not a unified diff",
		"git diff --color=always":         "colours",
		"git diff f | head -n -1":         "corrupt patch",
		"git diff":                        "binary",
		"edits f 1; echo 'Only in b: x'":  "leaves out",
		"adds b/.git/hooks/post-checkout": "names .git",
		"adds b/d/.GIT/config":            "names .git",
		"adds .git/config":                "names .git",
		"edits .git/config 1":             "names .git",
		"adds b/../x":                     "outside the tree",
		"adds ../x":                       "outside the tree",
		"adds /x":                         "outside the tree",
		"edits ../x 1":                    "outside the tree",
		"adds b/link/x":                   "symbolic link",

		"for i in $(seq 251); do printf 'From %040d\n' $i; edits f 1; done": "limit of 250",
	} {
		_, err := f.apply(patchers + script)
		require.ErrorContains(t, err, phrase, script)
		assert.Equal(t, record.BadTree, record.ResultOf(err).Reason, script)
	}
}

func TestAPatchOfASwappedObjectIsRefused(t *testing.T) {
	f := newFixture(t, swap+"echo 1 > f; save; swap main:f $(echo 9 | blob)")
	_, err := f.apply(patchers + "edits f 9")
	assert.ErrorContains(t, err, "does not match its name")
}
