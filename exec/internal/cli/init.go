package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/cli/setup"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/toolchain"
)

func (a *app) initCommand() *cobra.Command {
	var request setup.Request
	var write bool
	cmd := &cobra.Command{
		Use:   "init [flags] [-- ARGV...]",
		Short: "Write a config, or add to it, granting only what you ask for",
		Long: `Write a config that grants only what you ask for. If there already is one, show
what would be added, and add it with --write or after a yes on a terminal. Your
comments and other tables stay. With a command, grant exactly that, with the prepare
steps that the checkout's manifests call for. With neither that nor a --preset,
propose some presets.`,
		Example: `  fornax-acquire-exec init -- make test
  fornax-acquire-exec init --preset go --fetch-host modules.example --write
  fornax-acquire-exec init --root /srv/checkouts --preset pytest --ci-repo acme/api
  fornax-acquire-exec init --forge gitlab --api-url https://git.example/api/v4 --ci-repo acme/backend/api`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, _ []string) (err error) {
			request.Argv, err = afterDashes(cmd.Flags())
			return err
		},
		RunE: a.action(func([]string) error { return a.initialize(request, write) }),
	}
	flags := cmd.Flags()
	names := presetNames()
	textFlag(flags, "preset", "NAME", "allow "+strings.Join(names, ", ")+" (repeatable)", func(name string) error {
		request.Presets = append(request.Presets, name)
		return input.OneOf("preset", names, name)
	})
	listFlag(flags, &request.Roots, "root", "DIR", "allow running here; default: this checkout")
	stringFlag(flags, &request.Dir, "cwd", "DIR", "the commands will be run here")
	hostFlag(flags, &request.Hosts, "fetch-host", "let prepare steps download from it")
	hostFlag(flags, &request.PrivateHosts, "private-fetch-host", "the same, for a name whose address is not public")
	listFlag(flags, &request.RuleNames, "rule", "NAME", "it gets the hosts and services; default: this checkout's")
	listFlag(flags, &request.CIRepos, "ci-repo", "OWNER/NAME", "allow asking GitHub, or --forge, about it")
	choiceFlag(flags, &request.Forge.Kind, "forge", "the kind of server at --api-url", config.OtherForgeKinds...)
	stringFlag(flags, &request.Forge.APIURL, "api-url", "URL", "the API of --forge")
	services := slices.Sorted(maps.Keys(toolchain.Services))
	usage := "start " + strings.Join(services, " or ") + " for each run (repeatable)"
	textFlag(flags, "service", "NAME", usage, func(name string) error {
		request.Services = append(request.Services, name)
		return input.OneOf("service", services, name)
	})
	flags.BoolVar(&request.Network, "network", false, "let the granted commands use the network")
	flags.BoolVar(&write, "write", false, "add to an existing config without asking")
	return cmd
}

func presetNames() []string {
	var names []string
	for _, preset := range toolchain.Presets() {
		names = append(names, preset.Name)
	}
	return names
}

func hostFlag(flags *pflag.FlagSet, to *[]string, name, usage string) {
	textFlag(flags, name, "HOST[:PORT]", usage+" (repeatable)", func(text string) error {
		host, err := grants.ParseHost(strings.TrimSpace(text))
		*to = append(*to, host.String())
		return err
	})
}
