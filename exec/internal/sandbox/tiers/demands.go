package tiers

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// demanded are the protections without which a run can harm the host by accident. Only the operator can waive them.
var demanded = []string{"host_writes", "host_metadata", "network", "host_loopback"}

// Demand refuses a sandbox that lacks one of them. A launch that has the network lacks only what it was granted.
func Demand(held record.Sandbox, network bool) error {
	var lacking []string
	for _, name := range held.Protections.Missing() {
		granted := network && name == "network"
		if slices.Contains(demanded, name) && !granted {
			lacking = append(lacking, name)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return record.Because(record.SandboxUnavailable,
		"on this host the %s tier cannot hold %s, so nothing was run", held.Tier, strings.Join(lacking, " or ")).
		Try(`to accept that weaker run, set sandbox = "best-effort" under [acquisition_exec]; %s`, FullTierAdvice)
}
