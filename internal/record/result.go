package record

import (
	"errors"
	"fmt"
	"slices"
)

// An Outcome says whether the probe got an answer.
type Outcome string

// Fornax's six outcomes, and ours for a dry run.
const (
	Acquired    Outcome = "acquired"
	Refused     Outcome = "refused"
	Unavailable Outcome = "unavailable"
	Failed      Outcome = "failed"
	Unsupported Outcome = "unsupported"
	TimedOut    Outcome = "timed_out"
	Previewed   Outcome = "previewed"
)

// A Verdict says what the answer was.
type Verdict string

// The verdicts.
const (
	Fail         Verdict = "fail"
	Flaky        Verdict = "flaky"
	NotRun       Verdict = "not_run"
	Inconclusive Verdict = "inconclusive"
	Pass         Verdict = "pass"
)

// Verdicts lists every Verdict, from worst to best.
var Verdicts = []Verdict{Fail, Flaky, NotRun, Inconclusive, Pass}

// Worse reports whether v is worse than other.
func (v Verdict) Worse(other Verdict) bool {
	return slices.Index(Verdicts, v) < slices.Index(Verdicts, other)
}

// A Reason is the stable code for how an attempt ended. It fixes the outcome, verdict and exit code.
type Reason string

// The reasons. docs/record.md explains each.
const (
	Passed Reason = "passed" // never written: a record of a pass has no reason
	DryRun Reason = "dry_run"

	TestsFailed     Reason = "tests_failed"
	BuildFailed     Reason = "build_failed"
	CommandFailed   Reason = "command_failed"
	FlakyTests      Reason = "flaky_tests"
	ChecksFailed    Reason = "checks_failed"
	ChecksCancelled Reason = "checks_cancelled"

	ConfigInvalid   Reason = "config_invalid"
	ConfigUnsafe    Reason = "config_unsafe"
	EvidenceInvalid Reason = "evidence_invalid"
	RepoFileInvalid Reason = "repo_file_invalid"

	Timeout             Reason = "timeout"
	Interrupted         Reason = "interrupted"
	NoTests             Reason = "no_tests"
	NoChecks            Reason = "no_checks"
	Incomplete          Reason = "incomplete"
	DependenciesMissing Reason = "dependencies_missing"
	Pending             Reason = "pending"

	ProgramNotFound    Reason = "program_not_found"
	StartFailed        Reason = "start_failed"
	StatusLost         Reason = "status_lost"
	SandboxUnavailable Reason = "sandbox_unavailable"
	LedgerUnavailable  Reason = "ledger_unavailable"
	UnknownCommit      Reason = "unknown_commit"
	NoAccess           Reason = "no_access"
	BadToken           Reason = "bad_token"
	RateLimited        Reason = "rate_limited"
	GitHubUnavailable  Reason = "github_unavailable"
	DaemonUnavailable  Reason = "daemon_unavailable"
	DaemonError        Reason = "daemon_error"
	HomeMismatch       Reason = "home_mismatch"
	StoreUnavailable   Reason = "store_unavailable"
	ClaimNotFound      Reason = "claim_not_found"
	NoSuchCandidate    Reason = "no_such_candidate"
	NoTarget           Reason = "no_target"
	UnsupportedProbe   Reason = "unsupported_probe"
	InternalError      Reason = "internal_error"

	PolicyRefused   Reason = "policy_refused"
	CommandNotArgv  Reason = "command_not_argv"
	CommandTooLong  Reason = "command_too_long"
	BadCommit       Reason = "bad_commit"
	BadCwd          Reason = "bad_cwd"
	CwdOutsideRoots Reason = "cwd_outside_roots"
	BadReportPath   Reason = "bad_report_path"
)

// The exit codes.
const (
	ExitOK           = 0
	ExitFailed       = 1
	ExitInvalid      = 2
	ExitInconclusive = 3
	ExitUnavailable  = 4
	ExitRefused      = 5
	ExitPending      = 8
)

// A Meaning is what follows from a Reason.
type Meaning struct {
	Outcome Outcome
	Verdict Verdict
	Exit    int
}

