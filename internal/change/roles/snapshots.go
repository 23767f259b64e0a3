package roles

import "path"

// snapshotFiles hold what a test expects, and are written by a snapshot library or by a test's own update flag.
var snapshotFiles = convention{
	files: []string{
		"*.snap", "*.snap.new", "*.pending-snap", "*.snapshot", "*.ambr", "*.golden", "*.golden.*", "*.expected",
		"*.approved.*", "*.verified.*",
	},
	dirs: []string{"__*snapshots__", ".snapshots", "tap-snapshots"},
}

// likelySnapshotFiles are snapshots where they lie among tests.
var likelySnapshotFiles = convention{dirs: []string{"snapshots", "golden", "goldens", "expected", "baselines"}}

var testDirs = convention{dirs: append([]string{"testdata"}, testTrees...)}

// IsSnapshot reports whether a path is that of a snapshot or a golden file, by its name alone.
func IsSnapshot(name string) bool {
	if path.Ext(name) == ".pyc" { // some libraries keep their snapshots as Python modules
		return false
	}
	return snapshotFiles.has(name) || likelySnapshotFiles.has(name) && testDirs.has(name)
}

// IsSnapshotDir reports whether a directory is one that holds nothing but snapshots.
func IsSnapshotDir(dir string) bool { return matchesAny(snapshotFiles.dirs, path.Base(dir)) }
