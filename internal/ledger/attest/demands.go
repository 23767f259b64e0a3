package attest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// clockSkew is how far in the future a record may be dated and still count as recent.
const clockSkew = 5 * time.Minute

// Demands are what a verifier insists on. Weak evidence is refused unless they admit it: a pass on an
// exit code by Argv, a run with no sandbox by Tier, and ignored files beside a Commit by Carry.
type Demands struct {
	Verdicts []record.Verdict
	Probe    record.Probe
	Commit   record.Commit
	Nonce    record.Nonce
	MaxAge   time.Duration

	// Every run must meet these.
	Tier   record.Tier // or a stronger one
	Source record.TreeSource
	// Carry names the paths that may have come from the working tree, in spite of Commit or Source.
	Carry []string

	// One rerun must meet all of these. In a sequence, any one step may be that rerun.
	Argv []string
	// Dir is relative to the checkout. With Argv, an empty Dir is the checkout's root.
	Dir      string
	MinTests int
	Against  record.Commit
	// NoneLost refuses a comparison that lost or weakened tests, even those that its maker allowed.
	NoneLost bool
	Expect   []document.Expectation

	// One CI query must meet both of these.
	Repo    string
	Require []string
}

// Check returns every demand that v does not meet.
func (d Demands) Check(v Verified, now time.Time) error {
	r := v.Record
	return errors.Join(
		d.checkVerdict(r),
		d.checkProbe(r),
		d.checkRerun(r),
		d.checkQuery(r),
		d.checkCommit(v),
		d.checkSource(r),
		d.checkTier(r),
		d.checkFreshness(r, now),
		d.checkWeaknesses(v),
	)
}

func (d Demands) checkVerdict(r *document.Record) error {
	if d.Verdicts != nil && !slices.Contains(d.Verdicts, r.Verdict) {
		return fmt.Errorf("the verdict is %s, not %s", r.Verdict, d.Verdicts)
	}
	return nil
}

func (d Demands) checkProbe(r *document.Record) error {
	if d.Probe != "" && r.Probe != d.Probe {
		return fmt.Errorf("the probe is %s, not %s", r.Probe, d.Probe)
	}
	return nil
}

func (d Demands) checkCommit(v Verified) error {
	switch proven := v.Commit; {
	case d.Commit == "":
		return nil
	case v.Record.Subject.Combined():
		return fmt.Errorf("it vouches for no commit: it ran a %s, and the commit alone may fail",
			v.Record.Subject.Source)
	case proven == "":
		return errors.New("it vouches for no commit: the tree was not known to be clean")
	case !strings.HasPrefix(string(proven), string(d.Commit)):
		return fmt.Errorf("the commit is %s, not %s", proven, d.Commit)
	}
	return nil
}

// checkFreshness is about whether the record answers this request, and not an earlier one.
func (d Demands) checkFreshness(r *document.Record, now time.Time) error {
	age := now.Sub(r.FinishedAt)
	switch {
	case d.Nonce != "" && r.Nonce == "":
		return errors.New("it has no nonce, so it may answer an earlier request")
	case d.Nonce != "" && r.Nonce != d.Nonce:
		return fmt.Errorf("its nonce is %s, so it answers another request", termtext.Word(string(r.Nonce)))
	case d.MaxAge > 0 && age > d.MaxAge:
		return fmt.Errorf("it is %s old, more than %s", age.Round(time.Second), d.MaxAge)
	case d.MaxAge > 0 && age < -clockSkew:
		return fmt.Errorf("it is dated in the future, %s", r.FinishedAt.Format(time.RFC3339))
	}
	return nil
}

func (d Demands) checkTier(r *document.Record) error {
	if d.Tier == "" {
		return nil
	}
	if tier := weakestTier(r); tier == "" || compareWeakness(tier, d.Tier) > 0 {
		return fmt.Errorf("it did not run in the %s tier or a stronger one", d.Tier)
	}
	return nil
}

func (d Demands) checkSource(r *document.Record) error {
	if d.Source == "" {
		return nil
	}
	reruns := partsWith(r, isRerun)
	if len(reruns) == 0 {
		return errors.New("it ran no command, so it has no source")
	}
	for _, rerun := range reruns {
		if rerun.Subject == nil {
			return errors.New("it does not say what code it ran")
		}
		if source := cmp.Or(rerun.Subject.Source, record.FromWorktree); source != d.Source {
			return fmt.Errorf("the code's source was the %s, not the %s", source, d.Source)
		}
		lacking := slices.DeleteFunc(notAdmitted(rerun.Subject.Carried, d.Carry), d.admitsAsAWorkspaces)
		if flags := carryFlags(lacking); flags != nil {
			return fmt.Errorf("it carried paths from the working tree: `%s` accepts that", termtext.Command(flags))
		}
	}
	return nil
}

