// Package fakegitlab is a loopback server that answers as GitLab's API documentation and source say.
package fakegitlab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gh "fornax-acquire-exec/tests/fakegithub"
)

// The one project and the one commit that the server has.
const (
	Repo      = "acme/backend/api"
	ProjectID = 7
	SHA       = gh.SHA
)

// A Pipeline is a pipeline with all that was ever part of it.
type Pipeline struct {
	gh.Item
	Jobs     []gh.Item
	Triggers []gh.Item
	// Statuses are what another CI has posted to it.
	Statuses []gh.Item
}

// A State is what CI says. It serves the API below /api/v4.
type State struct {
	Pipelines []Pipeline
	// Replies holds any other reply, by its escaped path below the project's. A string is sent as it is.
	Replies map[string]any
	// NoTotals leaves out X-Total, as GitLab does for a long list.
	NoTotals bool
}

// Head is a pipeline's own fields.
func Head(id int, source, status string) gh.Item {
	return gh.Item{"id": id, "project_id": ProjectID, "sha": SHA, "ref": "main", "source": source, "status": status}
}

// Push is a pipeline that a push started.
func Push(id int, status string, jobs ...gh.Item) Pipeline {
	return Pipeline{Item: Head(id, "push", status), Jobs: jobs}
}

// Job is a job that must succeed.
func Job(id int, name, status string) gh.Item {
	return gh.Item{"id": id, "name": name, "status": status, "stage": "test", "allow_failure": false}
}

// Status is what another CI has posted.
func Status(id int, name, status string) gh.Item {
	return Job(id, name, status).With("stage", "external")
}

// Trigger is a trigger job that passed when it had started a pipeline.
func Trigger(id int, name string, downstream gh.Item) gh.Item {
	return Job(id, name, "success").With("downstream_pipeline", downstream)
}

// New starts a server, which shares its record of requests and its interceptor with the fake GitHub.
func New(state State) *gh.Server {
	server := gh.New(gh.State{})
	server.Intercept(state.Answer)
	return server
}

// Answer is a gh.Interceptor that answers every request.
func (state State) Answer(w http.ResponseWriter, r *http.Request) bool {
	path, isOurs := strings.CutPrefix(r.URL.EscapedPath(), "/api/v4/projects/acme%2Fbackend%2Fapi")
	ref, isCommit := strings.CutPrefix(path, "/repository/commits/")
	reply, isListed := state.Replies[path]
	text, isText := reply.(string)
	refusal, isRefused := reply.(gh.Refusal)
	switch {
	case !isOurs:
		http.Error(w, `{"message": "404 Project Not Found"}`, http.StatusNotFound)
	case isRefused:
		refusal.Send(w)
	case isText:
		fmt.Fprint(w, text)
	case isListed:
		_ = json.NewEncoder(w).Encode(reply)
	case path == "":
		_ = json.NewEncoder(w).Encode(gh.Item{"id": ProjectID, "path_with_namespace": Repo})
	case isCommit && strings.HasPrefix(SHA, ref):
		_ = json.NewEncoder(w).Encode(gh.Item{"id": SHA})
	case path == "/pipelines":
		state.page(w, r, state.topLevel(r.URL.Query().Get("sha")))
	case isCommit && strings.HasSuffix(ref, "/statuses"):
		state.page(w, r, state.statuses(strings.TrimSuffix(ref, "/statuses"), r.URL.Query().Get("stage")))
	default:
		state.answerForPipeline(w, r, path)
	}
	return true
}

func (state State) topLevel(sha string) []gh.Item {
	var listed []gh.Item
	for _, p := range state.Pipelines {
		if p.Item["source"] != "parent_pipeline" && p.Item["sha"] == sha {
			listed = append(listed, p.Item)
		}
	}
	return listed
}

// statuses lists jobs too, and ignores the filter by pipeline as a server before 17.8 does.
func (state State) statuses(sha, stage string) []gh.Item {
	var listed []gh.Item
	for _, p := range state.Pipelines {
		if p.Item["source"] == "parent_pipeline" || p.Item["sha"] != sha {
			continue
		}
		for _, status := range slices.Concat(visibleJobs(p.Jobs, false), p.Triggers, visibleJobs(p.Statuses, false)) {
			if stage == "" || status["stage"] == stage {
				listed = append(listed, status.With("pipeline_id", p.Item["id"]))
			}
		}
	}
	return listed
}

func (state State) answerForPipeline(w http.ResponseWriter, r *http.Request, path string) {
	for _, p := range state.Pipelines {
		switch path {
		case fmt.Sprintf("/pipelines/%d/jobs", p.Item["id"]):
			state.page(w, r, visibleJobs(p.Jobs, r.URL.Query().Get("include_retried") == "true"))
			return
		case fmt.Sprintf("/pipelines/%d/bridges", p.Item["id"]):
			state.page(w, r, p.Triggers)
			return
		}
	}
	http.Error(w, `{"message": "404 Not found"}`, http.StatusNotFound)
}

// visibleJobs takes the jobs from oldest to newest, and lists them the other way round.
func visibleJobs(jobs []gh.Item, includeRetried bool) []gh.Item {
	var visible []gh.Item
	seen := map[any]bool{}
	for _, job := range slices.Backward(jobs) {
		if includeRetried || !seen[job["name"]] {
			visible = append(visible, job)
		}
		seen[job["name"]] = true
	}
	return visible
}

func (state State) page(w http.ResponseWriter, r *http.Request, items []gh.Item) {
	page, number, more := gh.PageOf(r, items, 0)
	if !state.NoTotals {
		w.Header().Set("X-Total", strconv.Itoa(len(items)))
	}
	if more {
		w.Header().Set("X-Next-Page", strconv.Itoa(number+1))
	}
	_ = json.NewEncoder(w).Encode(page)
}
