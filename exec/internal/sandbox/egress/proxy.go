package egress

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

// The bounds of one step's proxy. The step's own timeout bounds it too.
const (
	maxConnections = 256 // at once; more of them wait
	maxReceived    = 16 << 30
	maxSent        = 256 << 20
	maxLifetime    = 30 * time.Minute // of a connection
	headTimeout    = 30 * time.Second
)

// A Proxy lets one prepare step reach its hosts, by HTTP and by CONNECT.
type Proxy struct {
	step     grants.Step
	password string
	received *allowance
	sent     *allowance
	lifetime time.Duration
	names    *resolver
	// upstream names the host's own proxy for a request, if it has one.
	upstream func(*http.Request) (*url.URL, error)
	log      log
}

// NewProxy returns the proxy for a step. It serves only those who have the password.
func NewProxy(step grants.Step, password string) *Proxy {
	return &Proxy{
		step:     step,
		password: password,
		received: &allowance{limit: maxReceived, verb: "received"},
		sent:     &allowance{limit: maxSent, verb: "sent"},
		lifetime: maxLifetime,
		names:    &resolver{lookUp: net.DefaultResolver.LookupNetIP},
		upstream: http.ProxyFromEnvironment,
	}
}

// Serve answers on l. When ctx ends, it closes l and every connection, and returns.
func (p *Proxy) Serve(ctx context.Context, l net.Listener) {
	serve(ctx, l, maxConnections, func(client net.Conn) { p.answer(ctx, client) })
}

// ServePort is Serve for one of the step's loopback ports, which takes no proxy's protocol.
func (p *Proxy) ServePort(ctx context.Context, l net.Listener, port uint16) {
	host := grants.Host{Name: "localhost", Port: port}
	addresses := loopback
	if reachOf(p.step, host) == nowhere {
		host.Name = ipv4Loopback.String()
		addresses = []netip.Addr{ipv4Loopback}
	}
	serve(ctx, l, maxConnections, func(client net.Conn) {
		ctx, cancel := context.WithTimeout(ctx, p.lifetime)
		defer cancel()
		server, err := dialAny(ctx, addresses, port)
		p.log.note(host, err)
		if err == nil {
			join(ctx, client, server, p.sent.copy, p.received.copy)
		}
	})
}

// Report says what the step did with the proxy so far.
func (p *Proxy) Report() Report {
	report := p.log.report()
	report.Exceeded = errors.Join(p.sent.exceeded(), p.received.exceeded())
	return report
}

// answer serves a connection's one request.
func (p *Proxy) answer(ctx context.Context, client net.Conn) {
	ctx, cancel := context.WithTimeout(ctx, p.lifetime)
	defer cancel()
	_ = client.SetDeadline(time.Now().Add(headTimeout)) // on a closed connection the read fails too
	request, err := readRequest(client)
	if err != nil {
		deny(client, http.StatusBadRequest, err.Error())
		return
	}
	if !request.hasPassword(p.password) {
		deny(client, http.StatusProxyAuthRequired, "this proxy serves one prepare step")
		return
	}
	_ = client.SetDeadline(time.Time{})

	way, err := p.connect(ctx, request)
	p.log.note(request.host, err)
	switch {
	case errors.Is(err, errNotNamed) || errors.Is(err, errNotPublic):
		deny(client, http.StatusForbidden, fmt.Sprintf("%s is refused: %v", request.host, err))
	case err != nil:
		// The cause may name the host's own proxy or resolver, which the step need not know.
		deny(client, http.StatusBadGateway, fmt.Sprintf("%s cannot be reached", request.host))
	case request.Method == http.MethodConnect:
		p.tunnel(ctx, client, request, way)
	default:
		p.relay(ctx, client, request, way)
	}
}

// The reasons to refuse a host.
var (
	errNotNamed  = errors.New("it is not among the step's hosts")
	errNotPublic = errors.New("its address is loopback, link-local or private")
)

// A way is a connection that leads to a host.
type way struct {
	net.Conn
	// via is the host's own proxy, if the connection is to that.
	via *url.URL
}

// connect applies the rules for names and addresses, and then dials only what they have judged.
func (p *Proxy) connect(ctx context.Context, request request) (way, error) {
	allowed := reachOf(p.step, request.host)
	if allowed == nowhere {
		return way{}, errNotNamed
	}
	addresses, unresolved := p.names.resolve(ctx, request.host.Name)
	if errors.Is(unresolved, errTooManyNames) {
		return way{}, unresolved
	}
	if !allowed.covers(addresses) {
		return way{}, errNotPublic
	}
	via, err := p.upstream(&http.Request{URL: request.origin()})
	if err != nil {
		return way{}, errors.New("the host's proxy variable is not a URL")
	}
	if via != nil {
		// Behind a proxy, outside names often do not resolve. Then that proxy's own rules decide.
		conn, err := dialUpstream(ctx, via, request)
		return way{conn, via}, err
	}
	if unresolved != nil {
		return way{}, unresolved
	}
	conn, err := dialAny(ctx, addresses, request.host.Port)
	return way{Conn: conn}, err
}

func (p *Proxy) tunnel(ctx context.Context, client net.Conn, request request, server way) {
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connected\r\n\r\n") // a failure shows in the copies
	send := func(to io.Writer, from io.Reader) error {
		early, _ := request.rest.Peek(request.rest.Buffered())
		if err := p.sent.copy(to, bytes.NewReader(early)); err != nil {
			return err
		}
		return p.sent.copy(to, from)
	}
	join(ctx, client, server.Conn, send, p.received.copy)
}

// relay passes on one request, and then the reply as it comes. Nothing more of the client's goes
// to the server, as a second request could be for another host.
func (p *Proxy) relay(ctx context.Context, client net.Conn, request request, server way) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	go func() {
		if err := request.passOn(p.sent.writer(server), server.via); err != nil {
			server.Close()
			return
		}
		if _, err := request.rest.ReadByte(); err == nil {
			server.Close()
		}
	}()
	_ = p.received.copy(client, server.Conn) // the client sees a reply that is cut short
}

func deny(client net.Conn, status int, why string) {
	body := "fornax-acquire-exec: " + why + "\n"
	reply := bufio.NewWriter(client)
	fmt.Fprintf(reply, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	if status == http.StatusProxyAuthRequired {
		fmt.Fprint(reply, "Proxy-Authenticate: Basic realm=\"fornax-acquire-exec\"\r\n")
	}
	fmt.Fprintf(reply, "Connection: close\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	_ = reply.Flush() // a client that has gone needs no reason
}
