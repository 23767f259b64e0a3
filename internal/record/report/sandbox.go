package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// sandboxFacts has one line for each way in which runs were confined.
func sandboxFacts(r *document.Record) []fact {
	var facts []fact
	for _, run := range r.AllRuns() {
		line := factf("sandbox", "%s tier", run.Sandbox.Tier)
		if missing := run.Sandbox.Protections.Missing(); len(missing) > 0 {
			line.text += "; not held: " + strings.Join(missing, ", ")
		}
		facts = appendNew(facts, line)
	}
	return facts
}

// confinement is sandboxFacts at length, with what held as well as what did not.
func confinement(r *document.Record) []fact {
	var facts []fact
	for _, run := range r.AllRuns() {
		tier := run.Sandbox.Tier
		facts = appendNew(facts, fact{"tier", string(tier)})
		if held := heldProtections(run.Sandbox.Protections); len(held) > 0 {
			facts = appendNew(facts, fact{"held", strings.Join(held, ", ")})
		}
		if missing := run.Sandbox.Protections.Missing(); len(missing) > 0 {
			facts = appendNew(facts, fact{"not held", strings.Join(missing, ", ")})
		}
	}
	for _, part := range r.Parts() {
		if part.Command != nil && len(part.Command.HostPorts) > 0 {
			facts = appendNew(facts, factf("host ports", "%d", part.Command.HostPorts))
		}
	}
	return facts
}

func appendNew(facts []fact, f fact) []fact {
	if slices.Contains(facts, f) {
		return facts
	}
	return append(facts, f)
}

func heldProtections(p record.Protections) []string {
	missing := p.Missing()
	always := record.Protections{}.Missing() // those that every record has a word on
	held := slices.DeleteFunc(always, func(name string) bool { return slices.Contains(missing, name) })
	if p.HostLoopback != nil && *p.HostLoopback {
		held = append(held, "host_loopback")
	}
	if p.SystemCalls != nil && *p.SystemCalls {
		held = append(held, "system_calls")
	}
	return held
}

// usageFacts gives the most that any run used, the CPU time of all, and the limits that they had.
func usageFacts(runs []record.Run) []fact {
	var used record.Usage
	var limits *record.Limits
	for _, run := range runs {
		if run.Usage != nil {
			used.PeakMemoryBytes = max(used.PeakMemoryBytes, run.Usage.PeakMemoryBytes)
			used.PeakProcesses = max(used.PeakProcesses, run.Usage.PeakProcesses)
			used.CPUMS += run.Usage.CPUMS
		}
		if run.Limits != nil {
			limits = run.Limits
		}
	}
	var facts []fact
	if used != (record.Usage{}) {
		cpu := time.Duration(used.CPUMS) * time.Millisecond
		facts = append(facts,
			factf("used", "memory %s, processes %d, CPU %s", size(used.PeakMemoryBytes), used.PeakProcesses, cpu))
	}
	if limits != nil {
		facts = append(facts, factf("limits", "memory %s, processes %d, disk %s; kept by the %s",
			size(limits.MemoryBytes), limits.Processes, size(limits.DiskBytes), limits.EnforcedBy))
	}
	return facts
}

func size(bytes int64) string {
	const mebibyte, gibibyte = 1 << 20, 1 << 30
	if bytes >= gibibyte {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/gibibyte)
	}
	return fmt.Sprintf("%.0f MiB", float64(bytes)/mebibyte)
}
