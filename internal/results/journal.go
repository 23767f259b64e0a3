package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// The limits of the journal.
const (
	maxJournal     = 256 << 20
	maxJournalLine = 2 << 20
	maxSessions    = 10_000 // at once
)

const unreadableResult = "a result that the runner wrote cannot be read"

// A journal is the file to which the hooks append one JSON object a line, as things happen. Unlike a report
// that is written at the end, it outlasts a crash or a timeout, and takes several runners at once.
type journal struct {
	run *Run
	// file stays open from before the run, so that nothing else can be put in its place.
	file     io.ReadCloser
	size     int
	partial  []byte
	sessions map[string]*session
	// reported lists the runners that have begun.
	reported []record.Runner
}

// A journalEvent is one line. A session is one runner's work, from "begin" to "end". Between them, "start"
// and "stop" tell what is running, "result" ends a test, and "broken" is a file that did not load.
// "focus" and "snapshot" have only a Place: see noteFocus and noteSnapshotWritten.
// "copy" needs no session: its Text is an installed file that ran instead of the source at its Place.
type journalEvent struct {
	Session string `json:"session"`
	Event   string
	Runner  record.Runner
	// A test with no Name stands for its Suite, which is its file.
	Suite, Name, Selector string
	Status                record.Status
	Seconds               *float64
	// Again marks another try of the last test of this name.
	Again bool
	// Whole marks a failure that is no single test's, and so cannot be selected.
	Whole bool
	// Message says why a test failed, or why it was skipped.
	Message, Place, Text string
}

type session struct {
	runner  record.Runner
	names   nameCounts
	running map[test]bool
}

func openJournal(r *Run, path string) (*journal, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &journal{run: r, file: file, sessions: map[string]*session{}}, nil
}

// hasReported reports whether a runner has begun a session.
func (j *journal) hasReported(name record.Runner) bool {
	j.readNew()
	return j != nil && slices.Contains(j.reported, name)
}

// readNew reads what has been appended.
func (j *journal) readNew() {
	if j == nil || j.size > maxJournal {
		return
	}
	buffer := make([]byte, 64<<10)
	for {
		n, err := j.file.Read(buffer)
		j.size += n
		for piece := range bytes.Lines(buffer[:n]) {
			j.partial = append(j.partial, piece...)
			if piece[len(piece)-1] == '\n' {
				j.line(j.partial)
				j.partial = j.partial[:0]
			}
		}
		if j.size > maxJournal || len(j.partial) > maxJournalLine {
			j.size = maxJournal + 1
			j.run.markIncomplete(fmt.Sprintf("the runner's results are past the limit of %s, or %s for one test",
				input.Size(maxJournal), input.Size(maxJournalLine)))
			return
		}
		if err != nil {
			return
		}
	}
}

func (j *journal) line(text []byte) {
	var e journalEvent
	if json.Unmarshal(text, &e) != nil {
		j.run.markIncomplete(unreadableResult)
		return
	}
	if e.Event == "begin" {
		j.begin(e)
		return
	}
	s := j.sessions[e.Session]
	if s == nil {
		// A failure can follow the runner's own end, and still counts.
		s = &session{names: nameCounts{}, running: map[test]bool{}}
	}
	id := test{suite: e.Suite, name: e.Name}
	switch e.Event {
	case "start":
		if len(s.running) < maxRunning {
			s.running[id] = true
		}
	case "stop":
		delete(s.running, id)
	case "result", "broken":
		delete(s.running, id)
		j.result(s, e)
	case "focus":
		j.run.noteFocus(e.Place)
		j.run.exitsForFocus = true // as vitest, jasmine and mocha --forbid-only do
	case "snapshot":
		j.run.noteSnapshotWritten(e.Place)
	case "copy":
		j.run.noteInstalledCopy(e.Text, e.Place)
	case "end":
		delete(j.sessions, e.Session)
	}
}

func (j *journal) begin(e journalEvent) {
	known := []record.Runner{
		toolchain.Jest, toolchain.Vitest, toolchain.Mocha, toolchain.Node, toolchain.Pytest, toolchain.RSpec,
		toolchain.Gradle, toolchain.Minitest, toolchain.Ava, toolchain.Jasmine, toolchain.Uvu,
	}
	if !slices.Contains(known, e.Runner) || len(j.sessions) >= maxSessions {
		j.run.markIncomplete(unreadableResult)
		return
	}
	j.sessions[e.Session] = &session{runner: e.Runner, names: nameCounts{}, running: map[test]bool{}}
	j.run.noteRunner(e.Runner)
	if !slices.Contains(j.reported, e.Runner) {
		j.reported = append(j.reported, e.Runner)
	}
}

func (j *journal) result(s *session, e journalEvent) {
	r := j.run
	id := test{suite: e.Suite, name: cmp.Or(e.Name, e.Suite)}
	if e.Again || e.Event == "broken" {
		id = s.names.last(id)
	} else {
		id = s.names.next(id)
	}
	switch {
	case e.Event == "broken":
		r.failToLoad(id, r.journalFailure(s.runner, e))
	case e.Status == record.CaseFailed:
		r.add(id, record.CaseFailed, e.Seconds)
		r.explain(id, r.journalFailure(s.runner, e))
	case e.Status == record.CasePassed:
		r.add(id, record.CasePassed, e.Seconds)
	case e.Status == record.CaseSkipped:
		r.add(id, record.CaseSkipped, e.Seconds)
		r.explainSkip(id, e.Message)
	default:
		r.markIncomplete(unreadableResult)
	}
	if h := r.index[id]; h != nil && len(e.Selector) < longName {
		h.runner = s.runner
		h.selector = e.Selector
	}
}

func (r *Run) journalFailure(runner record.Runner, e journalEvent) failure {
	return failure{
		runner:   runner,
		selector: e.Selector,
		whole:    e.Whole || e.Name == "",
		place:    e.Place,
		message:  r.oneLine(e.Message),
		excerpt:  r.excerptOf(e.Text),
	}
}

// close reads the rest, and notes the sessions that never ended.
func (j *journal) close() {
	if j == nil {
		return
	}
	j.readNew()
	j.file.Close()
	if len(j.partial) > 0 {
		j.run.markIncomplete(unreadableResult)
	}
	for _, s := range j.sessions {
		j.run.markIncomplete(string(s.runner) + " ended before it had run every test")
		for _, id := range s.stillRunning() {
			j.run.leftRunning(id)
		}
	}
}

// stillRunning lists the tests that had started, and the files in which none had.
func (s *session) stillRunning() []test {
	busy := map[string]bool{}
	for id := range s.running {
		busy[id.suite] = busy[id.suite] || id.name != ""
	}
	var running []test
	for id := range s.running {
		if id.name != "" || !busy[id.suite] {
			running = append(running, id)
		}
	}
	return running
}
