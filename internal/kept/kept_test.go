package kept

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
)

type files map[string]string

var (
	ours   = Owner{Checkout: "/src/a", Rule: "go-test"}
	theirs = Owner{Checkout: "/src/b", Rule: "go-test"}
)

func everyone(Owner) bool { return true }

func newStore(t *testing.T) Store { return Store{Home: home.Dir(t.TempDir()), Cap: 10 << 30} }

func written(t *testing.T, content files) string {
	dir := t.TempDir()
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func lease(t *testing.T, s Store, owner Owner) *Lease {
	l, err := s.Lease(owner)
	require.NoError(t, err)
	return l
}

func add(t *testing.T, s Store, owner Owner, dir string) {
	l := lease(t, s, owner)
	require.NoError(t, l.Add(t.Context(), dir, ""))
	require.NoError(t, l.Release())
}

func contentOf(t *testing.T, l *Lease) files {
	found := files{}
	if l.Dir() == "" {
		return found
	}
	require.NoError(t, fs.WalkDir(os.DirFS(l.Dir()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(l.Dir(), name))
		found[name] = string(text)
		return err
	}))
	return found
}

func stored(t *testing.T, s Store, owner Owner) files {
	l := lease(t, s, owner)
	defer func() { require.NoError(t, l.Release()) }()
	return contentOf(t, l)
}

func directories(t *testing.T, s Store) []string {
	names, err := filepath.Glob(filepath.Join(s.dir(), "*"))
	require.NoError(t, err)
	return names
}

func TestAdditionsGoOverWhatWasKept(t *testing.T) {
	s := newStore(t)
	add(t, s, ours, written(t, files{"c/old": "1", "c/changed": "1", "c/toDir": "1", "c/toFile/x": "1"}))
	add(t, s, ours, written(t, files{"c/changed": "22", "c/toDir/x": "2", "c/toFile": "2"}))
	assert.Equal(t, files{"c/old": "1", "c/changed": "22", "c/toDir/x": "2", "c/toFile": "2"}, stored(t, s, ours))
	assert.Len(t, directories(t, s), 1)

	assert.Empty(t, stored(t, s, theirs))
	assert.Empty(t, stored(t, s, Owner{Checkout: ours.Checkout, Rule: "other"}))
	assert.Empty(t, stored(t, s, Owner{Checkout: ours.Checkout, Rule: ours.Rule, Steps: "other"}))
}

func TestOnlyPlainCopiesAreKept(t *testing.T) {
	s := newStore(t)
	outside := written(t, files{"secret": "s"})
	dir := written(t, files{"c/file": "honest", "cargo-target/x": "built"})
	require.NoError(t, os.Symlink(outside, dir+"/c/dir"))
	require.NoError(t, os.Symlink(outside+"/secret", dir+"/c/link"))
	require.NoError(t, syscall.Mkfifo(dir+"/c/fifo", 0o600))
	require.NoError(t, os.Chmod(dir+"/c/file", 0o755|fs.ModeSetuid))
	add(t, s, ours, dir)
	require.NoError(t, os.WriteFile(dir+"/c/file", []byte("poison"), 0o644))

	l := lease(t, s, ours)
	assert.Equal(t, files{"c/file": "honest"}, contentOf(t, l))
	info, err := os.Stat(l.Dir() + "/c/file")
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&fs.ModeSetuid)
}

func TestNothingNewMakesNoEntry(t *testing.T) {
	s := newStore(t)
	add(t, s, ours, filepath.Join(t.TempDir(), "absent"))
	assert.Empty(t, directories(t, s))
	dir := written(t, files{"c/file": "1"})
	add(t, s, ours, dir)
	before := directories(t, s)
	add(t, s, ours, dir)
	assert.Equal(t, before, directories(t, s))
}

func TestALeasedEntryStaysAsItIs(t *testing.T) {
	s := newStore(t)
	add(t, s, ours, written(t, files{"c/file": "1"}))
	early := lease(t, s, ours)
	add(t, s, ours, written(t, files{"c/file": "22"}))
	cleared, err := s.Clear(everyone)
	require.NoError(t, err)
	assert.Len(t, cleared, 1)
	assert.Equal(t, files{"c/file": "1"}, contentOf(t, early))

	require.NoError(t, early.Add(t.Context(), written(t, files{"c/more": "3"}), ""))
	assert.Empty(t, stored(t, s, ours), "what was cleared does not come back")
	require.NoError(t, early.Release())
	assert.Empty(t, directories(t, s))
}

