package question

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/safedir"
	"fornax-acquire-exec/internal/git/subject"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// A Checkout is where the facts for one admitted request are gathered. It owns the attempt's scratch
// directory, and the caller must call Close.
type Checkout struct {
	Terms gate.Terms
	// Progress replaces the status line.
	Progress func(string)

	git          gate.Git
	scratch      *scratch.Space
	tidying      sync.WaitGroup
	repository   *git.Repository // nil until a question asks about commits
	carried      []string
	trees        []gate.TreeFacts
	workspaces   []*Workspace
	runsWorktree bool
	// stamps is nil unless the working tree is the subject.
	stamps *subject.Stamps
	// secrets are masked in what runs print, and dirs has what all runs share.
	secrets []string
	dirs    scratch.Dirs
}

// Open makes the scratch directory.
func Open(admitted gate.Admitted, progress func(string)) (*Checkout, error) {
	dir, err := newScratch(admitted.Git())
	if err != nil {
		return nil, err
	}
	c := &Checkout{Terms: admitted.Terms(), Progress: progress, git: admitted.Git(), scratch: dir}
	c.dirs.Scratch = dir.Path
	c.tidying.Go(dir.Sweep)
	return c, nil
}

// Close ends git, and removes all that the attempt's runs wrote.
func (c *Checkout) Close() {
	if c.repository != nil {
		c.repository.Close()
	}
	c.tidying.Wait()
	_ = c.scratch.Close() // what stays is swept by a later attempt
	for _, workspace := range c.workspaces {
		workspace.releaseKept()
	}
}

// Subject says which code the working tree holds. What cannot be told is left out, with a note.
func (c *Checkout) Subject(ctx context.Context) *record.Subject {
	c.Progress("reading the checkout")
	var found *record.Subject
	found, c.stamps = c.readWorktree(ctx)
	return found
}

func (c *Checkout) readWorktree(ctx context.Context) (*record.Subject, *subject.Stamps) {
	if c.repository != nil {
		return subject.OfWorktree(ctx, c.repository)
	}
	repository, err := openRepository(ctx, c.git, c.scratch)
	if err != nil {
		unnamed := &record.Subject{Source: record.FromWorktree, Note: record.ResultOf(err).Message}
		return unnamed, subject.Unversioned(ctx, c.Terms.Place.Checkout)
	}
	defer c.tidying.Go(repository.Close)
	return subject.OfWorktree(ctx, repository)
}

// Needs is what one tree's files call for.
type Needs struct {
	// variant is the index of its launches in the Plan.
	variant int
	// withheld are the steps that it needs and will not get, for want of a host or because of a hazard.
	withheld []prepare.Ended
	// mismatch, if not nil, says how the carried dependencies differ from those that it names.
	mismatch error
}

// ExamineWorktree adds the working tree to the facts.
func (c *Checkout) ExamineWorktree() Needs {
	c.runsWorktree = true
	return c.examine(c.worktree())
}

func (c *Checkout) worktree() prepare.Dir { return prepare.Dir(c.Terms.Place.Checkout) }

// RunsWorktree reports whether the working tree itself will be run, and not only trees that are written out.
func (c *Checkout) RunsWorktree() bool { return c.runsWorktree }

func (c *Checkout) examine(files fs.FS) Needs {
	dir := c.Terms.Place.Relative()
	tree := prepare.Tree{Files: files, Dir: dir}
	facts := gate.TreeFacts{
		Scripts:   toolchain.ReadScripts(c.Terms.Command.Argv, files, dir),
		NamesPnpm: tree.NamesPnpm(),
	}
	var needs Needs
	for i, launch := range c.Terms.Prepare {
		step := launch.Step
		if !tree.Needs(step) {
			continue
		}
		switch hazard := tree.Hazard(step); {
		case step.NeedsHost && len(step.AllHosts()) == 0:
			needs.withheld = append(needs.withheld, prepare.WithoutHosts(step, c.Terms.Grant.Name))
		case hazard != nil:
			needs.withheld = append(needs.withheld, prepare.Barred(step, hazard))
		default:
			facts.Steps = append(facts.Steps, i)
		}
	}
	isSame := func(known gate.TreeFacts) bool { return reflect.DeepEqual(known, facts) }
	needs.variant = slices.IndexFunc(c.trees, isSame)
	if needs.variant < 0 {
		needs.variant = len(c.trees)
		c.trees = append(c.trees, facts)
	}
	return needs
}

// Facts are all that a question has gathered, for the gates to make a Plan from.
func (c *Checkout) Facts(gathered Gathered) gate.Facts {
	facts := gate.Facts{
		Commit:          gathered.Subject.Commit,
		Base:            gathered.Base,
		Carried:         c.carried,
		Trees:           c.trees,
		MaxRuns:         gathered.MaxRuns,
		Narrows:         gathered.Narrows,
		Varies:          gathered.Varies,
		SafeDirectories: safedir.For(c.Terms.Place.Checkout, c.Terms.Command.Env),
		TrustedByMise:   trustedByMise(c.Terms.Place.Checkout),
	}
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
		facts.AccountHome = account.HomeDir
	}
	return facts
}

// Resolve names the commit of a revision, for a request that runs no command.
func Resolve(ctx context.Context, allowed gate.Git, revision string) (record.Commit, error) {
	dir, err := newScratch(allowed)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	repository, err := openRepository(ctx, allowed, dir)
	if err != nil {
		return "", err
	}
	defer repository.Close()
	commit, err := repository.Resolve(revision)
	if err != nil {
		return "", err
	}
	return commit.Hash.Recorded(), nil
}

func newScratch(allowed gate.Git) (*scratch.Space, error) {
	confinement := allowed.Confinement()
	_ = confinement.Home.MakeState() // it may be the only fit place; if it cannot be made, the ledger says so
	dir, err := scratch.New(confinement.Place, confinement.Home.State())
	if err != nil {
		return nil, record.Because(record.SandboxUnavailable, "%v", err).
			Try("set TMPDIR to a writable directory outside the checkout")
	}
	return dir, nil
}

func openRepository(ctx context.Context, allowed gate.Git, dir *scratch.Space) (*git.Repository, error) {
	private, err := os.MkdirTemp(dir.Path, "git-")
	if err != nil {
		return nil, record.Because(record.SandboxUnavailable, "%v", err)
	}
	return git.Open(ctx, git.Options{
		Checkout: allowed.Confinement().Place.Checkout,
		Allowed:  allowed.Readable(),
		Scratch:  private,
		Start:    rerun.NewGit(allowed, private).Start,
	})
}
