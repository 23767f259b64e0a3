package record

// A CISource is one of GitHub's lists of results.
type CISource string

// The sources.
const (
	CheckRuns    CISource = "check_runs"
	Statuses     CISource = "statuses"
	WorkflowRuns CISource = "workflow_runs"
)

// CISources lists every CISource.
var CISources = []CISource{CheckRuns, Statuses, WorkflowRuns}

// A CheckState is GitHub's many statuses and conclusions, reduced to what a verdict needs.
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

// CI is what GitHub said about a commit.
type CI struct {
	Repository string `json:"repository"`
	// AnsweredAs is the repository's present name, when GitHub redirected the request.
	AnsweredAs string     `json:"answered_as,omitempty"`
	APIURL     string     `json:"api_url"`
	Commit     Commit     `json:"commit"`
	Sources    []CISource `json:"sources"`
	Unread     []Unread   `json:"unread,omitempty"`
	Required   []string   `json:"required,omitempty"`
	Ignored    []string   `json:"ignored,omitempty"`
	Polls      int        `json:"polls,omitempty"`
	Checks     []Check    `json:"checks"`
}

// Unread is a source that could not be read whole.
type Unread struct {
	Source CISource `json:"source"`
	Error  string   `json:"error"`
}

// A Check is a check run, a commit status or a workflow run.
type Check struct {
	Name     string     `json:"name"`
	Source   CISource   `json:"source"`
	Workflow string     `json:"workflow,omitempty"`
	State    CheckState `json:"state"`
	// Reported is GitHub's own word for the state.
	Reported   string `json:"reported"`
	URL        string `json:"url,omitempty"`
	Superseded bool   `json:"superseded,omitempty"`
	Ignored    bool   `json:"ignored,omitempty"`
}

// Counts reports whether the check bears on the verdict.
func (c Check) Counts() bool { return !c.Superseded && !c.Ignored }
