// Package tests uses the real binary as its users do.
package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const nobody = 65534

var (
	// binDir holds the product, and a copy of this test binary that every user can run.
	binDir, binary string
	// toolEnv lets a temporary home find the machine's toolchains and warm caches.
	toolEnv []string
	schema  *jsonschema.Schema
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "restrict" {
		log.Fatal(restrict(os.Args[1], os.Args[2:]))
	}
	if err := setUp(); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	os.RemoveAll(binDir)
	os.Exit(code)
}

// buildScript builds the product, copies the test binary beside it, and prints where Go keeps things.
const buildScript = `
	CGO_ENABLED=0 go build -buildvcs=false -o "$1" ../exec/fornax-acquire-exec
	cp "$2" "$0/restrict"
	chmod -R a+rX "$0"
	go env GOCACHE GOMODCACHE GOROOT`

func setUp() (err error) {
	binDir, err = os.MkdirTemp("", "fornax-bin-")
	if err != nil {
		return err
	}
	binary = filepath.Join(binDir, "fornax-acquire-exec")
	build := exec.Command("sh", "-ec", buildScript, binDir, binary, os.Args[0])
	build.Stderr = os.Stderr
	out, err := build.Output()
	if err != nil {
		return err
	}
	paths := strings.Split(string(out), "\n")
	home := os.Getenv("HOME")
	toolEnv = []string{
		"GOCACHE=" + paths[0],
		"GOMODCACHE=" + paths[1],
		"GOTOOLCHAIN=local",
		"RUSTUP_HOME=" + home + "/.rustup",
		"PYENV_ROOT=" + home + "/.pyenv",
		"PATH=" + binDir + ":" + paths[2] + "/bin:" + os.Getenv("PATH"),
		"LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t",
		"GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t",
		"GIT_COMMITTER_EMAIL=t@example.com",
	}
	schema, err = strictSchema()
	return err
}

// strictSchema is the published schema, closed so that a field that it lacks is an error.
func strictSchema() (*jsonschema.Schema, error) {
	text, err := os.ReadFile("../docs/record.schema.json")
	if err != nil {
		return nil, err
	}
	const object = `"type": "object",`
	closed := strings.ReplaceAll(string(text), object, object+` "additionalProperties": false,`)
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(closed))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("record.json", doc); err != nil {
		return nil, err
	}
	return compiler.Compile("record.json")
}

// parseRecord accepts exactly one record that fits the schema.
func parseRecord(text string) (*document.Record, error) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	if err := schema.Validate(doc); err != nil {
		return nil, err
	}
	r := &document.Record{}
	return r, json.Unmarshal([]byte(text), r)
}

// lacking skips a test that this host cannot do. In CI nothing may be skipped.
func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("FORNAX_TEST_NO_SKIP") != "" {
		t.Fatal("this host lacks " + what)
	}
	t.Skip("this host lacks " + what)
}

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		lacking(t, name)
	}
}

// needServers skips unless the host has those of both service presets.
func (w *world) needServers() {
	needProgram(w.T, "redis-server")
	needProgram(w.T, "psql")
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found == nil {
		lacking(w.T, "PostgreSQL's server")
	}
}

// A world is a temporary user: a home, a Fornax home in it, a checkout and a TMPDIR.
type world struct {
	*testing.T
	top, home, fornax, dir, tmp string
	env                         []string
	uid                         int
	// host, if not empty, is the restricted host to imitate.
	host string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	skipUnlessQuick(t)
	top, err := os.MkdirTemp("", "fornax-test-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+rwx "$0"; rm -rf "$0"`, top).Run() })
	w := &world{
		T:      t,
		top:    top,
		home:   top + "/home",
		fornax: top + "/home/.fornax",
		dir:    top + "/src/my repo,v1:é",
		tmp:    top + "/tmp",
		uid:    os.Geteuid(),
	}
	for _, dir := range []string{w.fornax, w.dir, w.tmp} {
		require.NoError(t, os.MkdirAll(dir, 0o755))
	}
	w.env = append([]string{"HOME=" + w.home, "TMPDIR=" + w.tmp}, toolEnv...)
	w.useOtherVersions()
	return w
}

// parallelWorld is newWorld for a test that may run beside others.
func parallelWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t)
}

