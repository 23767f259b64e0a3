package attempt

import (
	"context"
	"errors"
	"fmt"
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/git/githead"
	"fornax-acquire-exec/internal/record"
)

// Resolve names the commit of a revision, for a request that runs no command. HEAD is read from files where
// the repository's format allows that. All else takes git, and so process_spawn from gate 1.
func Resolve(ctx context.Context, c *config.Config, place fspath.Place, revision string) (record.Commit, error) {
	if revision == "HEAD" {
		commit, err := headFromFiles(c, place)
		if !errors.Is(err, githead.ErrNeedsGit) {
			return commit, err
		}
	}
	allowed, err := gate.AllowGit(c, environ.Parse(os.Environ()), place.Dir)
	if err != nil {
		return "", fmt.Errorf("only git can look that up: %w", err)
	}
	return question.Resolve(ctx, allowed, revision)
}

func headFromFiles(c *config.Config, place fspath.Place) (record.Commit, error) {
	repo, err := gitdir.Find(place.Checkout, c.Roots.Holds)
	if err != nil {
		return "", err
	}
	commit, _, err := githead.Read(repo)
	return commit, err
}
