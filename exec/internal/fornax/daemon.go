// Package fornax talks to the local Fornax daemon and its database. What they say is untrusted.
package fornax

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	defaultPort = "4317"
	maxReply    = 8 << 20
	maxPatience = 30 * time.Second

	maxPlanValues = 250_000
	maxCandidates = 1000
)

// A Claim names a claim in a session, and the Fornax that holds it.
type Claim struct {
	Home        home.Dir
	ID, Session string
	// Patience bounds each request to the daemon, up to 30 seconds.
	Patience time.Duration
}

// reply is what both routes answer. Errors come with HTTP 200.
type reply struct {
	Error       string          `json:"error"`
	Found       bool            `json:"found"`
	Reason      string          `json:"reason"`
	Plan        json.RawMessage `json:"plan"`
	Rejected    json.RawMessage `json:"provenance_rejected"`
	FusedBefore json.RawMessage `json:"fused_before"`
	FusedAfter  json.RawMessage `json:"fused_after"`
}

// Plan fetches the claim's fresh evidence plan.
func (c Claim) Plan(ctx context.Context, risk string) (*Plan, error) {
	r, err := c.ask(ctx, http.MethodGet, "/api/evidence-plan", url.Values{"risk": {risk}})
	if err != nil {
		return nil, err
	}
	plan, err := r.plan()
	if err != nil {
		return nil, unreadable(err)
	}
	return plan, nil
}

func (r reply) plan() (*Plan, error) {
	if r.Plan == nil || string(r.Plan) == "null" {
		return nil, errors.New("it has no plan")
	}
	if input.CountValues(r.Plan)+input.CountValues(r.Rejected) > maxPlanValues {
		return nil, fmt.Errorf("its plan is past the limit of %d values", maxPlanValues)
	}
	plan := &Plan{rejected: map[string]bool{}}
	if err := json.Unmarshal(r.Plan, plan); err != nil {
		return nil, err
	}
	if len(plan.Ranked)+len(plan.Unranked) > maxCandidates {
		return nil, fmt.Errorf("its plan is past the limit of %d candidates", maxCandidates)
	}
	if r.Rejected == nil {
		return plan, nil
	}
	var rejected []struct {
		ID string `json:"evidence_id"`
	}
	if err := json.Unmarshal(r.Rejected, &rejected); err != nil {
		return nil, err
	}
	for _, row := range rejected {
		plan.rejected[row.ID] = true
	}
	return plan, nil
}

// Fused is what the daemon made of a claim, before and after our evidence.
type Fused struct {
	Before json.RawMessage
	After  json.RawMessage
}

// Reverify has the daemon judge the claim again.
func (c Claim) Reverify(ctx context.Context) (Fused, error) {
	r, err := c.ask(ctx, http.MethodPost, "/api/reverify", url.Values{})
	return Fused{Before: r.FusedBefore, After: r.FusedAfter}, err
}

func (c Claim) ask(ctx context.Context, method, path string, query url.Values) (reply, error) {
	port := cmp.Or(os.Getenv("FORNAX_HTTP_PORT"), defaultPort)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return reply{}, record.Because(record.DaemonUnavailable,
			"FORNAX_HTTP_PORT is %q, which is not a port", port)
	}
	query.Set("claim", c.ID)
	query.Set("session", c.Session)
	address := url.URL{Scheme: "http", Host: "127.0.0.1:" + port, Path: path, RawQuery: query.Encode()}
	patience := min(c.Patience, maxPatience)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no reply within %s", patience))
	defer cancel()
	unavailable := func(err error) error {
		if result, interrupted := errors.AsType[record.Result](context.Cause(ctx)); interrupted {
			return result
		}
		return record.Because(record.DaemonUnavailable,
			"the Fornax daemon at %s cannot be used: %v", address.Host, cmp.Or(context.Cause(ctx), err)).
			Try("start it, or set FORNAX_HTTP_PORT; `rerun` and `ci` work without it")
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return reply{}, err
	}
	// A bare Transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return reply{}, unavailable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return reply{}, record.Because(record.DaemonError,
			"the daemon answered HTTP %d; a redirect is never followed", response.StatusCode)
	}
	if err := c.checkHome(response.Header.Get("X-Fornax-Home-Id")); err != nil {
		return reply{}, err
	}
	body, err := input.Bytes(response.Body, maxReply)
	if ctx.Err() != nil {
		return reply{}, unavailable(err)
	}
	if err != nil {
		return reply{}, unreadable(err)
	}
	return c.decode(body)
}

func unreadable(err error) error {
	return record.Because(record.DaemonError, "the daemon's reply cannot be read: %v", err)
}

func (c Claim) checkHome(id string) error {
	if ours := string(record.Sum([]byte(fspath.Real(string(c.Home))))[:16]); id != ours {
		return record.Because(record.HomeMismatch,
			"the daemon does not serve the home %s: its x-fornax-home-id is %q, not %q", c.Home, id, ours).
			Try("set FORNAX_HOME and FORNAX_HTTP_PORT as the daemon has them")
	}
	return nil
}

func (c Claim) decode(body []byte) (reply, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return reply{}, unreadable(err)
	}
	switch {
	case r.Error != "":
		return r, record.Because(record.DaemonError, "the daemon says: %s", r.Error)
	case !r.Found:
		return r, record.Because(record.ClaimNotFound,
			"the daemon has no claim %s in session %s: %s", c.ID, c.Session, r.Reason).
			Try("check both IDs; a claim's is a lower-case UUID")
	}
	return r, nil
}