func TestTheLongestUnusedIsEvicted(t *testing.T) {
	s := newStore(t)
	s.Cap = 2 * block
	third := Owner{Checkout: "/src/c"}
	add(t, s, ours, written(t, files{"c/file": "1"}))
	add(t, s, theirs, written(t, files{"c/file": "2"}))
	for _, dir := range directories(t, s) {
		require.NoError(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)))
	}
	assert.NotEmpty(t, stored(t, s, ours))
	add(t, s, third, written(t, files{"c/file": "3"}))
	assert.Empty(t, stored(t, s, theirs))
	assert.NotEmpty(t, stored(t, s, ours))
	assert.NotEmpty(t, stored(t, s, third))
}

func TestAnEntryPastTheCapIsNotKept(t *testing.T) {
	s := newStore(t)
	s.Cap = 2 * block
	add(t, s, theirs, written(t, files{"c/file": "1"}))
	add(t, s, ours, written(t, files{"c/file": "1"}))
	sparse := written(t, files{"c/huge": ""})
	require.NoError(t, os.Truncate(sparse+"/c/huge", 1<<40))
	for _, dir := range []string{written(t, files{"c/a": "", "c/b": ""}), sparse} {
		l := lease(t, s, ours)
		require.ErrorContains(t, l.Add(t.Context(), dir, ""), "larger than max_cache")
		require.NoError(t, l.Release())
		assert.Empty(t, stored(t, s, ours))
	}
	assert.NotEmpty(t, stored(t, s, theirs))
}

func TestLeftoversAreNeverUsed(t *testing.T) {
	s := newStore(t)
	add(t, s, ours, written(t, files{"c/file": "1"}))
	require.NoError(t, os.Rename(directories(t, s)[0], filepath.Join(s.dir(), draftPrefix+"killed")))
	add(t, s, theirs, written(t, files{"c/file": "2"}))
	require.NoError(t, os.WriteFile(filepath.Join(directories(t, s)[0], manifestName), []byte("{"), 0o600))
	assert.Empty(t, stored(t, s, theirs))
	assert.Empty(t, stored(t, s, ours))
	assert.Empty(t, directories(t, s))
}

func TestWarmStepsStayFreshForADay(t *testing.T) {
	s := newStore(t)
	l := lease(t, s, ours)
	assert.False(t, l.Fresh("inputs"))
	require.NoError(t, l.Add(t.Context(), t.TempDir(), "inputs"))
	l = lease(t, s, ours)
	assert.True(t, l.Fresh("inputs"))
	assert.False(t, l.Fresh("others"))
	l.base.Warmed["inputs"] = time.Now().Add(-freshFor)
	assert.False(t, l.Fresh("inputs"))
	l.base.Warmed["inputs"] = time.Now().Add(time.Hour)
	assert.False(t, l.Fresh("inputs"), "the clock was set back")
}

func TestConcurrentRunsSeeOnlyWholeEntries(t *testing.T) {
	s := newStore(t)
	var runs sync.WaitGroup
	for run := range 4 {
		runs.Go(func() {
			for round := range 3 {
				l := lease(t, s, ours)
				seen := contentOf(t, l)
				assert.Equal(t, seen["c/a"], seen["c/z"])
				mark := fmt.Sprintf("%*d", 3*run+round+1, 0)
				assert.NoError(t, l.Add(t.Context(), written(t, files{"c/a": mark, "c/z": mark}), ""))
				assert.Equal(t, seen, contentOf(t, l))
				assert.NoError(t, l.Release())
			}
		})
	}
	runs.Wait()
	assert.Len(t, stored(t, s, ours), 2)
	assert.Len(t, directories(t, s), 1)
}

// An entry as format 1 wrote it.
func TestFormatOneOpens(t *testing.T) {
	s := newStore(t)
	entry := written(t, files{
		"files/c/file": "1",
		"entry.json": `{"format":1,"checkout":"/src/a","rule":"go-test","steps":"","bytes":4096,"files":1,` +
			`"made":"2026-12-26T07:00:00Z","warmed":{}}`,
	})
	require.NoError(t, os.MkdirAll(s.dir(), 0o700))
	require.NoError(t, os.Rename(entry, filepath.Join(s.dir(), "A")))
	assert.Equal(t, files{"c/file": "1"}, stored(t, s, ours))
}

func TestAnEntryOfAnotherFormatIsNotUsed(t *testing.T) {
	s := newStore(t)
	add(t, s, ours, written(t, files{"go-mod/a": "1"}))
	l := lease(t, s, ours)
	path := filepath.Join(l.base.path, manifestName)
	later := l.base
	later.Format++
	require.NoError(t, l.Release())
	text, err := json.Marshal(later)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))
	assert.Empty(t, lease(t, s, ours).Dir())
}
