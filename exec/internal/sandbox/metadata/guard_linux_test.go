//go:build amd64 || arm64

package metadata

import (
	"os"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/sandbox/seccomp"
	"fornax-acquire-exec/internal/fspath"
)

var kernel = seccomp.Kernel{
	Seccomp: func(operation, flags uintptr, argument unsafe.Pointer) (int, error) {
		result, _, errno := unix.Syscall(unix.SYS_SECCOMP, operation, flags, uintptr(argument))
		if errno != 0 {
			return -1, errno
		}
		return int(result), nil
	},
	Ioctl: func(fd int, request uintptr, argument unsafe.Pointer) error {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
			return errno
		}
		return nil
	},
}

// guarded calls work on a thread that has the guards and no Landlock, and that ends afterwards.
func guarded(t testing.TB, writable Writable, work func()) {
	filter := seccomp.Filter{Network: seccomp.AnySocket}
	for _, guard := range Guards(writable) {
		filter.Handlers = append(filter.Handlers, guard.Handlers...)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		assert.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		answering, err := seccomp.Load(kernel, filter)
		if assert.NoError(t, err) && assert.True(t, answering) {
			work()
		}
	}()
	<-done
}

func newFile(t testing.TB) (dir, file string) {
	dir = fspath.Real(t.TempDir())
	require.NoError(t, os.WriteFile(dir+"/file", []byte("text"), 0o600))
	return dir, dir + "/file"
}

func TestOnlyOwnFilesAreTruncated(t *testing.T) {
	dir, own := newFile(t)
	_, host := newFile(t)
	guarded(t, Writable{Private: []string{dir}, Truncation: true}, func() {
		assert.NoError(t, unix.Truncate(own, 2))
		assert.Equal(t, unix.EPERM, unix.Truncate(host, 2))
		for _, access := range []int{unix.O_RDONLY, unix.O_ACCMODE} {
			_, err := unix.Open(host, access|unix.O_TRUNC|unix.O_CLOEXEC, 0)
			assert.Equal(t, unix.EACCES, err)
		}
		_, err := unix.Openat2(unix.AT_FDCWD, host, &unix.OpenHow{Flags: unix.O_TRUNC})
		assert.Equal(t, unix.ENOSYS, err)
		assert.NoError(t, os.WriteFile(dir+"/new", nil, 0o600))
	})
	for path, want := range map[string]string{own: "te", host: "text"} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(text))
	}
}

func BenchmarkChmod(b *testing.B) {
	dir, file := newFile(b)
	require.NoError(b, os.Symlink("file", dir+"/link"))
	repeat := func(b *testing.B, path string) {
		for b.Loop() {
			assert.NoError(b, unix.Chmod(path, 0o600))
		}
	}
	b.Run("bare", func(b *testing.B) { repeat(b, file) })
	for _, name := range []string{"file", "link"} {
		b.Run(name, func(b *testing.B) {
			guarded(b, Writable{Private: []string{dir}}, func() { repeat(b, dir+"/"+name) })
		})
	}
}
