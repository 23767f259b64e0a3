package rest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("MADE_UP_TOKEN", "made-up")
	c, err := NewClient(Server{Kind: record.GitHub, APIURL: server.URL, TokenVariables: []string{"MADE_UP_TOKEN"}})
	require.NoError(t, err)
	return c
}

func TestPollsAreSpreadOverTheRateLimit(t *testing.T) {
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(prefix+"Remaining", "30")
			w.Header().Set(prefix+"Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
			fmt.Fprint(w, "{}")
		})
		for range 3 {
			_, _, err := Get[struct{}](t.Context(), c, "")
			require.NoError(t, err)
		}
		assert.Equal(t, time.Minute, c.EndPoll(time.Second, 10*time.Minute))
	}
}

func TestOnePollReadsOnlySoMuch(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	c.budget.spend(nil, maxPoll-1)
	_, _, err := Get[struct{}](t.Context(), c, "")
	require.NoError(t, err)
	_, _, err = Get[struct{}](t.Context(), c, "")
	require.ErrorContains(t, err, "for one poll")
	c.EndPoll(0, 0)
	_, _, err = Get[struct{}](t.Context(), c, "")
	require.NoError(t, err)
}

func TestAnOversizedReplyCountsTowardsThePoll(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, MaxReply+1)) })
	_, _, err := Get[struct{}](t.Context(), c, "")
	require.ErrorContains(t, err, "past the limit of 32 MiB")
	assert.Equal(t, MaxReply+1, c.budget.bytes, "and it is not asked for again")
}

