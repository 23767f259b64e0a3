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
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

const (
	password = "madeup"
	login    = "Proxy-Authorization: Basic c3RlcDptYWRldXA=\r\n"
)

// A bench is a proxy for which every name under .test is this host's loopback, and no other exists.
type bench struct {
	*Proxy
	t       testing.TB
	lookUps atomic.Int32
	addr    string
	stop    func()
}

func newBench(t testing.TB, step grants.Step) *bench {
	b := &bench{Proxy: NewProxy(step, password), t: t}
	b.upstream = func(*http.Request) (*url.URL, error) { return nil, nil }
	b.names.lookUp = func(_ context.Context, _, name string) ([]netip.Addr, error) {
		b.lookUps.Add(1)
		if !strings.HasSuffix(name, ".test") {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	return b
}

// listening runs serve on a port of its own until stop is called or the test ends.
func listening(t testing.TB, serve func(context.Context, net.Listener)) (addr string, stop func()) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { serve(ctx, l) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return l.Addr().String(), stop
}

func (b *bench) start() *bench {
	b.addr, b.stop = listening(b.t, b.Serve)
	return b
}

func (b *bench) send(text string) net.Conn {
	conn, err := net.Dial("tcp", b.addr)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { conn.Close() })
	go func() { _, _ = io.WriteString(conn, text) }()
	return conn
}

// exchange returns all that the proxy answers.
func (b *bench) exchange(text string) string {
	reply, _ := io.ReadAll(b.send(text))
	return string(reply)
}

func get(host string) string {
	return "GET http://" + host + "/a?b HTTP/1.1\r\nHost: other.test\r\n" + login + "\r\n"
}

// tunnelled sends its request without waiting for the tunnel, as some clients do.
func tunnelled(host string) string {
	return "CONNECT " + host + " HTTP/1.1\r\n" + login + "\r\nGET /inner HTTP/1.0\r\n\r\n"
}

// mirror starts a server that says what it was asked, and returns its port.
func mirror(t testing.TB, asked *atomic.Int32) uint16 {
	return serverPort(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		body, _ := io.ReadAll(r.Body)
		shown := r.Header.Get("Proxy-Authorization")
		fmt.Fprintf(w, "<%s %s %s|%s|%d>", r.Method, r.Host, r.RequestURI, shown, len(body))
	})
}

func serverPort(t testing.TB, handler http.HandlerFunc) uint16 {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return netip.MustParseAddrPort(server.Listener.Addr().String()).Port()
}

func at(name string, port uint16) string { return grants.Host{Name: name, Port: port}.String() }

func TestOnlyNamedHostsAreReached(t *testing.T) {
	var asked atomic.Int32
	port := mirror(t, &asked)
	named := at("named.test", port)
	other := at("other.test", port)
	b := newBench(t, grants.Step{PrivateHosts: []string{named}}).start()

	assert.Contains(t, b.exchange(get(named)), "<GET "+named+" /a?b||0>")
	assert.Contains(t, b.exchange(tunnelled(named)), "/inner||0>")
	assert.Contains(t, b.exchange(get(other)), "403 Forbidden")
	assert.Contains(t, b.exchange(tunnelled(other)), "403 Forbidden")
	assert.EqualValues(t, 2, asked.Load())
	assert.EqualValues(t, 1, b.lookUps.Load(), "a name is resolved once, and a refused one never")
	assert.Equal(t, Report{Reached: []string{named}, Refused: []string{other}}, b.Report())
}

func TestANameThatLeadsInwardIsRefused(t *testing.T) {
	var asked atomic.Int32
	host := at("inward.test", mirror(t, &asked))
	b := newBench(t, grants.Step{Hosts: []string{host}}).start()
	assert.Contains(t, b.exchange(get(host)), "loopback, link-local or private")
	assert.Contains(t, b.exchange(tunnelled(host)), "403 Forbidden")
	assert.Zero(t, asked.Load())
	assert.Equal(t, Report{Refused: []string{host}, NotPublic: []string{host}}, b.Report())
}

func TestAHostThatDoesNotAnswerIsNotRefused(t *testing.T) {
	b := newBench(t, grants.Step{Hosts: []string{"gone.invalid"}}).start()
	assert.Contains(t, b.exchange(get("gone.invalid")), "502 Bad Gateway")
	assert.Equal(t, Report{Unreachable: []string{"gone.invalid:80: no such host"}}, b.Report())
}

func TestStrangersAreNotServed(t *testing.T) {
	var asked atomic.Int32
	host := at("127.0.0.1", mirror(t, &asked))
	b := newBench(t, grants.Step{Hosts: []string{host}}).start()
	for _, wrong := range []string{"", "Proxy-Authorization: Basic c3RlcDp4\r\n"} {
		assert.Contains(t, b.exchange(strings.Replace(get(host), login, wrong, 1)), "407")
	}
	assert.Zero(t, asked.Load())
	assert.Equal(t, Report{}, b.Report())
}

