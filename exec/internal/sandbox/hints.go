package sandbox

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// FullTierAdvice says how a host comes to give the namespaces tier.
const FullTierAdvice = "the full tier needs Linux 5.12 or later and user namespaces that may mount: in Docker, run with " +
	"--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined and TMPDIR on a volume; " +
	"on Ubuntu 24.04, run as root or give this binary an AppArmor profile with `userns,`"

// symptoms are what a failure says when the sandbox may be its cause.
var symptoms = []struct {
	applies func(record.Protections) bool
	phrases []string
	advice  string
}{
	{
		func(p record.Protections) bool { return p.Network },
		[]string{"network is unreachable", "failure in name resolution", "could not resolve host", "eai_again", "enetunreach", "dial tcp: lookup", "unknownhostexception"},
		"the sandbox has no network; if the tests need one, set network = true in the rule and allow network_call",
	},
	{
		func(p record.Protections) bool { return p.Checkout },
		[]string{"cross-device link", "exdev", "value too large for defined data type"},
		"an overlay cannot rename an existing directory, or change a file of another user or group; write_tree = true in the rule does without one",
	},
	{
		func(p record.Protections) bool { return p.HostMetadata },
		[]string{"read-only file system", "erofs"},
		"only the checkout, HOME and /tmp are writable in the sandbox; point the tests there, or set sandbox = \"off\"",
	},
	{
		func(p record.Protections) bool { return p.HostReads && !p.HostMetadata },
		[]string{"permission denied", "eacces"},
		"the landlock tier lets the tests write only to the checkout, $HOME and $TMPDIR; list other paths to read under readable in the rule, or see `doctor` for the full tier",
	},
	{
		func(p record.Protections) bool { return p.HostReads },
		[]string{"no such file or directory", "enoent", "command not found", ": not found", "no module named", "cannot find module"},
		"the sandbox hides most of the host and its environment; if the tests need a path or a variable, list it under readable or pass_env in the rule",
	},
}

// Hint names the setting to change when a failed run's output looks like the sandbox's doing.
func Hint(run record.Run) string {
	output := strings.ToLower(string(run.Output))
	for _, s := range symptoms {
		if s.applies(run.Sandbox.Protections) && slices.ContainsFunc(s.phrases, func(phrase string) bool { return strings.Contains(output, phrase) }) {
			return s.advice
		}
	}
	return ""
}
