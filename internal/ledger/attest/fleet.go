package attest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A HostResult is what became of one host's answer.
type HostResult string

// The results.
const (
	// Passed meets every demand.
	Passed HostResult = "passed"
	// Failed is the host's own answer to this request, with a verdict that was not accepted.
	Failed HostResult = "failed"
	// Rejected is not the host's answer to this request, or falls short of another demand.
	Rejected HostResult = "rejected"
	NoAnswer HostResult = "no_answer"
)

// HostResults lists every HostResult, the best first.
var HostResults = []HostResult{Passed, Failed, Rejected, NoAnswer}

// An Answer is one file's result, or that of a host with no file.
type Answer struct {
	// Host is the enrolled host's name or, for a file that is no such host's, the file's.
	Host   Host       `json:"host"`
	File   string     `json:"file,omitempty"`
	Result HostResult `json:"result"`
	// Message is the record's own, or says what is wrong with the answer.
	Message string         `json:"message"`
	Verdict record.Verdict `json:"verdict,omitempty"`
	Record  record.ID      `json:"record,omitempty"`
	Commit  record.Commit  `json:"commit,omitempty"`

	claim string
}

// A Fleet is what a roster's hosts answered.
type Fleet struct {
	// Verified is true only if every host passed, and no file fell short.
	Verified bool     `json:"verified"`
	Answers  []Answer `json:"hosts"`
	// Differing counts the tests whose status is not the same everywhere. Differences has the first of them.
	Differing   int          `json:"differing"`
	Differences []Difference `json:"differences"`
}

// VerifyFleet judges each file, and each host that has none.
func VerifyFleet(files []string, roster Roster, demands Demands, now time.Time) Fleet {
	answers := make([]Answer, len(files))
	statuses := newStatusTable()
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		workers.Go(func() error {
			answer, r := roster.judge(file, demands, now)
			answers[i] = answer
			if answer.Result == Passed || answer.Result == Failed {
				statuses.add(answer.Host, r)
			}
			return nil
		})
	}
	_ = workers.Wait() // each worker's trouble is in its answer

	answers = append(answers, roster.unanswered(answers)...)
	slices.SortFunc(answers, func(a, b Answer) int {
		byResult := slices.Index(HostResults, a.Result) - slices.Index(HostResults, b.Result)
		return cmp.Or(byResult, cmp.Compare(a.Host, b.Host), cmp.Compare(a.File, b.File))
	})
	fellShort := slices.ContainsFunc(answers, func(a Answer) bool { return a.Result != Passed })
	differences, differing := statuses.differences()
	return Fleet{
		Verified:    len(answers) > 0 && !fellShort,
		Answers:     answers,
		Differing:   differing,
		Differences: differences,
	}
}

// judge gives a file to the host that it is named after or, if it is named after none, to the one that signed it.
// The record is nil unless that host signed it.
func (r Roster) judge(file string, demands Demands, now time.Time) (Answer, *document.Record) {
	answer := Answer{Host: hostOf(file), File: file}
	envelope, err := ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return answer.as(NoAnswer, "there is no such file"), nil
	}
	if errors.Is(err, ErrEmpty) {
		return answer.as(NoAnswer, "its file is empty"), nil
	}
	if err != nil {
		return answer.as(Rejected, err.Error()), nil
	}
	verified, err := envelope.presuming(r.keys[answer.Host]).Open(r.ring)
	if err != nil {
		return answer.as(Rejected, err.Error()), nil
	}
	signer := r.owners[verified.Signer]
	if _, enrolled := r.keys[answer.Host]; enrolled && answer.Host != signer {
		return answer.as(Rejected, fmt.Sprintf("it was signed by %s, which cannot answer for this host", signer)), nil
	}
	answer.Host = signer
	answer.Verdict = verified.Record.Verdict
	answer.Record = verified.Record.ID
	answer.Commit = verified.Commit
	answer.claim = verified.Claim()
	return answer.as(demands.result(verified, now)), verified.Record
}

func (a Answer) as(result HostResult, message string) Answer {
	a.Result = result
	a.Message = strings.ReplaceAll(message, "\n", "; ")
	return a
}

func (d Demands) result(v Verified, now time.Time) (HostResult, string) {
	r := v.Record
	if err := d.checkFreshness(r, now); err != nil {
		return Rejected, err.Error()
	}
	if d.checkVerdict(r) == nil {
		if err := d.Check(v, now); err != nil {
			return Rejected, err.Error()
		}
		return Passed, r.Message
	}
	if len(r.AllRuns()) == 0 {
		return Failed, r.Message // a host that refused to run has no commit or tier, and its reason says more
	}
	// A failure of another command or commit says nothing about this one.
	if err := errors.Join(d.checkCommit(v), Demands{Argv: d.Argv, Dir: d.Dir}.checkRerun(r)); err != nil {
		return Rejected, err.Error()
	}
	return Failed, r.Message
}

// unanswered returns an answer for each host that has none.
func (r Roster) unanswered(answers []Answer) []Answer {
	heard := map[Host]bool{}
	for _, answer := range answers {
		heard[answer.Host] = true
	}
	var unanswered []Answer
	for host := range r.keys {
		if !heard[host] {
			unanswered = append(unanswered, Answer{Host: host}.as(NoAnswer, "no file is this host's"))
		}
	}
	return unanswered
}
