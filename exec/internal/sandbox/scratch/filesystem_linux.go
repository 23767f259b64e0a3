package scratch

import "golang.org/x/sys/unix"

// unfitForBuilds reports whether a directory is in memory, forbids programs or cannot take an overlay's writes.
func unfitForBuilds(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) != nil || stat.Flags&unix.ST_NOEXEC != 0 ||
		stat.Type == unix.OVERLAYFS_SUPER_MAGIC || stat.Type == unix.NFS_SUPER_MAGIC || stat.Type == unix.TMPFS_MAGIC
}
