package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

const (
	maxObjectDirs  = 32
	maxAlternates  = 16 << 10
	maxObjectFiles = 1_000_000
	alternatesFile = "info/alternates"
)

// HasAlternates reports whether some of the objects lie elsewhere, as those of a clone with --reference do.
func (r *Repository) HasAlternates() bool {
	dirs, _ := r.objectDirs() // after an error no object is read at all
	return len(dirs) > 1
}

// findObjectDirs follows the alternates as git will. One that may not be read fails the whole repository, since
// git would follow it even if we left it out.
func (r *Repository) findObjectDirs() ([]string, error) {
	own := filepath.Join(r.Common, "objects")
	if !exists(own) {
		return nil, fmt.Errorf("a directory of objects %w", ErrMissing)
	}
	dirs := []string{fspath.Real(own)}
	checkout := r.options.Checkout
	owners := otherOwners(checkout, filepath.Join(checkout, ".git"), own, filepath.Join(own, alternatesFile))
	files := 0
	for i := 0; i < len(dirs); i++ {
		var readers []account
		if !fspath.Within(dirs[i], checkout) { // what lies inside, a run sees anyway
			readers = owners
		}
		if err := checkObjectDir(r.ctx, dirs[i], readers, &files); err != nil {
			return nil, fmt.Errorf("the objects in %q cannot be used: %w", dirs[i], err)
		}
		lenders, err := readAlternates(dirs[i])
		if err != nil {
			return nil, fmt.Errorf("%q cannot be read: %w", filepath.Join(dirs[i], alternatesFile), err)
		}
		for _, lender := range lenders {
			if !slices.Contains(dirs, lender) {
				dirs = append(dirs, lender)
			}
		}
		if len(dirs) > maxObjectDirs {
			return nil, fmt.Errorf("it has more object directories than the limit of %d", maxObjectDirs)
		}
	}
	return dirs, nil
}

// readAlternates returns the real paths of the lenders that exist. It refuses a line that git might read otherwise.
func readAlternates(dir string) ([]string, error) {
	text, err := input.File(input.Inside(dir), alternatesFile, maxAlternates)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var lenders []string
	for line := range strings.SplitSeq(string(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		path := fspath.Join(dir, line)
		lender := fspath.Real(path)
		upFromLink := lender != fspath.Real(filepath.Clean(path)) // versions of git disagree where that leads
		if line[0] == '"' || strings.ContainsFunc(line, unicode.IsControl) || upFromLink {
			return nil, fmt.Errorf("%.200q is not a plain path", line)
		}
		if _, err := os.Stat(lender); err == nil {
			lenders = append(lenders, lender)
		}
	}
	return lenders, nil
}

// checkObjectDir refuses a FIFO, on which git would wait, a link, and what one of the readers could not read.
// It adds to a count of the repository's files.
func checkObjectDir(ctx context.Context, dir string, readers []account, files *int) error {
	if filepath.Base(dir) != "objects" && !exists(dir+"/pack") {
		return errors.New("it is not a directory of git objects")
	}
	for above := dir; above != "/"; {
		above = filepath.Dir(above)
		if err := checkAccess(readers, above, search); err != nil {
			return err
		}
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		*files++
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case path != dir && errors.Is(err, fs.ErrNotExist): // git is tidying up
			return nil
		case err != nil:
			return err
		case *files > maxObjectFiles:
			return fmt.Errorf("it has more files than the limit of %d", maxObjectFiles)
		case entry.IsDir():
			return checkAccess(readers, path, read|search)
		case entry.Type().IsRegular():
			return checkAccess(readers, path, read)
		}
		return fmt.Errorf("%q is not a regular file", path)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// An account is a user other than ours and root, who may be able to read less than we can.
type account struct {
	uid    uint32
	groups []string
}

// otherOwners returns the owners of those paths that exist.
func otherOwners(paths ...string) []account {
	var owners []account
	for _, path := range paths {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) != nil || stat.Uid == 0 || int(stat.Uid) == os.Geteuid() {
			continue
		}
		owner := account{uid: stat.Uid}
		if known, err := user.LookupId(strconv.Itoa(int(stat.Uid))); err == nil {
			owner.groups, _ = known.GroupIds() // without them the owner can read less
		}
		owners = append(owners, owner)
	}
	return owners
}

// The permission bits of one class of users.
const (
	read   = 4
	search = 1
)

// checkAccess judges by a path's mode whether each of the readers has those permissions.
func checkAccess(readers []account, path string, wanted uint32) error {
	for _, reader := range readers {
		var stat syscall.Stat_t
		if err := syscall.Lstat(path, &stat); err != nil {
			return err
		}
		granted := uint32(stat.Mode) //nolint:unconvert // it is narrower on macOS
		if stat.Uid == reader.uid {
			granted >>= 6
		} else if slices.Contains(reader.groups, strconv.Itoa(int(stat.Gid))) {
			granted >>= 3
		}
		if granted&wanted != wanted {
			return fmt.Errorf("the checkout's owner, user %d, cannot read them", reader.uid)
		}
	}
	return nil
}
