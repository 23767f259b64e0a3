package committree

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/tests/gitscript"
)

const prelude = `save() { git add -A; git commit -q --allow-empty -m "${1:-more}"; }
blob() { git hash-object -w --stdin; }
# entry MODE NAME HASH prints one entry of a tree, and tree stores such entries unchecked.
entry() { printf '%s %s\0' "$1" "$2"
	for byte in $(echo $3 | sed 's/../& /g'); do printf "\\$(printf %o 0x$byte)"; done; }
tree() { git hash-object -w -t tree --literally --stdin; }
head_at() { git update-ref HEAD $(git commit-tree -m crafted $1); }
`

// A fixture is a repository that a script made, and a place to write its commits to.
type fixture struct {
	*testing.T
	top, checkout string
	repository    *git.Repository
	lister        *Lister
	dir           *Dir
}

// newFixture opens the checkout in which the script ends.
func newFixture(t *testing.T, script string) *fixture {
	top := fspath.Real(t.TempDir())
	checkout := gitscript.Run(t, top, prelude+"git init -qb main repo; cd repo; {\n"+script+"\n} >&2; pwd -P")
	options := git.Options{Checkout: checkout, Allowed: fspath.Under(top), Scratch: t.TempDir(), Start: gitscript.Start}
	repository, err := git.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(repository.Close)
	return &fixture{
		T: t, top: top, checkout: checkout, repository: repository, lister: New(repository),
		dir: &Dir{Path: top + "/out"},
	}
}

func (f *fixture) sh(dir, script string) string { return gitscript.Run(f, dir, script) }

func (f *fixture) list(revision string) (*Listing, error) {
	commit, err := f.repository.Resolve(revision)
	if err != nil {
		return nil, err
	}
	return f.lister.List(f.Context(), commit.Hash)
}

func (f *fixture) mustList(revision string) *Listing {
	listing, err := f.list(revision)
	require.NoError(f, err)
	return listing
}

func (f *fixture) write(listing *Listing) { require.NoError(f, f.dir.Write(f.Context(), listing)) }

// describe prints all that matters of a directory, apart from any .git.
func (f *fixture) describe(dir string) string {
	return f.sh(dir, `find . -name .git -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort`)
}

// agreesWithGit writes each revision over the one before, and compares it with git's own checkout.
func (f *fixture) agreesWithGit(revisions ...string) {
	var commits []string
	for _, revision := range revisions {
		commits = append(commits, f.sh(f.checkout, "git rev-parse "+revision))
	}
	for _, commit := range commits {
		f.write(f.mustList(commit))
		f.sh(f.top, `rm -rf theirs; cp -a repo theirs; cd theirs
			find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +
			git checkout -qf `+commit+`; git submodule -q update --init --recursive -f`)
		assert.Equal(f, f.describe(f.top+"/theirs"), f.describe(f.dir.Path))
		assert.Equal(f, commit, f.sh(f.dir.Path, "git rev-parse HEAD"))
	}
}

const asSHA256 = "rm -rf .git; git init -qb main --object-format=sha256; "

const changingShapes = `mkdir -p a/b a.d; seq 30000 > a/b/long; echo 1 > a-b; echo 2 > a.d/é; : > empty
	ln -s a link; save
	seq 30001 > a/b/long; chmod +x a-b; rm link; mkdir link; echo 3 > link/file; save
	rm -r a link; ln -s /nowhere a; echo 4 > link; save
	git rm -qr .; save`

func TestTreesAreThoseOfGit(t *testing.T) {
	for name, storage := range map[string]string{
		"loose":   changingShapes,
		"packed":  changingShapes + "; git gc -q --aggressive",
		"SHA-256": asSHA256 + changingShapes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, storage)
			f.agreesWithGit("HEAD~3", "HEAD~2", "HEAD~1", "HEAD~3", "HEAD", "HEAD~2")
		})
	}
}

func TestAChangeOfAttributesAloneRewritesTheFile(t *testing.T) {
	f := newFixture(t, `mkdir d; printf 'a\nb\n' | tee a.bat d/b.bat; printf '\0\n' > c.bat; save
		echo '*.bat text=auto eol=crlf' > .gitattributes; echo '* -text' > d/.gitattributes; save`)
	f.agreesWithGit("HEAD~1", "HEAD", "HEAD~1")
}

func TestOnlyWhatChangedIsWrittenAgain(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 > d/same; echo 1 > d/other; save; echo 2 > d/other; save")
	f.write(f.mustList("HEAD~1"))
	f.sh(f.dir.Path, "touch -d @1 d/same d/other")
	f.write(f.mustList("HEAD"))
	assert.Equal(t, "d/other", f.sh(f.dir.Path, "find d -type f -newermt @2"))
}

const withSubmodule = `git init -q ../lib; (cd ../lib; echo 1 > f; save; echo 2 > f; save)
	git submodule -q add --name renamed ../lib deps/lib; git -C deps/lib checkout -q HEAD~1; save
	git -C deps/lib checkout -q -; save
`

