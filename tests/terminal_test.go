package tests

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	gh "fornax-acquire-exec/tests/fakegithub"
)

// A terminal is an executor on a real pseudo-terminal. Its stdin says yes, and must not be heard.
type terminal struct {
	*running
	keyboard *os.File
	closed   chan struct{}
	mu       sync.Mutex
	screen   strings.Builder
	answered int
}

func (w *world) terminal(args ...string) *terminal {
	keyboard, tty, err := pty.Open()
	require.NoError(w, err)
	defer tty.Close()
	w.Cleanup(func() { keyboard.Close() })
	term := &terminal{
		running:  &running{Cmd: w.command(append([]string{binary}, args...)...), w: w},
		keyboard: keyboard,
		closed:   make(chan struct{}),
	}
	term.Stdin = strings.NewReader("y\ny\n")
	term.Stdout = tty
	term.Stderr = tty
	if args[0] == "--json" {
		term.Stdout = &term.stdout
	}
	term.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	require.NoError(w, term.Start())
	w.Cleanup(func() { _ = term.Process.Kill() })
	go func() {
		defer close(term.closed)
		_, _ = io.Copy(term, keyboard)
	}()
	return term
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.Write(p)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

func (t *terminal) answer(keys string) *terminal {
	t.answered++
	t.w.eventually("a prompt", func() bool { return strings.Count(t.text(), "[y/N]") == t.answered })
	_, err := t.keyboard.WriteString(keys)
	require.NoError(t.w, err)
	return t
}

func (t *terminal) shows(code int) string {
	t.exits(code)
	<-t.closed
	return t.text()
}

func TestTerminalShowsSafeOutputAsItArrives(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "API_KEY=made-up-secret", "NO_COLOR=1")
	w.configure("sandbox = 'off'\n" + shellRule)
	const script = `printf 'made-up-'; sleep 0.1; printf 'secret \033[2J\n'; until test -e seen; do sleep 0.05; done`
	term := w.terminal("rerun", "--repeat", "2", "--", "sh", "-c", script)
	w.eventually("output and progress", func() bool {
		return strings.Contains(term.text(), `[REDACTED] \x1b[2J`) && strings.Contains(term.text(), "run 1 of 2")
	})
	w.write("seen", "")
	screen := term.shows(0)
	assert.Contains(t, screen, "PASS: ")
	assert.NotContains(t, screen, "\x1b")
	assert.NotContains(t, screen, `"schema"`)
	assert.Regexp(t, `RESULT .*\n.* pass `, w.terminal("log", "list").shows(0))

	w.github(gh.State{Runs: append(gh.Green(30), gh.Run(99, 1, "zz\x1b[2J", "failure"))}, "")
	screen = w.terminal("ci", "--commit", gh.SHA).shows(1)
	assert.Regexp(t, `(?s)failure +zz\\x1b.*https://ci.example/runs/99.*job-0`, screen)
	assert.NotContains(t, screen, "\x1b")
}

func TestTerminalShowsWhatGoAloneWould(t *testing.T) {
	w := suiteWorld(t, "go", "go", "make")
	w.write("Makefile", "test:\n\t@go test ./noisy ./bad")
	for _, command := range []string{"-- go test ./noisy ./bad", "-- make test"} {
		screen := func(flags string) string {
			return w.terminal(strings.Fields("rerun " + flags + command)...).shows(1)
		}
		usual := screen("")
		assert.NotContains(t, usual, "chatter")
		assert.Contains(t, usual, "ok  \texample/noisy")
		assert.Regexp(t, `(?s)got 1, want 2.*FAIL\texample/bad.*example/bad.TestBad.*a_test.go:5.*got 1, want 2`, usual)
		assert.Less(t, strings.Count(usual, "\n"), 25)
		assert.Equal(t, 2000, strings.Count(screen("--verbose "), "chatter"))
		assert.NotContains(t, screen("--quiet "), "example/noisy")
	}
}

func TestTerminalCountsTestsAsTheyEnd(t *testing.T) {
	w := suiteWorld(t, "go", "go")
	term := w.terminal("rerun", "--", "go", "test", "./hangs")
	w.eventually("a count", func() bool { return strings.Contains(term.text(), "1 test passed, 0 failed") })
	require.NoError(t, term.Process.Signal(syscall.SIGINT))
	assert.Contains(t, term.shows(3), "INCONCLUSIVE")
}

