package scratch

import (
	"os"
	"path/filepath"
	"syscall"

	"fornax-acquire-exec/internal/fspath"
)

// A StandIn is a file of the host that no run may read. Runs are shown another in its place.
type StandIn struct {
	// Path is the original's real path, and Inode tells it from a file that has taken that path since.
	Path  string
	Inode uint64
}

// StandInFor is where the stand-in for a path lies. Their directories have the originals' modes and owners, so that
// each can be a layer of an overlay.
func (d Dirs) StandInFor(path string) string { return filepath.Join(d.Scratch, "stand-ins", path) }

// WriteStandIn makes the stand-in for a file.
func (d Dirs) WriteStandIn(path string, content []byte) (StandIn, error) {
	if err := d.MakeStandInDir(filepath.Dir(path)); err != nil {
		return StandIn{}, err
	}
	if err := os.WriteFile(d.StandInFor(path), content, 0o600); err != nil {
		return StandIn{}, err
	}
	inode, err := d.imitate(path, 0o400)
	return StandIn{Path: path, Inode: inode}, err
}

// MakeStandInDir makes the directory that holds the stand-ins for the files of dir.
func (d Dirs) MakeStandInDir(dir string) error {
	if dir == "/" || fspath.LookAt(d.StandInFor(dir)).Found {
		return os.MkdirAll(d.StandInFor(dir), 0o700)
	}
	if err := d.MakeStandInDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(d.StandInFor(dir), 0o700); err != nil {
		return err
	}
	_, err := d.imitate(dir, 0o700)
	return err
}

// imitate gives a stand-in the original's owner, and its mode with the rights that we need.
func (d Dirs) imitate(path string, needed os.FileMode) (inode uint64, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	_ = os.Chown(d.StandInFor(path), int(stat.Uid), int(stat.Gid)) // only root can give it to another user
	return stat.Ino, os.Chmod(d.StandInFor(path), info.Mode().Perm()|needed)
}

// IsInPlace reports whether the original is still at its path.
func (s StandIn) IsInPlace() bool {
	info, err := os.Lstat(s.Path)
	return err == nil && info.Sys().(*syscall.Stat_t).Ino == s.Inode
}

// Withheld lists the originals of the stand-ins.
func (d Dirs) Withheld() []string {
	var paths []string
	for _, standIn := range d.StandIns {
		paths = append(paths, standIn.Path)
	}
	return paths
}
