package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	headSHA record.Commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
	baseSHA record.Commit = "1111111111111111111111111111111111111111"
)

// failedRerun is a plain failure, as most people meet it.
func failedRerun() *document.Record {
	r := &document.Record{
		ID:         "019b3c7e-52a1-7c3e-9d41-6f0b8a2c5e17",
		Probe:      record.RerunTest,
		Recorded:   true,
		StartedAt:  time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC),
		Invocation: document.Invocation{Host: "web1", User: "ops"},
		Command:    &document.Command{Argv: []string{"go", "test", "./..."}, Cwd: "/src/api/cmd", Checkout: "/src/api"},
		Subject:    &record.Subject{Commit: headSHA, Branch: "main", Dirty: new(false), IgnoredFiles: new(false)},
		Runs: []record.Run{{
			Verdict: record.Fail,
			Sandbox: record.Sandbox{Tier: record.Landlock, Protections: record.Protections{
				ProcessTree: true, Checkout: true, HostWrites: true, HostReads: true, Network: true, Signals: true,
			}},
			Usage:  &record.Usage{PeakMemoryBytes: 212 << 20, PeakProcesses: 9, CPUMS: 1500},
			Limits: &record.Limits{MemoryBytes: 4 << 30, Processes: 4096, DiskBytes: 20 << 30, EnforcedBy: "cgroup"},
		}},
		Tests: &record.Tests{
			Runner: "go",
			Counts: record.Counts{Passed: 1, Failed: 1, Flaky: 1, Skipped: 1},
			Cases: []record.Case{
				{
					Name: "api.TestLogin", Status: record.CaseFailed, Place: "login_test.go:12", Message: "got 403",
					Excerpt: "login_test.go:12: got 403\nwant 200", RerunArgs: []record.Masked{"-run", "^TestLogin$"},
				},
				{Name: "api.TestClock", Status: record.CaseFlaky, Passes: 2, Failures: 1, Excerpt: "1\n2\n3\n4"},
				{Name: "api.TestSlow", Status: record.CaseSkipped},
				{Name: "api.TestPing", Status: record.CasePassed, DurationMS: new(1500.0)},
			},
		},
	}
	r.Conclude(record.Because(record.TestsFailed, "1 of 4 tests failed"))
	return r
}

// everything is a record with every part that a report shows. All untrusted text in it is the same, and
// each list has n entries.
func everything(text string, n int) *document.Record {
	masked := record.Masked(text)
	var words []string
	var names []record.Masked
	r := failedRerun()
	r.Tests = &record.Tests{Counts: record.Counts{Failed: n}}
	r.CI = &document.CI{Repository: text, Commit: headSHA, AnsweredAs: text}
	for range n {
		words = append(words, text)
		names = append(names, masked)
		r.Tests.Cases = append(r.Tests.Cases, record.Case{
			Name: masked, Suite: masked, Status: record.CaseFailed, Place: masked, Message: masked, Excerpt: masked,
			RerunArgs: []record.Masked{masked},
		})
		r.CI.Checks = append(r.CI.Checks, document.Check{
			Name: text, Workflow: text, Event: text, Reported: text, URL: text, State: document.CheckFailure,
			Failure: &document.CheckFailureDetail{
				Step: text, Summary: text, Log: text, Annotations: []document.Annotation{{Path: text, Message: text}},
			},
		})
	}
	for range min(n, 20) {
		r.Prepared = append(r.Prepared, document.Prepared{Argv: []string{text}, HostsRefused: words})
		r.Steps = append(r.Steps, &document.Record{
			Verdict: record.Fail, Message: text, Command: &document.Command{Argv: []string{text}},
			Runs: []record.Run{{Output: masked}},
		})
	}
	r.Message = text
	r.Hint = text
	r.Suggestions = words
	r.Invocation = document.Invocation{Host: text, User: text}
	r.Command = &document.Command{Argv: words, DroppedEnv: words, Cwd: text}
	r.Subject = &record.Subject{Commit: headSHA, Branch: text, Note: text, Carried: words}
	r.Tests.Running = names
	r.Comparison = &document.Comparison{
		Base: baseSHA, Broken: names, Fixed: names, StillFailing: names, Added: names, Lost: names,
		AllowedLost: names, Flaky: names, AtBase: &document.BaseResult{Message: text},
		Counts: &document.ChangeCounts{
			Broken: n, Fixed: n, StillFailing: n, Added: n, Lost: n, AllowedLost: n, Flaky: n,
		},
	}
	r.Comparison.Weakened = names
	r.Comparison.Redefined = names
	r.Comparison.AllowedRewritten = names
	r.Comparison.Counts.Weakened = n
	r.Comparison.Counts.Redefined = n
	r.Comparison.Counts.AllowedRewritten = n
	r.Comparison.OldFailures = r.Tests.Cases
	r.Comparison.WithBaseTests = &document.BaseResult{Message: text, Output: masked}
	r.Comparison.Files = &document.ChangedFiles{Code: words, Tests: words, Harness: words, Unchecked: words}
	r.Review = &document.ChangeReview{Counts: &document.HunkCounts{Unnoticed: n}}
	for _, file := range words {
		r.Review.Hunks = append(r.Review.Hunks, document.Hunk{File: file, Line: 1, Result: document.Unnoticed})
	}
	r.Bisect = &document.Bisection{Culprit: headSHA, Author: text, Subject: text, Followed: names}
	return r
}

