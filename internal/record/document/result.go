package document

import "fornax-acquire-exec/internal/record"

// Conclude sets the record's outcome, verdict, reason, message and hint.
func (r *Record) Conclude(result record.Result) {
	meaning := result.Reason.Meaning()
	r.Outcome = meaning.Outcome
	r.Verdict = meaning.Verdict
	r.Message = result.Message
	r.Hint = result.Hint
	switch result.Reason {
	case record.Passed:
		r.Reason = ""
	case record.FlakyCulpritFound:
		r.Reason = record.CulpritFound
	case record.FlakyCauseFound:
		r.Reason = record.CauseFound
	default:
		r.Reason = result.Reason
	}
}

// Result is the reverse of Conclude.
func (r *Record) Result() record.Result {
	result := record.Result{Reason: r.Reason, Message: r.Message, Hint: r.Hint}
	switch {
	case r.Verdict == record.Pass:
		result.Reason = record.Passed
	case r.Verdict == record.Flaky && r.Reason == record.CulpritFound:
		result.Reason = record.FlakyCulpritFound
	case r.Verdict == record.Flaky && r.Reason == record.CauseFound:
		result.Reason = record.FlakyCauseFound
	}
	return result
}

// ExitCode is the exit code of the command that made the record.
func (r *Record) ExitCode() int {
	exit := r.Result().Reason.Meaning().Exit
	unstored := !r.Recorded || r.Fornax != nil && r.Fornax.FailedStep != ""
	// A bad config can be the very reason why there is no ledger; it keeps its own code.
	if unstored && exit != record.ExitInvalid {
		return record.ExitUnavailable
	}
	return exit
}