func TestASecondRequestIsNotPassedOn(t *testing.T) {
	heard := make(chan string, 1)
	addr, _ := listening(t, func(ctx context.Context, l net.Listener) {
		serve(ctx, l, 1, func(conn net.Conn) {
			all, _ := io.ReadAll(conn)
			heard <- string(all)
		})
	})
	b := newBench(t, grants.Step{Hosts: []string{addr}}).start()
	b.exchange(get(addr) + get("second.test"))
	all := <-heard
	assert.Contains(t, all, "Host: "+addr)
	assert.NotContains(t, all, "second.test")
}

func TestBytesAreBounded(t *testing.T) {
	endless := at("127.0.0.1", serverPort(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(make([]byte, 4*stride))
	}))
	for _, text := range []string{get(endless), tunnelled(endless)} {
		b := newBench(t, grants.Step{Hosts: []string{endless}})
		b.received.limit = 1 << 20
		assert.LessOrEqual(t, len(b.start().exchange(text)), stride+100)
		assert.ErrorContains(t, b.Report().Exceeded, "received more than the proxy's limit of 1 MiB")
	}

	b := newBench(t, grants.Step{Hosts: []string{endless}})
	b.sent.limit = 1 << 10
	upload := "PUT http://" + endless + "/ HTTP/1.1\r\nContent-Length: 9000\r\n" + login + "\r\n"
	assert.Empty(t, b.start().exchange(upload+strings.Repeat("x", 9000)))
	assert.ErrorContains(t, b.Report().Exceeded, "sent more")
}

func TestNamesAndListsAreBounded(t *testing.T) {
	b := newBench(t, grants.Step{Hosts: []string{"*.invalid"}}).start()
	for i := range maxNames + 5 {
		b.exchange(get(fmt.Sprintf("n%d.invalid", i)))
	}
	assert.EqualValues(t, maxNames, b.lookUps.Load())
	assert.Len(t, b.Report().Unreachable, maxListed)
}

func TestConnectionsAreBounded(t *testing.T) {
	var now, most atomic.Int32
	entered := make(chan bool)
	addr, stop := listening(t, func(ctx context.Context, l net.Listener) {
		serve(ctx, l, 2, func(conn net.Conn) {
			most.Store(max(most.Load(), now.Add(1)))
			entered <- true
			_, _ = io.Copy(io.Discard, conn)
			now.Add(-1)
		})
	})
	var clients []net.Conn
	for range 10 {
		conn, err := net.Dial("tcp", addr)
		require.NoError(t, err)
		clients = append(clients, conn)
	}
	<-entered
	for i, conn := range clients {
		if i < len(clients)-1 {
			<-entered
		}
		conn.Close()
	}
	stop()
	assert.EqualValues(t, 2, most.Load())
}

func TestTheEndOfAStepClosesItsTunnels(t *testing.T) {
	host := at("127.0.0.1", mirror(t, new(atomic.Int32)))
	b := newBench(t, grants.Step{Hosts: []string{host}}).start()
	tunnel := bufio.NewReader(b.send("CONNECT " + host + " HTTP/1.1\r\n" + login + "\r\n"))
	line, err := tunnel.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, line, "200")
	b.stop()
	rest, _ := io.ReadAll(tunnel)
	assert.Equal(t, "\r\n", string(rest))
}

func TestTheHostsOwnProxyIsUsed(t *testing.T) {
	port := serverPort(t, func(w http.ResponseWriter, r *http.Request) {
		said := fmt.Sprintf("<%s %s|%s>", r.Method, r.RequestURI, r.Header.Get("Proxy-Authorization"))
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n"+said)
			if r.Method == http.MethodConnect {
				_, _ = http.ReadRequest(buffered.Reader)
			}
			conn.Close()
		}
	})
	b := newBench(t, grants.Step{Hosts: []string{"outside.invalid", "inward.test"}})
	b.upstream = http.ProxyURL(&url.URL{Scheme: "http", User: url.UserPassword("u", "p"), Host: at("127.0.0.1", port)})
	b.start()
	assert.Contains(t, b.exchange(get("outside.invalid")), "<GET http://outside.invalid/a?b|Basic dTpw>")
	assert.Contains(t, b.exchange(tunnelled("outside.invalid:443")), "<CONNECT outside.invalid:443|Basic dTpw>")
	assert.Contains(t, b.exchange(get("other.invalid")), "403")
	assert.Contains(t, b.exchange(get("inward.test")), "403")
}