// admitsAsAWorkspaces reports whether name is a node_modules that is carried with an admitted one further up.
func (d Demands) admitsAsAWorkspaces(name string) bool {
	const nodeModules = "node_modules"
	return path.Base(name) == nodeModules && slices.ContainsFunc(d.Carry, func(admitted string) bool {
		top, isNodeModules := strings.CutSuffix("/"+path.Clean(admitted), "/"+nodeModules)
		return isNodeModules && strings.HasPrefix("/"+name, top+"/")
	})
}

func (d Demands) checkRerun(r *document.Record) error {
	if d.Argv == nil && d.Dir == "" && d.MinTests == 0 && !d.aboutChange() {
		return nil
	}
	reruns := partsWith(r, isRerun)
	if len(reruns) == 0 {
		return errors.New("it ran no command")
	}
	// If some steps ran the very command, what is wrong with them is what the user needs to hear.
	if same := partsWith(r, d.sameArgv); len(same) > 0 {
		reruns = same
	}
	return anyMeets(reruns, func(rerun *document.Record) error {
		return errors.Join(d.checkCommand(rerun), d.checkMinTests(rerun), d.checkChange(rerun))
	})
}

func (d Demands) sameArgv(r *document.Record) bool {
	return isRerun(r) && (d.Argv == nil || slices.Equal(r.Command.Argv, d.Argv))
}

func (d Demands) checkCommand(r *document.Record) error {
	if d.Argv == nil && d.Dir == "" {
		return nil
	}
	dir := fspath.Place{Dir: r.Command.Cwd, Checkout: r.Command.Checkout}.Relative()
	switch demanded := filepath.Clean(d.Dir); {
	case !d.sameArgv(r):
		return fmt.Errorf("the command was `%s` in %s, not the one demanded",
			termtext.Command(r.Command.Argv), termtext.Word(dir))
	case dir != demanded:
		return fmt.Errorf("the command ran in %s, not %s: `--dir %s` would match",
			describeDir(dir), describeDir(demanded), termtext.Word(dir))
	case d.Argv != nil && r.Narrowed():
		chosen := record.Plural(len(r.Command.Only), "test")
		return fmt.Errorf("it ran only %s of the command, chosen by --failed", chosen)
	}
	return nil
}

func describeDir(dir string) string {
	if dir == "." {
		return "the checkout's root"
	}
	return termtext.Word(dir)
}

func (d Demands) checkMinTests(r *document.Record) error {
	switch {
	case d.MinTests == 0:
		return nil
	case !counted(r):
		return fmt.Errorf("no tests were counted, and at least %d must pass", d.MinTests)
	case r.Tests.Passed < d.MinTests:
		return fmt.Errorf("%s passed, fewer than %d", record.Plural(r.Tests.Passed, "test"), d.MinTests)
	}
	return nil
}

func (d Demands) checkQuery(r *document.Record) error {
	if d.Repo == "" && d.Require == nil {
		return nil
	}
	queries := partsWith(r, func(part *document.Record) bool {
		return part.CI != nil && (d.Repo == "" || strings.EqualFold(part.CI.Repository, d.Repo))
	})
	if len(queries) == 0 {
		return fmt.Errorf("it is not a CI query of %s", cmp.Or(d.Repo, "any repository"))
	}
	return anyMeets(queries, func(query *document.Record) error {
		var unmet []error
		for _, name := range d.Require {
			if !query.CI.Succeeded(name) {
				unmet = append(unmet,
					fmt.Errorf("the check %s was missing, ignored, skipped or not a success", termtext.Word(name)))
			}
		}
		return errors.Join(unmet...)
	})
}

func isRerun(r *document.Record) bool { return r.Command != nil }

// partsWith selects among a record and its steps.
func partsWith(r *document.Record, wanted func(*document.Record) bool) []*document.Record {
	return slices.DeleteFunc(r.Parts(), func(part *document.Record) bool { return !wanted(part) })
}

// anyMeets returns nil if check accepts one of the parts, and otherwise what is wrong with each.
func anyMeets(parts []*document.Record, check func(*document.Record) error) error {
	var unmet []error
	for _, part := range parts {
		err := check(part)
		if err == nil {
			return nil
		}
		unmet = append(unmet, err)
	}
	return errors.Join(unmet...)
}
