package tests

import (
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
	gh "fornax-acquire-exec/tests/fakegithub"
)

const (
	session = "s&x=1 é"
	plan    = `{"found": true, "provenance_rejected": [{"evidence_id": "rejected"}],
	"plan": {"policy_name": "voi", "policy_version": 2,
	"gaps": [{"kind": {"signal_class_unobservable": {}}}], "candidates": [
	{"rank": 1, "request": {"kind": "rerun_test", "required_side_effects": []}, "availability": {"kind": "forbidden"}},
	{"rank": 2, "request": {"kind": "query_ci_status", "required_side_effects": ["network_call"]}},
	{"rank": 3, "request": {"kind": "human_review", "required_side_effects": []}},
	{"rank": 4, "request": {"kind": "rerun_test", "required_side_effects": ["filesystem_write_outside_worktree"]}}],
	"unavailable": [{"rank": null, "request": {"kind": "inspect_vcs_state"}}]}}`
)

// A fornax is a world with a daemon and a database.
type fornax struct {
	*world
	db         *sql.DB
	intercept  atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	reverified atomic.Int32
}

func newFornax(t *testing.T, withOrigin bool) *fornax {
	f := &fornax{world: parallelWorld(t)}
	db, err := sqlite.Open(f.write(f.fornax+"/fornax.db", ""))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	f.db = db
	f.exec(f.read("testdata/fornax.sql"))
	if withOrigin {
		f.exec(`ALTER TABLE evidence ADD ingress_origin TEXT DEFAULT 'uds_ingest'`)
	}
	daemon := httptest.NewServer(f)
	t.Cleanup(daemon.Close)
	f.env = append(f.env, fmt.Sprint("FORNAX_HTTP_PORT=", daemon.Listener.Addr().(*net.TCPAddr).Port))
	f.configure("sandbox = 'off'\nallowed_commands = ['touch']")
	return f
}

func (f *fornax) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Fornax-Home-Id", string(record.Sum([]byte(fspath.Real(f.fornax)))[:16]))
	switch intercept := f.intercept.Load(); {
	case intercept != nil && (*intercept)(w, r):
	case r.URL.Query().Get("claim") != "claim" || r.URL.Query().Get("session") != session:
		fmt.Fprint(w, `{"found": false, "reason": "no such claim"}`)
	case r.Method+r.URL.Path == "POST/api/reverify":
		f.reverified.Add(1)
		fmt.Fprint(w, `{"found": true, "fused_before": {"verdict": "unverified"},
			"fused_after": {"verdict": "review"}}`)
	case r.Method+r.URL.Path == "GET/api/evidence-plan" && r.URL.Query().Get("risk") == "balanced":
		fmt.Fprint(w, plan)
	}
}

func (f *fornax) exec(query string, args ...any) {
	_, err := f.db.Exec(query, args...)
	require.NoError(f, err)
}

func (f *fornax) query(query string) (text string) {
	require.NoError(f, f.db.QueryRow(query).Scan(&text))
	return text
}

func (f *fornax) add(id string, day int, payload, changes string) {
	f.exec(`INSERT INTO evidence (id, session_id, source_event_id, kind, observed_at, payload, provenance)
		VALUES (?, ?, 'event', 'exit_code', ?, ?, 'codex')`,
		id, session, fmt.Sprintf("2026-01-%02dT00:00:00+00:00", day), payload)
	if changes != "" {
		f.exec(`UPDATE evidence SET `+changes+` WHERE id = ?`, id)
	}
}

func (f *fornax) serve(words string) *running {
	return f.start(append([]string{"--claim", "claim", "--session", session}, strings.Fields(words)...)...)
}

func TestFornaxRerun(t *testing.T) {
	quick(t)
	for _, withOrigin := range []bool{true, false} {
		t.Run(fmt.Sprint("ingress_origin=", withOrigin), func(t *testing.T) {
			f := newFornax(t, withOrigin)
			const bad = `{"command": ["touch", "wrong"]}`
			f.add("wanted", 2, `{"command": ["touch", "ran"], "exit_code": 0, "status": "completed"}`, "")
			f.add("older", 1, bad, "")
			f.add("foreign", 9, bad, "session_id = 'other'")
			skipped := map[string]string{
				"rejected": "",
				"purged":   "evidence_purged = 1",
				"garbled":  "payload = '{'",
				"odd":      `extension = '{"schema_version": 9}'`,
			}
			if withOrigin {
				skipped["quarantined"] = "ingress_origin = NULL"
			}
			for id, changes := range skipped {
				f.add(id, 9, bad, changes)
			}
			r := f.serve("--rank 1").record(0, "")
			assert.FileExists(t, f.top+"/src/ran", "--cwd defaults to the first root")
			assert.Equal(t, &document.Source{EvidenceID: "wanted", Skipped: len(skipped)}, r.Source)
			assert.JSONEq(t, `{"verdict": "review"}`, string(r.FusedAfter))
			assert.Equal(t, "RerunTest voi 2 acquired "+string(r.Evidence.ID), f.query(
				`SELECT concat_ws(' ', probe_kind, policy_name, policy_version, outcome_kind,
					document->>'$.outcome.evidence.id') FROM acquisition_log`))
			row := `event +00:00 fornax-acquire-exec:rerun_test:FORNX-346 ` +
				`{"command":["touch","ran"],"exit_code":0,"heuristic":false} evidence 1 raw_local [] ` + session
			assert.Equal(t, row, f.query(
				`SELECT concat_ws(' ', source_event_id, substr(observed_at, -6), provenance, payload,
					record_table, schema_version, retention_class, source_record_ids, tenant_ref)
				FROM evidence JOIN dataset_lineage_tags ON record_id = evidence.id`))
			if withOrigin {
				assert.Equal(t, "privileged_executor",
					f.query(`SELECT ingress_origin FROM evidence ORDER BY rowid DESC`))
			}
			assert.Equal(t, "wanted", f.serve("--rank 1").record(0, "").Source.EvidenceID, "never our own row")
		})
	}
}

