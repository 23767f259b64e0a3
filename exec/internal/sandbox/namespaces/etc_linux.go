package namespaces

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/fspath"

	"golang.org/x/sys/unix"
)

// unusedID is a user and group ID that is given to no account.
const unusedID = 1<<31 - 2

// mountSystemSettings sees to it that the command reads no more of the system's configuration than
// any user can. It sends what must be masked for that.
func (r *newRoot) mountSystemSettings() <-chan []string {
	toSearch := []string{sandbox.LocalEtc, sandbox.Etc}
	holdsAnother := slices.ContainsFunc(r.view.Sorted(), func(path string) bool {
		return path != sandbox.Etc && fspath.Within(path, sandbox.Etc)
	})
	if os.Geteuid() == 0 && !holdsAnother && r.add(sandbox.Etc, false, r.showUnprivileged) == nil {
		toSearch = []string{sandbox.LocalEtc}
	}
	secrets := make(chan []string, 1)
	go func() { secrets <- sandbox.SystemSecrets(r.view.Spec, toSearch...) }()
	return secrets
}

// showUnprivileged overlays a directory so that the kernel itself refuses what is not for everyone: an
// overlay reads with the rights of the thread that made it. That spares a search, and cannot be raced.
func (r *newRoot) showUnprivileged(path string) (int, error) {
	type result struct {
		fd  int
		err error
	}
	// A read-only overlay needs two layers. The unused ID could not reach this one by its path.
	blank, err := find(r.staging + blankDir)
	if err != nil {
		return -1, err
	}
	defer unix.Close(blank)
	lowers := fmt.Sprintf("lowerdir=/proc/self/fd/%d:%s", blank, path)
	done := make(chan result)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with us
		if err := becomeUnusedID(); err != nil {
			done <- result{-1, err}
			return
		}
		fd, err := newMount("overlay", readOnlyMount, "userxattr", lowers)
		done <- result{fd, err}
	}()
	mounted := <-done
	return mounted.fd, mounted.err
}

// becomeUnusedID takes from the calling thread every right over files that root has.
func becomeUnusedID() error {
	if err := unix.Setgroups(nil); err != nil {
		return err
	}
	// These calls report no failure, only what was in force before them.
	_, _ = unix.SetfsgidRetGid(unusedID)
	_, _ = unix.SetfsuidRetUid(unusedID)
	gid, _ := unix.SetfsgidRetGid(unusedID)
	uid, _ := unix.SetfsuidRetUid(unusedID)
	if uid != unusedID || gid != unusedID {
		return errors.New("this namespace does not have every ID")
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	onlyMounting := [2]unix.CapUserData{{Effective: 1 << unix.CAP_SYS_ADMIN, Permitted: 1 << unix.CAP_SYS_ADMIN}}
	return unix.Capset(&header, &onlyMounting[0])
}
