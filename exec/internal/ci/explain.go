package ci

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record/document"
)

// maxExplained bounds the failed checks that the forge is asked about.
const maxExplained = 20

// explain attaches to the failed checks why they failed. The verdict has been given, and nothing here changes it.
func (in *inquiry) explain(ctx context.Context, a answer, cut truncator) {
	ctx, cancel := context.WithTimeout(ctx, in.request.Timeout)
	defer cancel()
	jobs := jobsByRun(a.checks)
	var group errgroup.Group
	group.SetLimit(rest.Concurrency)
	asked := 0
	for _, c := range counted(a.checks) {
		failed := c.State == document.CheckFailure || c.State == document.CheckCancelled
		if !failed || len(jobs[c]) > 0 {
			continue
		}
		asked++
		if asked > maxExplained {
			detail := c.Known
			detail.Lacks("the rest", fmt.Errorf("only the first %d failed checks are looked into", maxExplained))
			c.Failure = cut.failure(detail)
			continue
		}
		group.Go(func() error {
			failure := forge.Failure{Commit: a.about.Commit, Check: c, WithLog: in.request.Logs}
			c.Failure = cut.failure(in.repository.Explain(ctx, failure))
			return nil
		})
	}
	_ = group.Wait() // no task fails
}
