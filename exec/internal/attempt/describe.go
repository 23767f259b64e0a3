package attempt

import (
	"os"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// nameCommand lets the record of a refusal name the command, if it is well formed.
func nameCommand(argv []string) *record.Command {
	if grants.CheckArgv(argv) != nil {
		return nil
	}
	return &record.Command{Argv: argv}
}

// describe is a Plan for the record. It holds the value of no variable.
func describe(terms gate.Terms) *record.Command {
	launch := terms.Command
	executed, _ := terms.Executed(gate.PlannedReports) // if it fails, so have the gates
	command := &record.Command{
		Argv:         launch.Argv,
		ExecutedArgv: executed.Argv,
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
	for _, step := range terms.Prepare {
		planned := record.PrepareStep{Argv: step.Argv, Hosts: step.Step.AllHosts(), Keep: step.Step.Keep}
		if step.Grant != (record.Grant{}) {
			planned.Grant = &step.Grant
		}
		command.Prepare = append(command.Prepare, planned)
	}
	return command
}
