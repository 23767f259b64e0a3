// Package fakegithub is a loopback server that answers as GitHub's API description says, paging included.
package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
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

// maxWorkflowRuns is the most that GitHub lists, whatever its total says.
const maxWorkflowRuns = 1000

// An Item is a JSON object, such as a check run, a status or a workflow run.
type Item map[string]any

// With returns a copy of the item with one more field.
func (item Item) With(key string, value any) Item {
	changed := maps.Clone(item)
	changed[key] = value
	return changed
}

// A State is what CI says, and how.
type State struct {
	Runs      []Item
	Statuses  []Item
	Workflows []Item
	// Replies holds any other reply, by its escaped path below the repository's.
	Replies map[string]any
	// Merges holds what CI says of other commits, each with its Commit.
	Merges   []State
	Commit   string // if not SHA
	PageSize int    // the most that a page holds, if not 100
	Latency  time.Duration
}

// A Refusal is a reply that is an error.
type Refusal struct {
	Status  int
	Message string
}

// Send writes the reply.
func (r Refusal) Send(w http.ResponseWriter) {
	w.WriteHeader(r.Status)
	_ = json.NewEncoder(w).Encode(Item{"message": r.Message})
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

func withResult(item Item, word string) Item {
	if word == "queued" || word == "in_progress" {
		return item.With("status", word).With("conclusion", nil)
	}
	return item.With("status", "completed").With("conclusion", word)
}

// Run is a check run. word is its conclusion, or its status if it has not ended.
func Run(id, suite int, name, word string) Item {
	return withResult(Item{
		"id":          id,
		"name":        name,
		"check_suite": Item{"id": suite},
		"app":         Item{"id": 1},
		"html_url":    fmt.Sprint("https://ci.example/runs/", id),
	}, word)
}

// Workflow is a run of a workflow, with its suite's ID as its own.
func Workflow(suite, workflow int, word string) Item {
	return withResult(Item{
		"id":             suite,
		"check_suite_id": suite,
		"workflow_id":    workflow,
		"name":           fmt.Sprint("workflow-", workflow),
		"event":          "push",
	}, word)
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

// Set changes what CI says, from the next request on.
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

// Forget empties the list of requests.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	state := s.state
	intercept := s.intercept
	s.requests = append(s.requests, r)
	s.mu.Unlock()

	time.Sleep(state.Latency)
	if intercept == nil || !intercept(w, r) {
		state.ServeHTTP(w, r)
	}
}

// ServeHTTP answers one request.
func (state State) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	state.Commit = cmp.Or(state.Commit, SHA)
	path := strings.TrimPrefix(r.URL.EscapedPath(), "/repos/"+Repo)
	path = strings.TrimPrefix(path, "/repositories/7")
	ref, isCommit := strings.CutPrefix(path, "/commits/")
	reply, isListed := state.Replies[path]
	merge := slices.IndexFunc(state.Merges, func(m State) bool { return strings.Contains(r.URL.String(), m.Commit) })
	refusal, isRefused := reply.(Refusal)
	switch {
	case isRefused:
		refusal.Send(w)
	case isListed:
		_ = json.NewEncoder(w).Encode(reply)
	case merge >= 0:
		state.Merges[merge].ServeHTTP(w, r)
	case strings.HasPrefix(path, "/issues/") && strings.HasSuffix(path, "/events"):
		fmt.Fprint(w, "[]")
	case path == "":
		fmt.Fprint(w, `{"full_name": "new/name"}`)
	case path == "/actions/runs" && r.URL.Query().Get("head_sha") == state.Commit:
		state.page(w, r, "workflow_runs", state.Workflows)
	case ref == state.Commit+"/check-runs":
		state.page(w, r, "check_runs", state.Runs)
	case ref == state.Commit+"/status":
		state.page(w, r, "statuses", state.Statuses)
	case isCommit && strings.HasPrefix(state.Commit, ref):
		fmt.Fprint(w, state.Commit)
	case isCommit:
		http.Error(w, `{"message": "No commit found for SHA"}`, http.StatusUnprocessableEntity)
	default:
		http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
	}
}

// PageOf returns the page that a request asks for, and whether there is another.
func PageOf(r *http.Request, items []Item, mostPerPage int) (page []Item, number int, more bool) {
	number, _ = strconv.Atoi(r.URL.Query().Get("page"))
	number = max(number, 1)
	size, _ := strconv.Atoi(r.URL.Query().Get("per_page"))
	size = min(cmp.Or(size, 30), cmp.Or(mostPerPage, 100))
	start := min((number-1)*size, len(items))
	end := min(number*size, len(items))
	return append([]Item{}, items[start:end]...), number, end < len(items)
}

func (state State) page(w http.ResponseWriter, r *http.Request, key string, items []Item) {
	total := len(items)
	if key == "workflow_runs" {
		items = items[:min(total, maxWorkflowRuns)]
	}
	page, number, more := PageOf(r, items, state.PageSize)
	if more && key != "statuses" { // the description lists no Link for statuses
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, number+1))
	}
	for i, item := range page {
		page[i] = item.With("head_sha", state.Commit)
	}
	combined := "pending"
	if slices.ContainsFunc(state.Statuses, func(status Item) bool { return status["state"] == "failure" }) {
		combined = "failure"
	}
	_ = json.NewEncoder(w).Encode(Item{"total_count": total, key: page, "sha": state.Commit, "state": combined})
}
