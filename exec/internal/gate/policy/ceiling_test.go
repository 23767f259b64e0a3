package policy

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCeilingHoldsLimits(t *testing.T) {
	const text = "[acquisition_exec]\nmax_memory = '4GiB'\nmax_processes = 64\nmax_disk = 2097152"
	ceiling, err := parseCeiling([]byte(text))
	require.NoError(t, err)
	want := Ceiling{Present: true, Sandbox: SandboxOff, Limits: Limits{Memory: 4 * GiB, Processes: 64, Disk: 2 * MiB}}
	assert.Equal(t, want, ceiling)
}

func TestCeilingRefusesMistakes(t *testing.T) {
	for text, cause := range map[string]string{
		"acquisition_exec.max_memory = '4G'":         "one of the units",
		"acquisition_exec.max_memory = 4096":         "give a unit",
		"acquisition_exec.max_memory = true":         "not a size",
		"acquisition_exec.max_processes = 0":         "whole number",
		"acquisition_exec.max_processes = 1.5":       "whole number",
		"acquisition_exec.max_procs = 1":             "max_procs",
		"acquisition_exec.sandbox = 'strict'":        "acquisition_exec.sandbox",
		"experiment.allowed_side_effects = ['exec']": "experiment.allowed_side_effects",
	} {
		_, err := parseCeiling([]byte(text))
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestOnlyAnAbsentCeilingIsNoCeiling(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.toml")
	assert.Equal(t, Ceiling{}, LoadCeiling(path))

	require.NoError(t, os.Symlink("target", path))
	assert.Error(t, LoadCeiling(path).Broken, "a link to nothing")

	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Chmod(path, 0o666))
	assert.ErrorContains(t, LoadCeiling(path).Broken, "writable by root alone")
}

func TestACeilingThatIsNotRootsIsBroken(t *testing.T) {
	const nobody = 65534
	path := filepath.Join(t.TempDir(), "policy.toml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Chmod(filepath.Dir(path), 0o700))
	if os.Geteuid() == 0 {
		require.NoError(t, LoadCeiling(path).Broken)
		require.NoError(t, os.Chown(path, nobody, nobody))
	}
	assert.ErrorContains(t, LoadCeiling(path).Broken, "must belong to root")
}

func TestCeilingOnlyTightensTheSandbox(t *testing.T) {
	assert.Equal(t, SandboxOff, Ceiling{}.Stricter(SandboxOff))
	assert.Equal(t, SandboxAuto, Ceiling{Sandbox: SandboxAuto}.Stricter(SandboxOff))
	assert.Equal(t, SandboxRequired, Ceiling{Sandbox: SandboxAuto}.Stricter(SandboxRequired))
}

func TestAnEffectNeedsTheOperatorAndTheCeiling(t *testing.T) {
	spawn := []Effect{ProcessSpawn}
	for name, test := range map[string]struct {
		policy  Policy
		effect  Effect
		allowed bool
	}{
		"nothing listed":      {Policy{}, ProcessSpawn, false},
		"listed":              {Policy{Allowed: spawn}, ProcessSpawn, true},
		"another listed":      {Policy{Allowed: spawn}, NetworkCall, false},
		"listed in both":      {Policy{Allowed: spawn, Ceiling: Ceiling{Allowed: &spawn}}, ProcessSpawn, true},
		"only in the ceiling": {Policy{Ceiling: Ceiling{Allowed: &spawn}}, ProcessSpawn, false},
		"an empty ceiling":    {Policy{Allowed: spawn, Ceiling: Ceiling{Allowed: &[]Effect{}}}, ProcessSpawn, false},
		"a broken ceiling":    {Policy{Allowed: spawn, Ceiling: Ceiling{Broken: errors.New("x")}}, ProcessSpawn, false},
		"writing outside":     {Policy{Allowed: Effects}, WriteOutside, false},
		"an unknown effect":   {Policy{Allowed: []Effect{"other"}}, "other", false},
	} {
		err := test.policy.Allows(test.effect)
		assert.Equal(t, test.allowed, err == nil, name)
	}
}

// FuzzCeiling demands that a ceiling that is accepted allows nothing that the operator does not.
func FuzzCeiling(f *testing.F) {
	f.Add([]byte("[experiment]\nallowed_side_effects = ['process_spawn']\n" +
		"[acquisition_exec]\nsandbox = 'auto'\nmax_memory = '4GiB'\nmax_processes = 64\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		ceiling, err := parseCeiling(text)
		if err != nil {
			return
		}
		assert.Error(t, Policy{Ceiling: ceiling}.Allows(ProcessSpawn))
		assert.Equal(t, SandboxRequired, ceiling.Stricter(SandboxRequired))
		assert.NoError(t, ceiling.Limits.Validate())
	})
}
