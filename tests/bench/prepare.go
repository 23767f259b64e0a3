package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
)

func init() {
	register("cold", "the second rerun of a real module, on a host with no Go cache", coldHost)
	register("proxy", "1 GiB through a prepare step's proxy", proxy)
}

// coldHost gives the executor an empty home. The bare run has this user's caches, and the executor
// downloads from those.
func coldHost(b bench) {
	b.sh(`module=github.com/spf13/cobra@v1.10.2
		go mod download $module
		cp -R "$(go env GOMODCACHE)/$module/." .
		chmod -R u+w .
		go mod download
		mkdir ../empty
		printf '[acquisition_exec]\nsandbox = "required"\n' > ../home/config.toml
		'` + b.binary + `' init --preset go --write
		downloads=$(go env GOMODCACHE)/cache/download
		keys="readable = ['$downloads']\nenv = { GOPROXY = 'file://$downloads' }"
		sed -i "s|^roots = .*|&\n$keys|" ../home/config.toml`)
	defer b.sh("chmod -R u+w ..")

	// One test cannot pass for root. The other runs go build, and what a test builds is never kept.
	const command = "go test -count=1 -skip=TestFailGenFishCompletionFile|TestDeadcodeElimination ./..."
	bare := peer("bare and warm", command)
	ours := b.ours("ours, after its first", "rerun -- "+command)
	emptyHome := []string{"env", "HOME=" + b.top + "/empty", "GOCACHE=", "GOMODCACHE=", "GOPATH=", "XDG_CACHE_HOME="}
	ours.argv = slices.Concat(emptyHome, ours.argv)
	b.race(11, bare, ours)
	ratio(ours, bare, "at most 1.3")
}

// proxy takes from each way the time that it needs to fetch nothing.
func proxy(b bench) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/nothing" {
			return
		}
		const size = 1 << 30
		w.Header().Set("Content-Length", fmt.Sprint(size))
		block := make([]byte, 1<<20)
		for range size / len(block) {
			_, _ = w.Write(block) // curl fails if it is cut short
		}
	}))
	defer server.Close()
	const rule = `[[acquisition_exec.rule]]
		reason = "bench"
		argv = ["true", %[1]q, %[2]q]
		prepare = [{ argv = ["curl", "-fsSo", "/dev/null", "--%[1]s", "http://%[3]s/%[2]s"], hosts = [%[3]q] }]
		`
	var rules strings.Builder
	for _, way := range []string{"no-proxytunnel", "proxytunnel"} {
		for _, path := range []string{"all", "nothing"} {
			fmt.Fprintf(&rules, rule, way, path, server.Listener.Addr())
		}
	}
	b.home("home", rules.String())
	check(os.Setenv("no_proxy", "*"))

	direct := peer("direct", "curl -fsSo /dev/null "+server.URL+"/all")
	plain := b.ours("by HTTP", "rerun -- true no-proxytunnel all")
	tunnel := b.ours("by CONNECT", "rerun -- true proxytunnel all")
	curlAlone := peer("nothing, direct", "curl -fsSo /dev/null "+server.URL+"/nothing")
	rerunAlone := b.ours("nothing, in a rerun", "rerun -- true proxytunnel nothing")
	b.race(15, direct, plain, tunnel, curlAlone, rerunAlone)
	direct.time -= curlAlone.time
	plain.time -= rerunAlone.time
	tunnel.time -= rerunAlone.time
	ratio(plain, direct, "at most 1.5")
	ratio(tunnel, direct, "at most 1.5")
}