// bothUsers runs a test as this user and, if that is root, as an ordinary one too.
func bothUsers(t *testing.T, test func(*world)) {
	t.Parallel()
	t.Run("self", func(t *testing.T) { test(parallelWorld(t)) })
	if os.Geteuid() == 0 {
		t.Run("nobody", func(t *testing.T) {
			w := parallelWorld(t)
			w.uid = nobody
			test(w)
		})
	}
}

func (w *world) write(path, text string) string {
	w.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.dir, path)
	}
	require.NoError(w, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func (w *world) read(path string) string {
	w.Helper()
	text, err := os.ReadFile(path)
	require.NoError(w, err)
	return string(text)
}

// configure opens gate 1 and the roots, and puts text in [acquisition_exec].
func (w *world) configure(text string, args ...any) {
	gates := fmt.Sprintf("[experiment]\nallowed_side_effects = ['process_spawn', 'network_call']\n"+
		"[acquisition]\nallowed_roots = [%q]\n[acquisition_exec]\n", w.top+"/src")
	w.write(w.fornax+"/config.toml", gates+fmt.Sprintf(text, args...)+"\n")
}

// shellRule grants `sh -c SCRIPT`, with more keys in its rule.
const shellRule = "[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['sh']\nflags = ['-c=(?s).+']\n"

func (w *world) command(argv ...string) *exec.Cmd {
	if w.host != "" {
		argv = append([]string{binDir + "/restrict", w.host}, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	if w.uid != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		_ = filepath.WalkDir(w.top, func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, nobody, nobody)
		})
	}
	return cmd
}

// sh runs a script outside the product and returns its output.
func (w *world) sh(script string) string {
	w.Helper()
	out, err := w.command("sh", "-ec", script).CombinedOutput()
	require.NoError(w, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// A running is an executor that has been started.
type running struct {
	*exec.Cmd
	w              *world
	stdout, stderr bytes.Buffer
}

func (w *world) start(args ...string) *running {
	w.Helper()
	r := &running{Cmd: w.command(append([]string{binary}, args...)...), w: w}
	r.Stdout = &r.stdout
	r.Stderr = &r.stderr
	require.NoError(w, r.Start())
	w.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (r *running) exits(code int) *running {
	r.w.Helper()
	_ = r.Wait()
	require.Equal(r.w, code, r.ProcessState.ExitCode(), "%.3000s\n%s", &r.stdout, &r.stderr)
	return r
}

// record demands an exit code and a reason, which is empty for a pass.
func (r *running) record(code int, reason record.Reason) *document.Record {
	r.w.Helper()
	rec, err := parseRecord(r.exits(code).stdout.String())
	require.NoError(r.w, err)
	require.Equal(r.w, reason, rec.Reason, rec.Message)
	return rec
}

func (w *world) attempt(code int, reason record.Reason, args ...string) *document.Record {
	w.Helper()
	return w.start(args...).record(code, reason)
}

// passes reruns a script that must exit 0.
func (w *world) passes(script string) record.Run {
	w.Helper()
	return w.attempt(0, "", "rerun", "--", "sh", "-c", script).Runs[0]
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	require.Eventually(w, done, time.Minute, 10*time.Millisecond, what)
}

// eventuallyExists waits for a file that a command makes.
func (w *world) eventuallyExists(path string) {
	w.Helper()
	w.eventually(path+" is made", func() bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// needTier skips unless this host, for this user, gives the tier.
func (w *world) needTier(tier record.Tier) {
	w.Helper()
	out, _ := w.command(binary, "doctor", "--json").Output()
	if !strings.Contains(string(out), `"tier":"`+string(tier)+`"`) {
		lacking(w.T, "the "+string(tier)+" tier: "+string(out))
	}
}
