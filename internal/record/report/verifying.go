package report

import (
	"slices"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

const program = "fornax-acquire-exec"

// howToVerify gives the commands that turn a pasted report back into evidence.
func howToVerify(r *document.Record) string {
	export := []string{
		termtext.Command([]string{program, "attest", string(r.ID)}) + " > record.att",
		program + " key > host.pem",
	}
	text := "This text is not signed. On the host that made the record:\n\n" + block(export)
	for _, argv := range verifyCommands(r) {
		// A command that was cut, by block or by the budget, would check something else.
		check := termtext.Command(argv)
		whole := text + "Then anywhere, with the key from a channel that you trust:\n\n" + block([]string{check})
		if len(check) <= mostColumns && len(whole) <= verifyBudget {
			return whole
		}
	}
	text += "The `verify` command for it is too long to show. `verify` names each flag that it lacks.\n\n"
	if len(text) > verifyBudget {
		return ""
	}
	return text
}

// verifyCommands returns two commands that accept the record. The first demands all that the report says, and the
// second only its verdict and commit.
func verifyCommands(r *document.Record) [][]string {
	flags, needed := attest.AcceptingFlags(r)
	start := slices.Concat([]string{program, "verify", "record.att", "--key", "host.pem"}, flags)
	var neededCommand []string
	if needed != nil {
		neededCommand = attest.CommandFlags(needed)
	}
	command := neededCommand
	if r.Command != nil && !r.Narrowed() && r.Probe != record.Bisect {
		command = attest.CommandFlags(r.Command)
	}
	return [][]string{
		slices.Concat(start, furtherDemands(r, slices.Contains(flags, "--carry")), command),
		slices.Concat(start, neededCommand),
	}
}

// furtherDemands are about the probe, the code's source, the base and the repository.
func furtherDemands(r *document.Record, ignoredAdmitted bool) []string {
	if r.Probe == record.Bisect {
		return []string{"--probe", string(r.Probe)}
	}
	var flags []string
	if r.Probe == record.Review || r.Probe == record.Diagnose {
		flags = append(flags, "--probe", string(r.Probe))
	}
	if r.Subject != nil && r.Subject.Source == record.FromCommit {
		flags = append(flags, "--source", string(record.FromCommit))
		for _, path := range r.Subject.Carried {
			if !ignoredAdmitted || !slices.Contains(r.Subject.Ignored, path) {
				flags = append(flags, "--carry", path)
			}
		}
	}
	if r.Comparison != nil && r.Comparison.Inconclusive == "" && !r.Narrowed() {
		flags = append(flags, "--against", string(r.Comparison.Base))
		flags = append(flags, expectFlags(r)...)
	}
	if r.CI != nil {
		flags = append(flags, "--repo", r.CI.Repository)
	}
	return flags
}

// expectFlags repeat the demands that a review has met.
func expectFlags(r *document.Record) []string {
	if r.Review == nil || r.Verdict != record.Pass {
		return nil
	}
	var flags []string
	for _, expected := range r.Review.Expect {
		flags = append(flags, "--expect", string(expected))
	}
	return flags
}

// directory is where a command ran, as seen from the checkout's root.
func directory(command *document.Command) string {
	if command == nil {
		return "."
	}
	return fspath.Place{Dir: command.Cwd, Checkout: command.Checkout}.Relative()
}
