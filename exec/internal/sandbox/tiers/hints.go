package tiers

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// FullTierAdvice says how a host comes to give the namespaces tier.
const FullTierAdvice = "the full tier needs Linux 5.12 or later and user namespaces that may mount: " +
	"in Docker, run with --security-opt seccomp=unconfined --security-opt systempaths=unconfined " +
	"--security-opt apparmor=unconfined -v /var/tmp; " +
	"on Ubuntu 24.04, run as root or give this binary an AppArmor profile with `userns,` " +
	"(the package's is /usr/share/apparmor/extra-profiles/fornax-acquire-exec)"

// A symptom is what a failure says when the sandbox may be its cause.
type symptom struct {
	applies func(record.Sandbox) bool
	phrases []string
	advice  string
}

var symptoms = []symptom{
	{
		applies: func(s record.Sandbox) bool { return s.Protections.Network },
		phrases: []string{
			"network is unreachable", "failure in name resolution", "could not resolve host", "eai_again",
			"enetunreach", "dial tcp: lookup", "unknownhostexception",
		},
		advice: "the sandbox has no network; if the tests need one, set network = true in the rule " +
			"and allow network_call",
	},
	{
		applies: func(s record.Sandbox) bool { return s.Protections.Network },
		phrases: []string{"connection refused", "econnrefused"},
		advice: "the sandbox has no network, and reaches only its own servers; if the tests need a service of " +
			"this host, set host_ports = [PORT] in the rule and allow network_call",
	},
	{
		applies: func(s record.Sandbox) bool { return s.Protections.Network && s.Tier == record.Landlock },
		phrases: []string{
			"address family not supported", "eafnosupport", "sendto: broken pipe", "send epipe",
			"socket type not supported", "esocktnosupport",
		},
		advice: "without network, the landlock tier gives the tests only TCP on 127.0.0.1 and unix streams; " +
			"for datagrams or IPv6 use the full tier (see `doctor`), or set network = true in the rule",
	},
	{
		applies: func(s record.Sandbox) bool { return s.Protections.Checkout && s.Tier == record.Namespaces },
		phrases: []string{"cross-device link", "exdev", "value too large for defined data type"},
		advice: "an overlay cannot rename an existing directory, or change a file of another user or group; " +
			"copy_tree = true in the rule runs the tests in a private copy instead",
	},
	{
		applies: func(s record.Sandbox) bool { return s.Tier == record.Namespaces },
		phrases: []string{"read-only file system", "erofs"},
		advice: "only the checkout, HOME and /tmp are writable in the sandbox; point the tests there, " +
			`or set sandbox = "off"`,
	},
	{
		applies: func(s record.Sandbox) bool { return s.Tier == record.Landlock },
		phrases: []string{"permission denied", "eacces"},
		advice: "the landlock tier lets the tests write only to their working tree, $HOME and $TMPDIR; " +
			"list other paths to read under readable in the rule, or see `doctor` for the full tier",
	},
	{
		applies: func(s record.Sandbox) bool { return s.Protections.HostReads },
		phrases: []string{
			"no such file or directory", "enoent", "command not found", ": not found", "no module named",
			"cannot find module",
		},
		advice: "the sandbox hides most of the host and its environment; if the tests need a path or a variable, " +
			"list it under readable or pass_env in the rule",
	},
}

// Hint names the setting to change when a failed run's output looks like the sandbox's doing.
func Hint(run record.Run) string {
	output := strings.ToLower(string(run.Output))
	inOutput := func(phrase string) bool { return strings.Contains(output, phrase) }
	for _, s := range symptoms {
		if s.applies(run.Sandbox) && slices.ContainsFunc(s.phrases, inOutput) {
			return s.advice
		}
	}
	return ""
}