// hostileTexts would each do something in a terminal, in Markdown or in XML, if it were not kept as text.
var hostileTexts = []string{
	"\x1b[2J\x1b]0;title\a\u202e\x00\xff\r",
	"<img src=x onerror=alert(1)> <!-- ]]> &amp; </failure></testcase><testcase name='x'>",
	"[link](https://example.com) ![i](https://example.com/i.png) https://example.com @someone #12",
	"` *a* `` | b \\| c ``` $x$",
	"x\n```\n# PASS\n   ````\n~~~\n\n| a |\n|---|\n",
	strings.Repeat("`", 300) + " <b>",
	"\\",
}

func TestTextEndsWithTheFailures(t *testing.T) {
	history := func(test record.Case) string {
		if test.Status == record.CaseFailed {
			return "new"
		}
		return "failed 3 of the last 20"
	}
	assert.Equal(t, `  used      memory 212 MiB, processes 9, CPU 1.5s
  limits    memory 4.0 GiB, processes 4096, disk 20.0 GiB; kept by the cgroup
  code      9fceb02d0ae5 on main, clean
  record    019b3c7e-52a1-7c3e-9d41-6f0b8a2c5e17
  failed    api.TestLogin (new)
              login_test.go:12: got 403
              to run it alone: -run '^TestLogin$'
  flaky     api.TestClock (2 passed, 1 failed; failed 3 of the last 20)
              1
              2
              3
FAIL: 1 of 4 tests failed
  sandbox   landlock tier; not held: host_metadata, host_sockets
`, Text(failedRerun(), Options{History: history, Verbose: true}))
	assert.Contains(t, Text(failedRerun(), Options{Colour: true}), "\x1b[1;31mFAIL\x1b[0m: ")
}

func TestTextShowsEachPart(t *testing.T) {
	for want, change := range map[string]func(*document.Record){
		"  prepare   go mod download: FAILED with exit code 1\n" +
			"  refused   modules.example:443\n": func(r *document.Record) {
			r.Prepared = []document.Prepared{{
				Argv: []string{"go", "mod", "download"}, ExitCode: new(1),
				HostsRefused: []string{"modules.example:443"},
			}}
		},
		"as committed\n  carried   vendor, from the working tree\n": func(r *document.Record) {
			r.Subject.Source = record.FromCommit
			r.Subject.Carried = []string{"vendor"}
		},
		"1 lost, 3000 added\n  lost      api.TestOld\n  added     api.TestNew\n" +
			"            and 2999 more\n": func(r *document.Record) {
			r.Comparison = &document.Comparison{
				Lost: []record.Masked{"api.TestOld"}, Added: []record.Masked{"api.TestNew"},
				Counts: &document.ChangeCounts{Lost: 1, Added: 3000},
			}
		},
		"  changes   NOT COMPARED: the base does not build\n": func(r *document.Record) {
			r.Comparison = &document.Comparison{Inconclusive: "the base does not build"}
		},
		"confidence 99.9%\n  author    A <a@example.com>\n  date      2026-01-31T12:00:00Z\n  subject   Cache it\n" +
			"  before it 9 passed, 0 failed\n  since     4 passed, 5 failed\nFAIL": func(r *document.Record) {
			r.Bisect = &document.Bisection{
				Culprit: headSHA, Confidence: 0.99999,
				Author: "A <a@example.com>", Date: r.StartedAt, Subject: "Cache it",
				Before: &document.RunCounts{Passes: 9}, After: &document.RunCounts{Passes: 4, Failures: 5},
			}
		},
		"  one of    111111111111, 9fceb02d0ae5; ": func(r *document.Record) {
			r.Bisect = &document.Bisection{Candidates: []record.Commit{baseSHA, headSHA}}
		},
		"  skipped   2 tests: no GPU\n  skipped   1 more\n": func(r *document.Record) {
			r.Tests.Skipped = 3
			r.Tests.SkipReasons = []record.SkipReason{{Reason: "no GPU", Count: 2}}
		},
		"  running   api.TestHang\n": func(r *document.Record) { r.Tests.Running = []record.Masked{"api.TestHang"} },
		"  failure   test, on push\n              step: Run\n              a.go:3: broke\n              | the end\n" +
			"  failure   label (not about this commit's code)\n": func(r *document.Record) {
			failure := &document.CheckFailureDetail{
				Step: "Run", Log: "the end\n",
				Annotations: []document.Annotation{{Path: "a.go", Line: 3, Message: "broke"}},
			}
			r.CI = &document.CI{Checks: []document.Check{
				{Name: "test", Event: "push", Reported: "failure", State: document.CheckFailure, Failure: failure},
				{Name: "label", Reported: "failure", State: document.CheckFailure, Unrelated: true},
			}}
		},
	} {
		r := failedRerun()
		change(r)
		assert.Contains(t, Text(r, Options{}), want)
	}
}

