package results

// These note that tests passed without judging the code. Each makes a run incomplete, unless it failed. A place
// is a file, perhaps with ":line", or else a test's name. It may be absolute, or "" if the runner does not tell.

// noteFocus notes a mark in the tests' own source, such as it.only, that keeps the other tests from running.
func (r *Run) noteFocus(place string) {
	r.markIncompleteWithHint(
		"a focus"+atPlace(place)+" keeps other tests from running",
		"remove the focus; to run only some tests, select them on the command line",
	)
}

// noteSnapshotWritten notes that the run made or replaced a snapshot, instead of comparing with one.
func (r *Run) noteSnapshotWritten(place string) {
	r.markIncompleteWithHint(
		"the run wrote its own snapshot"+atPlace(place)+", so that was not checked",
		"review the snapshot and commit it, and run the tests without the option that updates snapshots",
	)
}

func atPlace(place string) string {
	if place == "" {
		return ""
	}
	return " at " + place
}