func TestARefusalOfTheHostsOwnProxyOpensNoTunnel(t *testing.T) {
	port := serverPort(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	b := newBench(t, grants.Step{Hosts: []string{"outside.invalid"}})
	b.upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: at("127.0.0.1", port)})
	b.start()
	assert.Contains(t, b.exchange(tunnelled("outside.invalid:443")), "502")
	assert.Empty(t, b.Report().Reached)
	assert.Equal(t, []string{"outside.invalid:443: the host's proxy: it answered 403"}, b.Report().Unreachable)
}

func TestForwardedPorts(t *testing.T) {
	port := mirror(t, new(atomic.Int32))
	b := newBench(t, grants.Step{Hosts: []string{at("localhost", port)}})
	b.addr, _ = listening(t, func(ctx context.Context, l net.Listener) { Forward(ctx, l, port) })
	assert.Contains(t, b.exchange("GET /x HTTP/1.0\r\n\r\n"), "/x||0>")
	b.addr, _ = listening(t, func(ctx context.Context, l net.Listener) { b.ServePort(ctx, l, port) })
	assert.Contains(t, b.exchange("GET /y HTTP/1.0\r\n\r\n"), "/y||0>")
	assert.Equal(t, []string{at("localhost", port)}, b.Report().Reached)
}

var malformed = []string{
	"",
	"\x16\x03\x01",
	"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n",
	"GET https://a.test/ HTTP/1.1\r\n\r\n",
	"GET http:a.test HTTP/1.1\r\n\r\n",
	"GET http://a.test:0/ HTTP/1.1\r\n\r\n",
	"GET http://é.test/ HTTP/1.1\r\n\r\n",
	"GET http://[fe80::1%25lo]/ HTTP/1.1\r\n\r\n",
	"CONNECT a.test HTTP/1.1\r\n\r\n",
	"CONNECT a.test:99999 HTTP/1.1\r\n\r\n",
	"CONNECT *.a.test:443 HTTP/1.1\r\n\r\n",
	"CONNECT a.test@b.test:443 HTTP/1.1\r\n\r\n",
	"CONNECT $(x).test:443 HTTP/1.1\r\n\r\n",
	"CONNECT -x.test:443 HTTP/1.1\r\n\r\n",
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	long := "GET http://a.test/ HTTP/1.1\r\nX: " + strings.Repeat("x", maxHead) + "\r\n\r\n"
	for _, text := range append(malformed, long) {
		_, err := readRequest(strings.NewReader(text))
		assert.Error(t, err, "%.60q", text)
	}
}

// FuzzRequest checks that whatever is passed on is one request, for the host that was judged.
func FuzzRequest(f *testing.F) {
	for _, text := range malformed {
		f.Add(text)
	}
	f.Add(get("u:p@A.test.:8080"))
	f.Add(tunnelled("[::1]:443"))
	f.Add("POST http://a.test HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\nGET / HTTP/1.1\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		first, err := readRequest(strings.NewReader(text))
		if err != nil {
			return
		}
		again, err := grants.ParseHost(first.host.String())
		require.NoError(t, err)
		require.Equal(t, first.host, again)

		var sent bytes.Buffer
		if first.Method == http.MethodConnect || first.passOn(&sent, &url.URL{}) != nil {
			return
		}
		second, err := readRequest(&sent)
		if err != nil {
			return // a server refuses it too
		}
		require.Equal(t, first.host, second.host)
		require.Empty(t, second.Header.Get("Proxy-Authorization"))
		if _, err := io.Copy(io.Discard, second.Body); err == nil {
			rest, _ := io.ReadAll(second.rest)
			require.Empty(t, rest)
		}
	})
}

// BenchmarkGibibyte downloads 1 GiB on loopback: directly, through a tunnel, and by plain HTTP.
func BenchmarkGibibyte(b *testing.B) {
	const size = 1 << 30
	host := at("127.0.0.1", serverPort(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(size))
		block := make([]byte, 1<<20)
		for range size / len(block) {
			_, _ = w.Write(block)
		}
	}))
	download := func(b *testing.B, open func() net.Conn) {
		b.SetBytes(size)
		for b.Loop() {
			// The wrappers make the client read as an ordinary one does, through its own buffer.
			from := struct{ io.Reader }{open()}
			received, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, from, make([]byte, 64<<10))
			require.NoError(b, err)
			require.Greater(b, received, int64(size))
		}
	}
	b.Run("direct", func(b *testing.B) {
		download(b, func() net.Conn { return (&bench{t: b, addr: host}).send("GET / HTTP/1.0\r\n\r\n") })
	})
	for name, text := range map[string]string{"connect": tunnelled(host), "http": get(host)} {
		b.Run(name, func(b *testing.B) {
			download(b, func() net.Conn { return newBench(b, grants.Step{Hosts: []string{host}}).start().send(text) })
		})
	}
}