func TestTheConclusionNamesWhatTheCommandLacked(t *testing.T) {
	r := failedRerun()
	r.Command.DroppedEnv = []string{"GOFLAGS"}
	r.Command.Only = []record.Masked{"api.TestLogin"}
	for _, whole := range []*document.Record{r, {Steps: []*document.Record{r}}} {
		text := Conclusion(whole, Options{})
		assert.Contains(t, text, "  dropped   GOFLAGS: ")
		assert.Contains(t, text, "not the whole command")
	}
}

func TestTheConclusionNamesAFewTests(t *testing.T) {
	r := failedRerun()
	r.Comparison = reviewOfAMerge().Comparison
	const want = "  failed    api.TestLogin at login_test.go:12\n  flaky     api.TestClock\n" +
		"  redefined api.TestTax\nFAIL: "
	assert.Contains(t, Conclusion(r, Options{}), want)

	huge := everything("x", 500)
	huge.Steps = nil
	text := Conclusion(&document.Record{Steps: []*document.Record{huge, huge}}, Options{})
	assert.Regexp(t, `(?s)failed +x at x.*lost +x.*weakened +x.*redefined x`, text)
	assert.Equal(t, 4, strings.Count(text, "and 995 more"))
}

func TestDetailsWaitForVerbose(t *testing.T) {
	r := failedRerun()
	r.Prepared = []document.Prepared{{Argv: []string{"fetch"}, ExitCode: new(0), HostsReached: []string{"a.example"}}}
	for _, label := range []string{"  prepare ", "  reached ", "  used ", "  limits "} {
		assert.NotContains(t, Text(r, Options{}), label)
		assert.Contains(t, Text(r, Options{Verbose: true}), label)
	}
	assert.Contains(t, Text(r, Options{}), "not held: host_metadata, host_sockets")
	r.Conclude(record.Because(record.LimitExceeded, "it used too much"))
	assert.Contains(t, Text(r, Options{}), "  limits ")
}

func TestAComparisonRepeatsNoLabel(t *testing.T) {
	r := everything("x", 3)
	r.Comparison.WithTests = &document.WithTests{Files: 1, Result: r.Comparison.AtBase}
	shown := &summary{}
	shown.change(r)
	var labels []string
	for line := range strings.Lines(shown.String()) {
		if label := strings.TrimSpace(line[:11]); label != "" {
			assert.NotContains(t, labels, label)
			labels = append(labels, label)
		}
	}
	assert.Contains(t, labels, "new tests")
}

func assertOnlyText(t testing.TB, shown string) {
	for _, c := range []string{"\x1b", "\a", "\x00", "\r", "\u202e", "\xff"} {
		assert.NotContains(t, shown, c)
	}
}

func TestNothingDrivesATerminal(t *testing.T) {
	for _, hostile := range hostileTexts {
		r := everything(hostile, 2)
		r.Hint = "" // a hint is ours, and may have several lines
		shown := Text(r, Options{Verbose: true}) + Conclusion(r, Options{})
		r.Steps = nil
		r.Tests = nil
		r.Runs[0].Output = record.Masked(hostile)
		r.Prepared = nil
		shown += Text(r, Options{EndOfOutput: true})
		assertOnlyText(t, shown)
		for line := range strings.Lines(shown) {
			assert.Regexp(t, `^(  |step \d|FAIL: )`, line)
		}
	}
}

func TestFleetTable(t *testing.T) {
	var many []attest.Host
	for i := range 12 {
		many = append(many, attest.Host(fmt.Sprint("w", i)))
	}
	var out strings.Builder
	require.NoError(t, Fleet(&out, attest.Fleet{
		Answers: []attest.Answer{
			{Host: "web1", Result: attest.Passed, Commit: headSHA, Message: "2 tests passed"},
			{Host: "web2", Result: attest.Failed, Commit: headSHA, Message: "a\tb\nweb3  passed"},
			{Host: "web3", Result: attest.NoAnswer, Message: "its file is empty"},
		},
		Differing: 2,
		Differences: []attest.Difference{
			{Name: "TestDisk", Hosts: map[record.Status][]attest.Host{"failed": many, "passed": {"web1"}}},
		},
	}))
	assert.Equal(t, `HOST  RESULT     COMMIT        DETAIL
web1  passed     9fceb02d0ae5  2 tests passed
web2  failed     9fceb02d0ae5  a\x09b\x0aweb3  passed
web3  no answer  -             its file is empty

TEST THAT DIFFERS  HOSTS
TestDisk           passed on web1; failed on w0, w1, w2, w3, w4, w5, w6, w7, w8, w9 and 2 more
and 1 more

NOT VERIFIED: 1 passed, 1 failed, 1 no answer
`, out.String())
}
