package rerun

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
)

func TestTheProxyNeverTakesAForwardedPort(t *testing.T) {
	runtime.LockOSThread() // the thread and its network end with the test
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skip("making a network namespace needs root: ", err)
	}
	require.NoError(t, os.WriteFile("/proc/sys/net/ipv4/ip_local_port_range", []byte("40000 40001"), 0))
	for forwarded, free := range map[uint16]uint16{40000: 40001, 40001: 40000} {
		launch := gate.Launch{Step: grants.Step{Fetch: true}, HostPorts: []uint16{forwarded}}
		files, proxy, err := openListeners(launch, record.Namespaces)
		require.NoError(t, err)
		assert.Equal(t, free, proxy)
		for _, file := range files {
			require.NoError(t, file.Close())
		}
	}
}
