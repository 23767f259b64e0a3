package main

import (
	"fmt"
	"time"

	gh "fornax-acquire-exec/tests/fakegithub"
)

func init() { register("ci", "1,000 check runs at 50 ms a request", checks) }

func checks(b bench) {
	server := gh.New(gh.State{Runs: gh.Green(1000), Latency: 50 * time.Millisecond})
	defer server.Close()
	b.home("home", fmt.Sprintf("allowed_ci_repos = [%q]\ngithub_api_url = %q", gh.Repo, server.URL))
	b.race(9, b.ours("ours (under 1,000 ms)", "ci --commit "+gh.SHA[:7]))
}