var meanings = map[Reason]Meaning{}

func init() {
	for meaning, reasons := range map[Meaning][]Reason{
		{Acquired, Pass, ExitOK}:                   {Passed},
		{Previewed, NotRun, ExitOK}:                {DryRun},
		{Acquired, Fail, ExitFailed}:               {TestsFailed, BuildFailed, CommandFailed, ChecksFailed, ChecksCancelled},
		{Acquired, Flaky, ExitFailed}:              {FlakyTests},
		{Refused, NotRun, ExitInvalid}:             {ConfigInvalid, ConfigUnsafe, EvidenceInvalid, RepoFileInvalid},
		{TimedOut, Inconclusive, ExitInconclusive}: {Timeout},
		{Failed, Inconclusive, ExitInconclusive}:   {Interrupted},
		{Acquired, Inconclusive, ExitInconclusive}: {NoTests, NoChecks, Incomplete, DependenciesMissing},
		{Acquired, Inconclusive, ExitPending}:      {Pending},
		{Unavailable, NotRun, ExitUnavailable}: {
			ProgramNotFound, SandboxUnavailable, LedgerUnavailable, UnknownCommit, NoAccess, BadToken, RateLimited,
			GitHubUnavailable, DaemonUnavailable, HomeMismatch, StoreUnavailable, ClaimNotFound, NoSuchCandidate, NoTarget,
		},
		{Failed, NotRun, ExitUnavailable}:      {StartFailed, StatusLost, DaemonError, InternalError},
		{Unsupported, NotRun, ExitUnavailable}: {UnsupportedProbe},
		{Refused, NotRun, ExitRefused}: {
			PolicyRefused, CommandNotArgv, CommandTooLong, BadCommit, BadCwd, CwdOutsideRoots, BadReportPath,
		},
	} {
		for _, reason := range reasons {
			meanings[reason] = meaning
		}
	}
}

// Meaning returns what follows from r. An unknown or empty reason is an internal error, never a pass.
func (r Reason) Meaning() Meaning {
	if meaning, ok := meanings[r]; ok {
		return meaning
	}
	return meanings[InternalError]
}

// A Result is how an attempt, or a part of it, ended. One that cuts the attempt short travels as an error.
type Result struct {
	Reason  Reason
	Message string
	Hint    string
}

func (r Result) Error() string { return r.Message }

// Because returns a Result with a formatted message.
func Because(reason Reason, format string, args ...any) Result {
	return Result{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Try returns r with a hint.
func (r Result) Try(format string, args ...any) Result {
	r.Hint = fmt.Sprintf(format, args...)
	return r
}

// Verdict is the verdict that follows from r.
func (r Result) Verdict() Verdict { return r.Reason.Meaning().Verdict }

// ResultOf returns the Result inside err, or else an internal error.
func ResultOf(err error) Result {
	if result, ok := errors.AsType[Result](err); ok {
		return result
	}
	return Because(InternalError, "%v", err)
}

// Conclude sets the record's outcome, verdict, reason, message and hint.
func (r *Record) Conclude(result Result) {
	meaning := result.Reason.Meaning()
	r.Outcome, r.Verdict, r.Reason, r.Message, r.Hint = meaning.Outcome, meaning.Verdict, result.Reason, result.Message, result.Hint
	if r.Verdict == Pass {
		r.Reason = ""
	}
}

// Result is the reverse of Conclude.
func (r *Record) Result() Result {
	if r.Verdict == Pass {
		return Result{Passed, r.Message, r.Hint}
	}
	return Result{r.Reason, r.Message, r.Hint}
}

// ExitCode is the exit code of the command that made the record.
func (r *Record) ExitCode() int {
	exit := r.Result().Reason.Meaning().Exit
	unstored := !r.Recorded || r.Fornax != nil && r.Fornax.FailedStep != ""
	// A bad config can be the very reason why there is no ledger; it keeps its own code.
	if unstored && exit != ExitInvalid {
		return ExitUnavailable
	}
	return exit
}

// Plural counts things for a message.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
