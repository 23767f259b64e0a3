package ci

import (
	"context"
	"fmt"
	"os"
	"time"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/exec/internal/clearance"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

const (
	firstInterval = 2 * time.Second
	lastInterval  = 30 * time.Second
	// quietSpell gives the checks that one check's end sets off the time to appear.
	quietSpell = 5 * time.Second
)

// An inquiry is one Plan being asked. It remembers what later polls need not ask again.
type inquiry struct {
	*Plan
	client     *rest.Client
	repository forge.Repository
	polls      int
	resolved   map[record.Commit]forge.Resolution
	rules      map[string][]forge.Requirement // by branch
}

// Ask asks the forge, for as long as the request waits, and then why the failed checks failed.
func (p *Plan) Ask(
	ctx context.Context, cleared clearance.Cleared, progress func(string),
) (*document.CI, record.Result) {
	if err := cleared.Check(p); err != nil {
		return p.About(), record.Because(record.PolicyRefused, "%v", err)
	}
	return p.ask(ctx, progress)
}

func (p *Plan) ask(ctx context.Context, progress func(string)) (*document.CI, record.Result) {
	client, err := rest.NewClient(p.host.Server)
	if err != nil {
		return p.About(), record.ResultOf(err)
	}
	in := &inquiry{
		Plan:       p,
		client:     client,
		repository: p.host.open(client),
		resolved:   map[record.Commit]forge.Resolution{},
		rules:      map[string][]forge.Requirement{},
	}
	last := in.wait(ctx, progress)

	truncator := truncator{redact.New(os.Environ())}
	if last.result.Verdict() == record.Fail {
		in.explain(ctx, last, truncator)
	}
	result := last.result
	result.Message = truncator.head(result.Message, maxMessage)
	return last.record(truncator), result
}

// wait polls until the answer is final or the time is up. A green is believed once two polls in a row agree.
func (in *inquiry) wait(ctx context.Context, progress func(string)) answer {
	deadline := time.Now().Add(in.request.Wait)
	interval := firstInterval
	var previous answer
	for {
		current := in.poll(ctx)
		left := time.Until(deadline)
		pause := in.client.EndPoll(min(interval, left), left)
		status := current.result.Message
		switch {
		case ctx.Err() != nil:
			current.result = record.ResultOf(context.Cause(ctx))
			return current
		case in.request.Wait == 0, current.final, current.confirms(previous):
			return current
		case current.green() && left <= 0 && previous.green():
			current.result = record.Because(record.Pending, "new checks were still appearing when the wait ended")
			return current
		case current.green():
			pause = quietSpell
			status += "; confirming"
		case left <= 0 || pause > left:
			return current
		default:
			interval = min(interval*3/2, lastInterval)
		}
		previous = current
		progress(fmt.Sprintf("%s (%s left)", status, max(left, 0).Round(time.Second)))
		select {
		case <-ctx.Done():
			current.result = record.ResultOf(context.Cause(ctx))
			return current
		case <-time.After(pause):
		}
	}
}