func TestAReplyThatWouldGrowHugeIsNotDecoded(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/text" {
			fmt.Fprintf(w, "[%q]", strings.Repeat(`",\`, 2*maxValues))
		} else {
			fmt.Fprint(w, "[", strings.Repeat(`"\\",`, maxValues+1), `""]`)
		}
	})
	_, _, err := Get[[]string](t.Context(), c, "text")
	require.NoError(t, err)
	_, _, err = Get[[]string](t.Context(), c, "values")
	require.ErrorContains(t, err, "values")
	_, err = c.Log(t.Context(), "values")
	require.NoError(t, err, "a log is not decoded")
}

func TestALogLeavesTheOriginOnlyOverHTTPSAndWithoutTheToken(t *testing.T) {
	var mu sync.Mutex
	var seen []http.Header
	store := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Header)
		mu.Unlock()
		switch r.URL.Path {
		case "/log":
			fmt.Fprint(w, "\uFEFFthe log")
		case "/endless":
			for {
				if _, err := fmt.Fprint(w, strings.Repeat("x", 1<<20)); err != nil {
					return
				}
			}
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		}
	})
	secure := httptest.NewTLSServer(store)
	defer secure.Close()
	plain := httptest.NewServer(store)
	defer plain.Close()
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer made-up", r.Header.Get("Authorization"))
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})

	_, err := c.Log(t.Context(), "?to="+secure.URL+"/log?signature=hush")
	require.ErrorContains(t, err, "certificate")
	assert.NotContains(t, err.Error(), "hush")

	c.withoutToken.(*http.Transport).TLSClientConfig = secure.Client().Transport.(*http.Transport).TLSClientConfig
	c.withoutToken.(*http.Transport).ForceAttemptHTTP2 = false
	log, err := c.Log(t.Context(), "?to="+secure.URL+"/log")
	require.NoError(t, err)
	assert.Equal(t, "the log", log)
	for target, want := range map[string]string{
		plain.URL + "/log":                        "without https",
		secure.URL + "/?to=" + plain.URL + "/log": "without https",
		secure.URL + "/?to=" + c.Base.String():    "without https",
		secure.URL + "/endless":                   "past the limit",
		secure.URL + "/loop":                      "too often",
	} {
		_, err := c.Log(t.Context(), "?to="+target)
		assert.ErrorContains(t, err, want, target)
	}
	mu.Lock()
	defer mu.Unlock()
	for _, header := range seen {
		assert.Empty(t, header.Get("Authorization"))
		assert.Empty(t, header.Get("Referer"))
	}
}

// redirects answers from memory: each address sends a request on to the next, and the last has no next.
type redirects struct {
	next   map[string]string
	tokens []string
}

func (r *redirects) RoundTrip(request *http.Request) (*http.Response, error) {
	r.tokens = append(r.tokens, request.Header.Get("Authorization"))
	w := httptest.NewRecorder()
	if next := r.next[request.URL.String()]; next != "" {
		http.Redirect(w, request, next, http.StatusFound)
	}
	return w.Result(), nil
}

func (r *redirects) client(t *testing.T) *Client {
	t.Setenv("MADE_UP_TOKEN", "made-up")
	c, err := NewClient(Server{APIURL: "https://forge.test", TokenVariables: []string{"MADE_UP_TOKEN"}, Transport: r})
	require.NoError(t, err)
	return c
}

func TestTheTokenIsNotSentInTheClear(t *testing.T) {
	forge := &redirects{next: map[string]string{"https://forge.test/list": "http://forge.test/list"}}
	_, _, err := Get[struct{}](t.Context(), forge.client(t), "list")
	require.ErrorContains(t, err, "another origin")
	assert.Len(t, forge.tokens, 1)
}

func TestAnotherOriginCannotAimTheToken(t *testing.T) {
	forge := &redirects{next: map[string]string{
		"https://forge.test/log": "https://store.test/log",
		"https://store.test/log": "https://forge.test/private",
	}}
	_, err := forge.client(t).Log(t.Context(), "log")
	require.NoError(t, err)
	assert.Equal(t, []string{"Bearer made-up", "", ""}, forge.tokens)
}

func TestAListIsLimitedWhateverItsFirstPageSays(t *testing.T) {
	// The first page has one item, and each of the others half of what a list may have.
	for name, total := range map[string]int{"with a total": maxPages, "with none": NoTotal} {
		var asked atomic.Int32
		get := func(_ context.Context, number, _ int) (Page[string], error) {
			asked.Add(1)
			if number == 1 {
				return Page[string]{Items: []string{"first"}, Total: total, More: true}, nil
			}
			return Page[string]{Items: make([]string, maxItems/2), Total: total, More: true}, nil
		}
		_, err := List[string]{Get: get, ID: strings.Clone}.Read(t.Context(), &Client{})
		require.ErrorContains(t, err, "past the limit", name)
		assert.LessOrEqual(t, asked.Load(), int32(3+Concurrency), name)
	}
}

// FuzzRefusal holds that no error reply reads as a result, or shortens the pause between polls.
func FuzzRefusal(f *testing.F) {
	f.Add(uint8(3), `{"message": "a rate limit"}`, "", "0", "4102444800")
	f.Add(uint8(29), "", "Fri, 01 Jan 2100 00:00:00 GMT", "-1", "1")
	f.Add(uint8(103), `{"error": 1}`, "2", "9223372036854775807", "1099511627775")
	f.Fuzz(func(t *testing.T, status uint8, body, retryAfter, remaining, reset string) {
		c, err := NewClient(Server{Kind: record.GitHub, APIURL: "http://127.0.0.1"})
		require.NoError(t, err)
		header := http.Header{}
		header.Set("Retry-After", retryAfter)
		header.Set("X-RateLimit-Remaining", remaining)
		header.Set("X-RateLimit-Reset", reset)
		c.budget.spend(header, len(body))
		fault := c.refusal(response{status: http.StatusBadRequest + int(status), header: header, body: []byte(body)})
		require.Equal(t, record.Unavailable, fault.Reason.Meaning().Outcome)
		require.GreaterOrEqual(t, c.EndPoll(time.Second, time.Hour), time.Second)
	})
}
