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
	CulpritFound    Reason = "culprit_found"
	// FlakyCulpritFound is written as CulpritFound, with the verdict flaky.
	FlakyCulpritFound Reason = "flaky_culprit_found"
	CauseFound        Reason = "cause_found"
	// FlakyCauseFound is likewise written as CauseFound.
	FlakyCauseFound Reason = "flaky_cause_found"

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
	TooFewTests         Reason = "too_few_tests"
	TestsLost           Reason = "tests_lost"
	NotReproduced       Reason = "not_reproduced"
	NoCulprit           Reason = "no_culprit"
	LimitExceeded       Reason = "limit_exceeded"
	UsageError          Reason = "usage_error"
	BaseNotRun          Reason = "base_not_run"
	TreeChanged         Reason = "tree_changed"
	TestsWeakened       Reason = "tests_weakened"
	TestsRedefined      Reason = "tests_redefined"
	NothingFixed        Reason = "nothing_fixed"
	ChangeUntested      Reason = "change_untested"
	MergeConflict       Reason = "merge_conflict"
	ServiceFailed       Reason = "service_failed"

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
	ForgeUnavailable   Reason = "forge_unavailable"
	TreeUnavailable    Reason = "tree_unavailable"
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
	BadTree         Reason = "bad_tree"
	BadSelection    Reason = "bad_selection"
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

// meanings lists the reasons that have each Meaning.
var meanings = map[Meaning][]Reason{
	{Acquired, Pass, ExitOK}:    {Passed},
	{Previewed, NotRun, ExitOK}: {DryRun},
	{Acquired, Fail, ExitFailed}: {
		TestsFailed, BuildFailed, CommandFailed, ChecksFailed, ChecksCancelled, CulpritFound, CauseFound,
	},
	{Acquired, Flaky, ExitFailed}:              {FlakyTests, FlakyCulpritFound, FlakyCauseFound},
	{Refused, NotRun, ExitInvalid}:             {ConfigInvalid, ConfigUnsafe, EvidenceInvalid, RepoFileInvalid},
	{TimedOut, Inconclusive, ExitInconclusive}: {Timeout},
	{Failed, Inconclusive, ExitInconclusive}:   {Interrupted, LimitExceeded, TreeChanged, ServiceFailed},
	{Acquired, Inconclusive, ExitInconclusive}: {
		NoTests, NoChecks, Incomplete, DependenciesMissing, TooFewTests, TestsLost, NotReproduced, NoCulprit,
		UsageError, BaseNotRun, TestsWeakened, TestsRedefined, NothingFixed, ChangeUntested, MergeConflict,
	},
	{Acquired, Inconclusive, ExitPending}: {Pending},
	{Unavailable, NotRun, ExitUnavailable}: {
		ProgramNotFound, SandboxUnavailable, LedgerUnavailable, UnknownCommit, NoAccess, BadToken, RateLimited,
		GitHubUnavailable, ForgeUnavailable, TreeUnavailable, DaemonUnavailable, HomeMismatch, StoreUnavailable,
		ClaimNotFound, NoSuchCandidate, NoTarget,
	},
	{Failed, NotRun, ExitUnavailable}:      {StartFailed, StatusLost, DaemonError, InternalError},
	{Unsupported, NotRun, ExitUnavailable}: {UnsupportedProbe},
	{Refused, NotRun, ExitRefused}: {
		PolicyRefused, CommandNotArgv, CommandTooLong, BadCommit, BadCwd, CwdOutsideRoots, BadReportPath, BadTree,
		BadSelection,
	},
}

// Meaning returns what follows from r. An unknown or empty reason is an internal error, never a pass.
func (r Reason) Meaning() Meaning {
	for meaning, reasons := range meanings {
		if slices.Contains(reasons, r) {
			return meaning
		}
	}
	return InternalError.Meaning()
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

// Plural counts things for a message.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
