// Package fakegithub is a loopback server that answers as GitHub's API description says, paging included.
package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The one repository and the one commit that the server has.
const (
	Repo = "acme/api"
	SHA  = "9fceb02d0ae598e95dc970b74767f19372d61af8"
)

// An Item is a check run, a status or a workflow run.
type Item map[string]any

// A State is what CI says, and how.
type State struct {
	Runs, Statuses, Workflows []Item
	Commit                    string // if not SHA
	Latency                   time.Duration
}

// An Interceptor may answer a request itself, and then returns true.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// A Server serves a State.
type Server struct {
	*httptest.Server
	mu        sync.Mutex
	state     State
	intercept Interceptor
	requests  []*http.Request
}

func finished(item Item, word string) Item {
	item["status"], item["conclusion"] = "completed", word
	if word == "queued" || word == "in_progress" {
		item["status"], item["conclusion"] = word, nil
	}
	return item
}

// Run is a check run. word is its conclusion, or its status if it has not ended.
func Run(id, suite int, name, word string) Item {
	return finished(Item{"id": id, "name": name, "check_suite": Item{"id": suite}, "app": Item{"id": 1}, "html_url": fmt.Sprint("https://ci.example/runs/", id)}, word)
}

// Workflow is a run of a workflow, with its suite's ID as its own.
func Workflow(suite, workflow int, word string) Item {
	return finished(Item{"id": suite, "check_suite_id": suite, "workflow_id": workflow, "name": fmt.Sprint("workflow-", workflow), "event": "push"}, word)
}

// Status is a commit status.
func Status(id int, context, state string) Item {
	return Item{"id": id, "context": context, "state": state}
}

// Green is n successful check runs.
func Green(n int) []Item {
	runs := make([]Item, n)
	for i := range runs {
		runs[i] = Run(i+1, 1, fmt.Sprint("job-", i), "success")
	}
	return runs
}

// New starts a server.
func New(state State) *Server {
	s := &Server{state: state}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Set changes what CI says.
func (s *Server) Set(state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = state
}

// Intercept has every request go to f first.
func (s *Server) Intercept(f Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Requests returns those received so far.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	state, intercept := s.state, s.intercept
	state.Commit = cmp.Or(state.Commit, SHA)
	s.requests = append(s.requests, r)
	s.mu.Unlock()
	time.Sleep(state.Latency)
	if intercept != nil && intercept(w, r) {
		return
	}
	path := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/repos/"+Repo), "/repositories/7")
	ref, commit := strings.CutPrefix(path, "/commits/")
	switch {
	case path == "":
		fmt.Fprint(w, `{"full_name": "new/name"}`)
	case path == "/actions/runs" && r.URL.Query().Get("head_sha") == state.Commit:
		state.page(w, r, "workflow_runs", state.Workflows)
	case ref == state.Commit+"/check-runs":
		state.page(w, r, "check_runs", state.Runs)
	case ref == state.Commit+"/status":
		state.page(w, r, "statuses", state.Statuses)
	case commit && strings.HasPrefix(state.Commit, ref):
		fmt.Fprint(w, state.Commit)
	case commit:
		http.Error(w, `{"message": "No commit found for SHA"}`, http.StatusUnprocessableEntity)
	default:
		http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
	}
}

func (state State) page(w http.ResponseWriter, r *http.Request, key string, items []Item) {
	number, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size, err := strconv.Atoi(r.URL.Query().Get("per_page"))
	if number, size = max(number, 1), min(size, 100); err != nil {
		size = 30
	}
	if number*size < len(items) && key != "statuses" { // the description lists no Link for statuses
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, number+1))
	}
	some := []Item{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		item = maps.Clone(item)
		item["head_sha"], some = state.Commit, append(some, item)
	}
	_ = json.NewEncoder(w).Encode(Item{"total_count": len(items), key: some, "sha": state.Commit, "state": "pending"})
}
