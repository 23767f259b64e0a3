package attempt

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// prompt is what a person is asked about a plan. The command provider gets the same as JSON.
func prompt(decided decision, pending *document.Record) string {
	switch {
	case pending.Probe == record.Sequence:
		var text string
		for _, step := range decided.steps {
			text += describeWork(step)
		}
		return text + "Approve " + pending.Summary()
	case decided.command == nil:
		return "Approve " + pending.Summary()
	case pending.Probe != record.RerunTest:
		return describeWork(decided) + "Approve every run of this " + string(pending.Probe)
	}
	return describeWork(decided) + "Approve this run"
}

// describeWork says, in whole lines, what would be done, on which code and with which permissions.
func describeWork(decided decision) string {
	command := decided.command
	if command == nil {
		return "Ask CI about " + decided.ci.Target() + "\n"
	}
	var commands [][]string
	for _, step := range command.Prepare {
		if !step.Skipped {
			commands = append(commands, step.Argv)
		}
	}
	text := commandsIn(command.Cwd, append(commands, command.Argv)...) + describeCode(decided.subject)
	if command.Base != "" {
		text += fmt.Sprintf("with the base %s\n", command.Base)
	}
	if len(command.Carried) > 0 {
		text += fmt.Sprintf("taking from the working tree: %s\n", termtext.Command(command.Carried))
	}
	if permissions := describePermissions(command); len(permissions) > 0 {
		text += strings.Join(permissions, ", ") + "\n"
	}
	return text
}

func commandsIn(dir string, commands ...[]string) string {
	text := "In " + termtext.Word(dir) + ":\n"
	for _, argv := range commands {
		text += "  " + termtext.Command(argv) + "\n"
	}
	return text
}

func describeCode(subject *record.Subject) string {
	switch {
	case subject == nil || subject.Commit == "":
		return ""
	case subject.Source == record.FromCommit:
		return fmt.Sprintf("on the commit %s\n", subject.Commit)
	case subject.Source == record.FromMerge:
		return fmt.Sprintf("on the merge of %s, and any edits to it, into the base\n", subject.Commit)
	case subject.Source == record.FromPatch:
		return fmt.Sprintf("on the commit %s, with the patch whose SHA-256 is %s\n", subject.Commit, subject.Patch)
	case subject.Dirty != nil && !*subject.Dirty:
		return fmt.Sprintf("on the working tree, which is the commit %s\n", subject.Commit)
	}
	return fmt.Sprintf("on the working tree, which may differ from the commit %s\n", subject.Commit)
}

// describePermissions leaves out what every command has.
func describePermissions(command *document.Command) []string {
	var permissions []string
	if command.MaxRuns > 1 {
		permissions = append(permissions, fmt.Sprintf("up to %d times", command.MaxRuns))
	}
	for _, service := range command.Services {
		permissions = append(permissions, "with the service "+termtext.Word(service.Name))
	}
	if len(command.Artifacts) > 0 {
		permissions = append(permissions,
			"copying "+termtext.Command(command.Artifacts)+" to "+termtext.Word(command.ArtifactDir))
	}
	if command.Network {
		permissions = append(permissions, "with the whole network")
	}
	if len(command.HostPorts) > 0 {
		permissions = append(permissions, fmt.Sprintf("with this host's ports %d", command.HostPorts))
	}
	if command.WriteTree {
		permissions = append(permissions, "writing to the real checkout")
	}
	return permissions
}
