package egress

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

func TestAPortOfOneAddressLeadsToNoOther(t *testing.T) {
	// Bound and never listening, this keeps the port of 127.0.0.1 ours, and refuses connections.
	port := boundPort(t)
	onIPv6, err := net.Listen("tcp", at("::1", port))
	if err != nil {
		t.Skip("no IPv6 loopback:", err)
	}
	server := &httptest.Server{Listener: onIPv6, Config: &http.Server{Handler: http.NotFoundHandler()}}
	server.Start()
	defer server.Close()

	for name, reaches := range map[string]bool{"localhost": true, "127.0.0.1": false} {
		b := newBench(t, grants.Step{Hosts: []string{at(name, port)}})
		b.addr, _ = listening(t, func(ctx context.Context, l net.Listener) { b.ServePort(ctx, l, port) })
		assert.Equal(t, reaches, b.exchange("GET / HTTP/1.0\r\n\r\n") != "", name)
	}
}

func TestAConnectionToAPortHasALifetime(t *testing.T) {
	port := serverPort(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	b := newBench(t, grants.Step{Hosts: []string{at("127.0.0.1", port)}})
	b.lifetime = 50 * time.Millisecond
	b.addr, _ = listening(t, func(ctx context.Context, l net.Listener) { b.ServePort(ctx, l, port) })
	conn := b.send("GET / HTTP/1.0\r\n\r\n")
	require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err := conn.Read(make([]byte, 1))
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func boundPort(t *testing.T) uint16 {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	return uint16(address.(*syscall.SockaddrInet4).Port)
}
