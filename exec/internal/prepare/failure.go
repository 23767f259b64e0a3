// Package prepare decides about prepare steps: which a tree needs, and what a failed one means. It runs nothing.
package prepare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/stepscript"
	"fornax-acquire-exec/internal/termtext"
)

// maxNamed is how many hosts a message or a hint names.
const maxNamed = 8

// An Ended is a step that ran, or was to run.
type Ended struct {
	Step grants.Step
	// Rule names the rule that has the step.
	Rule string
	// Failure says how it failed, as in "exited 1". It is empty if it did not.
	Failure string
	Output  string
	// Refused are hosts, and NotPublic those of them that lead to an address that is not public.
	Refused   []string
	NotPublic []string
	// Unreachable says which allowed hosts did not answer, and why.
	Unreachable []string
	// Hazard is why it was not started, if that is why.
	Hazard *Hazard
}

// offline is what tools print when they want the network and have none.
var offline = []string{
	"Could not resolve host", "Couldn't resolve host", "Temporary failure in name resolution",
	"Network is unreachable", "network is unreachable", "dial tcp", "EAI_AGAIN", "ENOTFOUND", "ENETUNREACH",
	"UnknownHostException",
}

// notFound is what they print when something that the checkout does not hold is not there.
var notFound = []string{"404 Not Found", "410 Gone", "module lookup disabled"}

// notInstalled is what CMake prints when the host lacks a library or a compiler, which no step downloads.
var notInstalled = []string{
	"\n  Could NOT find ", "Could not find a package configuration file", "_COMPILER could be found",
}

// staleSums is what Go prints of a go.sum that lacks a module.
var staleSums = []string{"missing go.sum entry"}

const compilerError = `\.go:\d+:\d+: |: (fatal )?error: |error\[E\d+\]|error TS\d+|COMPILATION ERROR`

// builtElsewhere is what CMake prints of a build directory that has moved.
var builtElsewhere = []string{"CMake Error: The current CMakeCache.txt directory "}

func (e Ended) printed(phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Output, phrase) })
}

func (e Ended) printedCompilerError() bool {
	return regexp.MustCompile(compilerError).MatchString(e.Output)
}

// askedPastTheProxy is a loopback port that Go tried by itself, as it uses no proxy for those.
func (e Ended) askedPastTheProxy() string {
	refused := regexp.MustCompile(`dial tcp (?:127\.0\.0\.1|\[::1\]):(\d{1,5}): connect: connection refused`)
	if found := refused.FindStringSubmatch(e.Output); found != nil {
		return "localhost:" + found[1]
	}
	return ""
}

// Title names a step for a person.
func Title(step grants.Step) string {
	if step.Script != "" {
		// Its first words only hand the script to an interpreter.
		at := slices.IndexFunc(step.Argv, func(word string) bool { return strings.Contains(word, stepscript.Variable) })
		return "`" + termtext.Command(append([]string{string(step.Script)}, step.Argv[at+1:]...)) + "`"
	}
	return "`" + termtext.Shorten(termtext.Command(step.Argv), 60) + "`"
}

// message says which step failed, how, and what it gave as the cause.
func (e Ended) message() string {
	text := "the prepare step " + Title(e.Step) + " " + e.Failure
	if why := cause(e.Output); why != "" {
		return text + ": " + why
	}
	return text
}

// Result is what a failed step makes of the rerun.
func (e Ended) Result() record.Result {
	step := "the prepare step " + Title(e.Step)
	missing := record.Because(record.DependenciesMissing, "%s", e.message())
	switch {
	case e.Hazard != nil:
		return missing.Try("by that file the checkout could run code in a step that has hosts or is kept; "+
			"change %s, or if you trust it, install the dependencies yourself and rerun", termtext.Word(e.Hazard.File))
	case len(e.Refused) > 0:
		return e.refusal()
	case len(e.Unreachable) > 0:
		return record.Because(record.DependenciesMissing, "%s could not reach %s", step, e.Unreachable[0]).
			Try("check this host's own network, and its HTTPS_PROXY if it needs one")
	case e.Step.Fetches() && e.askedPastTheProxy() != "":
		e.Refused = []string{e.askedPastTheProxy()}
		return e.refusal()
	case e.Step.Fetches() && regexp.MustCompile(`transport '\w+' not allowed`).MatchString(e.Output):
		return missing.Try("a dependency is a git repository, by which the checkout could run code in a step that " +
			"has hosts; if you trust it, install the dependencies yourself and rerun")
	case e.printed(builtElsewhere):
		return missing.Try("its build directory was configured at another path, which is always so in the " +
			"landlock tier: remove that directory, or rerun with --at HEAD")
	case e.printed(offline) && !e.Step.Fetches():
		return missing.Try("that step has no network; if it is safe to let it download, give it hosts in the config")
	case e.printed(offline) || e.printed(notFound):
		return missing
	case e.printed(notInstalled):
		return missing.Try("install that on this machine, or list its directory under `readable` if it is installed")
	case e.printed(staleSums):
		return missing.Try("go.sum is out of date: run `go mod tidy`")
	case e.Step.Fetches() && !e.printedCompilerError():
		return missing
	}
	return record.Because(record.BuildFailed, "%s", e.message())
}

