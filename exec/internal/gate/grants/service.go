package grants

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/toolchain"
)

const maxServices = 8

// A Service is a server that starts in the sandbox before the command, and ends with it.
type Service struct {
	Preset string   `toml:"preset"`
	Name   string   `toml:"name"`
	Argv   []string `toml:"argv"`
	// Ready, if there is one, is run until it exits 0.
	Ready []string `toml:"ready"`
}

// Title is what the record calls it.
func (s Service) Title() string { return cmp.Or(s.Preset, s.Name) }

func (s Service) validate() error {
	switch {
	case s.Preset != "" && (s.Name != "" || s.Argv != nil || s.Ready != nil):
		return errors.New("a preset takes no name, argv or ready")
	case s.Preset != "":
		return input.OneOf("preset", slices.Sorted(maps.Keys(toolchain.Services)), s.Preset)
	case s.Name == "" || s.Argv == nil:
		return errors.New("it needs a preset, or a name and an argv")
	case s.Ready != nil:
		return cmp.Or(CheckArgv(s.Argv), CheckArgv(s.Ready))
	}
	return CheckArgv(s.Argv)
}

func validateServices(services []Service) error {
	if len(services) > maxServices {
		return fmt.Errorf("service: more than the limit of %d", maxServices)
	}
	for i, service := range services {
		if err := service.validate(); err != nil {
			return fmt.Errorf("service %d: %w", i+1, err)
		}
		if slices.ContainsFunc(services[:i], func(other Service) bool { return other.Title() == service.Title() }) {
			return fmt.Errorf("service: two are named %q", service.Title())
		}
	}
	return nil
}
