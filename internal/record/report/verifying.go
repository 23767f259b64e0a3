package report

import (
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const program = "fornax-acquire-exec"

// howToVerify gives the commands that turn a pasted report back into evidence.
func howToVerify(r *record.Record) string {
	export := []string{
		termtext.Command([]string{program, "attest", string(r.ID)}) + " > record.att",
		program + " key > host.pem",
	}
	check := termtext.Command(verifyCommand(r))
	// A command that was cut, by block or by the budget, would check something else.
	if len(check) > mostColumns {
		check = termtext.Command(verifyVerdict(r))
	}
	text := "This text is not signed. On the host that made the record:\n\n" + block(export) +
		"Then anywhere, with the key from a channel that you trust:\n\n" + block([]string{check})
	if len(text) > verifyBudget {
		return ""
	}
	return text
}

// verifyVerdict demands what the report says of the verdict and the commit.
func verifyVerdict(r *record.Record) []string {
	argv := []string{program, "verify", "record.att", "--key", "host.pem"}
	if r.Verdict != record.Pass {
		argv = append(argv, "--verdict", string(r.Verdict))
	}
	if commit := r.ProvenCommit(); commit != "" {
		argv = append(argv, "--commit", string(commit))
	}
	return argv
}

// verifyCommand demands all that the report says.
func verifyCommand(r *record.Record) []string {
	argv := verifyVerdict(r)
	if r.Probe == record.Bisect {
		return append(argv, "--probe", string(r.Probe))
	}
	if r.Subject != nil && r.Subject.Source == record.FromCommit {
		argv = append(argv, "--source", string(record.FromCommit))
		for _, path := range r.Subject.Carried {
			argv = append(argv, "--carry", path)
		}
	}
	if r.Comparison != nil && r.Comparison.Inconclusive == "" && !r.Narrowed() {
		argv = append(argv, "--against", string(r.Comparison.Base))
	}
	if r.CI != nil {
		argv = append(argv, "--repo", r.CI.Repository)
	}
	if r.Command == nil || r.Narrowed() {
		return argv
	}
	if dir := directory(r.Command); dir != "." {
		argv = append(argv, "--dir", dir)
	}
	return append(append(argv, "--"), r.Command.Argv...)
}

// directory is where a command ran, as seen from the checkout's root.
func directory(command *record.Command) string {
	if command == nil {
		return "."
	}
	return fspath.Place{Dir: command.Cwd, Checkout: command.Checkout}.Relative()
}
