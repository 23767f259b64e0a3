//go:build amd64 || arm64

package metadata

import (
	"maps"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/record"
)

// Guards has the guard of host_metadata, or none if this host keeps us from reading a call's arguments.
// It must be called before the command starts.
func Guards(writable Writable) []sandbox.Guard {
	if !canReadCallers() {
		return nil
	}
	own := newOwnFiles(writable)
	handlers := []seccomp.Handler{
		{Call: unix.SYS_IOCTL, Only: &seccomp.Condition{Argument: 1, OneOf: inodeIoctls}, Answer: unsupported},
		{Call: unix.SYS_FILE_SETATTR, Answer: unsupported},
	}
	all := maps.Clone(calls)
	maps.Copy(all, callsOfThisArch)
	if writable.Truncation {
		all[unix.SYS_TRUNCATE] = call{target: path, change: size}
		handlers = append(handlers, truncatingOpens()...)
	}
	for number, c := range all {
		answer := func(n seccomp.Notification) { n.Reply(c.perform(n, own)) }
		handlers = append(handlers, seccomp.Handler{Call: number, Answer: answer})
	}
	inForce := func(held *record.Protections) {
		held.HostMetadata = true
		if writable.Truncation {
			held.HostWrites = true
			held.Checkout = len(writable.InPlace) == 0
		}
	}
	return []sandbox.Guard{{Handlers: handlers, InForce: inForce}}
}

// truncatingOpens refuses O_TRUNC without write access, for which an early Landlock asks no right to write.
func truncatingOpens() []seccomp.Handler {
	// The flags of openat2 are in memory. Programs fall back on openat.
	absent := func(n seccomp.Notification) { n.Reply(unix.ENOSYS) }
	handlers := []seccomp.Handler{{Call: unix.SYS_OPENAT2, Answer: absent}}
	for number, flags := range openFlags {
		handlers = append(handlers, seccomp.Handler{
			Call: number,
			Only: &seccomp.Condition{
				Argument: flags,
				Mask:     unix.O_TRUNC | unix.O_ACCMODE,
				OneOf:    []uint32{unix.O_TRUNC | unix.O_RDONLY, unix.O_TRUNC | unix.O_ACCMODE},
			},
			Answer: func(n seccomp.Notification) { n.Reply(unix.EACCES) },
		})
	}
	return handlers
}

// unsupported answers as a file system without the feature does, which programs cope with.
func unsupported(n seccomp.Notification) { n.Reply(unix.EOPNOTSUPP) }

// perform makes the call in the caller's place, if its file is the run's own.
func (c call) perform(n seccomp.Notification, own ownFiles) error {
	apply, err := c.change(n)
	if err != nil {
		return err
	}
	named, err := c.target(n)
	if err != nil {
		return err
	}
	return named.use(n, func(file handle) error {
		if own.has(file) {
			return apply(file)
		}
		// Anyone may touch /dev/null, scripts do, and none looks at its times.
		if c.setsTimes && file.name() == os.DevNull {
			return nil
		}
		return unix.EPERM
	})
}
