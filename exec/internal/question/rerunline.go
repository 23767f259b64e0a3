package question

import (
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/termtext"
)

// RerunLine is the command line that runs the same command on one commit, with the same carried paths.
func (c *Commits) RerunLine(revision string) string {
	terms := c.checkout.Terms
	words := []string{"fornax-acquire-exec", "rerun", "--cwd", terms.Place.Dir, "--at", revision}
	for _, path := range c.Carried {
		typed, _ := filepath.Rel(terms.Place.Relative(), path) // both start at the checkout's top
		words = append(words, "--carry", typed)
	}
	return termtext.Command(slices.Concat(words, []string{"--"}, terms.Request.Argv))
}
