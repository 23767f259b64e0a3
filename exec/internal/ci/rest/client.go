// Package rest makes the requests of every forge. A token goes to its own origin and no other, no reply
// is read past a limit, and nothing is sent while a rate limit lasts.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	// MaxReply bounds one reply, a job's log too.
	MaxReply = 32 << 20
	// UserAgent names us to the forge.
	UserAgent = "fornax-acquire-exec"

	// maxValues bounds what a reply can grow to once it is decoded. A full page of GitHub's has about a tenth.
	maxValues = 250_000

	maxTries     = 3
	retryPause   = 250 * time.Millisecond
	maxRedirects = 5
)

var (
	errOtherOrigin   = errors.New("it redirected to another origin, which is never followed")
	errTooLarge      = fmt.Errorf("its reply is past the limit of %d MiB", MaxReply>>20)
	errTooManyValues = fmt.Errorf("its reply is past the limit of %d values", maxValues)
	errRedirects     = errors.New("it redirected too often")
)

// A Server is where a repository is, and how to be known there.
type Server struct {
	Kind       record.Forge
	APIURL     string
	Repository string
	// TokenVariables are tried in order. With none of them set, requests are anonymous.
	TokenVariables []string
	// Header is sent with every request to the API.
	Header http.Header
	// Transport is nil for the network. A fuzz test answers from memory.
	Transport http.RoundTripper
}

// Token returns the first token that is set, and its variable.
func (s Server) Token() (token, variable string) {
	for _, name := range s.TokenVariables {
		token := strings.TrimSpace(os.Getenv(name))
		if token != "" {
			return token, name
		}
	}
	return "", ""
}

// A Client asks one Server. As an http.RoundTripper it gives a *Fault for any reply that is an error.
type Client struct {
	Server
	// Base is the API's URL, ending in a slash.
	Base *url.URL

	tokenVariable string
	withToken     http.RoundTripper
	withoutToken  http.RoundTripper
	budget        budget
}

// NewClient reads the token from the environment. It connects to nothing yet.
func NewClient(server Server) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(server.APIURL, "/") + "/")
	if err != nil {
		return nil, record.Because(record.ConfigInvalid, "%v", err)
	}
	plain := server.Transport
	if plain == nil {
		plain = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 2 * Concurrency,
		}
	}
	token, variable := server.Token()
	c := &Client{Server: server, Base: base, tokenVariable: variable, withToken: plain, withoutToken: plain}
	if token != "" {
		source := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
		c.withToken = &oauth2.Transport{Base: plain, Source: source}
	}
	return c, nil
}

// HTTP is the Client for a library that wants net/http's.
func (c *Client) HTTP() *http.Client { return &http.Client{Transport: c} }

// RoundTrip is send for a reply that will be decoded.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := c.send(request)
	if err != nil {
		return nil, err
	}
	if input.CountValues(answer.body) > maxValues {
		return nil, c.Fault(errTooManyValues)
	}
	return &http.Response{
		StatusCode:    answer.status,
		Header:        answer.header,
		Body:          io.NopCloser(bytes.NewReader(answer.body)),
		ContentLength: int64(len(answer.body)),
		Request:       request,
	}, nil
}

// send sends a request, and again after a passing fault while its context has time left.
func (c *Client) send(request *http.Request) (response, error) {
	// oauth2 adds the token below the layer at which net/http would strip it from a redirect.
	if !c.isOwnOrigin(request.URL) {
		return response{}, c.Fault(errOtherOrigin)
	}
	ctx := request.Context()
	request = request.Clone(ctx)
	maps.Copy(request.Header, c.Header)
	for try := 1; ; try++ {
		pause := c.budget.blockedFor()
		if pause > 0 && !sleepIfTimeAllows(ctx, pause) {
			return response{}, c.rateLimited(pause)
		}
		answer, fault := c.sendOnce(request)
		if fault == nil {
			return answer, nil
		}
		pause = max(fault.retryAfter, time.Duration(try)*retryPause)
		if !fault.passing || try == maxTries || !sleepIfTimeAllows(ctx, pause) {
			return response{}, fault
		}
	}
}

func (c *Client) isOwnOrigin(address *url.URL) bool {
	return address.Scheme == c.Base.Scheme && strings.EqualFold(address.Host, c.Base.Host)
}

func (c *Client) sendOnce(request *http.Request) (response, *Fault) {
	if c.budget.overdrawn() {
		return response{}, c.fault(errPollTooLarge)
	}
	answer, err := exchange(c.withToken, request)
	c.budget.spend(answer.header, answer.received)
	if err != nil {
		return response{}, c.fault(err)
	}
	if answer.status >= http.StatusBadRequest {
		return response{}, c.refusal(answer)
	}
	return answer, nil
}

// A response has been read whole.
type response struct {
	status int
	header http.Header
	body   []byte
	// received counts the bytes of the body, even if it could not be had whole.
	received int
}

// exchange makes one request, and follows no redirect. Beside an error it says how much it read.
func exchange(transport http.RoundTripper, request *http.Request) (response, error) {
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	if reply.ContentLength > MaxReply {
		return response{}, errTooLarge
	}
	counter := &io.LimitedReader{R: reply.Body, N: MaxReply + 1}
	body, err := input.Bytes(counter, MaxReply)
	received := MaxReply + 1 - int(counter.N)
	if received > MaxReply {
		err = errTooLarge
	}
	return response{status: reply.StatusCode, header: reply.Header, body: body, received: received}, err
}

// A Reply is what there is to a reply beside its body.
type Reply struct {
	Header     http.Header
	Redirected bool
}

// Get decodes the JSON at a path below the API's URL. The caller has escaped the path.
func Get[T any](ctx context.Context, c *Client, path string) (T, Reply, error) {
	var value T
	request, err := newRequest(ctx, c.Base.String()+path)
	if err != nil {
		return value, Reply{}, c.Fault(err)
	}
	reply, err := c.HTTP().Do(request)
	if err != nil {
		return value, Reply{}, c.Fault(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return value, Reply{}, c.Fault(fmt.Errorf("it answered %d", reply.StatusCode))
	}
	var decoded *T
	if err := json.NewDecoder(reply.Body).Decode(&decoded); err != nil {
		return value, Reply{}, c.Fault(err)
	}
	if decoded == nil {
		return value, Reply{}, c.Fault(errors.New("it answered null"))
	}
	return *decoded, Reply{Header: reply.Header, Redirected: reply.Request.Response != nil}, nil
}

func newRequest(ctx context.Context, address string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", UserAgent)
	return request, nil
}

// sleepIfTimeAllows returns false, and at once, if ctx would end first.
func sleepIfTimeAllows(ctx context.Context, pause time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	if bounded && time.Until(deadline) < pause {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
