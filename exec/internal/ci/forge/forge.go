// Package forge is what the verdict needs from any forge, in words that belong to none of them.
package forge

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Repository is one repository on one forge. It fetches and translates; it judges nothing.
// Whatever it returns is untrusted, and each of its errors holds a record.Result.
type Repository interface {
	// PullRequest names a pull request's head and base.
	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// Resolve says which commit the forge takes these hex digits for.
	Resolve(ctx context.Context, commit record.Commit) (Resolution, error)
	// Requirements lists the checks that a branch's rules demand. Beside an error, it may list some.
	Requirements(ctx context.Context, branch string) ([]Requirement, error)
	// Checks lists all that is attached to a commit.
	Checks(ctx context.Context, target Target) Listing
	// Explain says why one of those checks failed, as far as it can find out.
	Explain(ctx context.Context, failure Failure) document.CheckFailureDetail
}

// A PullRequest is a pull or merge request, as the forge describes it.
type PullRequest struct {
	HeadSHA    string
	BaseBranch string
	// TestMergeSHA is GitHub's trial merge of the head into the base, if there is one.
	TestMergeSHA string
}

// A Resolution is the forge's answer about a commit.
type Resolution struct {
	SHA string
	// AnsweredAs is the repository's present name, if the request was redirected.
	AnsweredAs string
}

// A Target is a full SHA, and the pull request whose head it is, if it was asked for as one.
type Target struct {
	Commit record.Commit
	// PullRequest is its number, or zero.
	PullRequest int
	// TestMergeSHA is that of the PullRequest.
	TestMergeSHA string
}

// A Failure asks why a check of a commit failed.
type Failure struct {
	Commit  record.Commit
	Check   *Check
	WithLog bool
}

// A Requirement is a check that a branch demands.
type Requirement struct {
	document.Requirement
	// Pattern is the compiled name of a document.RequiredPattern.
	Pattern *regexp.Regexp
}

// A Listing is the checks of a commit. A source that is in Unread may have given some of its own.
type Listing struct {
	Checks []*Check
	Unread map[record.CISource]error
}

// A Check is a document.Check with what it takes to tell a rerun from another job.
type Check struct {
	document.Check
	// ID is the forge's own.
	ID int64
	// Job is the same for the runs of one job on the same code. With the zero key, the check has no reruns.
	Job JobKey
	// Order is greater for the later of two runs of a Job.
	Order     int64
	Finished  bool
	Relevance Relevance
	// VetoOnly marks a run in a merge train that may be of an earlier head. It can stand in the
	// way of a pass, and its success meets no demand.
	VetoOnly bool

	// Run is the workflow run or pipeline that this job is part of, if it is known.
	Run *Check
	// Leftover marks a job from an earlier attempt of its Run.
	Leftover bool
	// WorkflowFile is the path of the file that a workflow run came from.
	WorkflowFile string

	// Two jobs of one name that overlap in time within one Suite are not a job and its rerun.
	Suite   int64
	Started time.Time
	Ended   time.Time

	// Known is the part of a failure's explanation that came with the list.
	Known document.CheckFailureDetail
}

// A JobKey identifies a job and the code that it ran on. It is short, however long the forge's names are.
type JobKey string

// NewJobKey makes a key from all that must be equal between a job and its rerun.
func NewJobKey(parts ...any) JobKey {
	return JobKey(record.Sum(fmt.Appendf(nil, "%#v", parts)))
}

// A Relevance is how much a check's result says about the commit's code.
type Relevance int

// The degrees of relevance.
const (
	// Direct is a run on this commit's code.
	Direct Relevance = iota
	// Indirect is a run that may or may not test it: its failure counts, and its success alone is no pass.
	Indirect
	// Unrelated is a run that is attached to the commit and was set off by something else.
	Unrelated
)
