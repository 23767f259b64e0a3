package attest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func sequence(steps ...*document.Record) *document.Record {
	return &document.Record{Schema: document.Schema, Probe: record.Sequence, Verdict: record.Pass, Steps: steps}
}

func query(repository string, checks ...document.Check) *document.Record {
	return &document.Record{
		Probe:   record.QueryCIStatus,
		Verdict: record.Pass,
		CI:      &document.CI{Repository: repository, Commit: headSHA, Checks: checks},
	}
}

func compared(r *document.Record) {
	r.Comparison = &document.Comparison{Base: baseSHA, Counts: &document.ChangeCounts{}}
	r.Comparison.AtBase = &document.BaseResult{Verdict: record.Pass}
}

func ignores(paths ...string) func(*document.Record) {
	return func(r *document.Record) {
		r.Subject.IgnoredFiles = new(true)
		r.Subject.Ignored = append([]string{}, paths...)
	}
}

func TestDemands(t *testing.T) {
	var (
		makeTest = []string{"make", "test"}
		green    = document.Check{Name: "test", State: document.CheckSuccess}
		ignored  = document.Check{Name: "test", State: document.CheckFailure, Ignored: true}

		inDocs    = func(r *document.Record) { r.Command.Cwd = "/src/api/my docs" }
		lints     = func(r *document.Record) { r.Command.Argv = []string{"make", "lint"} }
		uncounted = func(r *document.Record) { r.Tests = nil }
		byExit    = func(r *document.Record) { r.Basis = record.BasisExitCode }
		released  = func(r *document.Record) { r.Basis = "" }
		onlyA     = func(r *document.Record) { r.Command.Only = []record.Masked{"a"} }
		atCommit  = func(r *document.Record) { r.Subject.Source = record.FromCommit }
		carries   = func(r *document.Record) { r.Subject.Carried = []string{"node_modules"} }
		dirty     = func(r *document.Record) { r.Subject.Dirty = new(true) }
		noSubject = func(r *document.Record) { r.Subject = nil }
		noBase    = func(r *document.Record) {
			r.Comparison = &document.Comparison{Base: baseSHA, Inconclusive: "broke"}
		}
		allowsOne = func(r *document.Record) { r.Comparison.Counts.AllowedLost = 1 }
		baseCrash = func(r *document.Record) { r.Comparison.AtBase = &document.BaseResult{Partial: true} }
		withNonce = func(r *document.Record) { r.Nonce = "n1" }
		dayOld    = func(r *document.Record) { r.FinishedAt = now.Add(-24 * time.Hour) }
		tomorrow  = func(r *document.Record) { r.FinishedAt = now.Add(24 * time.Hour) }

		unconfined   = func(r *document.Record) { r.Runs[0].Sandbox.Tier = record.Process }
		flaky        = func(r *document.Record) { r.Verdict = record.Flaky }
		onlyPrepared = func(r *document.Record) {
			r.Verdict = record.Inconclusive
			r.Command.Tiers = []record.Tier{record.Process}
			r.Prepared = []document.Prepared{{}}
			r.Runs = nil
		}
		unlisted = func(r *document.Record) { r.Subject.IgnoredFiles = new(true) }
		unknown  = func(r *document.Record) { r.Subject.IgnoredFiles = nil }
		cut      = func(r *document.Record) { r.Subject.IgnoredTruncated = true }

		fromCommit = Demands{Source: record.FromCommit}
		atHead     = func(carry ...string) Demands { return Demands{Commit: headSHA, Carry: carry} }
	)
	for _, c := range []struct {
		name    string
		demands Demands
		record  *document.Record
		// unmet is part of the refusal, or empty if there must be none.
		unmet string
	}{
		{"nothing", Demands{}, passing(bFails), ""},
		{"verdict", Demands{Verdicts: []record.Verdict{record.Pass}}, passing(bFails), "the verdict is fail"},
		{"probe", Demands{Probe: record.QueryCIStatus}, passing(), "the probe is rerun_test"},

		{"command", Demands{Argv: makeTest}, passing(), ""},
		{"other command", Demands{Argv: makeTest}, passing(lints), "`make lint`"},
		{"no command", Demands{Argv: makeTest}, query("acme/api"), "it ran no command"},
		{"command elsewhere", Demands{Argv: makeTest}, passing(inDocs), "`--dir 'my docs'` would match"},
		{"command in its dir", Demands{Argv: makeTest, Dir: "./my docs/"}, passing(inDocs), ""},
		{"command at the root", Demands{Argv: makeTest, Dir: "my docs"}, passing(), "`--dir .` would match"},
		{"any directory", Demands{MinTests: 1}, passing(inDocs), ""},
		{"step", Demands{Argv: makeTest}, sequence(passing(lints), passing()), ""},
		{"step elsewhere", Demands{Argv: makeTest}, sequence(passing(lints), passing(inDocs)), "would match"},
		{"narrowed", Demands{Argv: makeTest}, passing(onlyA), "only 1 test of the command"},

		{"enough tests", Demands{MinTests: 2}, passing(), ""},
		{"released counts", Demands{MinTests: 2}, passing(released), ""},
		{"too few", Demands{MinTests: 3}, passing(), "2 tests passed, fewer than 3"},
		{"failed ones", Demands{MinTests: 2}, passing(bFails), "1 test passed"},
		{"uncounted", Demands{MinTests: 1}, passing(uncounted), "no tests were counted"},
		{"exit code", Demands{MinTests: 1}, passing(byExit), "no tests were counted"},
		{"tests of CI", Demands{MinTests: 1}, query("acme/api"), "it ran no command"},
		{
			"another step's tests", Demands{Argv: makeTest, MinTests: 1},
			sequence(passing(lints), passing(uncounted)), "no tests were counted",
		},

		{"commit", Demands{Commit: headSHA[:7]}, passing(), ""},
		{"other commit", Demands{Commit: baseSHA}, passing(), "the commit is 9fceb02"},
		{"dirty", Demands{Commit: headSHA}, passing(dirty), "vouches for no commit"},

		{"source", fromCommit, passing(atCommit), ""},
		{"worktree", fromCommit, passing(), "source was the worktree"},
		{"released source", Demands{Source: record.FromWorktree}, passing(), ""},
		{"no subject", fromCommit, passing(noSubject), "does not say what code"},
		{"source of CI", fromCommit, query("acme/api"), "no source"},
		{"one step's source", fromCommit, sequence(passing(atCommit), passing()), "source was the worktree"},
		{"carried", fromCommit, passing(atCommit, carries), "`--carry node_modules` accepts"},
		{
			"carried with leave", Demands{Source: record.FromCommit, Carry: []string{"node_modules/"}},
			passing(atCommit, carries), "",
		},

		{"against", Demands{Against: baseSHA[:7], NoneLost: true}, passing(compared), ""},
		{"no comparison", Demands{Against: baseSHA}, passing(), "no comparison"},
		{"other base", Demands{Against: headSHA}, passing(compared), "compared with 1111111"},
		{"base not run", Demands{Against: baseSHA}, passing(noBase), "could not be compared"},
		{"narrowed comparison", Demands{Against: baseSHA}, passing(compared, onlyA), "only the tests"},
		{"rename", Demands{Against: baseSHA}, passing(compared, allowsOne), ""},
		{"none lost", Demands{Against: baseSHA, NoneLost: true}, passing(compared, allowsOne), "it lost 1 test"},
		{"unseen loss", Demands{Against: baseSHA, NoneLost: true}, passing(compared, baseCrash), "would not show"},

		{"repository", Demands{Repo: "Acme/Backend/API"}, query("acme/backend/api"), ""},
		{"group's tail", Demands{Repo: "backend/api"}, query("acme/backend/api"), "not a CI query of backend/api"},
		{"required", Demands{Require: []string{"test"}}, query("acme/api", green), ""},
		{"ignored", Demands{Require: []string{"test"}}, query("acme/api", green, ignored), "the check test was"},
		{"missing", Demands{Require: []string{"test", "lint"}}, query("acme/api", green), "the check lint was"},
		{"check of a rerun", Demands{Require: []string{"test"}}, passing(), "not a CI query"},
		{
			"another repository's check", Demands{Repo: "acme/api", Require: []string{"test"}},
			sequence(query("acme/web", green), query("acme/api")), "the check test was",
		},

		{"tier", Demands{Tier: record.Process}, passing(), ""},
		{"weak tier", Demands{Tier: record.Namespaces}, passing(), "namespaces tier"},
		{"no tier", Demands{Tier: record.Process}, query("acme/api"), "process tier"},

		{"exit code unnamed", Demands{}, passing(byExit), "`-- make test` accepts"},
		{"exit code elsewhere", Demands{}, passing(byExit, inDocs), "`--dir 'my docs' -- make test` accepts"},
		{"exit code named", Demands{Argv: makeTest}, passing(byExit), ""},
		{"exit code, any verdict", Demands{Verdicts: record.Verdicts}, passing(byExit), "-- make test"},
		{"flaky exit code", Demands{}, passing(byExit, flaky), "-- make test"},
		{"failing exit code", Demands{}, passing(byExit, bFails), ""},
		{"released exit code", Demands{}, passing(released, uncounted), "-- make test"},
		{"released tests", Demands{}, passing(released), ""},
		{"a step's exit code", Demands{}, sequence(passing(), passing(lints, byExit)), "`-- make lint`"},
		{"the step with tests", Demands{MinTests: 1}, sequence(passing(), passing(lints, byExit)), ""},

		{"no sandbox", Demands{}, passing(unconfined), "`--tier process` accepts"},
		{"no sandbox admitted", Demands{Tier: record.Process}, passing(unconfined), ""},
		{"no sandbox, failed", Demands{}, passing(unconfined, bFails), "--tier process"},
		{"no sandbox in a step", Demands{}, sequence(passing(), passing(unconfined)), "--tier process"},
		{"no sandbox to prepare", Demands{}, passing(onlyPrepared), "--tier process"},
		{"prepare admitted", Demands{Tier: record.Process}, passing(onlyPrepared), ""},

		{"ignored file", atHead(), passing(ignores("a", "$(b)")), "`--carry '$(b)' --carry a` accepts"},
		{"ignored, no commit demanded", Demands{}, passing(ignores("a")), ""},
		{"only caches", atHead(), passing(ignores()), ""},
		{"ignored admitted", atHead("./a/", "b"), passing(ignores("a/x", "b")), ""},
		{"a longer name", atHead("a"), passing(ignores("ab")), "--carry ab"},
		{"a part admitted", atHead("a/x"), passing(ignores("a")), "`--carry a`"},
		{"ignored in a step", atHead(), sequence(passing(), passing(ignores("a"))), "--carry a"},
		{"ignored and carried", atHead(), passing(atCommit, ignores("a")), "--carry a"},
		{"cut list", atHead("a", "."), passing(ignores("a"), cut), "rerun --at"},
		{"released ignored", atHead("a"), passing(unlisted), "`--carry .` accepts"},
		{"released unknown", atHead(), passing(unknown), "`--carry .` accepts"},
		{"released admitted", atHead("."), passing(unlisted), ""},
		{"released carried", atHead(), passing(atCommit, carries, unlisted), "`--carry node_modules`"},

		{"nonce", Demands{Nonce: "n1"}, passing(withNonce), ""},
		{"no nonce", Demands{Nonce: "n1"}, passing(), "no nonce"},
		{"replay", Demands{Nonce: "n2"}, passing(withNonce), "another request"},
		{"recent", Demands{MaxAge: time.Hour}, passing(), ""},
		{"old", Demands{MaxAge: time.Hour}, passing(dayOld), "24h0m0s old"},
		{"future", Demands{MaxAge: time.Hour}, passing(tomorrow), "in the future"},
	} {
		err := c.demands.Check(Verified{Record: c.record, Commit: c.record.ProvenCommit()}, now)
		if c.unmet == "" {
			assert.NoError(t, err, c.name)
		} else {
			assert.ErrorContains(t, err, c.unmet, c.name)
		}
	}
}
