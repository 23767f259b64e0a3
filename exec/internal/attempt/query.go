package attempt

import (
	"context"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/gitobj"
	"fornax-acquire-exec/internal/record"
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

func (q Query) judge(ctx context.Context, c *config.Config, _ bool) (ruling, error) {
	if err := gate.AllowHost(c, policy.NetworkCall, q.Effects); err != nil {
		return ruling{gates: record.HostDenied()}, err
	}
	request, source, err := q.target(ctx, c)
	if err != nil {
		return ruling{gates: record.StoppedAtGrants(err), source: source}, err
	}
	allowed, err := ci.Decide(c, request)
	if err != nil {
		return ruling{gates: record.StoppedAtGrants(err), source: source}, err
	}
	find := func(ctx context.Context, a *attempt, leave leave) findings {
		if _, err := leave.intent(); err != nil {
			return nothingBut(err)
		}
		a.Console.Progress("asking about " + allowed.About().Target())
		seen, result := allowed.Ask(ctx, a.Console.Progress)
		found := only(result)
		found.ci = seen
		return found
	}
	return ruling{
		gates:         record.BothAllowed(),
		grant:         &allowed.Grant,
		source:        source,
		ci:            allowed.About(),
		needsApproval: c.Approval.Covers(record.QueryCIStatus),
		find:          find,
	}, nil
}

// target fills in the commit from evidence, or from the checkout.
func (q Query) target(ctx context.Context, c *config.Config) (ci.Request, *record.Source, error) {
	request := q.Request
	if request.Commit == "HEAD" {
		commit, err := head(c, q.Dir)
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

func head(c *config.Config, dir string) (record.Commit, error) {
	place, err := c.Locate(dir)
	if err != nil {
		return "", err
	}
	noCommit := func(err error) error {
		return record.Because(record.BadCommit, "HEAD names no commit in %s: %v", place.Checkout, err).
			Try("give the SHA with --commit")
	}
	repo, err := gitobj.Find(place.Checkout, c.Roots.Holds)
	if err != nil {
		return "", noCommit(err)
	}
	commit, _, err := repo.Head()
	if err != nil {
		return "", noCommit(err)
	}
	return commit, nil
}
