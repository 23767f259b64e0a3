package gitobj

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/tests/gitscript"
)

const history = `git init -qb main
save() { seq $1 > file; git add .; git commit -qm "up to $1" -m body --date '1700000000 +0100'; }
save 500; save 501; git tag light; git tag -am note v1; git tag -am again nested v1 2>/dev/null
git checkout -qb side/a; save 502; git checkout -q main; git merge -q --no-ff -m merge side/a; save 503
git update-ref refs/remotes/origin/dev main~1; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/dev
git branch both main~1; git tag both main; git tag tree main^{tree}
`

func open(t require.TestingT, top string) *Store {
	repo, err := Find(top, fspath.Under(top))
	require.NoError(t, err)
	return repo.Open(fspath.Under(top))
}

func TestRevisionsAreThoseOfGit(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, history)
	for _, storage := range []string{"true", "git gc -q"} {
		sha := gitscript.Run(t, top, storage+"; git rev-parse main~1")
		for _, revision := range []string{
			"HEAD", "@~", "HEAD^", "HEAD^^2", "HEAD~2^", "HEAD^0", "HEAD~0", "main", "side/a~2", "light",
			"v1", "nested^", "origin/dev", "origin",
			"heads/both", "refs/tags/both", sha, sha[:7] + "^2", strings.ToUpper(sha[:9]),
		} {
			commit, err := Resolve(top, fspath.Under(top), revision)
			require.NoError(t, err, revision)
			assert.Equal(t, gitscript.Run(t, top, "git rev-parse '"+revision+"^{commit}'"), string(commit), revision)
		}
	}
}

func TestBadRevisions(t *testing.T) {
	top := fspath.Real(t.TempDir())
	// A branch that is named like one commit leads to another.
	lookalike := gitscript.Run(t, top, history+"name=$(git rev-parse --short=8 light); git branch $name; echo $name")
	for _, revision := range []string{
		"", "~1", "both", lookalike, "tree", "HEAD^3", "HEAD~9", "HEAD~99999999999999999999", "../HEAD", "main..v1",
		"main:file", "HEAD@{1}", "HEAD^{tree}", strings.Repeat("a", 2000),
	} {
		_, err := Resolve(top, fspath.Under(top), revision)
		assert.ErrorIs(t, err, errBadRevision, revision)
	}
	for _, revision := range []string{"nope", "config", "0000000", strings.Repeat("1", 40)} {
		_, err := Resolve(top, fspath.Under(top), revision)
		assert.ErrorIs(t, err, ErrMissing, revision)
	}
}

func TestARefThatCannotBeReadIsNotPassedOver(t *testing.T) {
	for damage, fault := range map[string]string{
		"truncate -s 5K .git/refs/heads/main":                  "refs/heads/main cannot be read",
		"rm .git/refs/heads/main; mkfifo .git/refs/heads/main": "refs/heads/main cannot be read",
		"truncate -s 257M .git/packed-refs":                    "limit of 256 MiB",
		"truncate -s 1M .git/packed-refs":                      "packed-refs cannot be read",
	} {
		top := fspath.Real(t.TempDir())
		gitscript.Run(t, top, history+"git pack-refs --all; save 504; "+damage)
		_, err := Resolve(top, fspath.Under(top), "main")
		assert.ErrorContains(t, err, fault, damage)
	}
}

func TestCommit(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, history)
	store := open(t, top)
	defer store.Close()
	commit, err := store.Resolve("main")
	require.NoError(t, err)
	assert.Equal(t, "t <t@example.com>", commit.Author)
	assert.Equal(t, time.Unix(1700000000, 0).UTC(), commit.Date)
	assert.Equal(t, "up to 503", commit.Subject)
}

func TestReadsCrossBlocks(t *testing.T) {
	content := bytes.Repeat([]byte("0123456"), blockSize/2)
	name := t.TempDir() + "/file"
	require.NoError(t, os.WriteFile(name, content, 0o600))
	file, err := os.Open(name)
	require.NoError(t, err)
	defer file.Close()
	assert.NoError(t, iotest.TestReader(
		io.NewSectionReader(&blockFile{file: file, blocks: &cache[[]byte]{}}, 0, int64(len(content))), content))
}

func TestAnOffsetPastTwoGiBIsInATableOfItsOwn(t *testing.T) {
	name := Hash{0, 1}
	file := append(make([]byte, namesStart), name[:]...)
	file = append(file, "crc!"...)
	file = binary.BigEndian.AppendUint32(file, largeOffset)
	file = binary.BigEndian.AppendUint64(file, 5<<30)
	index := &packIndex{file: bytes.NewReader(file)}
	index.fanout[0] = 1
	index.fanout[255] = 1
	offset, found := index.find(name)
	assert.True(t, found)
	assert.Equal(t, int64(5<<30), offset)
}

// A packBuilder makes the packs that git would not.
type packBuilder struct {
	bytes.Buffer
	// stored leaves the data uncompressed.
	stored bool
}

// add appends an entry that claims a size. For a delta, base is its base's name, or how far back that lies.
func (b *packBuilder) add(kind Kind, size int, base, data []byte) int64 {
	offset := int64(b.Len())
	b.WriteByte(0x80 | byte(kind)<<4 | byte(size&15))
	b.Write(binary.AppendUvarint(nil, uint64(size>>4)))
	b.Write(base)
	compressor := zlib.NewWriter(b)
	if b.stored {
		compressor, _ = zlib.NewWriterLevel(b, zlib.NoCompression)
	}
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	return offset
}