func TestSubmodules(t *testing.T) {
	f := newFixture(t, withSubmodule+"git rm -q deps/lib; save")
	f.agreesWithGit("HEAD~2", "HEAD", "HEAD~1")
	assert.Equal(t, f.sh(f.top+"/lib", "git rev-parse HEAD"), f.sh(f.dir.Path+"/deps/lib", "git rev-parse HEAD"))
}

func TestTooManySubmodulesAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	f := newFixture(t, withSubmodule+`lib=$(git -C deps/lib rev-parse HEAD)
		for i in $(seq 1000); do
			printf '[submodule "m%d"]\npath = m%d\n' $i $i >> .gitmodules
			printf '160000 %s\tm%d\n' $lib $i >> ../entries
			ln -s renamed .git/modules/m$i
		done
		git add .gitmodules; git update-index --index-info < ../entries; git commit -qm many`)
	_, err := f.list("HEAD")
	assert.ErrorContains(t, err, "more submodules than the limit of 1000")
}

const withLFS = "git lfs install --local; git lfs track '*.bin'; echo one > a.bin; save; echo two > a.bin; save\n"

func TestLFS(t *testing.T) {
	gitscript.NeedLFS(t)
	newFixture(t, withLFS).agreesWithGit("HEAD~1", "HEAD")
	refusals{
		withLFS + "rm -r .git/lfs/objects": {record.TreeUnavailable, "git lfs fetch origin"},

		withLFS + "for f in .git/lfs/objects/*/*/*; do echo bad > $f; done": {record.BadTree, "does not match"},
	}.check(t)
}

func TestGitFindsTheHistoryAndNoChanges(t *testing.T) {
	const history = withSubmodule + "git tag -am old v1 HEAD~1; echo x > new; save\n"
	for name, script := range map[string]string{
		"checkout": history,
		"SHA-256":  asSHA256 + "echo > .gitmodules; mkdir deps; echo > deps/lib; save; git tag -am old v1; save; save",
		"worktree": history + "git worktree add -q ../linked; cd ../linked",
	} {
		f := newFixture(t, script)
		f.write(f.mustList("HEAD~1"))
		for _, path := range f.lister.Borrowed() {
			require.NoError(t, os.Remove(f.dir.Path+"/"+path))
			require.NoError(t, os.Symlink(f.checkout+"/"+path, f.dir.Path+"/"+path))
		}
		assert.Empty(t, f.sh(f.dir.Path, "git status --porcelain 2>&1"), name)
		assert.Equal(t, f.sh(f.checkout, "git describe HEAD~1"), f.sh(f.dir.Path, "git describe --dirty"), name)
		assert.Equal(t, ".gitmodules\ndeps/lib", f.sh(f.dir.Path, "git ls-files"), name)
	}
}

// refusals maps a script to why its HEAD is refused, and a phrase of the message or the hint.
type refusals map[string]struct {
	reason record.Reason
	phrase string
}

func (f *fixture) writeHead() error {
	listing, err := f.list("HEAD")
	if err != nil {
		assert.NoDirExists(f, f.dir.Path)
		return err
	}
	return f.dir.Write(f.Context(), listing)
}

func (r refusals) check(t *testing.T) {
	for script, want := range r {
		t.Run(want.phrase, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "mkdir ../outside; x=$(echo x | blob); sub=$(entry 100644 f $x | tree)\n"+script)
			err := f.writeHead()
			require.Error(t, err, script)
			result := record.ResultOf(err)
			assert.Equal(t, want.reason, result.Reason, result.Message)
			assert.Contains(t, result.Message+result.Hint, want.phrase)
			assert.Empty(t, f.sh(f.top, "ls outside; ls f 2>/dev/null || true"))
		})
	}
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	const (
		linkAndDir = `out=$(printf ../outside | blob); head_at $({ entry 120000 d $out; entry 40000 d $sub; } | tree)`
		swapBlobs  = `y=$(echo y | blob); path() { echo $1 | sed 's|..|.git/objects/&/|'; }
			cp -f $(path $y) $(path $x); head_at $sub`
	)
	refusals{
		"head_at $(entry 40000 .. $sub | tree)":               {record.BadTree, `unsafe name ".."`},
		"head_at $(entry 40000 . $sub | tree)":                {record.BadTree, `unsafe name "."`},
		"head_at $(entry 40000 .GiT $sub | tree)":             {record.BadTree, `unsafe name ".GiT"`},
		"head_at $(entry 100644 ../f $x | tree)":              {record.BadTree, `unsafe name "../f"`},
		"head_at $(entry 20644 device $x | tree)":             {record.BadTree, "malformed"},
		"head_at $(entry 100644 f $sub | tree)":               {record.BadTree, "is a tree, not a blob"},
		"head_at $(entry 40000 d $x | tree)":                  {record.BadTree, "is a blob, not a tree"},
		"head_at $(entry 120000 l $(seq 2000 | blob) | tree)": {record.BadTree, "a link's target"},
		linkAndDir: {record.BadTree, `"d" twice`},
		swapBlobs:  {record.BadTree, "does not match its name"},
	}.check(t)
}

func TestTreesThatExpandHugelyAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	// nest puts ten copies of a tree, under names of some length, in the next one.
	nest := func(levels, length int) string {
		return fmt.Sprintf(`for level in $(seq %d); do
			sub=$(for i in $(seq 0 9); do printf "040000 tree $sub\t%%0%dd\n" $i; done | git mktree); done
			head_at $sub`,
			levels, length)
	}
	chain := func(levels int, name string) string {
		return fmt.Sprintf(`for i in $(seq %d); do sub=$(printf "040000 tree $sub\t%s\n" | git mktree); done
			head_at $sub`, levels, name)
	}
	const large = "sub=$(entry 100644 f $(head -c 5000000 /dev/zero | blob) | tree); "
	refusals{
		nest(12, 1):                        {record.BadTree, "limit of 500000"},
		nest(6, 200):                       {record.BadTree, "limit of 64 MiB"},
		large + nest(3, 1):                 {record.BadTree, "limit of 4096 MiB"},
		chain(257, "d"):                    {record.BadTree, "limit of 256"},
		chain(9, strings.Repeat("d", 250)): {record.BadTree, "limit of 2048 bytes"},
	}.check(t)
}

func TestWhatCannotBeReproducedSaysWhatToFetch(t *testing.T) {
	const partial = `echo 1 > f; save; git config uploadpack.allowFilter true
		git clone -q -n --filter=blob:none file://$PWD ../partial; cd ../partial`
	refusals{
		partial: {record.TreeUnavailable, "partial clone"},

		withSubmodule + "git clone -q . ../clone; cd ../clone":   {record.TreeUnavailable, "git submodule update"},
		"echo 'f filter=crypt' > .gitattributes; echo > f; save": {record.TreeUnavailable, "filter=crypt"},
		"echo 'f ident' > .gitattributes; echo '$Id$' > f; save": {record.TreeUnavailable, `"ident"`},
	}.check(t)

	f := newFixture(t, "save; save; git clone -q --depth 1 file://$PWD ../shallow; cd ../shallow")
	f.write(f.mustList("HEAD"))
	_, err := f.list("HEAD~1")
	assert.Equal(t, record.UnknownCommit, record.ResultOf(err).Reason)
	assert.Contains(t, record.ResultOf(err).Hint, "--unshallow")
}

func TestFirstParents(t *testing.T) {
	f := newFixture(t, `save one; git checkout -qb side; save side; git checkout -q main; save two
		git merge -q --no-ff -m merge side; save three`)
	line := func(good, bad string) (string, error) {
		hashes, err := f.repository.FirstParents(t.Context(), f.mustList(good).Commit(), f.mustList(bad).Commit())
		return strings.Trim(fmt.Sprint(hashes), "[]"), err
	}
	got, err := line("main~3", "main")
	require.NoError(t, err)
	assert.Equal(t, f.sh(f.checkout, "echo $(git rev-list --first-parent --reverse main)"), got)
	_, err = line("side", "main")
	assert.Contains(t, record.ResultOf(err).Hint, f.sh(f.checkout, "git rev-parse --short=12 main~3"))
	_, err = line("main", "main~1")
	assert.Contains(t, record.ResultOf(err).Hint, "swap")
	_, err = line("main", "HEAD")
	assert.ErrorContains(t, err, "are both")
}

func TestCarriedPaths(t *testing.T) {
	f := newFixture(t, `mkdir src; echo > src/a; ln -s src old; save; rm old; mkdir -p old/x src/deps/inner
		ln -s src/deps alias; mkfifo pipe`)
	place := fspath.Place{Checkout: f.checkout, Dir: f.checkout + "/src"}
	carried, err := Carried(place, []string{"deps/inner", "./deps/", f.checkout + "/src/deps"})
	require.NoError(t, err)
	assert.Equal(t, []string{"src/deps"}, carried)
	for _, name := range []string{"..", "../..", "../.git/config", "absent", "../alias", "../alias/inner", "../pipe"} {
		_, err := Carried(place, []string{name})
		assert.Error(t, err, name)
	}
	listing := f.mustList("HEAD")
	assert.NoError(t, listing.CheckCarried(carried))
	for _, name := range []string{"src", "src/a", "old/x"} {
		assert.ErrorContains(t, listing.CheckCarried([]string{name}), "would replace", name)
	}
}

func TestALendersObjectsAreNotBorrowed(t *testing.T) {
	f := newFixture(t, "save one; save two; git clone -q --shared . ../borrower; cd ../borrower")
	assert.Empty(t, f.lister.Borrowed())
	f.write(f.mustList("HEAD"))
	assert.Equal(t, "two", f.sh(f.dir.Path, "git status --short; git log --format=%s"))
}

func TestALinkInPlaceOfTheObjectsIsNotBorrowed(t *testing.T) {
	f := newFixture(t, "save; mv .git/objects ../elsewhere; ln -s ../../elsewhere .git/objects")
	assert.Empty(t, f.lister.Borrowed())
	f.write(f.mustList("HEAD"))
	assert.Equal(t, "more", f.sh(f.dir.Path, "git status --short; git log --format=%s"))
}
