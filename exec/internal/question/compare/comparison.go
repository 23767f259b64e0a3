package compare

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/change/roles"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/results"
)

// Options are the operator's say in a comparison.
type Options struct {
	// WithTests picks more files as tests.
	WithTests                 committree.Globs
	AllowLost, AllowRewritten []*regexp.Regexp
	// RedefinedNeedsPerson keeps a change that redefines a test from being a pass.
	RedefinedNeedsPerson bool
}

// A Comparison makes the runs that compare the two sides of a Change.
type Comparison struct {
	options Options
	terms   gate.Terms
	commits *question.Commits
	change  sorted
	// needs has what each tree calls for. What the runs tell of the files' roles does not change that,
	// since no runner's suite is a manifest or a makefile.
	needs struct{ here, writtenOut, base, sideTests, baseTests question.Needs }

	session *question.Session
	// trees are those that have been run.
	trees []*tree
	runs  sides
	// ahead are those that were begun in other lanes, and have not been asked for yet.
	ahead []runAhead
}

// New sorts the change's files, and adds the trees that may be run to the checkout's facts.
func New(checkout *question.Checkout, commits *question.Commits, change Change, options Options) (*Comparison, error) {
	c := &Comparison{options: options, terms: checkout.Terms, commits: commits, change: sorted{Change: change}}
	if change.InPlace {
		c.needs.here = checkout.ExamineWorktree()
	} else {
		c.needs.here = commits.Examine(change.Here.Files())
	}
	if change.Here != nil {
		c.needs.here = commits.MatchCarried(c.needs.here, cmp.Or(change.Base, change.Here).Files(), change.Here.Files())
	}
	if change.Err != nil {
		return c, nil
	}
	if len(options.WithTests) > 0 && change.Here.Count(options.WithTests) == 0 {
		return nil, record.Because(record.BadSelection, "--with-tests matches no file on this side").
			Try("a glob without a slash matches names at any depth; one with a slash starts at the checkout's top")
	}
	c.change = c.sort(nil)
	base := change.Base.Files()
	c.needs.base = commits.MatchCarried(commits.Examine(base), base, base)
	c.needs.writtenOut = commits.Examine(change.Here.Files())
	c.needs.sideTests = commits.Examine(c.change.baseWithSideTests().Files())
	c.needs.baseTests = commits.Examine(c.change.sideWithBaseTests().Files())
	return c, nil
}

// MaxRuns is how often Answer may start the command.
func (c *Comparison) MaxRuns() int {
	const trees, treesWithNewTests, treesThatMayStopEarly = 4, 2, 2
	return (trees+treesWithNewTests)*c.terms.Request.Repeat +
		treesThatMayStopEarly*maxResumes +
		trees*MostRunsToConfirm(agreeingRuns-1) +
		mostNarrowedRuns +
		mostRunsOfFooting
}

// Answer runs this side, and as many of the other three trees as can tell something.
func (c *Comparison) Answer(ctx context.Context, s *question.Session) question.Findings {
	c.session = s
	workspace := s.Worktree(c.needs.here)
	if !c.change.InPlace {
		workspace = c.commits.Workspace(s, c.change.Here, c.needs.here)
	}
	workspace.KeepArtifacts("here")
	ctx, cancel := context.WithCancel(ctx)
	defer c.awaitAll()
	defer cancel()
	c.startOthers(ctx)
	own := workspace.Test(ctx)
	findings := own.Findings()
	if len(own.Runs) == 0 && own.Result.Verdict() == record.NotRun {
		return findings
	}
	workspace.Quiet("this side, once more")
	c.runs.here = &tree{listing: c.change.Here, runner: workspace, Summary: own.Summary()}
	c.runOthers(ctx)

	findings.Comparison = c.describe()
	c.runs.rerunBase = c.commits.RerunLine(findings.Comparison.Base.Short())
	findings.Result = c.runs.verdict(findings.Comparison, c.options)
	if ctx.Err() != nil {
		findings.Result = record.ResultOf(context.Cause(ctx))
	}
	return findings
}