// back says where an offset lies, as seen from the next entry.
func (b *packBuilder) back(offset int64) []byte { return []byte{byte(int64(b.Len()) - offset)} }

func (b *packBuilder) open(offset int64) error {
	p := &pack{data: bytes.NewReader(b.Bytes()), bases: &cache[wholeObject]{}}
	_, err := p.open(offset)
	return err
}

func TestDeltasPastTheLimitsAreRefused(t *testing.T) {
	const delta = plumbing.OFSDeltaObject
	sizes := func(base, result uint64) []byte {
		return append(binary.AppendUvarint(binary.AppendUvarint(nil, base), result), 1, 'x')
	}

	var loop packBuilder
	assert.ErrorIs(t, loop.open(loop.add(delta, 4, loop.back(0), sizes(1, 1))), errDeltaLimit)

	var hugeResult packBuilder
	hugeResult.add(KindBlob, 1, nil, []byte("x"))
	claim := sizes(1, MaxInMemory+1)
	offset := hugeResult.add(delta, len(claim), hugeResult.back(0), claim)
	assert.ErrorIs(t, hugeResult.open(offset), errDeltaLimit)

	var hugeBase packBuilder
	hugeBase.add(KindBlob, 1<<40, nil, []byte("x"))
	offset = hugeBase.add(delta, 4, hugeBase.back(0), sizes(1, 1))
	assert.ErrorContains(t, hugeBase.open(offset), "limit of 128 MiB")
}

func TestAChainOfLargeDeltasIsRefused(t *testing.T) {
	const (
		piece      = 64 << 10
		resultSize = 16 << 20
		copyPiece  = 0x80 // copies 64 KiB from the start of the base
	)
	var b packBuilder
	last := b.add(KindBlob, piece, nil, make([]byte, piece))
	baseSize := uint64(piece)
	for range maxDeltaWork/resultSize + 1 {
		delta := binary.AppendUvarint(binary.AppendUvarint(nil, baseSize), resultSize)
		delta = append(delta, bytes.Repeat([]byte{copyPiece}, resultSize/piece)...)
		last = b.add(plumbing.OFSDeltaObject, len(delta), b.back(last), delta)
		baseSize = resultSize
	}
	assert.ErrorIs(t, b.open(last), errDeltaLimit)
}

func TestModulesNeverLeadOutOfTheRepository(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, "mkdir -p git/modules/lib elsewhere; ln -s ../../elsewhere git/modules/link")
	repo := Repo{Dir: top + "/git", Common: top + "/git"}
	assert.NotEmpty(t, repo.Modules("lib"))
	assert.Empty(t, repo.Modules("../../elsewhere"))
	assert.Empty(t, repo.Modules("link"))
}

func TestObjectsAreBorrowedOnlyFromInsideTheRoots(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, "mkdir lender; cd lender; "+history+"git clone -q --shared . ../borrower")
	_, err := Resolve(top+"/borrower", fspath.Under(top), "HEAD")
	assert.NoError(t, err)
	_, err = Resolve(top+"/borrower", fspath.Under(top+"/borrower"), "HEAD")
	assert.ErrorIs(t, err, ErrMissing)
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
	entry := func(name string) string { return "100644 " + name + "\x00" + strings.Repeat("h", hashSize) }
	for _, name := range []string{"", ".", "..", ".GIT", "a/b", strings.Repeat("a", maxName+1)} {
		_, err := parseTree([]byte(entry(name)))
		assert.ErrorContains(t, err, "unsafe name", name)
	}
	_, err := parseTree([]byte(entry("a") + entry("b") + entry("a")))
	assert.ErrorContains(t, err, "twice")
}

func TestAnObjectOfAnotherKindOrSizeIsRefused(t *testing.T) {
	top := fspath.Real(t.TempDir())
	names := gitscript.Run(t, top, history+"git cat-file commit HEAD | git hash-object -w --stdin\n"+
		"head -c 33M /dev/zero | git hash-object -w -t tree --literally --stdin")
	blob, huge, _ := strings.Cut(names, "\n")
	store := open(t, top)
	defer store.Close()
	_, err := store.Commit(plumbing.NewHash(blob))
	assert.ErrorContains(t, err, "is a blob, not a commit")
	_, err = store.Tree(plumbing.NewHash(huge))
	assert.ErrorContains(t, err, "limit of 32 MiB")
}

func TestLongChainsOfNamesAreRefused(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, history+`git tag t0; for n in $(seq 10); do git tag -am x t$n t$((n-1)) 2>/dev/null; done
		echo 'ref: refs/heads/loop' > .git/refs/heads/loop`)
	for revision, fault := range map[string]string{
		"t10":         "nest deeper",
		"HEAD~100001": "past the limit",
		"loop":        "is not in the repository",
	} {
		_, err := Resolve(top, fspath.Under(top), revision)
		assert.ErrorContains(t, err, fault, revision)
	}
}

func TestARepositoryOutsideTheRootsMustNameThisWorktree(t *testing.T) {
	top := fspath.Real(t.TempDir())
	gitscript.Run(t, top, "mkdir main; cd main; "+history+
		"git worktree add -q ../root/linked; mkdir ../root/other; cp ../root/linked/.git ../root/other")
	allowed := fspath.Under(top + "/root")
	_, err := Find(top+"/root/linked", allowed)
	assert.NoError(t, err)
	_, err = Find(top+"/root/other", allowed)
	assert.ErrorContains(t, err, "outside the allowed roots")
}
