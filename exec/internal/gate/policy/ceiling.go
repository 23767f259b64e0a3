package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
)

// CeilingFile is root's optional limit on every operator. No variable or flag moves it.
const CeilingFile = "/etc/fornax/policy.toml"

const maxCeiling = 64 << 10

// A SandboxMode is the least confinement that will do.
type SandboxMode string

// The modes.
const (
	SandboxOff        SandboxMode = "off"
	SandboxBestEffort SandboxMode = "best-effort"
	SandboxAuto       SandboxMode = "auto"
	SandboxRequired   SandboxMode = "required"
)

// SandboxModes lists every SandboxMode, weakest first.
var SandboxModes = []SandboxMode{SandboxOff, SandboxBestEffort, SandboxAuto, SandboxRequired}

// AcceptsWeaker reports whether a tier will do that lacks some of its usual protections on this host.
func (m SandboxMode) AcceptsWeaker() bool { return m == SandboxOff || m == SandboxBestEffort }

// A Ceiling can only take away. The zero value is a host without one.
type Ceiling struct {
	Present bool
	Broken  error
	Allowed *[]Effect // nil leaves the operator's list as it is
	Sandbox SandboxMode
	Limits  Limits
}

// Stricter returns the stronger of mode and the ceiling's own.
func (c Ceiling) Stricter(mode SandboxMode) SandboxMode {
	return SandboxModes[max(slices.Index(SandboxModes, mode), slices.Index(SandboxModes, c.Sandbox))]
}

// LoadCeiling reads the ceiling at path. Any fault but its absence is kept in Broken.
func LoadCeiling(path string) Ceiling {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return Ceiling{}
	}
	ceiling, err := readCeiling(path)
	if err != nil {
		return Ceiling{Present: true, Broken: fmt.Errorf("%s: %w", path, err)}
	}
	return ceiling
}

func readCeiling(path string) (Ceiling, error) {
	for _, name := range []string{filepath.Dir(path), path} {
		info, err := os.Stat(name)
		if err != nil {
			return Ceiling{}, err
		}
		if !home.RootOwns(info) || info.Mode().Perm()&0o022 != 0 {
			return Ceiling{}, fmt.Errorf("%s must belong to root and be writable by root alone", name)
		}
	}
	data, err := input.File(os.OpenFile, path, maxCeiling)
	if err != nil {
		return Ceiling{}, err
	}
	return parseCeiling(data)
}

func parseCeiling(data []byte) (Ceiling, error) {
	var file struct {
		Experiment struct {
			Allowed *[]Effect `toml:"allowed_side_effects"`
		} `toml:"experiment"`
		Exec struct {
			Sandbox SandboxMode `toml:"sandbox"`
			Limits
		} `toml:"acquisition_exec"`
	}
	file.Exec.Sandbox = SandboxOff
	everyKeyIsOurs := func(toml.Key) bool { return true }
	if err := input.TOML(data, &file, everyKeyIsOurs); err != nil {
		return Ceiling{}, err
	}
	if err := input.OneOf("acquisition_exec.sandbox", SandboxModes, file.Exec.Sandbox); err != nil {
		return Ceiling{}, err
	}
	if err := file.Exec.Validate(); err != nil {
		return Ceiling{}, err
	}
	allowed := file.Experiment.Allowed
	if allowed != nil {
		if err := input.OneOf("experiment.allowed_side_effects", Effects, *allowed...); err != nil {
			return Ceiling{}, err
		}
	}
	return Ceiling{Present: true, Allowed: allowed, Sandbox: file.Exec.Sandbox, Limits: file.Exec.Limits}, nil
}
