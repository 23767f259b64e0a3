package attest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/termtext"
)

// clockSkew is how far in the future a record may be dated and still count as recent.
const clockSkew = 5 * time.Minute

// Demands are what a verifier insists on. A zero field demands nothing.
type Demands struct {
	Verdicts []record.Verdict
	Probe    record.Probe
	Argv     []string
	Dir      string // relative to the checkout
	Repo     string
	Commit   record.Commit
	Tier     record.Tier // or a stronger one
	MaxAge   time.Duration
}

// Check returns every demand that v does not meet.
func (d Demands) Check(v Verified, now time.Time) error {
	var unmet []error
	demand := func(met bool, format string, args ...any) {
		if !met {
			unmet = append(unmet, fmt.Errorf(format, args...))
		}
	}
	r := v.Record
	// For a sequence, one of its steps may meet a demand about the command or the repository.
	parts := append([]*record.Record{r}, r.Steps...)

	demand(d.Verdicts == nil || slices.Contains(d.Verdicts, r.Verdict), "the verdict is %s, not %s", r.Verdict, d.Verdicts)
	demand(d.Probe == "" || r.Probe == d.Probe, "the probe is %s, not %s", r.Probe, d.Probe)
	demand(d.Argv == nil && d.Dir == "" || slices.ContainsFunc(parts, d.sameCommand), "the command was %s, not the one demanded", describe(r.Command))
	demand(d.Repo == "" || slices.ContainsFunc(parts, d.sameRepo), "it is not a CI query of %s", d.Repo)
	if v.Commit == "" {
		demand(d.Commit == "", "it vouches for no commit: the tree was not known to be clean")
	} else {
		demand(strings.HasPrefix(string(v.Commit), string(d.Commit)), "the commit is %s, not %s", v.Commit, d.Commit)
	}
	if d.Tier != "" {
		enough := record.Tiers[:slices.Index(record.Tiers, d.Tier)+1]
		weaker := func(run *record.Run) bool { return !slices.Contains(enough, run.Sandbox.Tier) }
		demand(len(r.AllRuns()) > 0 && !slices.ContainsFunc(r.AllRuns(), weaker), "it did not run in the %s tier or a stronger one", d.Tier)
	}
	if age := now.Sub(r.FinishedAt); d.MaxAge > 0 {
		demand(age <= d.MaxAge, "it is %s old, more than %s", age.Round(time.Second), d.MaxAge)
		demand(age >= -clockSkew, "it is dated in the future, %s", r.FinishedAt.Format(time.RFC3339))
	}
	return errors.Join(unmet...)
}

func (d Demands) sameCommand(r *record.Record) bool {
	c := r.Command
	return c != nil && (d.Argv == nil || slices.Equal(c.Argv, d.Argv)) && (d.Dir == "" || directory(c) == filepath.Clean(d.Dir))
}

func (d Demands) sameRepo(r *record.Record) bool {
	return r.CI != nil && strings.EqualFold(r.CI.Repository, d.Repo)
}

func directory(c *record.Command) string {
	return roots.Place{Dir: c.Cwd, Checkout: c.Checkout}.Relative()
}

func describe(c *record.Command) string {
	if c == nil {
		return "none or several"
	}
	return fmt.Sprintf("`%s` in %s", termtext.Command(c.Argv), termtext.Word(directory(c)))
}
