package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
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

// proxy times the whole rerun against curl alone.
func proxy(b bench) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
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
		argv = ["true", %q]
		prepare = [{ argv = ["curl", "-fsSo", "/dev/null", %q, %q], hosts = [%q] }]
		`
	host := server.Listener.Addr().String()
	b.home("home", fmt.Sprintf(rule, "http", "--no-proxytunnel", server.URL, host)+
		fmt.Sprintf(rule, "connect", "--proxytunnel", server.URL, host))
	check(os.Setenv("no_proxy", "*"))

	direct := peer("direct", "curl -fsSo /dev/null "+server.URL)
	plain := b.ours("by HTTP", "rerun -- true http")
	tunnel := b.ours("by CONNECT", "rerun -- true connect")
	b.race(9, direct, plain, tunnel)
	ratio(plain, direct, "at most 1.5")
	ratio(tunnel, direct, "at most 1.5")
}