func TestFornaxRefusalsAndStandIns(t *testing.T) {
	f := newFornax(t, true)
	f.serve("--rank 1").record(4, record.NoTarget)
	f.add("string", 1, `{"command": "touch ran"}`, "")
	assert.Contains(t, f.serve("--rank 1").record(5, record.CommandNotArgv).Hint, "-- ARGV")
	f.serve("--rank 3").record(4, record.UnsupportedProbe)
	f.serve("--rank 4 -- touch ran").record(5, record.PolicyRefused)
	f.serve("--rank 9").record(4, record.NoSuchCandidate)
	f.serve("--rank 1 -- rm ran").record(5, record.PolicyRefused)
	f.serve("--rank 1 --cwd .. -- touch ran").record(5, record.CwdOutsideRoots)
	f.serve("--rank 1 --dry-run -- touch ran").record(0, record.DryRun)
	assert.Regexp(t, `"rank":1,"probe":"rerun_test","allowed":true.*"rank":null`,
		f.serve("--plan -- touch ran").exits(0).stdout.String())
	f.configure("allowed_commands = ['touch']\napproval.required_for = ['rerun_test']")
	f.serve("--rank 1 -- touch ran").record(5, record.PolicyRefused)
	f.write(f.fornax+"/config.toml",
		"acquisition.allowed_roots = ['"+f.top+"/src']\nacquisition_exec.allowed_commands = ['touch']")
	assert.Equal(t, record.Deny, f.serve("--rank 1 -- touch ran").record(5, record.PolicyRefused).Gates.HostPolicy,
		"the plan lists no effect")
	assert.NoFileExists(t, f.top+"/src/ran")
	assert.Equal(t, "unavailable refused unsupported refused refused refused refused refused",
		f.query(`SELECT group_concat(outcome_kind, ' ' ORDER BY rowid) FROM acquisition_log`))
	assert.Zero(t, f.reverified.Load())

	f.github(gh.State{Runs: gh.Green(2)}, "sandbox = 'off'\nallowed_commands = ['touch']")
	f.serve("--probe rerun_test -- touch ran").record(0, "")
	f.serve("--probe query_ci_status --commit 9fceb02").record(0, "")
	f.add("vcs", 1, `{"observation": {"observation_kind": "vcs_operation", "commit_sha": "9fceb02"}}`,
		"kind = 'process_observation'")
	assert.Equal(t, "vcs", f.serve("--rank 2").record(0, "").Source.EvidenceID)
}

func TestFornaxDaemonFaults(t *testing.T) {
	f := newFornax(t, true)
	for _, c := range []struct {
		reason record.Reason
		reply  http.HandlerFunc
	}{
		{record.HomeMismatch, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Fornax-Home-Id", "0")
			fmt.Fprint(w, plan)
		}},
		{record.HomeMismatch, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Del("X-Fornax-Home-Id")
			fmt.Fprint(w, plan)
		}},
		{record.DaemonError, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"error": "locked"}`) }},
		{record.DaemonError, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, plan, strings.Repeat(" ", 9<<20))
		}},
		{record.DaemonError, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}},
		{record.DaemonUnavailable, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{record.ClaimNotFound, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"found": false}`) }},
	} {
		f.intercept.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
			c.reply(w, r)
			return true
		}))
		f.serve("--rank 1 --timeout-secs 3 -- touch ran").record(4, c.reason)
	}
	assert.NoFileExists(t, f.top+"/src/ran")
}

func TestFornaxWaitsForTheDaemonsLock(t *testing.T) {
	needProgram(t, "strace")
	f := newFornax(t, true)
	f.exec("BEGIN IMMEDIATE")
	trace := f.write(f.top+"/trace", "")
	traced := f.command("strace", "-f", "-y", "--failed-only", "-e", "trace=fcntl", "-o", trace,
		binary, "--claim", "claim", "--session", session, "--rank", "1", "--", "touch", "ran")
	waiting := &running{Cmd: traced, w: f.world}
	waiting.Stdout = &waiting.stdout
	waiting.Stderr = &waiting.stderr
	require.NoError(t, waiting.Start())
	t.Cleanup(func() { _ = waiting.Process.Kill() })

	refusedLock := regexp.MustCompile(`fornax\.db.*F_WRLCK.*EAGAIN`)
	f.eventually("it is refused the lock", func() bool { return refusedLock.MatchString(f.read(trace)) })
	assert.FileExists(t, f.top+"/src/ran")
	f.exec("COMMIT")
	waiting.record(0, "")
	assert.Equal(t, "1", f.query("SELECT count(*) FROM evidence"))
}

func TestFornaxKeepsTheResultWhenALaterStepFails(t *testing.T) {
	f := newFornax(t, true)
	f.serve("--rank 1 -- touch ran").record(0, "")

	f.intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool { return r.Method == http.MethodPost }))
	assert.Equal(t, document.ReverifyStep, f.serve("--rank 1 -- touch ran").record(4, "").Fornax.FailedStep)
	f.exec("DROP TABLE dataset_lineage_tags")
	r := f.serve("--rank 1 -- touch ran").record(4, "")
	assert.Equal(t, document.StoreStep, r.Fornax.FailedStep)
	assert.Equal(t, "2", f.query("SELECT count(*) FROM evidence"), "no row without its tag")

	require.NoError(t, os.Remove(f.fornax+"/fornax.db"))
	f.serve("--rank 1 -- touch ran").record(4, record.StoreUnavailable)
	assert.NoFileExists(t, f.fornax+"/fornax.db")
}
