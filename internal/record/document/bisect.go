package document

import (
	"time"

	"fornax-acquire-exec/internal/record"
)

// MaxCandidates is the number of commits, and of followed tests, that a Bisection lists.
const MaxCandidates = 100

// A Bisection is what a search for the first bad commit learnt.
type Bisection struct {
	Good record.Commit `json:"good,omitempty"`
	Bad  record.Commit `json:"bad,omitempty"`
	// Commits counts the commits after Good, up to and including Bad.
	Commits int `json:"commits,omitempty"`

	// Culprit, and what describes it, is absent unless one commit reached the confidence asked for.
	Culprit record.Commit `json:"culprit,omitempty"`
	Author  string        `json:"author,omitempty"`
	Date    time.Time     `json:"date,omitzero"`
	Subject string        `json:"subject,omitempty"`
	// Before counts the runs at commits older than the culprit. After counts those at it and later.
	Before *RunCounts `json:"before,omitempty"`
	After  *RunCounts `json:"after,omitempty"`

	// Confidence is the probability that the first bad commit is among the Candidates.
	Confidence float64 `json:"confidence"`
	Runs       int     `json:"runs"`
	// Candidates may be the first bad commit. They are listed from oldest to newest.
	Candidates          []record.Commit `json:"candidates"`
	CandidatesTruncated bool            `json:"candidates_truncated,omitempty"`

	// Followed names the tests whose failure made a run count as failed. Without it, the exit code did.
	Followed []record.Masked `json:"followed,omitempty"`
	// Tried lists each commit that was run, from oldest to newest.
	Tried []TriedCommit `json:"tried,omitempty"`
}

// RunCounts counts the runs that were evidence.
type RunCounts struct {
	Passes   int `json:"passes"`
	Failures int `json:"failures"`
}

// A TriedCommit is what the runs at one commit came to.
type TriedCommit struct {
	Commit record.Commit `json:"commit"`
	RunCounts
	// Skipped counts the runs that were no evidence, and Why explains the last of them.
	Skipped int    `json:"skipped,omitempty"`
	Why     string `json:"why,omitempty"`
}
