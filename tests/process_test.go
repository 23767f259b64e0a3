package tests

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// everyTier runs a test in each tier, as both users, with `sh -c` granted.
func everyTier(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, tier := range record.Tiers {
		t.Run(string(tier), func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.configure(shellRule)
				switch tier {
				case record.Landlock:
					w.host = "docker"
				case record.Process:
					w.configure("sandbox = 'off'\n" + shellRule)
				}
				w.needTier(tier)
				test(w)
			})
		})
	}
}

// A brood is descendants of every stubborn kind. Each has mark in its command line, and ends by
// itself within two minutes.
type brood struct{ mark string }

func (w *world) newBrood() brood {
	b := brood{"120." + unique()}
	w.write("hop", `#!/bin/sh
[ $1 -lt 5000 ] && { sleep 0.02; ./hop $(($1 + 1)) $2 & }`)
	w.write("brood", strings.ReplaceAll(`sleep MARK & setsid sleep MARK & (setsid sleep MARK &)
		(trap '' TERM; sleep MARK) &
		./hop 0 MARK; sleep MARK & echo born`, "MARK", b.mark))
	return b
}

func (b brood) alive() (n int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), b.mark) {
			n++
		}
	}
	return n
}

func TestNothingSurvivesAnExit(t *testing.T) {
	quick(t)
	everyTier(t, func(w *world) {
		b := w.newBrood()
		run := w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", ". ./brood; exit 137").Runs[0]
		assert.Zero(w, b.alive())
		assert.Equal(w, new(137), run.ExitCode)
		assert.GreaterOrEqual(w, run.Leftovers, 3)
		r := w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", "kill -KILL $$")
		assert.Equal(w, new(record.Signal("SIGKILL")), r.Runs[0].Signal)
		assert.Equal(w, -1, r.Evidence.Payload.ExitCode)
	})
}

func TestNothingSurvivesATimeout(t *testing.T) {
	everyTier(t, func(w *world) {
		b := w.newBrood()
		const script = "trap 'echo asked; exit 0' TERM; . ./brood; wait"
		r := w.attempt(3, record.Timeout, "rerun", "--timeout", "2s", "--", "sh", "-c", script)
		assert.Zero(w, b.alive())
		assert.Equal(w, new(0), r.Runs[0].ExitCode)
		assert.Contains(w, r.Runs[0].Output, "born\nasked")
		assert.Nil(w, r.Evidence)
	})
}

func TestNothingSurvivesTheExecutor(t *testing.T) {
	everyTier(t, func(w *world) {
		b := w.newBrood()
		executor := w.start("rerun", "--", "sh", "-c", ". ./brood; wait")
		w.eventually("the brood is born", func() bool { return b.alive() >= 5 }) // the last sleep follows the first hop
		assert.Contains(w, w.sh("fornax-acquire-exec log list"), `"running":true`)
		require.NoError(w, executor.Process.Kill())
		_ = executor.Wait()
		w.eventually("the brood dies and its files go", func() bool {
			left, _ := os.ReadDir(w.tmp)
			return b.alive() == 0 && len(left) == 0
		})
		assert.Contains(w, w.sh("fornax-acquire-exec log list"), `"reason":"interrupted"`)
	})
}

func TestSignalsStillGiveARecord(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		w := newWorld(t)
		w.configure("sandbox = 'off'\n" + shellRule)
		const script = "trap 'exit 0' TERM; sleep 60 & touch up; wait"
		executor := w.start("rerun", "--repeat", "3", "--", "sh", "-c", script)
		w.eventuallyExists(w.dir + "/up")
		require.NoError(t, executor.Process.Signal(signal))
		assert.Len(t, executor.record(3, record.Interrupted).Runs, 1)
	}
}

func TestKillingOrStoppingTheSupervisorIsNoPass(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	b := w.newBrood()
	w.attempt(4, record.StatusLost, "rerun", "--", "sh", "-c", ". ./brood; kill -KILL $PPID")
	assert.Zero(t, b.alive())
	w.attempt(3, record.Timeout, "rerun", "--timeout", "1s", "--", "sh", "-c", ". ./brood; kill -STOP $PPID")
	assert.Zero(t, b.alive())
}

func TestCallersOtherProcessesLive(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.sh(`(sleep 60 >/dev/null 2>&1 & echo $! > pid; exec fornax-acquire-exec rerun -- sh -c 'sleep 60 &')
		kill $(cat pid)`)
}

