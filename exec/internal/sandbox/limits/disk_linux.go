package limits

import (
	"errors"
	"iter"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

const (
	// A file system is as good as full when it has less than a twentieth of the room that it had at the
	// start. These bound that margin.
	leastSpareBytes = 64 * policy.KiB
	mostSpareBytes  = policy.GiB
	mostSpareInodes = 10_000

	// deepest bounds the descriptors that a walk holds.
	deepest = 128
	// blockSize is the unit of st_blocks, and the least that a file counts for.
	blockSize = 512
)

// room is what a file system has free.
type room struct {
	bytes  policy.Bytes
	inodes int64
}

// A volume is an open Place.
type volume struct {
	Place
	root    *os.File
	atStart room
}

func openVolume(place Place) (*volume, error) {
	root, err := os.Open(place.Root)
	if err != nil {
		return nil, err
	}
	v := &volume{Place: place, root: root}
	v.atStart = v.room()
	return v, nil
}

// room is boundless where the file system names no size.
func (v *volume) room() room {
	free := room{bytes: math.MaxInt64 / 4, inodes: math.MaxInt64}
	var stat unix.Statfs_t
	if unix.Fstatfs(int(v.root.Fd()), &stat) != nil {
		return free
	}
	if stat.Blocks > 0 {
		free.bytes = policy.Bytes(stat.Bavail) * policy.Bytes(stat.Frsize)
	}
	if stat.Files > 0 {
		free.inodes = int64(min(stat.Ffree, math.MaxInt64))
	}
	return free
}

// spare is the room that a run must leave.
func (v *volume) spare() room {
	return room{
		bytes:  min(max(v.atStart.bytes/20, leastSpareBytes), mostSpareBytes),
		inodes: min(v.atStart.inodes/20+1, mostSpareInodes),
	}
}

// usable is how much more can be written now.
func (v *volume) usable() policy.Bytes { return max(v.room().bytes-v.spare().bytes, 0) }

// growth is what anyone has added since the start.
func (v *volume) growth() policy.Bytes { return max(v.atStart.bytes-v.room().bytes, 0) }

// isShrinking is false of a file system that was full from the start, on which a run may yet pass.
func (v *volume) isShrinking() bool {
	free := v.room()
	return free.bytes < v.atStart.bytes || free.inodes < v.atStart.inodes
}

func (v *volume) full() *record.Result {
	free := v.room()
	switch {
	case free.bytes < v.spare().bytes:
		return v.outOf("space")
	case free.inodes < v.spare().inodes:
		return v.outOf("inodes")
	}
	return nil
}

// nextFileTime waits for the clock that stamps files to tick. What changes from now on has at least this
// time, and what changed before has an earlier one.
func nextFileTime() int64 {
	now := time.Now().UnixNano()
	for {
		var coarse unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &coarse) != nil {
			return now
		}
		if coarse.Nano() > now {
			return coarse.Nano()
		}
		time.Sleep(time.Millisecond)
		now = min(now, time.Now().UnixNano()) // the clock may have been set back
	}
}

type fileID struct{ device, inode uint64 }

// A tally adds up the files that changed since a time. So it needs no picture of what was there before.
type tally struct {
	since int64
	seen  map[fileID]bool
	bytes policy.Bytes
	// partial is set by a directory that is locked or too deep.
	partial bool
}

// written is the room that a run's files take.
func written(volumes []*volume, members iter.Seq[int], since int64) policy.Bytes {
	t := &tally{since: since, seen: map[fileID]bool{}}
	var growth policy.Bytes
	for _, v := range volumes {
		growth = max(growth, v.growth())
		for _, name := range v.Names {
			t.addDir(int(v.root.Fd()), name, 0)
		}
	}
	for pid := range members {
		t.addDeleted("/proc/" + strconv.Itoa(pid) + "/fd/")
	}
	if t.partial {
		return max(t.bytes, growth)
	}
	return t.bytes
}

func (t *tally) addDir(parent int, name string, depth int) {
	if depth > deepest {
		t.partial = true
		return
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		t.partial = t.partial || !errors.Is(err, unix.ENOENT)
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(1024)
		if err != nil {
			return
		}
		for _, name := range names {
			t.addEntry(fd, name, depth)
		}
	}
}

func (t *tally) addEntry(parent int, name string, depth int) {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		t.partial = t.partial || !errors.Is(err, unix.ENOENT)
		return
	}
	t.add(stat)
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		t.addDir(parent, name, depth+1)
	}
}

// addDeleted adds the files that a process has open and that have no name, as temporary files often do.
func (t *tally) addDeleted(descriptors string) {
	entries, _ := os.ReadDir(descriptors) // it may have just ended
	for _, entry := range entries {
		path := descriptors + entry.Name()
		target, _ := os.Readlink(path) // it may have been closed
		inMemory := strings.HasPrefix(target, "/memfd:") || strings.HasPrefix(target, sharedMemory+"/")
		if inMemory || !strings.HasSuffix(target, " (deleted)") {
			continue
		}
		var stat unix.Stat_t
		if unix.Stat(path, &stat) == nil && stat.Nlink == 0 {
			t.add(stat)
		}
	}
}

func (t *tally) add(stat unix.Stat_t) {
	id := fileID{device: stat.Dev, inode: stat.Ino}
	if stat.Ctim.Nano() < t.since || t.seen[id] {
		return
	}
	if stat.Nlink != 1 {
		t.seen[id] = true
	}
	t.bytes += policy.Bytes(max(stat.Blocks, 1)) * blockSize
}
