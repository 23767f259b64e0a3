package record

// A Forge is a kind of server that hosts repositories and reports on their CI.
type Forge string

// The forges.
const (
	GitHub  Forge = "github"
	GitLab  Forge = "gitlab"
	Gitea   Forge = "gitea"
	Forgejo Forge = "forgejo"
)

// Title is the forge's name in a sentence. A record that names no forge is GitHub's.
func (f Forge) Title() string {
	switch f {
	case GitLab:
		return "GitLab"
	case Gitea:
		return "Gitea"
	case Forgejo:
		return "Forgejo"
	}
	return "GitHub"
}

// A CISource is one of a forge's lists.
type CISource string

// The sources.
const (
	CheckRuns    CISource = "check_runs"
	Statuses     CISource = "statuses"
	WorkflowRuns CISource = "workflow_runs"
	Pipelines    CISource = "pipelines"
	Jobs         CISource = "jobs"
	// BranchRules holds no checks. It says which are required.
	BranchRules CISource = "branch_rules"
)

// CISources lists GitHub's sources of checks, among which the config may choose.
var CISources = []CISource{CheckRuns, Statuses, WorkflowRuns}
