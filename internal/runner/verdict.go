package runner

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// fetchFailures are the signs that a tool could not get a dependency: all the phrases of one row.
var fetchFailures = [][]string{
	{"go: downloading ", "dial tcp"},
	{"go: download go1", "toolchain not available"},
	{"module lookup disabled by GOPROXY=off"},
	{"go: writing go.mod cache: "}, {"go: writing stat cache: "}, {"go: could not create module cache: "},
	{"go: downloading ", "/cache/download", "permission denied"},
	{"error: failed to get `", "as a dependency of package", "Could", "resolve"},
	{"error: failed to download"}, {"error: failed to get `", "failed to download"}, {"error: failed to get `", "Permission denied"},
	{"error: no matching package named", "offline mode"},
	{"error: could not download file from"},
	{"npm ", "request to http", "EAI_AGAIN"}, {"npm ", "request to http", "ENOTFOUND"}, {"npm ", "request to http", "ENETUNREACH"},
	{"npm ", "code ENOTCACHED"},
	{"Failed to establish a new connection", "No matching distribution found"},
	{"error: Failed to fetch: `http"}, {"Failed to download `", "dns error"},
	{": No module named pytest"},
	{"[ERROR]", "Could not transfer artifact"}, {"[ERROR]", "in offline mode and the artifact"},
	{"[ERROR] No plugin found for prefix", "Could not transfer metadata"},
	{"Could not resolve all ", "Could not GET '"},
}

func fetchFailed(output string) bool {
	return slices.ContainsFunc(fetchFailures, func(phrases []string) bool {
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(output, phrase) })
	})
}

func (r *Run) ran() int { return r.counts.Total() - r.counts.Skipped }

// Judge gives the result of a run that ended by itself. The run has an exit code or a signal.
func (r *Run) Judge(run record.Run) record.Result {
	code, ending := -1, ""
	if run.ExitCode != nil {
		code, ending = *run.ExitCode, fmt.Sprintf("exited with code %d", *run.ExitCode)
	} else if run.Signal != nil {
		ending = "was killed by " + string(*run.Signal)
	}
	c, known := r.counts, r.tally.runner != ""
	switch {
	case c.Failed > 0 && (!r.buildFailed || c.Passed > 0):
		return record.Because(record.TestsFailed, "%d of %s failed", c.Failed, record.Plural(c.Total(), "test"))
	case code != 0 && c.Failed+c.Flaky == 0 && fetchFailed(string(run.Output)):
		return record.Because(record.DependenciesMissing, "a dependency is missing and could not be fetched, so the tests did not all run").
			Try("fetch the dependencies first (go mod download, cargo fetch, npm ci), or open the network with `fornax-acquire-exec init --network`")
	case r.buildFailed:
		return record.Because(record.BuildFailed, "the code or its tests do not build or load")
	case c.Flaky > 0:
		return record.Because(record.FlakyTests, "%d of %s both passed and failed", c.Flaky, record.Plural(c.Total(), "test"))
	case code != 0 && (code != r.runner.noTests || r.ran() > 0):
		return record.Because(record.CommandFailed, "the command %s", ending)
	case r.retried:
		return record.Because(record.FlakyTests, "some tests passed only when the runner retried them")
	case r.cached:
		return record.Because(record.Incomplete, "some results came from go's test cache, so those tests did not run").
			Try("add -count=1 to the go test command, or run go test directly")
	case r.incomplete != "":
		return record.Because(record.Incomplete, "%s", r.incomplete)
	case known && r.ran() == 0:
		return record.Because(record.NoTests, "no test ran (%d skipped)", c.Skipped).Try("check the paths and filters in the command")
	case known && c.Skipped > 0:
		return record.Because(record.Passed, "%s passed, %d skipped", record.Plural(c.Passed, "test"), c.Skipped)
	case known:
		return record.Because(record.Passed, "%s passed", record.Plural(c.Passed, "test"))
	}
	return record.Because(record.Passed, "the command %s", ending)
}

// Combine gives the result of several runs that each ended by themselves. tests may be nil.
func Combine(results []record.Result, tests *record.Tests) record.Result {
	worst, passes := results[0], 0
	for _, result := range results {
		if result.Verdict().Worse(worst.Verdict()) {
			worst = result
		}
		if result.Verdict() == record.Pass {
			passes++
		}
	}
	if len(results) == 1 {
		return worst
	}
	// Every run can fail and yet no test fail every time.
	onlyFlakes := tests != nil && tests.Flaky > 0 && tests.Failed == 0 && (worst.Reason == record.TestsFailed || worst.Reason == record.FlakyTests)
	switch {
	case onlyFlakes:
		worst = record.Because(record.FlakyTests, "%d of %s both passed and failed", tests.Flaky, record.Plural(tests.Total(), "test"))
	case passes > 0 && worst.Verdict() == record.Fail:
		worst = record.Because(record.FlakyTests, "the results are mixed: once, %s", worst.Message)
	case worst.Reason == record.TestsFailed && tests != nil:
		worst.Message = fmt.Sprintf("%d of %s failed", tests.Failed, record.Plural(tests.Total(), "test"))
	}
	worst.Message += fmt.Sprintf("; %d of %d runs passed", passes, len(results))
	return worst
}
