package attempt

import (
	"os"
	"slices"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/toolchain"
)

// nameCommand lets the record of a refusal name the command, if it is well formed.
func nameCommand(argv []string) *document.Command {
	if grants.CheckArgv(argv) != nil {
		return nil
	}
	return &document.Command{Argv: argv}
}

// describeTerms is what the gates allow, for the record. It holds the value of no variable.
func describeTerms(terms gate.Terms) *document.Command {
	launch := terms.Command
	command := &document.Command{
		Argv:         launch.Argv,
		ExecutedArgv: terms.ExecutedArgv(),
		Cwd:          terms.Place.Dir,
		Checkout:     terms.Place.Checkout,
		TimeoutMS:    launch.Timeout.Milliseconds(),
		Repeat:       terms.Request.Repeat,
		JUnit:        terms.Request.JUnit,
		MinTests:     terms.Request.MinTests,
		Tiers:        terms.Tiers,
		Network:      launch.Network,
		HostPorts:    launch.HostPorts,
		WriteTree:    terms.WriteTree,
		CopyTree:     terms.CopyTree,
		Observe:      string(terms.Observe),
		Artifacts:    terms.Request.Artifacts,
		ArtifactDir:  terms.Request.ArtifactDir,
		Env:          terms.RuleEnv,
		DroppedEnv:   toolchain.Dropped(os.Environ(), launch.Env),
	}
	if launch.Program.SHA256 != "" {
		command.Program = &record.Program{Path: launch.Program.Path, SHA256: launch.Program.SHA256}
	}
	if terms.Request.Jobs > 1 {
		command.Jobs = terms.Request.Jobs
	}
	for _, test := range terms.Request.Only {
		command.Only = append(command.Only, test.Name)
	}
	for _, service := range terms.Services {
		planned := document.PlannedService{Name: service.Name}
		if service.Preset.Script == "" {
			planned.Argv = service.Server.Argv
			planned.Ready = service.Ready.Argv
		}
		command.Services = append(command.Services, planned)
	}
	command.Prepare = describeSteps(terms.Prepare)
	return command
}

// describePlan adds what the facts have settled.
func describePlan(plan gate.Plan) *document.Command {
	facts := plan.Facts()
	command := describeTerms(plan.Terms())
	for i := range command.Prepare {
		needs := func(tree gate.TreeFacts) bool { return slices.Contains(tree.Steps, i) }
		command.Prepare[i].Skipped = !slices.ContainsFunc(facts.Trees, needs)
	}
	command.AddedEnv = plan.AddedEnv()
	command.Base = facts.Base
	command.Carried = facts.Carried
	command.MaxRuns = facts.MaxRuns
	return command
}

func describeSteps(steps []gate.Launch) []document.PrepareStep {
	var described []document.PrepareStep
	for _, step := range steps {
		planned := document.PrepareStep{Argv: step.Argv, Hosts: step.Step.AllHosts(), Keep: step.Step.Keep}
		if step.Grant != (record.Grant{}) {
			planned.Grant = &step.Grant
		}
		described = append(described, planned)
	}
	return described
}