func (c *Comparison) runOthers(ctx context.Context) {
	runs := &c.runs
	if c.change.Err != nil {
		runs.base = &tree{Summary: question.NotRun(c.change.Err).Summary()}
		return
	}
	// The base is always run written out. For the mixed trees, the working tree may stand for its files.
	if !c.change.InPlace {
		c.trees = append(c.trees, runs.here)
	}
	runs.base = c.runBaseTests(ctx, c.change.Base, c.needs.base, baseName)
	if c.change.InPlace {
		c.trees = slices.Insert(c.trees, 0, runs.here)
	}
	c.change = c.sort(suitesOf(runs.here.Summary, runs.base.Summary))
	if !runs.here.WasRun() || !runs.baseWasRun() {
		return
	}

	baseTests, sideTests := c.change.sideWithBaseTests(), c.change.baseWithSideTests()
	testsChanged := len(c.change.testFiles()) > 0
	if testsChanged && !c.isBegun(baseTests) && !sideTests.SameFiles(baseTests) {
		c.startAhead(ctx, baseLane, sideTests, c.needs.sideTests, sideTestsName)
	}
	runs.baseTests = c.runBaseTests(ctx, baseTests, c.needs.baseTests, baseTestsName)
	runs.sideTests = runs.base
	if testsChanged {
		runs.sideTests = c.runSideTests(ctx, sideTests)
	}
	runs.harnessChanged = len(c.change.Harness) > 0
	runs.ignored = c.change.Ignored
	runs.sharedPorts = c.terms.Command.HostPorts
	runs.align()
	if runs.mayHideLoss() {
		runs.removed = c.change.removedTests()
	}
	if runs.obstacle() == "" {
		runs.resume(ctx)
		runs.confirm(ctx, agreeingRuns-c.terms.Request.Repeat)
		c.checkFooting(ctx)
	}
}

// runBaseTests runs a tree that has the base's test files. Only if the command names a file that just this side has
// does it get this side's new ones too.
func (c *Comparison) runBaseTests(
	ctx context.Context, listing *committree.Listing, needs question.Needs, name string,
) *tree {
	t := c.run(ctx, listing, needs, name)
	if t.Result.Reason == record.UsageError {
		return c.run(ctx, c.change.withNewTests(listing), needs, name+", with the new test files")
	}
	return t
}

func (c *Comparison) describe() *document.Comparison {
	described := c.runs.compare(c.options, c.session.Display.Redactor.String)
	described.Base = c.change.BaseCommit
	described.Carried = c.commits.Carried
	described.AllowLost = typed(c.options.AllowLost)
	described.AllowRewritten = typed(c.options.AllowRewritten)
	described.AtBase = recorded(c.runs.base.Summary)
	if c.change.Err != nil {
		return &described
	}
	described.Files = c.change.recorded()
	testsChanged := len(c.change.testFiles()) > 0
	if testsChanged || len(c.options.WithTests) > 0 {
		described.WithTests = &document.WithTests{Globs: c.options.WithTests.Typed(), Files: len(c.change.testFiles())}
	}
	if testsChanged && c.runs.baseTests != nil {
		described.WithTests.Result = recorded(c.runs.sideTests.Summary)
		described.WithTests.Narrowed = c.runs.sideTests.narrowed
		described.WithBaseTests = recorded(c.runs.baseTests.Summary)
	}
	return &described
}

func typed(patterns []*regexp.Regexp) []string {
	var texts []string
	for _, pattern := range patterns {
		texts = append(texts, pattern.String())
	}
	return texts
}

// Sorting has the roles of the changed files. After Answer, it has what the runs told of them too.
func (c *Comparison) Sorting() roles.Sorting { return c.change.Sorting }

// Here is this side's run, after Answer.
func (c *Comparison) Here() question.Summary { return c.runs.here.Summary }

// Variant returns a workspace of this side with some files replaced. The caller must discard it.
func (c *Comparison) Variant(lane int, contents map[string][]byte) *question.Workspace {
	return c.commits.WorkspaceIn(lane, c.session, c.change.Here.WithContents(contents), c.needs.here)
}

// AlreadyRun returns the confirmed run of this side's tests on the base's code, if a Variant would have its files.
func (c *Comparison) AlreadyRun(contents map[string][]byte) (question.Summary, bool) {
	known := c.runs.sideTests
	if known == nil || c.runs.obstacle() != "" || !known.listing.SameFiles(c.change.Here.WithContents(contents)) {
		return question.Summary{}, false
	}
	return known.Summary, true
}

// Aligned is a Runner whose tests get the identities that they have on this side.
func (c *Comparison) Aligned(runner Runner) Runner { return &tree{runner: runner, Summary: c.Here()} }

// Proofs are the failures that the base's code gives those tests which pass here.
func (c *Comparison) Proofs() []results.Outcome {
	if c.runs.sideTests == nil {
		return nil
	}
	here := c.runs.here.Statuses()
	return slices.DeleteFunc(slices.Clone(c.runs.sideTests.Tests), func(test results.Outcome) bool {
		return test.Status != record.CaseFailed || here[test.ID] != record.CasePassed
	})
}
