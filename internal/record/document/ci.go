package document

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// A CheckState is the forges' many statuses and conclusions, reduced to what a verdict needs.
type CheckState string

// The states.
const (
	CheckFailure          CheckState = "failure"
	CheckCancelled        CheckState = "cancelled"
	CheckUnknown          CheckState = "unknown"
	CheckAwaitingApproval CheckState = "awaiting_approval"
	CheckPending          CheckState = "pending"
	CheckSuccess          CheckState = "success"
	CheckSkipped          CheckState = "skipped"
)

// CheckStates lists every CheckState, the most alarming first.
var CheckStates = []CheckState{
	CheckFailure, CheckCancelled, CheckUnknown, CheckAwaitingApproval, CheckPending, CheckSuccess, CheckSkipped,
}

// CI is what a forge said about a commit.
type CI struct {
	Forge      record.Forge `json:"forge,omitempty"`
	Repository string       `json:"repository"`
	// AnsweredAs is the repository's present name, when the forge redirected the request.
	AnsweredAs string `json:"answered_as,omitempty"`
	APIURL     string `json:"api_url"`
	// Commit is empty until the forge has named the head of PullRequest.
	Commit      record.Commit     `json:"commit,omitempty"`
	PullRequest int               `json:"pull_request,omitempty"`
	Sources     []record.CISource `json:"sources"`
	Unread      []Unread          `json:"unread,omitempty"`
	// Required holds the names that the user demanded.
	Required []string `json:"required,omitempty"`
	// RequiredBy names the branches whose rules were asked for, and Requirements is what those demand.
	RequiredBy   []string      `json:"required_by,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	Ignored      []string      `json:"ignored,omitempty"`
	Polls        int           `json:"polls,omitempty"`
	Checks       []Check       `json:"checks"`
}

// Target is what was asked about, in a few characters: acme/api@9fceb02 or acme/api#12.
func (ci *CI) Target() string {
	if ci.Commit == "" {
		return fmt.Sprintf("%s#%d", ci.Repository, ci.PullRequest)
	}
	return ci.Repository + "@" + ci.Commit.Short()
}

// Succeeded reports whether a check of this name counted and succeeded, and no other of its name
// was ignored or did otherwise.
func (ci *CI) Succeeded(name string) bool {
	found := false
	for _, check := range ci.Checks {
		if !check.Named(name) || check.Superseded || check.Unrelated {
			continue
		}
		if check.Ignored || check.State != CheckSuccess {
			return false
		}
		found = true
	}
	return found
}

// Unread is a source that could not be read whole.
type Unread struct {
	Source record.CISource `json:"source"`
	Error  string          `json:"error"`
}

// A Requirement is a check that a branch's rules demand.
type Requirement struct {
	Kind RequirementKind `json:"kind"`
	Name string          `json:"name,omitempty"`
	// App is the only GitHub App that can meet it, or zero for any.
	App int64 `json:"app_id,omitempty"`
}

// A RequirementKind says how a Requirement's name is read.
type RequirementKind string

// The kinds.
const (
	RequiredCheck    RequirementKind = "check"    // the name of a job or a status
	RequiredPattern  RequirementKind = "pattern"  // a glob over the names of statuses
	RequiredWorkflow RequirementKind = "workflow" // the path of a workflow's file
	RequiredPipeline RequirementKind = "pipeline" // no name: a pipeline must have succeeded
)

// A Check is a job, a commit status, or a run of a workflow or a pipeline.
type Check struct {
	Name     string          `json:"name"`
	Source   record.CISource `json:"source"`
	Workflow string          `json:"workflow,omitempty"`
	State    CheckState      `json:"state"`
	// Reported is the forge's own word for the state.
	Reported string `json:"reported"`
	// Event is the forge's word for what set the run off.
	Event   string `json:"event,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	App     int64  `json:"app_id,omitempty"`
	URL     string `json:"url,omitempty"`
	// Rerunning marks a check that did not pass, and is pending again because a rerun is under way.
	Rerunning bool `json:"rerunning,omitempty"`

	// Each of these four is a reason why the check does not count.
	Superseded bool `json:"superseded,omitempty"`
	Ignored    bool `json:"ignored,omitempty"`
	// Unrelated marks a run whose event says nothing about this commit's code.
	Unrelated bool `json:"unrelated,omitempty"`
	// Optional marks a job that did not succeed, and that its pipeline does not need.
	Optional bool `json:"optional,omitempty"`

	Failure *CheckFailureDetail `json:"failure,omitempty"`
}

// Counts reports whether the check bears on the verdict.
func (c Check) Counts() bool { return c.WhyNotCounted() == "" }

// WhyNotCounted is a few words for a person, or none if the check counts.
func (c Check) WhyNotCounted() string {
	switch {
	case c.Superseded:
		return "superseded"
	case c.Ignored:
		return "ignored"
	case c.Unrelated:
		return "not about this commit's code"
	case c.Optional:
		return "optional"
	}
	return ""
}

// Named reports whether the check goes by this name. The letter case of a status does not matter.
func (c Check) Named(name string) bool {
	return c.Name == name || c.Source == record.Statuses && strings.EqualFold(c.Name, name)
}

// A CheckFailureDetail is what the forge says about why a check failed. All of it is untrusted text.
type CheckFailureDetail struct {
	Step string `json:"step,omitempty"`
	// Summary is the check's own one-line account.
	Summary     string       `json:"summary,omitempty"`
	Annotations []Annotation `json:"annotations,omitempty"`
	// Log is the end of the job's log.
	Log string `json:"log,omitempty"`
	// Unavailable says what part of the explanation could not be had, and why.
	Unavailable []string `json:"unavailable,omitempty"`
}

// Lacks notes that a part of the explanation could not be had, unless err is nil.
func (d *CheckFailureDetail) Lacks(part string, err error) {
	if err != nil {
		d.Unavailable = append(d.Unavailable, part+": "+err.Error())
	}
}

// An Annotation is a message that a check attached to a place in the code.
type Annotation struct {
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Level   string `json:"level,omitempty"`
	Title   string `json:"title,omitempty"`
	Message string `json:"message"`
}

// String is the annotation as a compiler would print it.
func (a Annotation) String() string {
	text := a.Message
	if a.Title != "" {
		text = a.Title + ": " + text
	}
	switch {
	case a.Path == "":
		return text
	case a.Line == 0:
		return a.Path + ": " + text
	}
	return fmt.Sprintf("%s:%d: %s", a.Path, a.Line, text)
}
