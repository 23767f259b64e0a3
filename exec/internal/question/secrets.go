package question

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"fornax-acquire-exec/exec/internal/artifacts"
	"fornax-acquire-exec/exec/internal/secrets"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
)

// Gather gathers a question's facts, and meanwhile searches the checkout for secrets.
func (c *Checkout) Gather(ctx context.Context, q Question) (Gathered, error) {
	if dir := c.Terms.Request.ArtifactDir; dir != "" {
		if _, err := artifacts.Locate(dir, c.Terms.Place.Checkout); err != nil {
			return Gathered{}, err
		}
	}
	var found secrets.Found
	var searchErr error
	var searching sync.WaitGroup
	options := secrets.Options{
		Checkout: c.Terms.Place.Checkout,
		Allowed:  c.git.Readable(),
		Hidden:   c.Terms.Hidden,
		Home:     os.Getenv("HOME"),
	}
	searching.Go(func() { found, searchErr = secrets.Find(ctx, options) })
	gathered, err := q.Gather(ctx, c)
	searching.Wait()
	if err != nil {
		return Gathered{}, err
	}
	if searchErr != nil {
		return Gathered{}, searchErr
	}
	return gathered, c.keepSecrets(ctx, found)
}

// keepSecrets notes what is to be masked, and writes what runs are shown in the place of git's credentials.
func (c *Checkout) keepSecrets(ctx context.Context, found secrets.Found) (err error) {
	repository := c.repository
	open := sync.OnceValue(func() *git.Repository {
		if repository == nil {
			repository, _ = openRepository(ctx, c.git, c.scratch) // without one, every file's secrets are masked
		}
		return repository
	})
	defer func() {
		if repository != c.repository {
			repository.Close()
		}
	}()
	c.secrets, err = found.Values(ctx, open)
	if err != nil {
		return err
	}
	if err := c.writeStandIns(found.Cleaned(ctx, open)); err != nil {
		return record.Because(record.SandboxUnavailable, "git's credentials cannot be hidden: %v", err)
	}
	return c.embedRepositories(found.Repos)
}

func (c *Checkout) writeStandIns(cleaned map[string][]byte) error {
	for _, path := range slices.Sorted(maps.Keys(cleaned)) {
		standIn, err := c.dirs.WriteStandIn(path, cleaned[path])
		if err != nil {
			return err
		}
		c.dirs.StandIns = append(c.dirs.StandIns, standIn)
	}
	return nil
}

// maskEach is for what a run chose without printing it, such as the names of files and hosts.
func maskEach(redactor *redact.Redactor, texts []string) []string {
	masked := slices.Clone(texts)
	for i, text := range masked {
		masked[i] = redactor.String(text)
	}
	return masked
}
