package limits

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/policy"
)

func TestDefaultsFollowTheHost(t *testing.T) {
	small := host{memory: 10 * policy.GiB, mostTasks: 32768}
	assert.Equal(t, policy.Limits{Memory: 9 * policy.GiB, Processes: 24576}, small.defaults())
	assert.Greater(t, readHost(MostTasks()).defaults().Memory, 100*policy.MiB)
}

func TestMemberships(t *testing.T) {
	for text, want := range map[string]memberships{
		"0::/a.slice/b:c.scope\n":          {unified: "/sys/fs/cgroup/a.slice/b:c.scope"},
		"8:pids:/p\n4:memory:/m\n0::/\n":   {unified: "/sys/fs/cgroup", legacyMemory: "/sys/fs/cgroup/memory/m"},
		"0::/../outside-our-namespace\n":   {},
		"":                                 {},
		"not what any kernel would write.": {},
	} {
		assert.Equal(t, want, parseMemberships(text), text)
	}
}

func TestValueOfTakesTheWholeName(t *testing.T) {
	const text = "Name:\tThreads: 9\noom_kill_disable 1\noom 2\noom_kill 3\nThreads:\t4\nRssAnon:\t    56 kB\n"
	for name, want := range map[string]int64{"oom": 2, "oom_kill": 3, "Threads:": 4, "RssAnon:": 56, "VmSwap:": 0} {
		assert.Equal(t, want, valueOf(text, name), name)
	}
}

func FuzzKernelText(f *testing.F) {
	f.Add("0::/a\n4:memory:/b\noom 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		valueOf(text, "oom")
		if dir := parseMemberships(text).unified; dir != "" {
			require.True(t, strings.HasPrefix(dir+"/", cgroupMount+"/"), dir)
		}
	})
}

func TestOnlyTheRunsOwnFilesCount(t *testing.T) {
	root := t.TempDir()
	writeMiB := func(name string) string {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, slices.Repeat([]byte{1}, int(policy.MiB)), 0o600))
		return path
	}
	old := writeMiB("ours/from-before")
	v, err := openVolume(Place{Root: root, Names: []string{"ours", "not-yet-made"}})
	require.NoError(t, err)
	since := nextFileTime()
	mebibytes := func() policy.Bytes {
		return written([]*volume{v}, slices.Values([]int{os.Getpid()}), since) / policy.MiB
	}
	assert.Zero(t, mebibytes())

	other := writeMiB("another-lane/file")
	require.NoError(t, os.Symlink(filepath.Dir(other), root+"/ours/link"))
	assert.Zero(t, mebibytes())

	require.NoError(t, os.Link(writeMiB("ours/sub/new"), root+"/ours/second-name"))
	require.NoError(t, os.WriteFile(root+"/ours/sparse", nil, 0o600))
	require.NoError(t, os.Truncate(root+"/ours/sparse", int64(policy.GiB)))
	assert.EqualValues(t, 1, mebibytes())

	nameless, err := os.Open(old)
	require.NoError(t, err)
	defer nameless.Close()
	require.NoError(t, os.Remove(old))
	assert.EqualValues(t, 2, mebibytes())
}

func TestATooDeepWalkSaysSo(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(root+strings.Repeat("/d", deepest+1), 0o700))
	counted := &tally{seen: map[fileID]bool{}}
	counted.addDir(-1, root+"/d", 0)
	assert.False(t, counted.partial)
	counted.addDir(-1, root, 0)
	assert.True(t, counted.partial)
}

func TestACensusEndsOncePastTheLimit(t *testing.T) {
	endless := func(yield func(int) bool) {
		for yield(os.Getpid()) {
			continue
		}
	}
	found := takeCensus(endless, 100)
	assert.Greater(t, found.threads, policy.Count(100))
	assert.Positive(t, found.resident.private)
}

func TestARunThatEndsBetweenTwoLooksStillHasItsFilesCounted(t *testing.T) {
	root := t.TempDir()
	meter, err := Open(policy.Limits{Disk: policy.MiB}, MostTasks(), []Place{{Root: root, Names: []string{"."}}})
	require.NoError(t, err)
	defer meter.Close()
	meter.Begin(false)
	meter.members = slices.Values([]int(nil)) // in place of Watch
	require.NoError(t, os.WriteFile(root+"/file", slices.Repeat([]byte{1}, int(2*policy.MiB)), 0o600))
	assert.Equal(t, overDisk(policy.MiB), meter.End(false).Stopped)
}
