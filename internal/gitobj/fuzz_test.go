package gitobj

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"
)

// A smallPack has a blob, a delta of it by offset, and a delta of that by name. It is not compressed, so that a
// changed byte is a changed instruction.
type smallPack struct {
	index, data []byte
	blobs       map[Hash]string
}

func newSmallPack() smallPack {
	const copyFromStart = 0x90 // its length follows
	name := func(content string) Hash { return HashOf(KindBlob, []byte(content)) }
	first := name("abcd")
	second := name("abcx")
	third := name("yab")
	b := packBuilder{stored: true}
	offsets := map[Hash]int64{}
	offsets[first] = b.add(KindBlob, 4, nil, []byte("abcd"))
	offsets[second] = b.add(plumbing.OFSDeltaObject, 6, b.back(0), []byte{4, 4, copyFromStart, 3, 1, 'x'})
	offsets[third] = b.add(plumbing.REFDeltaObject, 6, second[:], []byte{4, 3, 1, 'y', copyFromStart, 2})
	blobs := map[Hash]string{first: "abcd", second: "abcx", third: "yab"}
	return smallPack{index: indexOf(offsets), data: b.Bytes(), blobs: blobs}
}

func indexOf(offsets map[Hash]int64) []byte {
	names := slices.SortedFunc(maps.Keys(offsets), func(a, b Hash) int { return bytes.Compare(a[:], b[:]) })
	file := []byte(indexHeader)
	for first := range 256 {
		upTo := slices.DeleteFunc(slices.Clone(names), func(name Hash) bool { return int(name[0]) > first })
		file = binary.BigEndian.AppendUint32(file, uint32(len(upTo)))
	}
	for _, name := range names {
		file = append(file, name[:]...)
	}
	file = append(file, strings.Repeat("crc!", len(names))...)
	for _, name := range names {
		file = binary.BigEndian.AppendUint32(file, uint32(offsets[name]))
	}
	return file
}

// readAll demands that each blob is given truly or not at all, and counts the reads that gave one.
func (p smallPack) readAll(t testing.TB) int {
	index, err := readPackIndex(bytes.NewReader(p.index))
	if err != nil {
		return 0
	}
	store := &Store{}
	store.packs = []*pack{{index: index, data: bytes.NewReader(p.data), bases: &store.bases}}
	given := 0
	for hash, want := range p.blobs {
		require.LessOrEqual(t, len(store.startingWith(hash.String()[:4])), maxMatches)
		if content, err := store.Read(KindBlob, hash, 1<<10); err == nil {
			require.Equal(t, want, string(content))
			given++
		}
		size, err := store.Size(hash)
		var blob bytes.Buffer
		if err == nil && store.CopyBlob(&blob, hash, size, nil) == nil {
			require.Equal(t, want, blob.String())
			given++
		}
	}
	return given
}

func TestAPackGivesItsBlobsUnlessItIsDamaged(t *testing.T) {
	p := newSmallPack()
	require.Equal(t, 2*len(p.blobs), p.readAll(t))
	p.data = bytes.Replace(p.data, []byte("abcd"), []byte("Abcd"), 1)
	require.Zero(t, p.readAll(t))
}

func FuzzPack(f *testing.F) {
	seed := newSmallPack()
	f.Add(seed.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		smallPack{index: seed.index, data: data, blobs: seed.blobs}.readAll(t)
	})
}

func FuzzPackIndex(f *testing.F) {
	seed := newSmallPack()
	f.Add(seed.index)
	f.Fuzz(func(t *testing.T, index []byte) {
		smallPack{index: index, data: seed.data, blobs: seed.blobs}.readAll(t)
	})
}

func FuzzObjects(f *testing.F) {
	sha := strings.Repeat("a", 40)
	f.Add([]byte("tree " + sha + "\nparent " + sha + "\nauthor a <a> 1700000000 +0100\n\nsubject\n"))
	f.Add([]byte("tree " + sha + "\nauthor a <a> 999999999999 +0100\n\n"))
	f.Add([]byte("100644 a\x00" + sha[:20] + "40000 b\x00" + sha[:20]))
	f.Add([]byte("blob 3\x00abc"))
	f.Add([]byte("[submodule \"a\"]\n\tpath = b\n"))
	f.Add([]byte("[submodule \"a\\\"\"] ; c\r\npath = \"b\\t\" \\\r\n c # d\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if commit, err := parseCommit(Hash{}, content); err == nil {
			_, err := json.Marshal(commit.Date)
			require.NoError(t, err)
		}
		entries, _ := parseTree(content)
		for _, entry := range entries {
			require.True(t, filepath.IsLocal(entry.Name) && filepath.Base(entry.Name) == entry.Name, entry.Name)
			require.NotEqual(t, ".git", strings.ToLower(entry.Name))
		}
		if _, size, err := readLooseHeader(bytes.NewReader(content)); err == nil {
			require.GreaterOrEqual(t, size, int64(0))
		}
		_, _ = SubmoduleNames(content)
	})
}

// FuzzRefs demands that no ref, whatever it holds, leads to a file outside refs/.
func FuzzRefs(f *testing.F) {
	sha := strings.Repeat("a", 40)
	outside := Hash{0xff, 1, 2, 3}
	f.Add("ref: refs/heads/main\n", "# pack-refs\n"+sha+" refs/heads/main\n"+sha+" refs/tags/v1\n^"+sha+"\n")
	f.Add("ref: refs/../outside", "")
	dir := f.TempDir()
	require.NoError(f, os.Mkdir(dir+"/refs", 0o700))
	require.NoError(f, os.WriteFile(dir+"/outside", []byte(outside.String()), 0o600))
	repo := Repo{Dir: dir, Common: dir}
	f.Fuzz(func(t *testing.T, head, packed string) {
		require.NoError(t, os.WriteFile(dir+"/packed-refs", []byte(packed), 0o600))
		hash, _, _ := repo.follow(head)
		if !strings.Contains(strings.ToLower(head+packed), outside.String()) {
			require.NotEqual(t, outside, hash)
		}
		for name := range repo.Tags() {
			require.True(t, strings.HasPrefix(filepath.Clean(name), "refs/tags/"), name)
			require.NotContains(t, name, "\n")
		}
	})
}
