package fornax

import (
	"encoding/json"
	"slices"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Plan is the evidence that the daemon would like to have.
type Plan struct {
	PolicyName    string      `json:"policy_name"`
	PolicyVersion int         `json:"policy_version"`
	Ranked        []Candidate `json:"candidates"`
	Unranked      []Candidate `json:"unavailable"`
	// rejected holds the IDs of the evidence that the daemon does not admit.
	rejected map[string]bool
}

// A Candidate is one probe that the plan proposes. Its availability is the daemon's opinion of our
// gate 1, so it is not read.
type Candidate struct {
	Rank    int     `json:"rank"` // zero if it has none
	Request Request `json:"request"`
}

// A Request is Fornax's description of a probe.
type Request struct {
	Kind        record.Probe    `json:"kind"`
	Signal      document.Term   `json:"target_signal_class"`
	Trust       document.Term   `json:"expected_trust_class"`
	Effects     []policy.Effect `json:"required_side_effects"`
	Description string          `json:"description"`
}

// supported is the requests that we can serve, as the daemon words them.
var supported = []Request{
	{
		Kind:        record.RerunTest,
		Signal:      "process_result",
		Trust:       "host_observed",
		Effects:     []policy.Effect{policy.ProcessSpawn},
		Description: "rerun the tests, as the operator asked",
	},
	{
		Kind:        record.QueryCIStatus,
		Signal:      "tool_result_payload",
		Trust:       "independent_external",
		Effects:     []policy.Effect{policy.NetworkCall},
		Description: "query CI, as the operator asked",
	},
}

// Supported reports whether the request is for one of our two probes.
func (r Request) Supported() bool {
	return slices.ContainsFunc(supported, func(ours Request) bool { return ours.Kind == r.Kind })
}

// Candidates lists the ranked candidates and then the others.
func (p *Plan) Candidates() []Candidate { return slices.Concat(p.Ranked, p.Unranked) }

// PickAdvice is the hint when a rank leads to nothing that we can do.
const PickAdvice = "--plan lists the candidates; --probe rerun_test or --probe query_ci_status stands in for --rank"

// Pick returns the candidate of a rank or, given a probe, the candidate for it, made up if need be.
func (p *Plan) Pick(rank int, probe record.Probe) (Candidate, error) {
	candidates := p.Candidates()
	for _, request := range supported {
		candidates = append(candidates, Candidate{Request: request})
	}
	for _, c := range candidates {
		byProbe := probe != "" && c.Request.Kind == probe
		byRank := probe == "" && rank > 0 && c.Rank == rank
		if byProbe || byRank {
			return c, nil
		}
	}
	return Candidate{}, record.Because(record.NoSuchCandidate,
		"the plan has no candidate of rank %d (it ranks %d)", rank, len(p.Ranked)).
		Try(PickAdvice)
}

// logEntry is the text of an acquisition_log entry.
func logEntry(request Request, r *document.Record) ([]byte, error) {
	var doc struct {
		Request Request `json:"request"`
		Outcome struct {
			Evidence  *document.Evidence `json:"evidence,omitempty"`
			Reason    string             `json:"reason,omitempty"`
			ElapsedMS *int64             `json:"elapsed_ms,omitempty"`
		} `json:"outcome"`
	}
	doc.Request = request
	doc.Outcome.Evidence = r.Evidence
	if r.Evidence == nil {
		doc.Outcome.Reason = r.Message
	}
	if r.Outcome == record.TimedOut {
		doc.Outcome.ElapsedMS = new(r.FinishedAt.Sub(r.StartedAt).Milliseconds())
	}
	return json.Marshal(doc)
}