func (e Ended) refusal() record.Result {
	hosts := e.Refused[:min(len(e.Refused), maxNamed)]
	argv := []string{"fornax-acquire-exec", "init"}
	lead := "the checkout has a say in what is asked for, so only if you trust those hosts"
	for _, host := range hosts {
		flag := "--fetch-host"
		if slices.Contains(e.NotPublic, host) {
			flag = "--private-fetch-host"
			lead = host + " has a loopback, link-local or private address; only if that is meant"
		}
		if !strings.HasPrefix(host, "localhost:") {
			host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
		}
		argv = append(argv, flag, host)
	}
	argv = append(argv, "--rule", e.Rule, "--write")
	lead = e.warning() + lead
	return record.Because(record.DependenciesMissing,
		"the prepare step %s was refused %s", Title(e.Step), strings.Join(hosts, ", ")).
		Try("%s, run:\n%s", lead, termtext.Command(argv))
}

// warning starts a hint that would give hosts to the checkout's code.
func (e Ended) warning() string {
	if e.Step.RunsCheckout() {
		return "that step " + grants.RunsCheckoutWarning + "; "
	}
	return ""
}

// Stops reports whether the step's failure ends the rerun. A warm step's does only if it was refused
// a host: the steps after it would be too, and some take minutes to give up.
func (e Ended) Stops() bool {
	if e.Failure == "" || e.Step.Optional {
		return false
	}
	return !e.Step.Warm || len(e.Refused) > 0
}

// Troubled reports whether a step that did not stop the rerun may yet be why its command fails.
func (e Ended) Troubled() bool {
	return len(e.Refused) > 0 || e.Failure != "" && !e.Step.Warm
}

// WithoutHosts is the Ended of a step that was skipped for want of a host.
func WithoutHosts(step grants.Step, rule string) Ended {
	return Ended{Step: step, Rule: rule, Failure: noHosts}
}

// Barred is the Ended of a step that a hazard kept from starting.
func Barred(step grants.Step, hazard *Hazard) Ended {
	failure := "was not started, since " + termtext.Word(hazard.File) + " " + hazard.Cause
	return Ended{Step: step, Failure: failure, Hazard: hazard}
}

const showOutput = "fornax-acquire-exec log show last --format text --verbose"

const noHosts = "has no host to download from"

func (e Ended) failedToDownload() bool {
	return e.Failure != "" && e.Failure != noHosts && e.Result().Reason == record.DependenciesMissing
}

// Gravest returns the first of the troubles that best explains what came after them. There must be one.
func Gravest(troubles []Ended) Ended {
	return slices.MaxFunc(troubles, func(a, b Ended) int { return a.severity() - b.severity() })
}

// severity puts a failed download first, and then a refusal, whose hint says what to do.
func (e Ended) severity() int {
	severity := 0
	if e.failedToDownload() {
		severity += 2
	}
	if len(e.Refused) > 0 {
		severity++
	}
	return severity
}

// Explain adds this trouble to the result of the command, or of a later step.
//
// Tests that ran and failed stand by themselves. After a download that failed, a bare exit code or
// code that does not load proves nothing.
func (e Ended) Explain(result record.Result) record.Result {
	own := e.Result()
	if e.Failure == noHosts {
		own = own.Try("%sto let it download, name the repository's host:\nfornax-acquire-exec init %s",
			e.warning(), termtext.Command([]string{"--fetch-host", "HOST", "--rule", e.Rule, "--write"}))
	}
	ranNoTest := result.Reason == record.CommandFailed || result.Reason == record.BuildFailed
	switch {
	case result.Reason == record.DependenciesMissing || ranNoTest && e.failedToDownload():
		return record.Because(record.DependenciesMissing, "%s; then %s", own.Message, result.Message).
			Try("%s", cmp.Or(own.Hint, "for that step's output, run:\n"+showOutput))
	case (result.Verdict() == record.Fail || result.Reason == record.Incomplete) && e.Failure != noHosts:
		note := strings.TrimSpace(fmt.Sprintf("this may be because %s\n%s", own.Message, own.Hint))
		return result.Try("%s", strings.TrimSpace(result.Hint+"\n"+note))
	}
	return result
}
