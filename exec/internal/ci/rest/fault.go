package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
)

// unnamedPause is GitHub's advice for a rate limit that names no time.
const unnamedPause = time.Minute

// A Fault is a request that got no usable answer, in words for the user.
type Fault struct {
	record.Result
	// Status and Said are the forge's, if it answered with an error.
	Status int
	Said   string

	passing    bool
	retryAfter time.Duration
}

func (f *Fault) Unwrap() error { return f.Result }

// StatusOf returns the HTTP status behind err, or zero.
func StatusOf(err error) int {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Status
	}
	return 0
}

// Fault returns the *Fault in err, or makes one of it.
func (c *Client) Fault(err error) error {
	if err == nil {
		return nil
	}
	return c.fault(err)
}

func (c *Client) fault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	if errors.Is(err, context.DeadlineExceeded) {
		result := c.unavailable("%s did not answer in time", c.Base.Host)
		return &Fault{Result: result.Try("try again, or raise --timeout")}
	}
	lasting := errors.Is(err, errTooLarge) || errors.Is(err, errPollTooLarge)
	result := c.unavailable("%s gave no usable answer: %v", c.Base.Host, withoutURL(err))
	return &Fault{Result: result.Try("check the network and %s", c.urlKey()), passing: !lasting}
}

// withoutURL drops the address from an error, since that of a log holds a signature.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// refusal reads a reply that is an error. A rate limit holds back every request of this Client.
func (c *Client) refusal(reply response) *Fault {
	var content struct {
		Message          string `json:"message"`
		Error            string `json:"error"`
		DocumentationURL string `json:"documentation_url"`
	}
	_ = json.Unmarshal(reply.body, &content) // a proxy's page says nothing that we need
	said := cmp.Or(content.Message, content.Error, "no message")

	if pause, limited := rateLimit(reply, said+" "+content.DocumentationURL); limited {
		c.budget.block(pause)
		return c.rateLimited(pause)
	}
	fault := &Fault{Status: reply.status, Said: said}
	switch reply.status {
	case http.StatusUnauthorized:
		fault.Result = record.Because(record.BadToken, "%s does not accept %s", c.Kind.Title(), c.asker()).
			Try("set %s to a token that has not expired", c.variableToSet())
	case http.StatusForbidden, http.StatusNotFound:
		fault.Result = record.Because(record.NoAccess, "%s does not exist, or %s may not read this part of it (%d: %s)",
			c.Repository, c.asker(), reply.status, said).
			Try("check the name, and set %s to %s", c.variableToSet(), c.tokenNeeded())
	default:
		fault.Result = c.unavailable("%s answered %d: %s", c.Base.Host, reply.status, said).
			Try("try again, and check %s", c.urlKey())
		fault.passing = reply.status >= http.StatusInternalServerError
		fault.retryAfter, _ = retryAfter(reply.header)
	}
	return fault
}

// rateLimit tells a rate limit from a lack of access, which GitHub answers with the same status.
func rateLimit(reply response, text string) (pause time.Duration, limited bool) {
	tooMany := reply.status == http.StatusTooManyRequests
	if !tooMany && reply.status != http.StatusForbidden {
		return 0, false
	}
	if pause, named := retryAfter(reply.header); named {
		return pause, true
	}
	usedUp := rateHeader(reply.header, "Remaining") == "0"
	if reset, named := resetTime(reply.header); usedUp && named {
		return time.Until(reset), true
	}
	text = strings.ToLower(text)
	saysSo := strings.Contains(text, "rate limit") || strings.Contains(text, "rate-limit")
	return unnamedPause, tooMany || usedUp || saysSo
}

func (c *Client) rateLimited(pause time.Duration) *Fault {
	result := record.Because(record.RateLimited, "%s's rate limit for %s is used up", c.Kind.Title(), c.asker()).
		Try("try again in %s, or use --wait", pause.Round(time.Second))
	if c.tokenVariable == "" {
		result.Hint += "; the limit is higher with a token in " + c.variableToSet()
	}
	return &Fault{Result: result, passing: true, retryAfter: pause}
}

// UnknownCommit is the error for a commit that a readable repository does not have.
func (c *Client) UnknownCommit(cause error) error {
	return record.Because(record.UnknownCommit, "%s has no such commit (%s)", c.Repository, c.fault(cause).Said).
		Try("check that it was pushed, and --repo")
}

func (c *Client) unavailable(format string, args ...any) record.Result {
	if c.Kind == record.GitHub {
		return record.Because(record.GitHubUnavailable, format, args...)
	}
	return record.Because(record.ForgeUnavailable, format, args...)
}

func (c *Client) urlKey() string {
	if c.Kind == record.GitHub {
		return "github_api_url"
	}
	return "the forge's api_url"
}

func (c *Client) asker() string {
	if c.tokenVariable == "" {
		return "an anonymous request"
	}
	return "the token in " + c.tokenVariable
}

func (c *Client) variableToSet() string {
	switch {
	case c.tokenVariable != "":
		return c.tokenVariable
	case c.Kind == record.GitHub:
		return "GITHUB_TOKEN"
	}
	return strings.Join(c.TokenVariables, " or ")
}

func (c *Client) tokenNeeded() string {
	switch c.Kind {
	case record.GitHub:
		return "a classic or App token that can read it; fine-grained tokens often cannot read check runs"
	case record.GitLab:
		return "a token with the scope read_api"
	}
	return "a token with the scope read:repository"
}
