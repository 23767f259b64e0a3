// Package gate decides what may be started. Admit applies gate 1 and then gate 2 to a Request. Only
// what it admitted can be made into a Plan, which adds the facts about the checkout and is the whole
// decision. Nothing here starts, sends or stores anything.
package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// Facts are what was found in the checkout after the gates had admitted a request. Those of its trees are
// untrusted: they can leave out what the Terms allow, and cannot add to it.
type Facts struct {
	// Commit is the one that is run, or the working tree's HEAD. It is empty if there is none.
	Commit record.Commit
	// Base is the commit to compare with, or the good one of a bisect, which with Commit fixes all between.
	Base record.Commit
	// Carried are the paths that each commit takes from the working tree.
	Carried []string
	// Trees has an entry for each way in which the trees that will be run differ.
	Trees []TreeFacts
	// MaxRuns is how often the command may be started in all.
	MaxRuns int
	// Narrows is set if some of those runs may be of a few tests only, whose names earlier runs gave.
	Narrows bool
	// Varies is set if they may be made under other Conditions too.
	Varies bool

	// These come from the host, and not from the checkout.

	// SafeDirectories are the operator's entries by which git trusts another user's checkout.
	SafeDirectories []string
	// TrustedByMise are the directories of the checkout whose config the operator has told mise to trust.
	TrustedByMise []string
	// AccountHome is this user's home by the account database, where Java looks for it.
	AccountHome string
}

// TreeFacts are what a tree's files say about how to run it.
type TreeFacts struct {
	// Steps are the indexes in Terms.Prepare of those that it needs.
	Steps   []int
	Scripts toolchain.Scripts
	// NamesPnpm is set if its package.json may ask for a version of pnpm.
	NamesPnpm bool
}

// A Variant is exactly what is started for a tree.
type Variant struct {
	// Prepare is run in order, before Command.
	Prepare []Launch
	// Services are started afresh with each run of Command.
	Services []Service
	Command  Launch
}

// A Plan is the whole decision. It never changes, and its zero value allows nothing. All that is added to it
// later is the paths of a run's own scratch space (see Launch.Fill), and the names and the seed in a LaunchID.
type Plan struct {
	admitted Admitted
	facts    Facts
	// variants has one for each of facts.Trees.
	variants []Variant
	digest   record.Digest
}

// Plan makes the decision whole. It depends on nothing but its arguments.
func (a Admitted) Plan(facts Facts) (Plan, error) {
	if !a.valid {
		return Plan{}, errors.New("the gates admitted no such request")
	}
	plan := Plan{admitted: a, facts: facts.clone()}
	for _, tree := range facts.Trees {
		variant, err := a.terms.variant(facts, tree)
		if err != nil {
			return Plan{}, err
		}
		plan.variants = append(plan.variants, variant)
	}
	digest, err := plan.sum()
	if err != nil {
		return Plan{}, err
	}
	plan.digest = digest
	return plan, nil
}

func (t Terms) variant(facts Facts, tree TreeFacts) (Variant, error) {
	var variant Variant
	for i, step := range t.Prepare {
		if slices.Contains(tree.Steps, i) {
			variant.Prepare = append(variant.Prepare, t.withOurVariables(step, facts, tree))
		}
	}
	for _, service := range cloneServices(t.Services) {
		service.Server = t.withOurVariables(service.Server, facts, tree)
		if service.Ready.Argv != nil {
			service.Ready = t.withOurVariables(service.Ready, facts, tree)
		}
		variant.Services = append(variant.Services, service)
	}
	instrumented, err := toolchain.Instrument(t.toolchainCommand(tree, reportsPlaceholder))
	if err != nil {
		return Variant{}, err
	}
	variant.Command = t.withOurVariables(t.Command, facts, tree)
	variant.Command.Argv = instrumented.Argv
	variant.Command.HookEnv = instrumented.Env
	variant.Command.DumpSignal = instrumented.DumpSignal
	variant.Command.Linger = instrumented.Linger
	variant.Command.GradleHome = instrumented.GradleHome
	return variant, nil
}

// ExecutedArgv is the command's words with our flags, which no fact changes. REPORT stands for a run's
// directory of reports. It is nil if the command cannot be narrowed as was asked.
func (t Terms) ExecutedArgv() []string {
	instrumented, _ := toolchain.Instrument(t.toolchainCommand(TreeFacts{}, "REPORT"))
	return instrumented.Argv
}

func (t Terms) toolchainCommand(tree TreeFacts, reports string) toolchain.Command {
	env := maps.Clone(t.Command.Env)
	t.addServiceVariables(env) // a hook may extend a variable that names one
	return toolchain.Command{
		Argv:       t.Command.Argv,
		Env:        env,
		Scripts:    tree.Scripts,
		Reports:    reports,
		OwnReports: t.Reports != "",
		Offline:    !t.Command.Network,
		Only:       t.Request.Only,
		Seed:       t.Command.Conditions.Seed,
	}
}

