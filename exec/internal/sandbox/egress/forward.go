package egress

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
)

// maxForwarded is how many connections one forwarded port carries at once. More of them wait.
const maxForwarded = 512

// Forward joins each connection on l to that port of the host's loopback. When ctx ends, it closes
// l and every connection, and returns.
func Forward(ctx context.Context, l net.Listener, port uint16) {
	serve(ctx, l, maxForwarded, func(client net.Conn) {
		server, err := dialAny(ctx, loopback, port)
		if err != nil {
			return
		}
		join(ctx, client, server, copyAll, copyAll)
	})
}

var (
	ipv4Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	loopback     = []netip.Addr{ipv4Loopback, netip.IPv6Loopback()}
)

// serve handles at most limit connections at once, until ctx ends. It closes each.
func serve(ctx context.Context, l net.Listener, limit int, handle func(net.Conn)) {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { l.Close() })()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	slots := make(chan struct{}, limit)
	for {
		slots <- struct{}{}
		conn, err := l.Accept()
		if err != nil {
			return
		}
		handlers.Go(func() {
			defer func() { <-slots }()
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			handle(conn)
		})
	}
}

// A copier moves bytes until from ends.
type copier func(to io.Writer, from io.Reader) error

func copyAll(to io.Writer, from io.Reader) error {
	_, err := io.Copy(to, from)
	return err
}

// join copies both ways until both have ended, one has failed or ctx ends. It closes server.
func join(ctx context.Context, client, server net.Conn, send, receive copier) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() {
		client.Close()
		server.Close()
	})
	pump := func(to, from net.Conn, move copier) {
		err := move(to, from)
		half, ok := to.(interface{ CloseWrite() error })
		if err != nil || !ok || half.CloseWrite() != nil {
			hangUp()
		}
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(server, client, send) })
	pump(client, server, receive)
	pumps.Wait()
}
