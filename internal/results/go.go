package results

import "fornax-acquire-exec/internal/toolchain"

var goStartPrefixes = []string{goEventStart, goRunLine, goSeedLine, "--- FAIL: ", "ok  \t", "FAIL\t", "?   \t"}

// The parser is in goevents.go, and in gotext.go for the output of `go test -v`.
var goFormat = format{
	name:          toolchain.Go,
	alwaysReports: true,
	newParser:     newGoParser,
	startPrefixes: goStartPrefixes,
	collect:       judgeSilentPackages,
	diagnostics: []diagnostic{
		cannotFetch("go: downloading ", "dial tcp"),
		cannotFetch("go: downloading ", "/cache/download", "permission denied"),
		cannotFetch(`.mod": dial tcp`),
		cannotFetch(`.mod": proxyconnect`),
		cannotFetch("go: download go1", "toolchain not available"),
		cannotFetch("module lookup disabled by GOPROXY=off"),
		cannotFetch("missing go.sum entry"),
		cannotFetch("go: writing go.mod cache: "),
		cannotFetch("go: writing stat cache: "),
		cannotFetch("go: could not create module cache: "),
		usageError("flag provided but not defined: ", "-test.run regexp"),
		usageError("usage: go test ["),
		usageError(": directory not found", "[setup failed]"),
		usageError("does not contain main module or its selected dependencies"),
		usageError("go.mod file not found in current directory"),
		foundNoTests("no packages to test"),
	},
}

// judgeSilentPackages deals with packages that go called ok and that said nothing, not even PASS. Either they
// left before their tests ran, or the wrapper filters the output, or its own GOFLAGS took the place of ours.
func judgeSilentPackages(r *Run, end Ending) {
	g, found := parserOf[*goParser](r)
	if !found || g.silent == "" {
		return
	}
	makeShowsAll := r.invocation.IsMake() && r.makeMentions(end.Tree, "go test", "(GO) test") &&
		!r.makeMentions(end.Tree, "GOFLAGS", "GOENV", "include ", "gotestsum", "grep", "sed ", "awk ")
	switch {
	case !g.namesTests && !makeShowsAll:
		r.uncounted = true
	case r.ran() > 0:
		r.markIncomplete("the package " + g.silent + " ended before its tests had run")
	}
}
