package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"fornax-acquire-exec/exec/internal/cli/setup"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/termtext"
)

// An initResult is what `init --json` prints.
type initResult struct {
	Path    string `json:"path"`
	Written bool   `json:"written"`
	// Config is the whole file, with the additions.
	Config   string             `json:"config"`
	Changes  []setup.Change     `json:"changes"`
	Proposed []prepare.Proposal `json:"proposed"`
}

func (a *app) initialize(request setup.Request, write bool) error {
	c, err := config.LoadOwn()
	if err != nil {
		return err
	}
	granted, err := request.Grant(c)
	if err != nil {
		return invalid("%w", err)
	}
	result := initResult{Path: c.Home.Config(), Proposed: request.Propose(c)}
	accepted, err := a.propose(c, request, write, result.Proposed)
	if err != nil {
		return err
	}
	if len(accepted) > 0 {
		request.Presets = accepted
		granted, err = request.Grant(c)
		if err != nil {
			return invalid("%w", err)
		}
	}
	result.Config = granted.Text
	result.Changes = append([]setup.Change{}, granted.Changes...)
	if c.Text != nil && request.IsBare() && len(granted.Changes) == 0 {
		a.say(os.Stderr, "%s was not changed. To grant a command here, give it, as in `%s init --write -- make test`.",
			result.Path, program)
	} else {
		result.Written, err = a.apply(c, granted, write || len(accepted) > 0)
		if err != nil {
			return err
		}
	}
	if a.json {
		return printJSON(result)
	}
	if !result.Written && !write && !isTerminal(os.Stdout) {
		// For those who keep their config elsewhere, and save the output in its place.
		return toStdout([]byte(granted.Text))
	}
	return nil
}

// propose returns the presets to which a person said yes. --write is no yes to what it did not name.
func (a *app) propose(
	c *config.Config, request setup.Request, write bool, proposals []prepare.Proposal,
) ([]string, error) {
	if len(proposals) == 0 {
		return nil, nil
	}
	var presets []string
	argv := []string{program, "init"}
	for _, proposal := range proposals {
		a.say(os.Stderr, "Found %s, which suits the preset %s.", proposal.Because, proposal.Preset)
		presets = append(presets, proposal.Preset)
		argv = append(argv, "--preset", proposal.Preset)
	}
	for _, root := range request.Roots {
		argv = append(argv, "--root", root)
	}
	request.Presets = presets
	granted, err := request.Grant(c)
	isOffline := err == nil && !granted.OpensNetwork() && !request.Network && len(request.CIRepos) == 0
	if !write && isOffline {
		yes, err := a.confirm("Allow the test commands of " + strings.Join(presets, ", ") + " there, with no network")
		if yes || err != nil {
			return presets, err
		}
	}
	a.say(os.Stderr, "No preset was granted. To grant: %s --write", termtext.Command(argv))
	return nil, nil
}

// confirm is false where there is no person to ask.
func (a *app) confirm(question string) (bool, error) {
	if a.wantsJSON() {
		return false, nil
	}
	ask := a.newScreen().console(false).Ask
	if ask == nil {
		return false, nil
	}
	return ask(context.Background(), question)
}

// apply saves a new config at once, and changes an existing one only with consent.
func (a *app) apply(c *config.Config, granted setup.Granted, consent bool) (written bool, err error) {
	path := c.Home.Config()
	exists := c.Text != nil
	if exists && len(granted.Changes) == 0 {
		a.say(os.Stderr, "There is nothing to add: %s already grants this.", path)
		return false, nil
	}
	if exists && !consent {
		old, _ := input.Text(c.Text) // it was loaded
		fmt.Fprint(os.Stderr, termtext.Block(changedLines(old, granted.Text)))
		a.say(os.Stderr, "\nThis would add to %s:", path)
		a.listChanges(granted.Changes)
		yes, err := a.confirm("Add it")
		if !yes {
			a.say(os.Stderr, "%s was NOT changed. To change it, add --write.", path)
			return false, err
		}
	}
	if err := setup.Save(c, granted.Text); err != nil {
		return false, err
	}
	a.say(os.Stderr, "Wrote %s. Fornax shares this file and gate 1.", path)
	if !exists || consent {
		a.listChanges(granted.Changes)
	}
	if len(granted.Changes) == 0 {
		a.say(os.Stderr, "It allows nothing yet: give a command, as in `%s init --write -- make test`.", program)
	}
	return true, nil
}

func (a *app) listChanges(changes []setup.Change) {
	for _, change := range changes {
		what := change.What
		if change.Kind == setup.AddsEffect {
			what += ", for Fornax too"
		}
		a.field(os.Stderr, string(change.Kind), "%s", what)
	}
}

// changedLines is a diff without the lines that stay.
func changedLines(before []byte, after string) string {
	const headerLines = 3
	var shown strings.Builder
	lines := strings.SplitAfter(string(diff.Diff("", before, "", []byte(after))), "\n")
	for _, line := range lines[min(headerLines, len(lines)):] {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
			shown.WriteString(line)
		}
	}
	return shown.String()
}
