package attest

import (
	"errors"
	"fmt"
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// checkWeaknesses refuses weak evidence that no demand has admitted.
func (d Demands) checkWeaknesses(v Verified) error {
	r := v.Record
	var unmet []error
	// Each of these demands picks out the step that the verifier relies on.
	namesEvidence := d.Argv != nil || d.MinTests > 0 || d.aboutChange() || d.Repo != "" || d.Require != nil
	if rerun := passedByExitCode(r); rerun != nil && !namesEvidence {
		unmet = append(unmet, fmt.Errorf("no tests were counted, and any command can exit 0: "+
			"if this is the one that you meant, `%s` accepts it", termtext.Command(CommandFlags(rerun.Command))))
	}
	if d.Tier == "" && ranUnconfined(r) {
		unmet = append(unmet, errors.New("it ran with no sandbox, so its tests could have read the signing key: "+
			"`--tier process` accepts that"))
	}
	if d.Commit != "" && v.Commit != "" && everPassed(r) {
		unmet = append(unmet, CheckIgnored(r, d.Carry))
	}
	return errors.Join(unmet...)
}

// everPassed includes a flaky verdict, which a gate may accept in the place of a pass.
func everPassed(r *document.Record) bool {
	return r.Verdict == record.Pass || r.Verdict == record.Flaky
}

// passedByExitCode returns the first rerun whose exit code alone stands behind a record's pass, or nil.
func passedByExitCode(r *document.Record) *document.Record {
	uncounted := partsWith(r, func(part *document.Record) bool { return isRerun(part) && !counted(part) })
	if !everPassed(r) || len(uncounted) == 0 {
		return nil
	}
	return uncounted[0]
}

// weakestTier is the weakest tier in which the checkout's code ran, or empty if none did.
func weakestTier(r *document.Record) record.Tier {
	var tiers []record.Tier
	for _, run := range r.AllRuns() {
		tiers = append(tiers, run.Sandbox.Tier)
	}
	for _, part := range partsWith(r, isRerun) {
		// Prepare steps and other commits' runs record no tier, so it may have been any that was allowed.
		ranSomething := len(part.Prepared) > 0 || part.Comparison != nil || part.Bisect != nil
		if ranSomething && len(part.Runs) == 0 {
			tiers = append(tiers, part.Command.Tiers...)
		}
	}
	switch {
	case len(tiers) == 0:
		return ""
	case slices.ContainsFunc(tiers, func(tier record.Tier) bool { return !slices.Contains(record.Tiers, tier) }):
		return record.Process
	}
	return slices.MaxFunc(tiers, compareWeakness)
}

func compareWeakness(a, b record.Tier) int {
	return slices.Index(record.Tiers, a) - slices.Index(record.Tiers, b)
}

func ranUnconfined(r *document.Record) bool { return weakestTier(r) == record.Process }

// CommandFlags are the last words of a verify command that demands this very command.
func CommandFlags(command *document.Command) []string {
	var flags []string
	if dir := (fspath.Place{Dir: command.Cwd, Checkout: command.Checkout}).Relative(); dir != "." {
		flags = []string{"--dir", dir}
	}
	return slices.Concat(flags, []string{"--"}, command.Argv)
}

// AcceptingFlags returns the flags with which verify accepts a record, and demands its commit if it can.
// command is the one that must be named after them, or nil.
func AcceptingFlags(r *document.Record) (flags []string, command *document.Command) {
	if r.Verdict != record.Pass {
		flags = append(flags, "--verdict", string(r.Verdict))
	}
	ignored, complete := ignoredPaths(r)
	switch commit := r.ProvenCommit(); {
	case commit == "":
	case !everPassed(r):
		flags = append(flags, "--commit", string(commit))
	case complete:
		flags = slices.Concat(flags, []string{"--commit", string(commit)}, carryFlags(ignored))
	}
	if ranUnconfined(r) {
		flags = append(flags, "--tier", string(record.Process))
	}
	if rerun := passedByExitCode(r); rerun != nil {
		command = rerun.Command
	}
	return flags, command
}
