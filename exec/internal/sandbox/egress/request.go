package egress

import (
	"bufio"
	"cmp"
	"crypto/subtle"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

// maxHead bounds a request's line and headers.
const maxHead = 64 << 10

// A request is what a client asks of the proxy.
type request struct {
	*http.Request
	host grants.Host
	// rest is what follows the head.
	rest *bufio.Reader
}

// readRequest accepts CONNECT HOST:PORT, or any other method with an http:// URL.
func readRequest(client io.Reader) (request, error) {
	limited := &io.LimitedReader{R: client, N: maxHead}
	rest := bufio.NewReader(limited)
	parsed, err := http.ReadRequest(rest)
	if err != nil {
		return request{}, errors.New("this is not an HTTP request with a head of at most 64 KiB")
	}
	limited.N = math.MaxInt64

	authority := parsed.RequestURI
	if parsed.Method != http.MethodConnect {
		if parsed.URL.Scheme != "http" || parsed.URL.Opaque != "" {
			return request{}, errors.New("a proxy takes an http:// URL, or CONNECT")
		}
		authority = net.JoinHostPort(parsed.URL.Hostname(), cmp.Or(parsed.URL.Port(), "80"))
	}
	host, err := grants.ParseHost(authority)
	if err != nil || host.Port == 0 || strings.Contains(host.Name, "*") {
		return request{}, errors.New("the request names no HOST:PORT")
	}
	return request{Request: parsed, host: host, rest: rest}, nil
}

func (r request) hasPassword(password string) bool {
	login := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	_, given, ok := login.BasicAuth()
	return ok && subtle.ConstantTimeCompare([]byte(given), []byte(password)) == 1
}

// origin is the scheme and host that the client is after, as far as can be told.
func (r request) origin() *url.URL {
	if r.Method == http.MethodConnect {
		return &url.URL{Scheme: "https", Host: r.host.String()}
	}
	return &url.URL{Scheme: "http", Host: r.host.String()}
}

// forThisHop are the headers that were meant for us, or that would keep the connection for more.
var forThisHop = []string{"Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Upgrade"}

// passOn writes the request for a server, or for the proxy via if that is not nil. It names the
// host that was judged, however the client spelled it.
func (r request) passOn(server io.Writer, via *url.URL) error {
	outgoing := r.Clone(r.Context())
	outgoing.Close = true
	outgoing.Host = strings.TrimSuffix(r.host.String(), ":80")
	for _, name := range forThisHop {
		outgoing.Header.Del(name)
	}
	if via == nil {
		return outgoing.Write(server)
	}
	logIn(outgoing, via)
	return outgoing.WriteProxy(server)
}
