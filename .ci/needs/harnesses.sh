# The test runners of Go, Rust, Ruby and C that do not come with their languages.
debian meson ninja-build automake autoconf rake ruby-minitest ruby-minitest-focus ruby-minitest-reporters
conda meson # not on PATH: it names tests otherwise than Debian's
conda cargo-nextest cargo-nextest
GOBIN=$tools/bin go install gotest.tools/gotestsum@v1.13.0

# A module that requires Ginkgo. The tests copy its manifest, and find its dependencies in Go's cache.
mkdir -p "$tools/ginkgo"
(
	cd "$tools/ginkgo" || exit
	printf 'module example\n\nrequire github.com/onsi/ginkgo/v2 v2.37.0\n' >go.mod
	printf 'package example\n\nimport _ "github.com/onsi/ginkgo/v2"\n' >example.go
	go mod tidy
	GOBIN=$tools/bin go install github.com/onsi/ginkgo/v2/ginkgo
)
