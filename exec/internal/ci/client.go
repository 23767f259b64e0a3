package ci

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"
	"golang.org/x/oauth2"

	"fornax-acquire-exec/internal/record"
)

const (
	maxReply = 32 << 20
	maxTries = 3
	// secondaryPause is GitHub's advice for a rate limit that names no time.
	secondaryPause = time.Minute
)

// gitHub is the API of one repository.
type gitHub struct {
	base        *url.URL
	http        *http.Client
	owner, name string
	tokenFrom   string // the variable; empty when we ask anonymously
	resolved    bool

	mu        sync.Mutex
	notBefore time.Time
	rate      github.Rate
	requests  int // since the last pace
}

func newGitHub(api, repo string) *gitHub {
	g := &gitHub{}
	g.base, _ = url.Parse(strings.TrimSuffix(api, "/") + "/") // the config has checked it
	g.owner, g.name, _ = strings.Cut(repo, "/")
	variables := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"}
	if strings.EqualFold(g.base.Hostname(), "api.github.com") {
		variables = variables[2:]
	}
	var transport http.RoundTripper = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: concurrency}
	for _, name := range variables {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			g.tokenFrom, transport = name, &oauth2.Transport{Base: transport, Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
			break
		}
	}
	g.http = &http.Client{Transport: pinned{g.base, transport}}
	return g
}

// pinned lets no request leave one origin. oauth2 adds the token below the layer at which net/http
// would strip it from a redirect.
type pinned struct {
	origin *url.URL
	next   http.RoundTripper
}

var errOtherOrigin = errors.New("it redirected to another origin, which is never followed")

func (p pinned) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != p.origin.Scheme || !strings.EqualFold(r.URL.Host, p.origin.Host) {
		return nil, errOtherOrigin
	}
	reply, err := p.next.RoundTrip(r)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, maxReply)
	}
	return reply, err
}

// call makes one request, and repeats it after a passing fault while ctx has time left.
func call[T any](ctx context.Context, g *gitHub, request func(*github.Client) (T, *github.Response, error)) (T, *github.Response, error) {
	for try := 1; ; try++ {
		// A new client each time: an old one makes up replies from the rate limit that it remembers.
		client := github.NewClient(g.http)
		client.BaseURL, client.UserAgent = g.base, "fornax-acquire-exec"
		value, reply, err := request(client)
		pause, limited := g.note(reply, err)
		if err == nil {
			return value, reply, nil
		}
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		passing := limited || !tooLarge && !errors.Is(err, errOtherOrigin) && (reply == nil || reply.StatusCode >= 500 || reply.StatusCode < 300)
		pause = max(pause, time.Duration(try)*250*time.Millisecond)
		if deadline, _ := ctx.Deadline(); !passing || try == maxTries || time.Until(deadline) < pause || sleep(ctx, pause) != nil {
			return value, reply, g.explain(reply, err, limited, pause)
		}
	}
}

// note keeps track of the rate limit, and says how long GitHub wants us to stay away.
func (g *gitHub) note(reply *github.Response, err error) (pause time.Duration, limited bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests++
	if reply == nil || reply.Response == nil {
		return 0, false
	}
	if !reply.Rate.Reset.IsZero() {
		g.rate = reply.Rate
	}
	after := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		pause = time.Until(at)
	}
	if reply.StatusCode != http.StatusForbidden && reply.StatusCode != http.StatusTooManyRequests {
		return pause, false
	}
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	switch {
	case after != "":
	case reply.Header.Get("X-RateLimit-Remaining") == "0" && !reply.Rate.Reset.IsZero():
		pause = time.Until(reply.Rate.Reset.Time)
	case secondary, reply.StatusCode == http.StatusTooManyRequests, reply.Header.Get("X-RateLimit-Remaining") == "0",
		strings.Contains(strings.ToLower(said(err)), "rate limit"):
		pause = secondaryPause
	default:
		return 0, false
	}
	g.notBefore = time.Now().Add(pause)
	return pause, true
}

// pace stretches the pause before the next poll, so that the rate limit lasts for the time left.
func (g *gitHub) pace(pause, left time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if reset := time.Until(g.rate.Reset.Time); reset > 0 {
		if polls := g.rate.Remaining / max(g.requests, 1); polls > 0 {
			pause = max(pause, min(reset, left)/time.Duration(polls))
		} else {
			pause = max(pause, reset)
		}
	}
	g.requests = 0
	return max(pause, time.Until(g.notBefore))
}

// said is GitHub's own message, if the error has one.
func said(err error) string {
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return cmp.Or(reply.Message, "no message")
	}
	return err.Error()
}

func (g *gitHub) explain(reply *github.Response, err error, limited bool, pause time.Duration) error {
	status, repo := 0, g.owner+"/"+g.name
	if reply != nil && reply.Response != nil {
		status = reply.StatusCode
	}
	asker := "the token in " + g.tokenFrom
	if g.tokenFrom == "" {
		asker = "an anonymous request"
	}
	switch {
	case limited:
		return record.Because(record.RateLimited, "GitHub's rate limit for %s is used up", asker).
			Try("try again in %s, or use --wait; with no GITHUB_TOKEN the limit is 60 requests an hour", pause.Round(time.Second))
	case status == http.StatusUnauthorized:
		return record.Because(record.BadToken, "GitHub does not accept %s", asker).Try("set %s to a token that has not expired", cmp.Or(g.tokenFrom, "GITHUB_TOKEN"))
	case status == http.StatusUnprocessableEntity || status == http.StatusConflict:
		return record.Because(record.UnknownCommit, "%s has no such commit (%s)", repo, said(err)).Try("check that it was pushed, and --repo")
	case status == http.StatusForbidden || status == http.StatusNotFound:
		return record.Because(record.NoAccess, "%s does not exist, or %s may not read this part of it (%d: %s)", repo, asker, status, said(err)).
			Try("check the name, and set GITHUB_TOKEN to a classic or App token that can read it; fine-grained tokens often cannot read check runs")
	case status >= 300:
		return record.Because(record.GitHubUnavailable, "%s answered %d: %s", g.base.Host, status, said(err)).Try("try again, and check github_api_url")
	case errors.Is(err, context.DeadlineExceeded):
		return record.Because(record.GitHubUnavailable, "%s did not answer in time", g.base.Host).Try("try again, or raise --timeout")
	}
	return record.Because(record.GitHubUnavailable, "%s gave no usable answer: %v", g.base.Host, err).Try("check the network and github_api_url")
}
