package seccomp

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A pipe stands for the listener: it has a notification while it is open, and hangs up when it is closed.
func TestNoSignalInterruptsTheListener(t *testing.T) {
	var pipe [2]int
	require.NoError(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	_, err := unix.Write(pipe[1], []byte{0})
	require.NoError(t, err)

	masks := make(chan unix.Sigset_t, 1)
	noteMask := func(int, uintptr, unsafe.Pointer) error {
		var blocked unix.Sigset_t
		assert.NoError(t, unix.PthreadSigmask(unix.SIG_BLOCK, nil, &blocked))
		unix.Close(pipe[1])
		masks <- blocked
		return unix.ENOENT
	}
	go (&listener{kernel: Kernel{Ioctl: noteMask}, fd: pipe[0]}).serve(nil)

	blocked := <-masks
	for _, signal := range []unix.Signal{unix.SIGURG, unix.SIGCHLD, unix.SIGTERM} {
		assert.NotZero(t, blocked.Val[0]&(1<<(signal-1)), signal)
	}
}
