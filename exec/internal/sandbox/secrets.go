package sandbox

import (
	"io/fs"
	"os"
	"slices"

	"fornax-acquire-exec/internal/fspath"

	"golang.org/x/sys/unix"
)

// The directories that hold the system's configuration.
const (
	Etc      = "/etc"
	LocalEtc = "/usr/local/etc"
)

// SystemSecrets lists what is to be hidden in directories of the system's configuration.
func SystemSecrets(spec Spec, dirs ...string) []string {
	var secrets []string
	for _, dir := range dirs {
		secrets = append(secrets, unreadable(fspath.Real(dir))...)
	}
	return slices.DeleteFunc(secrets, func(path string) bool { return fspath.Within(spec.Place.Checkout, path) })
}

// unreadable lists what a directory keeps from ordinary users. Root's child could read it otherwise,
// and so could a user in the right group.
func unreadable(path string) []string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	entries, _ := dir.ReadDir(-1)
	var secrets []string
	for _, entry := range entries {
		var stat unix.Stat_t
		if entry.Type() == fs.ModeSymlink || unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		switch {
		case stat.Mode&unix.S_IROTH == 0, entry.IsDir() && stat.Mode&unix.S_IXOTH == 0:
			secrets = append(secrets, path+"/"+entry.Name())
		case entry.IsDir():
			secrets = append(secrets, unreadable(path+"/"+entry.Name())...)
		}
	}
	return secrets
}
