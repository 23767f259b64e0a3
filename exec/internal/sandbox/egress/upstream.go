package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// dialUpstream connects to the host's own proxy. For a CONNECT, it has that proxy connect onward.
func dialUpstream(ctx context.Context, via *url.URL, request request) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := dialProxy(ctx, via)
	if err != nil {
		return nil, fmt.Errorf("the host's proxy: %w", err)
	}
	if request.Method != http.MethodConnect {
		return conn, nil
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := connectOnward(conn, via, request.host.String()); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the host's proxy: %w", err)
	}
	return conn, nil
}

func dialProxy(ctx context.Context, via *url.URL) (net.Conn, error) {
	switch via.Scheme {
	case "http":
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "80")))
	case "https":
		return new(tls.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "443")))
	}
	return nil, fmt.Errorf("it is %s, and only http and https proxies can be used", via.Scheme)
}

func connectOnward(conn net.Conn, via *url.URL, host string) error {
	connect := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host}, Host: host, Header: http.Header{}}
	logIn(connect, via)
	if err := connect.Write(conn); err != nil {
		return err
	}
	// The reply has no body to close: what follows its head is the tunnel.
	head := bufio.NewReader(byteByByte{io.LimitReader(conn, maxHead)})
	reply, err := http.ReadResponse(head, connect) //nolint:bodyclose
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", reply.StatusCode)
	}
	return nil
}

// byteByByte keeps a buffer from reading ahead.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

func logIn(request *http.Request, via *url.URL) {
	if via.User == nil {
		return
	}
	password, _ := via.User.Password()
	login := base64.StdEncoding.EncodeToString([]byte(via.User.Username() + ":" + password))
	request.Header.Set("Proxy-Authorization", "Basic "+login)
}