func TestRepositoryCommandsAreApprovedOneByOne(t *testing.T) {
	w := parallelWorld(t)
	const ask = "sandbox = 'off'\nrepo_trust = 'ask'"
	w.configure(ask)
	const file = `commands = [["touch", "one"], ["touch", "two\u202e\r"]]`
	w.write(".fornax-exec.toml", file)
	w.terminal("--json", "rerun", "--from-repo", "--dry-run").record(5, record.PolicyRefused)
	w.terminal("--json", "rerun", "--from-repo", "--non-interactive").record(5, record.PolicyRefused)
	term := w.terminal("--json", "rerun", "--from-repo").answer("y\n").answer("\n")
	term.record(5, record.PolicyRefused)
	assert.Contains(t, term.text(), `touch $'two\u202e\x0d'`)
	assert.NoFileExists(t, w.dir+"/one")

	w.terminal("--json", "rerun", "--from-repo").answer("yes\n").record(0, "")
	assert.Equal(t, record.ByRepoApproval, w.attempt(0, "", "rerun", "--from-repo").Steps[0].Grant.Kind)
	w.attempt(5, record.PolicyRefused, "rerun", "--", "touch", "one")
	w.attempt(5, record.PolicyRefused, "rerun", "--evidence", w.write("e.json", `{"command": ["touch", "one"]}`))
	w.write("../other/.fornax-exec.toml", file)
	w.attempt(5, record.PolicyRefused, "rerun", "--from-repo", "--cwd", "../other")
	w.configure("sandbox = 'off'")
	w.attempt(5, record.PolicyRefused, "rerun", "--from-repo")

	w.configure(ask)
	var stored []struct {
		ID, Checkout string
		Argv         []string
	}
	require.NoError(t, json.Unmarshal([]byte(w.sh("fornax-acquire-exec approvals list")), &stored))
	require.Len(t, stored, 2)
	w.start("approvals", "revoke", stored[0].ID).exits(0)
	w.env = append(w.env, "CI=true")
	w.terminal("--json", "rerun", "--from-repo").record(5, record.PolicyRefused)
}

func TestTerminalApproval(t *testing.T) {
	w := parallelWorld(t)
	const settings = "sandbox = 'off'\nallowed_commands = ['touch']\n" +
		"approval = {provider = 'terminal', required_for = ['rerun_test'], timeout = '%s'}"
	touch := []string{"--json", "rerun", "--", "touch", "ran"}
	w.configure(settings, "200ms")
	assert.Contains(t, w.terminal(touch...).record(5, record.PolicyRefused).Message, "no answer")
	w.configure(settings, "1m")
	w.attempt(5, record.PolicyRefused, touch...)
	w.terminal(touch...).answer("n\n").record(5, record.PolicyRefused)
	w.terminal(touch...).answer("\x04").record(5, record.PolicyRefused)
	w.terminal(touch...).answer("\x03").record(3, record.Interrupted)
	refused := w.terminal("--json", "rerun", "--", "id").record(5, record.PolicyRefused)
	assert.Nil(t, refused.Approval, "approval never overrides a gate")
	w.write(".fornax-exec.toml", `commands = [["touch", "ran"], ["touch", "b"]]`)
	w.terminal("--json", "rerun", "--from-repo").answer("y\n").answer("n\n").record(5, record.PolicyRefused)
	assert.NoFileExists(t, w.dir+"/ran")

	r := w.terminal(touch...).answer("y\n").record(0, "")
	want := document.Approval{
		Provider:  record.TerminalProvider,
		Decision:  record.Allow,
		DecidedAt: r.Approval.DecidedAt,
		Plan:      r.Plan,
	}
	assert.Equal(t, want, *r.Approval)
	w.terminal("--json", "rerun", "--from-repo").answer("y\n").answer("y\n").record(0, "")
}

func TestCommandApproval(t *testing.T) {
	quick(t)
	w := parallelWorld(t)
	w.env = append(w.env, "GH_TOKEN=made-up-token")
	hook := func(timeout string, argv ...string) {
		words, _ := json.Marshal(argv)
		w.configure("sandbox = 'off'\nallowed_commands = ['touch']\n"+
			"approval = {provider = 'command', command = %s, timeout = %q}\n"+
			"[[acquisition_exec.rule]]\nreason = 'r'\nargv = ['touch']\napproval = true", words, timeout)
	}
	touch := []string{"rerun", "--", "touch", "ran"}
	b := w.newBrood()
	hook("300ms", "sh", "-c", "setsid sleep "+b.mark+" & wait")
	w.attempt(5, record.PolicyRefused, touch...)
	assert.Zero(t, b.alive())
	hook("1m", "sh", "-c", "echo not now; exit 1")
	assert.Contains(t, w.attempt(5, record.PolicyRefused, touch...).Message, "not now")
	hook("1m", w.write("approve", "#!/bin/sh"))
	w.attempt(5, record.PolicyRefused, touch...)

	hook("1m", "sh", "-c", `cat > request; test -z "$GH_TOKEN"`)
	w.attempt(0, record.DryRun, "rerun", "--dry-run", "--", "touch", "ran")
	assert.NoFileExists(t, w.fornax+"/request")
	assert.NoFileExists(t, w.dir+"/ran")
	r := w.attempt(0, "", touch...)
	assert.Regexp(t, string(r.ID)+`.*"command":\{"argv":\["touch","ran"\]`, w.read(w.fornax+"/request"))

	const askForCI = "approval = {provider = 'command', command = ['true'], required_for = ['query_ci_status']}"
	server := w.github(gh.State{Runs: gh.Green(1)}, askForCI)
	w.dir = w.top + "/src/plain" // PATH cannot hold a colon
	w.env = append(w.env, "PATH="+filepath.Dir(w.write("bin/true", "#!/bin/sh\nexit 1"))+":/usr/bin:/bin")
	w.attempt(0, "", "ci", "--commit", gh.SHA)
	asked := len(server.Requests())
	w.sh(`sed -i.old "s/'process_spawn', //" ~/.fornax/config.toml`)
	w.attempt(5, record.PolicyRefused, "ci", "--commit", gh.SHA)
	assert.Len(t, server.Requests(), asked)
}
