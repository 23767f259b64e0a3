package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/cli/setup"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/prepare"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
)

func loadConfig() (*config.Config, error) {
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	return config.Load(dir)
}

// initFlags are the flags of `init`, as they were typed.
type initFlags struct {
	want    setup.Wanted
	presets []string
	write   bool
}

func (a *app) initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config, or add to it, granting only what you ask for",
		Long: `Write a config that grants only what you ask for. If there already is one, show
what would be added, and add it with --write or after a yes on a terminal. Your
comments and other tables stay. With no --preset, propose some for this checkout.`,
		Example: `  fornax-acquire-exec init
  fornax-acquire-exec init --preset go --fetch-host modules.example --write
  fornax-acquire-exec init --root /srv/checkouts --preset pytest --ci-repo acme/api
  fornax-acquire-exec init --forge gitlab --api-url https://git.example/api/v4 --ci-repo acme/backend/api`,
		Args: cobra.NoArgs,
		RunE: a.action(func([]string) error { return a.initialize(f) }),
	}
	flags := cmd.Flags()
	var names []string
	for _, preset := range grants.Presets() {
		names = append(names, preset.Name)
	}
	textFlag(flags, "preset", "NAME", "allow "+strings.Join(names, ", ")+" (repeatable)", func(name string) error {
		f.presets = append(f.presets, name)
		return input.OneOf("preset", names, name)
	})
	listFlag(flags, &f.want.Roots, "root", "DIR", "allow running here; default: this checkout")
	hostFlag(flags, &f.want.Hosts, "fetch-host", "let prepare steps download from it")
	hostFlag(flags, &f.want.PrivateHosts, "private-fetch-host", "the same, for a name whose address is not public")
	listFlag(flags, &f.want.RuleNames, "rule", "NAME", "give the hosts to this rule; default: those of this checkout")
	listFlag(flags, &f.want.CIRepos, "ci-repo", "OWNER/NAME", "allow asking GitHub, or --forge, about it")
	choiceFlag(flags, &f.want.Forge.Kind, "forge", "the kind of server at --api-url", config.OtherForgeKinds...)
	stringFlag(flags, &f.want.Forge.APIURL, "api-url", "URL", "the API of --forge")
	flags.BoolVar(&f.want.Network, "network", false, "let the presets' commands use the network")
	flags.BoolVar(&f.write, "write", false, "add to an existing config without asking")
	return cmd
}

func hostFlag(flags *pflag.FlagSet, to *[]string, name, usage string) {
	textFlag(flags, name, "HOST[:PORT]", usage+" (repeatable)", func(text string) error {
		host, err := grants.ParseHost(strings.TrimSpace(text))
		*to = append(*to, host.String())
		return err
	})
}

// wanted checks the flags against each other, and fills in what they leave to the place where we are.
func (f initFlags) wanted(c *config.Config) (setup.Wanted, error) {
	want := f.want
	if len(want.RuleNames) > 0 && !f.want.HasHosts() {
		return want, errors.New("--rule says which rule gets a --fetch-host, and none was given")
	}
	if want.Forge.Kind != "" || want.Forge.APIURL != "" {
		if want.Forge.Kind == "" || want.Forge.APIURL == "" || len(want.CIRepos) == 0 {
			return want, errors.New("--forge, --api-url and --ci-repo go together")
		}
		want.Forge.Repos = want.CIRepos
		want.CIRepos = nil
		if err := want.Forge.Validate(); err != nil {
			return want, err
		}
	}
	for _, preset := range grants.Presets() {
		if slices.Contains(f.presets, preset.Name) {
			want.Rules = append(want.Rules, prepare.Rules(preset)...)
		}
	}
	return withRoots(c, want)
}

// withRoots makes the roots real paths. With none given, presets get the checkout around us.
func withRoots(c *config.Config, want setup.Wanted) (setup.Wanted, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return want, err
	}
	cwd = fspath.Real(cwd)
	typed := want.Roots
	want.Roots = nil
	for _, root := range typed {
		root = config.ExpandTilde(root)
		path := fspath.Real(fspath.Join(cwd, root))
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return want, errors.New("--root " + root + " is not a directory")
		}
		want.Roots = append(want.Roots, path)
	}
	if len(typed) > 0 {
		want.Around = want.Roots
		return want, nil
	}
	want.Around = []string{cwd}
	if len(want.Rules) == 0 {
		return want, nil
	}
	top := checkoutAround(c, cwd)
	if holdsHome(c, top) && !c.Roots.Holds(top) {
		return want, errors.New(top + " holds the Fornax home, so it is no default for a root: " +
			"run init in a checkout, or give --root")
	}
	want.Roots = []string{top}
	return want, nil
}

func holdsHome(c *config.Config, dir string) bool {
	return fspath.Within(fspath.Real(string(c.Home)), dir)
}

// checkoutAround never looks above an allowed root that holds dir, so that it widens none.
func checkoutAround(c *config.Config, dir string) string {
	return fspath.Checkout(dir, func(above string) bool {
		return !holdsHome(c, above) && (c.Roots.Holds(above) || !c.Roots.Holds(dir))
	})
}

// proposalsFor looks at the first root, or else at the checkout around us.
func proposalsFor(c *config.Config, want setup.Wanted) []prepare.Proposal {
	dir := want.Around[0]
	top := dir
	if len(want.Roots) == 0 {
		top = checkoutAround(c, dir)
	}
	inside, _ := filepath.Rel(top, dir) // both are absolute
	return prepare.Tree{Root: top, Dir: inside}.Propose()
}
