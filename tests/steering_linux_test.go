package tests

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// viaDescriptors makes a directory outside the view, and lists the ways to it through the descriptors of
// whoever follows them. The supervisor holds TMPDIR open, under one of these numbers.
func (w *world) viaDescriptors() (outside string, ways []string) {
	w.needTier(record.Namespaces)
	outside = w.top + "/outside"
	require.NoError(w, os.Mkdir(outside, 0o755))
	for fd := 3; fd < 13; fd++ {
		ways = append(ways, fmt.Sprintf("/proc/self/fd/%d/../outside", fd))
	}
	return outside, ways
}

func TestACommitCannotMoveTheWorkingDirectory(t *testing.T) {
	bothUsers(t, func(w *world) {
		outside, ways := w.viaDescriptors()
		w.configure(shellRule)
		w.write("real/file", "inside")
		w.sh("git init -q")
		commitLink := func(target string) {
			w.sh("rm -rf sub; ln -s " + target + " sub; git add .; git commit -qm link; rm sub; mkdir sub")
		}
		args := []string{"rerun", "--cwd", w.dir + "/sub", "--at", "HEAD", "--", "sh", "-c", "mkdir made; cat file"}
		for _, way := range append(ways, "/tmp", "real") {
			commitLink(way)
			assert.Empty(w, w.attempt(4, record.StartFailed, args...).Runs)
			assert.NoDirExists(w, outside+"/made")
		}
		w.sh("cp real/file sub; git add .; git commit -qm directory")
		assert.Equal(w, record.Masked("inside"), w.attempt(0, "", args...).Runs[0].Output)
	})
}

func TestAnInterpreterOutsideTheViewIsNotStarted(t *testing.T) {
	bothUsers(t, func(w *world) {
		outside, ways := w.viaDescriptors()
		w.configure("[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['./script']")
		w.sh("cp /bin/sh " + outside + "/sh")
		for _, way := range ways {
			w.write("script", "#!"+way+"/sh\n")
			w.attempt(4, record.StartFailed, "rerun", "--", "./script")
		}
	})
}

func TestARepeatCannotLeadGosExpiryFileOut(t *testing.T) {
	bothUsers(t, func(w *world) {
		outside, ways := w.viaDescriptors()
		w.env = append(w.env, "GOCACHE=")
		w.configure(shellRule)
		for _, way := range ways {
			plantLink := "mkdir -p ~/.cache; ln -sfn " + way + " ~/.cache/go-build"
			w.attempt(0, "", "rerun", "--repeat", "2", "--", "sh", "-c", plantLink)
		}
		assert.Empty(w, w.sh("ls -A "+outside))
	})
}

// /proc/self is the supervisor for the hash, and the command for the start.
func TestThePinnedProgramIsTheOneThatStarts(t *testing.T) {
	w := parallelWorld(t)
	outside, ways := w.viaDescriptors()
	const pinnedText = "#!/bin/sh\necho pinned\n"
	const rule = "[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['./run']\nsha256 = %q"
	w.configure(rule, record.Sum([]byte(pinnedText)))
	pinned := w.write("pinned", pinnedText)
	w.write(w.dir+pinned, "#!/bin/sh\necho another\n")
	w.write(outside+"/run", "#!/bin/sh\necho private\n")
	w.sh("git init -q")
	commitLink := func(target string) {
		w.sh(fmt.Sprintf("ln -sf %q run; git add .; git commit -qm link; ln -sf pinned run", target))
	}
	commitLink("/proc/self/cwd" + pinned)
	w.attempt(5, record.PolicyRefused, "rerun", "--at", "HEAD", "--", "./run")
	for _, way := range ways { // a refusal would give away the hash of a file outside the view
		commitLink(way + "/run")
		w.attempt(4, record.ProgramNotFound, "rerun", "--at", "HEAD", "--", "./run")
	}
}
