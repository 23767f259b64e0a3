//go:build amd64 || arm64

package metadata

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/fspath"
)

// namelessPrefixes begin the kernel's names for the files that are in no directory. A run has those only by making
// them, or as its standard streams.
var namelessPrefixes = []string{"pipe:[", "socket:[", "/memfd:"}

type fileID struct{ device, inode uint64 }

func idOf(stat unix.Stat_t) fileID { return fileID{device: stat.Dev, inode: stat.Ino} }

// ownFiles knows which files are a run's own.
type ownFiles struct {
	roots []string
	// foreign are under a root, and yet the host's. They go by inode, since the run can give them other names.
	foreign map[fileID]bool
}

func newOwnFiles(writable Writable) ownFiles {
	own := ownFiles{
		roots:   slices.Concat(writable.Private, writable.InPlace, writable.Shared),
		foreign: map[fileID]bool{},
	}
	own.walk(writable.Shared, func(stat unix.Stat_t) { own.foreign[idOf(stat)] = true })

	namesSeen := map[fileID]uint64{}
	own.walk(writable.InPlace, func(stat unix.Stat_t) {
		if stat.Nlink > 1 && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			id := idOf(stat)
			namesSeen[id]++
			own.foreign[id] = namesSeen[id] < uint64(stat.Nlink) //nolint:unconvert // it is narrower on arm64
		}
	})
	return own
}

// walk visits all that is under the roots. A directory that cannot be listed becomes foreign, so that the run
// cannot unlock what we have not seen.
func (o ownFiles) walk(roots []string, visit func(unix.Stat_t)) {
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, listing error) error {
			var stat unix.Stat_t
			switch {
			case unix.Lstat(path, &stat) != nil: // it is gone, or out of the run's reach too
			case listing != nil:
				o.foreign[idOf(stat)] = true
			default:
				visit(stat)
			}
			return nil
		})
	}
}

// has needs no lock against renames: a file that is under a root at any moment is the run's, or is in foreign.
// A file that was deleted, or made with O_TMPFILE, still has a name in its directory.
func (o ownFiles) has(file handle) bool {
	stat, err := file.stat()
	if err != nil || o.foreign[idOf(stat)] {
		return false
	}
	name := file.name()
	return slices.ContainsFunc(o.roots, func(root string) bool { return fspath.Within(name, root) }) ||
		slices.ContainsFunc(namelessPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