// sum covers all that the Plan says. Its launches follow from the terms and the facts.
func (p Plan) sum() (record.Digest, error) {
	terms := p.admitted.terms
	if !terms.Command.Program.OnHost {
		// A run may rewrite a program of the checkout. Each run hashes the one in its view.
		terms.Command.Program.SHA256 = ""
	}
	text, err := json.Marshal(struct {
		Salt  Salt
		Terms Terms
		Facts Facts
	}{p.admitted.host.Salt, terms, p.facts})
	if err != nil {
		return "", err
	}
	return record.Sum(text), nil
}

// Digest names the Plan in its intent, its approval and its record. It is empty for the zero Plan.
func (p Plan) Digest() record.Digest { return p.digest }

// NeedsApproval reports whether the Plan may start only after a yes.
func (p Plan) NeedsApproval() bool { return p.admitted.terms.NeedsApproval }

// Terms returns what the gates allowed.
func (p Plan) Terms() Terms { return p.admitted.Terms() }

// Facts returns what the Plan was made from, beside its terms.
func (p Plan) Facts() Facts { return p.facts.clone() }

// Host is what another process needs, beside the Request, the Facts and the config, to reach the same Plan.
func (p Plan) Host() Host {
	host := p.admitted.host
	host.Env = maps.Clone(host.Env)
	return host
}

// Variants returns one for each of Facts.Trees.
func (p Plan) Variants() []Variant {
	var variants []Variant
	for _, variant := range p.variants {
		variants = append(variants, Variant{
			Prepare:  cloneLaunches(variant.Prepare),
			Services: cloneServices(variant.Services),
			Command:  variant.Command.clone(),
		})
	}
	return variants
}

// A LaunchID picks one of a Plan's launches.
type LaunchID struct {
	Variant int
	// Step is zero for the command, and otherwise counts the variant's prepare steps from 1.
	Step int
	// Only, if not empty, narrows the command to these tests. Their names are escaped as those of a Request are.
	Only       []record.Case
	Conditions Conditions
}

// Launch refuses an ID that the Plan does not have.
func (p Plan) Launch(id LaunchID) (Launch, error) {
	if id.Variant < 0 || id.Variant >= len(p.variants) {
		return Launch{}, fmt.Errorf("the gates made no such plan for tree %d", id.Variant)
	}
	if len(id.Only) > 0 || id.Conditions != (Conditions{}) {
		return p.varied(id)
	}
	variant := p.variants[id.Variant]
	if id.Step == 0 {
		return variant.Command.clone(), nil
	}
	if id.Step < 0 || id.Step > len(variant.Prepare) {
		return Launch{}, fmt.Errorf("the plan has no prepare step %d", id.Step)
	}
	return variant.Prepare[id.Step-1].clone(), nil
}

// Services are those that start with a launch that the Plan has. A step has none.
func (p Plan) Services(id LaunchID) []Service {
	if id.Step != 0 {
		return nil
	}
	return cloneServices(p.variants[id.Variant].Services)
}

func (p Plan) varied(id LaunchID) (Launch, error) {
	if !p.facts.Narrows || id.Step != 0 {
		return Launch{}, errors.New("the plan does not let this launch be narrowed")
	}
	if id.Conditions != (Conditions{}) && (!p.facts.Varies || !id.Conditions.valid()) {
		return Launch{}, errors.New("the plan does not let this launch run under such conditions")
	}
	variant, err := p.termsOf(id).variant(p.facts, p.facts.Trees[id.Variant])
	return variant.Command, err
}

func (p Plan) termsOf(id LaunchID) Terms {
	terms := p.Terms()
	if len(id.Only) > 0 {
		terms.Request.Only = id.Only
	}
	terms.Command.Conditions = id.Conditions
	if zone := id.Conditions.TimeZone; zone != "" {
		terms.Command.Env["TZ"] = string(zone)
	}
	return terms
}

// ToolchainCommand is what a command was instrumented from, for reading the results of a run whose reports
// go to reports.
func (p Plan) ToolchainCommand(id LaunchID, reports string) toolchain.Command {
	return p.termsOf(id).toolchainCommand(p.Facts().Trees[id.Variant], reports)
}

func (f Facts) clone() Facts {
	f.Carried = slices.Clone(f.Carried)
	f.SafeDirectories = slices.Clone(f.SafeDirectories)
	f.TrustedByMise = slices.Clone(f.TrustedByMise)
	f.Trees = slices.Clone(f.Trees)
	for i, tree := range f.Trees {
		f.Trees[i].Steps = slices.Clone(tree.Steps)
		f.Trees[i].Scripts.Defaults = slices.Clone(tree.Scripts.Defaults)
	}
	return f
}
