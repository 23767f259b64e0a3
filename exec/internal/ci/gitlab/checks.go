package gitlab

import (
	"cmp"
	"slices"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// states maps the status of a job or a pipeline. Any other word is unknown, which never passes.
var states = map[string]document.CheckState{
	"success":              document.CheckSuccess,
	"skipped":              document.CheckSkipped,
	"failed":               document.CheckFailure,
	"canceled":             document.CheckCancelled,
	"manual":               document.CheckAwaitingApproval,
	"canceling":            document.CheckPending,
	"created":              document.CheckPending,
	"pending":              document.CheckPending,
	"preparing":            document.CheckPending,
	"running":              document.CheckPending,
	"scheduled":            document.CheckPending,
	"waiting_for_callback": document.CheckPending,
	"waiting_for_resource": document.CheckPending,
}

// relevanceBySource classes what starts a pipeline. Any other source can neither hide a failure nor make a pass.
var relevanceBySource = map[string]forge.Relevance{
	"":                            forge.Direct, // an older server does not say
	"push":                        forge.Direct,
	"merge_request_event":         forge.Direct,
	"external_pull_request_event": forge.Direct,
	"web":                         forge.Direct,
	"api":                         forge.Direct,
	"trigger":                     forge.Direct,
	"pipeline":                    forge.Direct,
	"external":                    forge.Direct,

	"schedule": forge.Indirect,

	"chat": forge.Unrelated,

	// GitLab calls these dangling, and keeps them out of a commit's status.
	"security_orchestration_policy":         forge.Unrelated,
	"pipeline_execution_policy_schedule":    forge.Unrelated,
	"webide":                                forge.Unrelated,
	"ondemand_dast_scan":                    forge.Unrelated,
	"ondemand_dast_validation":              forge.Unrelated,
	"container_registry_push":               forge.Unrelated,
	"duo_workflow":                          forge.Unrelated,
	"dependency_management_security_update": forge.Unrelated,
}

func newCheck(source record.CISource, id int64, status string) *forge.Check {
	check := &forge.Check{ID: id, Order: id}
	check.Source = source
	check.Reported = status
	check.State = cmp.Or(states[status], document.CheckUnknown)
	switch check.State {
	case document.CheckSuccess, document.CheckSkipped, document.CheckFailure, document.CheckCancelled:
		check.Finished = true
	}
	return check
}

// newRoot takes the commit that the pipeline tests. That of a merged result or a train has another SHA each time.
func newRoot(p pipeline, tested record.Commit) *node {
	check := newCheck(record.Pipelines, p.ID, p.Status)
	check.Name = cmp.Or(p.Name, "pipeline")
	check.URL = p.WebURL
	check.Event = p.Source
	relevance, known := relevanceBySource[p.Source]
	if !known {
		relevance = forge.Indirect
	}
	check.Relevance = relevance
	// What is posted to one external pipeline is no rerun of what was posted to another.
	if p.Source != "external" {
		check.Job = forge.NewJobKey("pipeline", p.ProjectID, p.Source, p.Ref, tested)
	}
	return &node{pipeline: p, check: check}
}

// child is the pipeline that a trigger job started. It counts even though that job passes without waiting for it.
func (n *node) child(trigger job) *node {
	p := *trigger.Downstream
	child := &node{
		pipeline: p,
		check:    newCheck(record.Pipelines, p.ID, p.Status),
		foreign:  differ(p.ProjectID, n.ProjectID) || p.SHA != n.SHA,
		mayFail:  n.mayFail || trigger.AllowFailure,
	}
	n.adopt(child.check, trigger.Name, child.mayFail)
	child.check.URL = p.WebURL
	if child.foreign {
		child.check.Relevance = max(child.check.Relevance, forge.Indirect)
	}
	return child
}

// checks returns the pipeline and its own jobs.
func (n *node) checks() []*forge.Check {
	checks := []*forge.Check{n.check}
	for _, j := range n.jobs {
		checks = append(checks, n.jobCheck(record.Jobs, j))
	}
	for _, j := range n.statuses {
		checks = append(checks, n.jobCheck(record.Statuses, j))
	}
	for _, j := range n.triggers {
		check := n.jobCheck(record.Jobs, j)
		// It passes as soon as it has started a pipeline, which proves nothing.
		check.Relevance = max(check.Relevance, forge.Indirect)
		if check.State == document.CheckSuccess && j.Downstream == nil && !n.mayFail && !j.AllowFailure {
			check.State = document.CheckUnknown // its pipeline has been deleted, and may have failed
		}
		checks = append(checks, check)
	}
	hasFailedJob := slices.ContainsFunc(slices.Concat(n.jobs, n.triggers), job.failsPipeline)
	if n.statusesHidden && n.check.State == document.CheckFailure && !hasFailedJob {
		n.check.Job = "" // another CI's status may have failed it, and a new pipeline is no rerun of that
	}
	return checks
}

func (j job) failsPipeline() bool {
	return states[j.Status] == document.CheckFailure && !j.AllowFailure
}

func (n *node) jobCheck(source record.CISource, j job) *forge.Check {
	check := newCheck(source, j.ID, j.Status)
	n.adopt(check, j.Name, n.mayFail || j.AllowFailure)
	check.URL = cmp.Or(j.WebURL, j.TargetURL)
	check.Known.Step = j.Stage
	check.Known.Summary = cmp.Or(j.FailureReason, j.Description)
	return check
}

// adopt makes a job or a child pipeline part of this pipeline.
func (n *node) adopt(check *forge.Check, name string, mayFail bool) {
	check.Name = name
	check.Run = n.check
	check.Event = n.check.Event
	check.Relevance = n.check.Relevance
	check.VetoOnly = n.check.VetoOnly
	if n.check.Run != nil || n.Name != "" {
		check.Workflow = n.check.Name
	}
	if n.check.Job != "" {
		check.Job = forge.NewJobKey(n.check.Job, check.Source, name)
	}
	switch check.State {
	case document.CheckFailure, document.CheckCancelled, document.CheckAwaitingApproval:
		check.Optional = mayFail
	}
}
