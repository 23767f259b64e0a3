package attempt

import (
	"context"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Query asks a forge what CI says.
type Query struct {
	Request ci.Request
	// Dir is in the checkout that HEAD refers to.
	Dir string
	// Effects are needed from gate 1 as well as the network.
	Effects []policy.Effect
	// Evidence, if not nil, supplies the commit.
	Evidence *Evidence
}

// Kind implements Probe.
func (Query) Kind() record.Probe { return record.QueryCIStatus }

func (q Query) decide(ctx context.Context, a *attempt, _ purpose) (decision, error) {
	if err := gate.AllowHost(a.config, policy.NetworkCall, q.Effects); err != nil {
		return decision{gates: record.HostDenied()}, offerRepo(a.config, q, err)
	}
	request, source, err := q.target(ctx, a.config)
	if err != nil {
		return decision{gates: record.StoppedAtGrants(err), source: source}, offerRepo(a.config, q, err)
	}
	allowed, err := ci.Decide(a.config, request)
	if err != nil {
		return decision{gates: record.StoppedAtGrants(err), source: source}, offerRepo(a.config, q, err)
	}
	return decision{
		gates:         record.BothAllowed(),
		grant:         new(allowed.Grant()),
		source:        source,
		ci:            allowed.About(),
		plan:          queryPlan{allowed},
		needsApproval: allowed.NeedsApproval(),
	}, nil
}

// A queryPlan names its commit by its hash, or a pull request whose head only the forge knows.
type queryPlan struct{ *ci.Plan }

func (queryPlan) confirm(context.Context) error { return nil }

func (p queryPlan) carryOut(ctx context.Context, a *attempt, pending clearance.Pending) findings {
	cleared, err := pending()
	if err != nil {
		return failedWith(err)
	}
	a.Console.Progress("asking about " + p.About().Target())
	seen, result := p.Ask(ctx, cleared, a.Console.Progress)
	found := resultOnly(result)
	found.ci = seen
	return found
}

// target fills in the commit from evidence, or from the checkout.
func (q Query) target(ctx context.Context, c *config.Config) (ci.Request, *document.Source, error) {
	request := q.Request
	if request.Commit == "HEAD" {
		commit, err := q.head(ctx, c)
		request.Commit = string(commit)
		return request, nil, err
	}
	if q.Evidence == nil {
		return request, nil, nil
	}
	picker, source, err := q.Evidence.pick(ctx, record.QueryCIStatus)
	if err != nil {
		return ci.Request{}, source, err
	}
	commit, err := picker.Commit()
	request.Commit = string(commit)
	return request, source, err
}

// head comes after both gates, since it may start git.
func (q Query) head(ctx context.Context, c *config.Config) (record.Commit, error) {
	place, err := c.Locate(q.Dir)
	if err != nil {
		return "", err
	}
	if err := ci.AllowRepo(c, q.Request.Repo); err != nil {
		return "", err
	}
	commit, err := Resolve(ctx, c, place, "HEAD")
	if err != nil {
		return "", record.Because(record.BadCommit, "HEAD names no commit in %s: %v", place.Checkout, err).
			Try("give the SHA with --commit")
	}
	return commit, nil
}
