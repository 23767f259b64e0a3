package ci

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// An answer is what one poll found.
type answer struct {
	about  *document.CI // all but the checks
	checks []*forge.Check
	result record.Result
	// final is set when waiting cannot change the result.
	final bool
}

// An unread is a source that could not be read whole, and why.
type unread struct {
	source record.CISource
	fault  record.Result
}

func (a answer) green() bool { return a.result.Reason == record.Passed }

func (a answer) confirms(previous answer) bool {
	if !a.green() || !previous.green() {
		return false
	}
	return a.about.Commit == previous.about.Commit && len(counted(a.checks)) == len(counted(previous.checks))
}

// poll asks once. A pull request's head is asked for each time, since it may move.
func (in *inquiry) poll(ctx context.Context) answer {
	ctx, cancel := context.WithTimeout(ctx, in.request.Timeout)
	defer cancel()
	in.polls++
	about := in.About()
	about.Polls = in.polls
	cutShort := func(err error) answer {
		result := record.ResultOf(err)
		return answer{about: about, result: result, final: !mayPass(result)}
	}

	target := forge.Target{PullRequest: about.PullRequest}
	if target.PullRequest != 0 {
		head, pull, err := in.pullRequest(ctx)
		if err != nil {
			return cutShort(err)
		}
		target.TestMergeSHA = pull.TestMergeSHA
		about.Commit = head
		about.RequiredBy = slices.Compact(append(about.RequiredBy, pull.BaseBranch))
	}
	resolution, err := in.resolve(ctx, about.Commit)
	if err != nil {
		return cutShort(err)
	}
	about.Commit = record.Commit(resolution.SHA)
	about.AnsweredAs = resolution.AnsweredAs

	target.Commit = about.Commit
	listing := in.repository.Checks(ctx, target)
	var faults []unread
	for _, source := range about.Sources {
		if err := listing.Unread[source]; err != nil {
			faults = append(faults, unread{source, record.ResultOf(err)})
		}
	}
	nothingRead := len(faults) == len(about.Sources)
	requirements, ruleFaults := in.requirements(ctx, about.RequiredBy)
	faults = append(faults, ruleFaults...)
	for _, requirement := range requirements {
		about.Requirements = append(about.Requirements, requirement.Requirement)
	}
	for _, u := range faults {
		about.Unread = append(about.Unread, document.Unread{Source: u.source, Error: u.fault.Message})
	}

	demands := demands{named: about.Required, byBranch: requirements, ignored: about.Ignored}
	checks := classify(listing.Checks, demands)
	result, final := conclude(judge(checks, demands, faults), faults, nothingRead)
	return answer{about: about, checks: checks, result: result, final: final}
}

// conclude lets trouble with the forge stand in for a verdict that it made empty, and says if that is final.
func conclude(verdict record.Result, faults []unread, nothingRead bool) (result record.Result, final bool) {
	lasting := func(u unread) bool { return !mayPass(u.fault) }
	if verdict.Verdict() == record.Fail {
		// The rerun that supersedes the failure may be in what the next poll can read.
		return verdict, !slices.ContainsFunc(faults, func(u unread) bool { return !lasting(u) })
	}
	for _, u := range faults {
		if u.fault.Reason == record.RateLimited || u.fault.Reason == record.BadToken {
			return u.fault, lasting(u)
		}
	}
	if nothingRead && faults[0].fault.Reason != record.Incomplete {
		return faults[0].fault, lasting(faults[0])
	}
	return verdict, verdict.Reason == record.Incomplete && slices.ContainsFunc(faults, lasting)
}

// mayPass reports whether a fault could be gone at the next poll.
func mayPass(fault record.Result) bool {
	switch fault.Reason {
	case record.RateLimited, record.GitHubUnavailable, record.ForgeUnavailable:
		return true
	}
	return false
}

// pullRequest checks what comes back as if a stranger had typed it.
func (in *inquiry) pullRequest(ctx context.Context) (head record.Commit, pull forge.PullRequest, err error) {
	number := in.request.PullRequest
	pull, err = in.repository.PullRequest(ctx, number)
	if err != nil {
		fault := record.ResultOf(err)
		fault.Message = fmt.Sprintf("pull request %d: %s", number, fault.Message)
		return "", forge.PullRequest{}, fault
	}
	head, ok := in.request.parseCommit(pull.HeadSHA)
	if !ok {
		return "", forge.PullRequest{}, record.Because(record.BadCommit,
			"the head of pull request %d is not 7 to %d lower-case hex digits", number, in.request.maxDigits()).
			Try("use --commit")
	}
	return head, pull, nil
}

// resolve makes the commit a full SHA that the repository has.
func (in *inquiry) resolve(ctx context.Context, commit record.Commit) (forge.Resolution, error) {
	if known, ok := in.resolved[commit]; ok {
		return known, nil
	}
	resolution, err := in.repository.Resolve(ctx, commit)
	if err != nil {
		return forge.Resolution{}, err
	}
	full, ok := in.request.parseCommit(resolution.SHA)
	if !ok || !full.Full() {
		return forge.Resolution{}, in.client.Fault(fmt.Errorf("what it gave for %s is not a full SHA", commit))
	}
	if !strings.HasPrefix(string(full), string(commit)) {
		return forge.Resolution{}, record.Because(record.UnknownCommit,
			"%s is the name of a branch or tag there, which points at %s", commit, full).Try("give the whole SHA")
	}
	in.resolved[commit] = resolution
	return resolution, nil
}

// requirements lists what the branches demand, each requirement once.
func (in *inquiry) requirements(ctx context.Context, branches []string) ([]forge.Requirement, []unread) {
	var all []forge.Requirement
	var faults []unread
	listed := map[document.Requirement]bool{}
	for _, branch := range branches {
		required, err := in.requiredBy(ctx, branch)
		if err != nil {
			fault := record.ResultOf(err)
			fault.Message = fmt.Sprintf("branch %s: %s", branch, fault.Message)
			faults = append(faults, unread{record.BranchRules, fault})
		}
		for _, requirement := range required {
			if !listed[requirement.Requirement] {
				listed[requirement.Requirement] = true
				all = append(all, requirement)
			}
		}
	}
	return all, faults
}

func (in *inquiry) requiredBy(ctx context.Context, branch string) ([]forge.Requirement, error) {
	if known, ok := in.rules[branch]; ok {
		return known, nil
	}
	if err := forge.CheckBranchName(branch); err != nil {
		return nil, record.Because(record.Incomplete, "%v", err)
	}
	required, err := in.repository.Requirements(ctx, branch)
	if len(required) > maxRequirements {
		return nil, record.Because(record.Incomplete, "it is past the limit of %d required checks", maxRequirements)
	}
	if err != nil {
		return required, err
	}
	in.rules[branch] = required
	return required, nil
}
