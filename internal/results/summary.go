package results

import "fornax-acquire-exec/internal/record"

// reconcile holds the results that a runner listed to the counts in its summary. What it did not list is counted
// without names. A list that has more than the summary is not that runner's alone.
func (r *Run) reconcile(runner record.Runner, listed, summary record.Counts) {
	r.noteRunner(runner)
	r.addUnnamed(record.CasePassed, summary.Passed-listed.Passed)
	r.addUnnamed(record.CaseFailed, summary.Failed-listed.Failed)
	r.addUnnamed(record.CaseSkipped, summary.Skipped-listed.Skipped)
	if listed.Passed > summary.Passed || listed.Failed > summary.Failed || listed.Skipped > summary.Skipped {
		r.markDisagreement(runner)
	}
}

func (r *Run) markDisagreement(runner record.Runner) {
	r.markIncomplete("the summary of " + string(runner) + " disagrees with the results that it listed")
}

func (r *Run) markCutOff(runner record.Runner) {
	r.noteRunner(runner)
	r.markIncomplete(string(runner) + " ended without its summary")
}

// noteStoppedEarly notes that a runner left tests unrun, as it may be told to after a failure.
func (r *Run) noteStoppedEarly(runner record.Runner) {
	r.whyNotRun = string(runner) + " stopped before it had run every test"
	r.markIncomplete(r.whyNotRun)
}

// startingWithDigit lists the start prefixes of a line that has a number after lead.
func startingWithDigit(lead string) []string {
	var prefixes []string
	for _, digit := range "0123456789" {
		prefixes = append(prefixes, lead+string(digit))
	}
	return prefixes
}

// gist is the line of a program's output that best says why it failed: the first with a place, or else the last.
func gist(output string) string {
	if at := placePattern().FindStringIndex(output); at != nil {
		return lineAt(output, at[0])
	}
	return lastLine(output)
}