func TestChildGetsNothingOfOurs(t *testing.T) {
	everyTier(t, func(w *world) {
		w.env = append(w.env, "GITHUB_TOKEN=leak-1", "DATABASE_URL=leak-2", "GOFLAGS=-toolexec=leak-3",
			"GOPROXY=https://me:leak-4@proxy.example", "WANTED=yes")
		w.addToConfig("pass_env = ['WANTED']")
		const script = `ls /proc/$$/fd; cat; env
			for p in $PPID $(cut -d" " -f4 /proc/$PPID/stat); do cat /proc/$p/environ; done; true`
		const caller = `echo leak-5 | fornax-acquire-exec rerun -- sh -c "($0) 2>&1 | sed s/leak/LEAKED/g" 7</dev/null`
		out, err := w.command("sh", "-c", caller, script).Output()
		require.NoError(w, err)
		r, err := parseRecord(string(out))
		require.NoError(w, err)
		output := string(r.Runs[0].Output)
		assert.NotContains(w, output, "LEAKED")
		assert.NotContains(w, output, "\n7\n")
		assert.Contains(w, output, "WANTED=yes")
		assert.Contains(w, output, "FORNAX_ACQUIRE_EXEC=1")
		assert.Equal(w, record.Masked("0\n1\n2\n3\n"), w.passes("exec ls /proc/self/fd").Output, "3 is ls's own")
	})
}

func TestOutputIsBoundedAndRedacted(t *testing.T) {
	w := parallelWorld(t)
	const secret = "made-up-s3cret-value"
	w.env = append(w.env, "DEPLOY_TOKEN="+secret)
	w.configure("sandbox = 'off'\n" + shellRule)
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	script := fmt.Sprintf("echo %s; head -c 5000000 /dev/zero | tr '\\0' x; echo %s >&2", secret, encoded)
	started := w.start("rerun", "--attest", w.fornax+"/att", "--", "sh", "-c", script)
	run := started.record(0, "").Runs[0]
	assert.EqualValues(t, 5000000+len(secret)+len(encoded)+2, run.OutputBytes)
	assert.True(t, run.OutputTruncated)
	assert.InDelta(t, 1<<20, len(run.Output), 100)
	assert.True(t, strings.HasPrefix(string(run.Output), "[REDACTED]\nxxx"))
	w.attempt(5, record.PolicyRefused, "rerun", "--", "curl", secret)
	everything := started.stdout.String() +
		w.sh(`cat ~/.fornax/acquire-exec/*; cut -d'"' -f8 ~/.fornax/att | base64 -d`)
	assert.False(t, strings.Contains(everything, secret) || strings.Contains(everything, encoded[:20]))

	repeated := w.start("rerun", "--repeat", "20", "--", "sh", "-c", "head -c 2000000 /dev/zero | tr '\\0' x")
	assert.Len(t, repeated.record(0, "").Runs, 20)
	assert.Less(t, repeated.stdout.Len(), 4<<20)
}

// orderByHand plays the executor to a supervisor, and returns its reply.
func (w *world) orderByHand(file string, withToken bool) string {
	rerun := map[string]any{"Probe": "rerun_test", "Argv": []string{"touch", file}, "Dir": w.dir}
	request, err := json.Marshal(map[string]any{
		"Plan": map[string]any{"Request": rerun},
		"Tier": "process",
		"Dirs": map[string]string{"Scratch": w.tmp + "/s"},
	})
	require.NoError(w, err)
	if withToken {
		w.write(w.fornax+"/acquire-exec/token-"+string(record.Sum(request)), "")
	}
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	require.NoError(w, err)
	ours := os.NewFile(uintptr(fds[0]), "")
	defer ours.Close()
	theirs := os.NewFile(uintptr(fds[1]), "")
	cmd := w.command(binary)
	cmd.Args[0] = "fornax-acquire-exec-supervisor"
	cmd.ExtraFiles = []*os.File{theirs}
	_, err = fmt.Fprintf(ours, "%s\ng", request)
	require.NoError(w, err)
	assert.Error(w, cmd.Run())
	theirs.Close()
	assert.NoFileExists(w, filepath.Join(w.dir, file))
	reply, _ := bufio.NewReader(ours).ReadString('\n')
	return reply
}

// Package rerun has the test in which the same order, with its plan's digest, does run.
func TestSupervisorByHandRunsNothing(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['touch allowed']")
	w.start("key").exits(0)
	assert.Contains(t, w.orderByHand("refused", true), "gate 2")
	assert.Contains(t, w.orderByHand("allowed", false), "did not issue this order")
	assert.Contains(t, w.orderByHand("allowed", true), "changed after the gates had decided")
	w.configure("allowed_commands = ['touch allowed']")
	assert.Contains(t, w.orderByHand("allowed", true), "does not allow the process tier")
	w.write(w.fornax+"/config.toml",
		"acquisition.allowed_roots = ['/']\n[acquisition_exec]\nsandbox = 'off'\nallowed_commands = ['touch']")
	assert.Contains(t, w.orderByHand("allowed", true), "gate 1")
}
