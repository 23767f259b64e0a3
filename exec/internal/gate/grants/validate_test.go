package grants

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadPermissionsAreRefused(t *testing.T) {
	with := func(step Step) Permissions {
		step.Argv = words("a")
		return Permissions{Prepare: []Step{step}}
	}
	for fault, permissions := range map[string]Permissions{
		"keep one":              {WriteTree: true, CopyTree: true},
		"host_ports":            {HostPorts: []uint16{0}},
		"has a NUL":             {Env: map[string]string{"A": "\x00"}},
		`path: "../bin"`:        {Path: []string{"../bin"}},
		`path: "a:/bin"`:        {Path: []string{"a:/bin"}},
		"limit of 32":           {Prepare: slices.Repeat(with(Step{}).Prepare, MaxSteps+1)},
		"cannot have prepare":   {Observe: "local_read", Prepare: with(Step{}).Prepare},
		"limit of 256":          with(Step{Hosts: slices.Repeat(words("a.example"), MaxHosts+1)}),
		"leave out the scheme":  with(Step{PrivateHosts: words("https://a.example")}),
		"can never be given":    with(Step{Env: map[string]string{"gh_token": "made-up"}}),
		"stays in the checkout": with(Step{Unless: words(".../../a")}),
		"command_words":         with(Step{CommandWords: words("a)|(.*")}),
		"warm needs keep":       with(Step{Warm: true}),
		"is not one of":         with(Step{Script: "stepscript.go"}),
	} {
		rule := Rule{Reason: "r", Argv: words("a b"), Permissions: permissions}
		assert.ErrorContains(t, rule.Validate(), fault)
	}
}

func TestAHostAdmitsOnlyItsOwnNamesAndPorts(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.example A.example.:443":    true,
		"a.example a.example:22":      false,
		"a.example:22 a.example:443":  false,
		"*.a.example b.a.example:443": true,
		"*.a.example ba.example:443":  false,
		"*.2.1 192.0.2.1:443":         false,
	} {
		listed, err := ParseHost(words(pair)[0])
		require.NoError(t, err)
		asked, err := ParseHost(words(pair)[1])
		require.NoError(t, err)
		assert.Equal(t, want, listed.Admits(asked), pair)
	}
}

// FuzzHost demands that a host has one spelling, which cannot be taken for a URL's other parts.
func FuzzHost(f *testing.F) {
	for _, text := range []string{"*.A.example.:8080", "[::ffff:192.0.2.1]:443", "2001:db8::1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		host, err := ParseHost(text)
		if err != nil {
			return
		}
		assert.False(t, strings.ContainsAny(host.Name, "/@%?#[] \r\n"), host.Name)
		again, err := ParseHost(host.String())
		require.NoError(t, err)
		assert.Equal(t, host, again)
	})
}
