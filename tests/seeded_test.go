package tests

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
)

// seeded returns a generator that gives the same numbers in every run.
func seeded() *rand.Rand {
	return rand.New(rand.NewPCG(1, 2))
}

// noise is the same incompressible bytes in every run.
func (w *world) noise(size int) string {
	bytes := make([]byte, size)
	_, err := rand.NewChaCha8([32]byte{}).Read(bytes)
	require.NoError(w, err)
	return string(bytes)
}

// configureFlaky is configureOracle for a command that succeeds with the given chance, in the same sequence
// in every run.
func (w *world) configureFlaky(chance float64) string {
	random := seeded()
	return w.configureOracle(func(int) bool { return random.Float64() < chance })
}

// configureOracle grants shellRule, and returns a shell command that succeeds if succeeds says so for its turn,
// which counts from 1. A sandbox keeps no state between runs, so the command asks a server.
func (w *world) configureOracle(succeeds func(turn int) bool) string {
	needProgram(w.T, "curl")
	var lock sync.Mutex
	turn := 0
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		turn++
		fmt.Fprint(reply, succeeds(turn))
	}))
	w.Cleanup(server.Close)
	w.configure(shellRule+"host_ports = [%d]", server.Listener.Addr().(*net.TCPAddr).Port)
	return fmt.Sprintf(`[ "$(curl -s %s)" = true ]`, server.URL)
}

var lastUnique atomic.Int64

// unique returns digits that no other call returns, in this process or in another that is running. They are
// of one length, so none contains another.
func unique() string {
	return fmt.Sprintf("%07d%05d", os.Getpid(), lastUnique.Add(1))
}
