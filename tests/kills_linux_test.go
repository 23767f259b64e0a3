package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// moments returns one seeded moment in each of count equal parts of a span.
func moments(count int, span time.Duration) []time.Duration {
	random := seeded()
	var all []time.Duration
	for part := range count {
		all = append(all, time.Duration((float64(part)+random.Float64())/float64(count)*float64(span)))
	}
	return all
}

// descendantsOf returns their directories in /proc.
func descendantsOf(pid int) []string {
	var dirs []string
	for _, child := range childrenOf(pid) {
		childPID, _ := strconv.Atoi(filepath.Base(child)) // the kernel wrote it
		dirs = append(append(dirs, child), descendantsOf(childPID)...)
	}
	return dirs
}

// survivors returns the command line of each live process that is among the known, or whose environment names w.
func (w *world) survivors(known []string) []string {
	var lines []string
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is sound
	for _, dir := range dirs {
		line, _ := os.ReadFile(dir + "/cmdline") // both are empty once it has ended
		environment, _ := os.ReadFile(dir + "/environ")
		if len(line) > 0 && (slices.Contains(known, dir) || strings.Contains(string(environment), w.top+"/")) {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// kill sends SIGKILL to an executor alone, and waits for all that it started to end.
func (w *world) kill(executor *running) {
	w.Helper()
	descendants := descendantsOf(executor.Process.Pid)
	_ = executor.Process.Kill() // it may have ended
	_ = executor.Wait()
	require.EventuallyWithT(w, func(t *assert.CollectT) {
		assert.Empty(t, w.survivors(descendants))
	}, time.Minute, 10*time.Millisecond)
}

// killsLoseNothing runs an attempt to its end, and then kills it at moments all through that time. Each run of the
// attempt must start `sleep MARK`.
func (w *world) killsLoseNothing(mark string, code int, reason record.Reason, args []string) {
	type listed struct {
		ID      record.ID
		Reason  record.Reason
		Running bool
	}
	checkout := w.sh(everyByteOfTheCheckout)
	began := time.Now()
	w.attempt(code, reason, args...)
	span := time.Since(began)
	attempts := logJSON[[]listed](w, "list")
	head := w.chain().Head

	for _, moment := range moments(5, span) {
		executor := w.start(args...)
		time.Sleep(moment)
		hasRun := sleepersFor(mark) > 0
		w.kill(executor)
		require.Zero(w, sleepersFor(mark), moment)

		head = w.chain("--head", string(head)).Head
		earlier := attempts
		attempts = logJSON[[]listed](w, "list")
		require.Subset(w, attempts, earlier, moment)
		if printed, err := parseRecord(executor.stdout.String()); err == nil {
			require.Contains(w, attempts, listed{ID: printed.ID, Reason: reason}, moment)
		}
		if hasRun {
			require.Len(w, attempts, len(earlier)+1, moment)
		}
		require.False(w, attempts[0].Running, moment)
		require.Contains(w, []record.Reason{record.Interrupted, reason}, attempts[0].Reason, moment)
	}
	assert.True(w, slices.ContainsFunc(attempts, func(a listed) bool { return a.Reason == record.Interrupted }))

	w.sh(`touch -c -d '1 hour ago' "$TMPDIR"/*`) // so that the next attempt sweeps up
	w.attempt(code, reason, args...)
	assert.Empty(w, w.sh(`ls -A "$TMPDIR"`))
	assert.Equal(w, checkout, w.sh(everyByteOfTheCheckout))
}

// withAndWithoutNamespaces runs a test where the kernel ends a run's processes with their PID namespace, and where
// the supervisor must.
func withAndWithoutNamespaces(t *testing.T, test func(*world)) {
	t.Parallel()
	for tier, host := range map[record.Tier]string{record.Namespaces: "", record.Landlock: "docker"} {
		t.Run(string(tier), func(t *testing.T) {
			w := parallelWorld(t)
			w.host = host
			w.configure(shellRule)
			w.needTier(tier)
			test(w)
		})
	}
}

func TestKillsDuringAReview(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	w.needTier(record.Namespaces)
	w.brokenHalf()
	w.withGit(fixHalfWithTest + "save; git checkout -q main; touch other; save; git checkout -q fix")
	w.sh("sed -i 's/echo 1/echo 2/' code.sh; touch untracked")
	mark := aLongTime()
	w.killsLoseNothing(mark, 0, "", withScript("review --jobs 2", "sleep "+mark+" &\n"+tapSuite))
}

func TestKillsDuringADiagnosis(t *testing.T) {
	withAndWithoutNamespaces(t, func(w *world) {
		w.withGit("touch file; save")
		mark := aLongTime()
		// The runs go as far as those under load, whose processes are stopped for much of the time.
		script := "sleep " + mark + " & sleep 0.03; " + tapOf("true")
		w.killsLoseNothing(mark, 3, record.NotReproduced, withScript("diagnose --max-runs 12", script))
	})
}

func TestKillsWhileAServiceStarts(t *testing.T) {
	withAndWithoutNamespaces(t, func(w *world) {
		w.withGit("touch file; save")
		mark := aLongTime()
		w.withService("trap '' TERM; setsid sleep "+mark+" & trap - TERM; sleep "+mark, "sleep 0.2")
		w.killsLoseNothing(mark, 0, "", withScript("rerun", "true"))
	})
}

func TestKillsWhileTheLedgerBecomesVersion2(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\nallowed_commands = ['true']")
	w.withGit("touch file; save")
	checkout := w.sh(everyByteOfTheCheckout)
	require.NoError(t, os.CopyFS(w.top+"/v1", os.DirFS("testdata/v1")))
	const restore = "cd ~/.fornax; rm -rf acquire-exec; cp -R ../../v1 acquire-exec; chmod -R go= acquire-exec"
	export := w.read("testdata/v1/export.jsonl")
	head := strings.TrimSpace(w.read("testdata/v1/head"))

	w.sh(restore)
	began := time.Now()
	w.attempt(0, "", "rerun", "--", "true")
	for _, moment := range moments(20, time.Since(began)) {
		w.sh(restore)
		executor := w.start("rerun", "--", "true")
		time.Sleep(moment)
		w.kill(executor)

		results := w.chain("--head", head).Results
		now := w.start("log", "export").exits(0).stdout.String()
		require.True(t, strings.HasPrefix(now, export), "killed after %s:\n%s", moment, now)
		if printed, err := parseRecord(executor.stdout.String()); err == nil {
			require.Contains(t, now, printed.ID, moment)
		}
		w.attempt(0, "", "rerun", "--", "true")
		require.Equal(t, results+1, w.chain("--head", head).Results, moment)
	}
	assert.Equal(t, checkout, w.sh(everyByteOfTheCheckout))
}
