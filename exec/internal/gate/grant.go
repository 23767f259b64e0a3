package gate

import (
	"fornax-acquire-exec/exec/internal/gate/approvals"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/repofile"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// A grantedCommand is gate 2's yes to one argv in one place.
type grantedCommand struct {
	argv         []string
	place        fspath.Place
	grant        record.Grant
	permissions  grants.Permissions
	restrictions grants.Restrictions
	// repoSteps are the repository file's prepare commands, each admitted in its own right.
	repoSteps []grantedCommand
}

// Unapproved is the refusal of a repository's command that the operator may still approve.
type Unapproved struct {
	record.Result
	Argv     []string
	Approval approvals.Approval
}

func (u Unapproved) Unwrap() error { return u.Result }

// findGrant is gate 2.
func findGrant(c *config.Config, r Request) (grantedCommand, error) {
	if err := grants.CheckArgv(r.Argv); err != nil {
		return grantedCommand{}, err
	}
	place, err := locate(c, r)
	if err != nil {
		return grantedCommand{}, err
	}
	if r.RepoDir == "" {
		return admitByGrant(c, r.Argv, place)
	}
	file, err := repofile.Load(fspath.Place{Dir: fspath.Real(r.RepoDir), Checkout: place.Checkout})
	if err != nil {
		return grantedCommand{}, err
	}
	repo := repository{config: c, file: file, place: place, trustFlag: r.TrustFlag}
	return repo.admitWithSteps(r.Argv)
}

// locate finds where a command runs. A repository's command always has that whole repository as
// its checkout: with a .git of its own making, a step could pass the rest off as the trusted host.
func locate(c *config.Config, r Request) (fspath.Place, error) {
	place, err := c.Locate(r.Dir)
	if err != nil || r.RepoDir == "" {
		return place, err
	}
	origin, err := c.Locate(r.RepoDir)
	if err != nil {
		return fspath.Place{}, err
	}
	if !origin.Contains(place.Dir) {
		return fspath.Place{}, record.Because(record.CwdOutsideRoots,
			"%s is outside the repository's checkout", place.Dir)
	}
	return fspath.Place{Dir: place.Dir, Checkout: origin.Checkout}, nil
}

func admitByGrant(c *config.Config, argv []string, place fspath.Place) (grantedCommand, error) {
	grant, permissions, err := c.Grants.AdmitIn(argv, place, c.Roots)
	if err != nil {
		return grantedCommand{}, err
	}
	return grantedCommand{
		argv:         argv,
		place:        place,
		grant:        grant,
		permissions:  permissions,
		restrictions: c.Grants.Restrictions(argv),
	}, nil
}

// A repository is a checkout whose own file suggests what to run.
type repository struct {
	config    *config.Config
	file      *repofile.File
	place     fspath.Place
	trustFlag bool
}

func (r repository) admitWithSteps(argv []string) (grantedCommand, error) {
	command, err := r.admit(argv)
	if err != nil {
		return grantedCommand{}, err
	}
	if command.permissions.Observe != "" {
		return command, nil // an observe changes nothing, so nothing is prepared for it
	}
	for _, words := range r.file.Prepare {
		step, err := r.admit(words)
		if err != nil {
			return grantedCommand{}, err
		}
		// A step shares the command's checkout, and must not gain the real one by that.
		if command.permissions.WriteTree && !step.permissions.WriteTree {
			return grantedCommand{}, record.Because(record.PolicyRefused,
				"gate 2 (executor grants): the command has write_tree, "+
					"and the repository's prepare command `%s` has not", termtext.Command(words)).
				Try("give that command a rule with write_tree = true, or use copy_tree in place of write_tree")
		}
		command.repoSteps = append(command.repoSteps, step)
	}
	return command, nil
}

// admit tries the operator's grants, and then their trust in the repository, which gives no permissions.
func (r repository) admit(argv []string) (grantedCommand, error) {
	granted, refusal := admitByGrant(r.config, argv, r.place)
	if refusal == nil {
		return granted, nil
	}
	grant, err := r.trust(argv, record.ResultOf(refusal))
	if err != nil {
		return grantedCommand{}, err
	}
	restrictions := r.config.Grants.Restrictions(argv)
	return grantedCommand{argv: argv, place: r.place, grant: grant, restrictions: restrictions}, nil
}

func (r repository) trust(argv []string, refusal record.Result) (record.Grant, error) {
	approval := approvals.For(r.place.Checkout, argv)
	store := approvals.Store{Home: r.config.Home}
	switch {
	case r.config.RepoTrust == config.TrustNever:
		return record.Grant{}, refusal.Try(
			`set repo_trust = "ask" to approve a repository's commands one by one; or, %s`, refusal.Hint)
	case !r.file.Lists(argv):
		return record.Grant{}, refusal
	case store.Has(approval):
		return record.Grant{Kind: record.ByRepoApproval, Name: string(approval.ID)}, nil
	case r.config.RepoTrust == config.TrustFlag && r.trustFlag:
		return record.Grant{Kind: record.ByTrustFlag, Name: "--trust-repo-config"}, nil
	}
	refusal = refusal.Try("run it on a terminal to be asked for approval; or, %s", refusal.Hint)
	return record.Grant{}, Unapproved{Result: refusal, Argv: argv, Approval: approval}
}
