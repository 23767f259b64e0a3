package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/grants"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/termtext"
)

func loadConfig() (*config.Config, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return config.Load(dir)
}

func (a *app) initCommand() *cobra.Command {
	var want config.Wanted
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config that grants only what you ask for",
		Long: `Write a config that grants only what you ask for. If there already is one, it is
left alone, and the merged file is printed for you to put in its place.`,
		Example: `  fornax-acquire-exec init --preset go
  fornax-acquire-exec init --root /srv/checkouts --preset pytest --ci-repo acme/api`,
		Args: cobra.NoArgs,
		RunE: a.action(func([]string) error { return a.initialize(want) }),
	}
	var names []string
	presets := grants.Presets()
	for _, preset := range presets {
		names = append(names, preset.Name)
	}
	textFlag(cmd.Flags(), "preset", "NAME", "allow "+strings.Join(names, ", "), func(name string) error {
		if at := slices.Index(names, name); at >= 0 && !slices.ContainsFunc(want.Rules, func(r grants.Rule) bool { return r.Name == presets[at].Rules[0].Name }) {
			want.Rules = append(want.Rules, presets[at].Rules...)
		}
		return input.OneOf("preset", names, name)
	})
	listFlag(cmd.Flags(), &want.Roots, "root", "DIR", "allow running here; default: this checkout")
	listFlag(cmd.Flags(), &want.CIRepos, "ci-repo", "OWNER/NAME", "allow asking GitHub about it")
	cmd.Flags().BoolVar(&want.Network, "network", false, "let the presets' commands use the network")
	return cmd
}

// chooseRoots makes the roots absolute. With none given, presets get the checkout around us.
func chooseRoots(c *config.Config, want *config.Wanted) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	if cwd = roots.Real(cwd); len(want.Roots) == 0 && len(want.Rules) > 0 && !c.Roots.Holds(cwd) {
		top := roots.Checkout(cwd, func(dir string) bool { return !roots.Within(roots.Real(string(c.Home)), dir) })
		if roots.Within(roots.Real(string(c.Home)), top) {
			return invalid("%s holds the Fornax home, so it is no default for a root: run init in a checkout, or give --root", top)
		}
		want.Roots = []string{top}
	}
	for i, root := range want.Roots {
		root = config.ExpandTilde(root)
		want.Roots[i] = roots.Real(roots.Join(cwd, root))
		if info, err := os.Stat(want.Roots[i]); err != nil || !info.IsDir() {
			return invalid("--root %s is not a directory", root)
		}
	}
	return nil
}

// An initResult is what `init --json` prints.
type initResult struct {
	Path    string `json:"path"`
	Written bool   `json:"written"`
	Config  string `json:"config"`
}

func (a *app) initialize(want config.Wanted) error {
	c, err := loadConfig()
	if err != nil {
		return err
	}
	if err := chooseRoots(c, &want); err != nil {
		return err
	}
	text, err := c.Grant(want)
	if err != nil {
		return invalid("%w", err)
	}
	result := initResult{c.Home.Config(), c.Text == nil, text}
	old, _ := input.Text(c.Text) // it was loaded
	switch {
	case result.Written:
		if err := errors.Join(os.MkdirAll(string(c.Home), 0o700), home.Create(result.Path, []byte(text))); err != nil {
			return err
		}
		a.say(os.Stderr, "Wrote %s. Fornax shares this file and gate 1.", result.Path)
		a.describeGrant(want)
	case string(old) == text:
		a.say(os.Stderr, "%s already grants this.", result.Path)
	default:
		defer a.say(os.Stderr, "%s exists and was NOT changed. The merged file is on stdout:\nsave it under another name, read it, and move it into place.\n"+
			"Fornax shares that file and gate 1, so [experiment] widens Fornax too.", result.Path)
	}
	switch {
	case a.json:
		return printJSON(result)
	case result.Written || string(old) == text && isTerminal(os.Stdout):
		return nil
	case isTerminal(os.Stdout):
		text = termtext.Block(text)
	}
	_, err = fmt.Print(text)
	return err
}

func (a *app) describeGrant(want config.Wanted) {
	for _, root := range want.Roots {
		a.field(os.Stderr, "root", "%s", root)
	}
	for _, rule := range want.Rules {
		a.field(os.Stderr, "command", "%s", termtext.Command(rule.Argv))
	}
	for _, repo := range want.CIRepos {
		a.field(os.Stderr, "ci", "%s", repo)
	}
	if len(want.Rules)+len(want.CIRepos) == 0 {
		a.say(os.Stderr, "It allows nothing yet: see --preset and --ci-repo in `%s init --help`.", program)
	}
}
