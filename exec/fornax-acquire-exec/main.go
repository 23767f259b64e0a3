// Command fornax-acquire-exec finds out whether the tests pass and CI is green.
package main

import (
	"fmt"
	"os"

	"fornax-acquire-exec/exec/internal/cli"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/privileges"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// The Makefile sets these.
var version, commit = "devel", "unknown"

func main() {
	if rerun.IsSupervisor() {
		os.Exit(rerun.Supervise())
	}
	if err := privileges.Guard(); err != nil {
		fmt.Fprintln(os.Stderr, "fornax-acquire-exec: cannot shield this process from its children:", err)
		os.Exit(record.ExitUnavailable)
	}
	os.Exit(cli.Main(document.Executor{Version: version, Commit: commit}))
}
