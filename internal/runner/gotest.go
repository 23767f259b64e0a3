package runner

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/redact"
)

const (
	maxOpen     = 100_000 // tests that have started and not ended
	maxTalkers  = 500     // those of them whose output is held for an excerpt
	goCacheMark = "\t(cached)"
)

// goParser reads the events of `go test -json`.
type goParser struct {
	run          *Run
	raw, verbose bool // what the user asked to see
	open         map[string]map[string]*goCase
	passed       map[string][]test // the first passes of each package that is still running
	opened       int
	talkers      int
}

type goCase struct {
	output *redact.Clip
	// hasSubtests and subtestRan tell a parent whose subtests were all skipped, which go calls a pass.
	hasSubtests, subtestRan bool
	// saidPass tells a real pass from the one that go credits to a test that made the process exit 0.
	saidPass bool
}

type goEvent struct {
	Action, Package, Test, Output, FailedBuild string
	Elapsed                                    *float64
}

func newGoParser(r *Run, argv []string) parser {
	has := func(flag string) bool {
		return slices.ContainsFunc(argv, func(word string) bool { return strings.TrimSuffix(word, "=true") == flag })
	}
	return &goParser{run: r, raw: has("-json"), verbose: has("-v"), open: map[string]map[string]*goCase{}, passed: map[string][]test{}}
}

func (g *goParser) line(text []byte) []byte {
	var e goEvent
	if json.Unmarshal(text, &e) != nil || e.Action == "" {
		e = goEvent{Action: "output", Output: string(text)}
	}
	framing := e.Test != "" && slices.ContainsFunc([]string{"=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS:", "--- SKIP:"},
		func(prefix string) bool { return strings.HasPrefix(strings.TrimLeft(e.Output, " "), prefix) })
	if e.Test == "" {
		g.packageEvent(e)
	} else if !framing {
		g.testEvent(e)
	} else if c := g.open[e.Package][e.Test]; c != nil && strings.Contains(e.Output, "--- PASS:") {
		c.saidPass = true
	}
	switch {
	case g.raw:
		return text
	case !g.verbose && (framing || e.Test == "" && e.Output == "PASS\n"):
		return nil
	}
	return []byte(e.Output)
}

func (g *goParser) packageEvent(e goEvent) {
	r := g.run
	summary := strings.TrimSpace(e.Output)
	r.buildFailed = r.buildFailed || e.Action == "build-fail" || e.FailedBuild != "" ||
		strings.HasPrefix(summary, "FAIL") && (strings.HasSuffix(summary, "[build failed]") || strings.HasSuffix(summary, "[setup failed]"))
	r.cached = r.cached || strings.HasPrefix(summary, "ok ") && strings.Contains(summary, goCacheMark)
	if strings.HasPrefix(summary, "ok ") && strings.HasSuffix(summary, "[no tests to run]") {
		// With -run Parent/none, go reports the parents as passed although nothing matched.
		for _, id := range g.passed[e.Package] {
			r.retract(id)
		}
	}
	if e.Action == "fail" && r.incomplete == "" {
		r.incomplete = "a package failed" // matters only if the command still exits 0
	}
	if e.Action != "fail" && e.Action != "pass" {
		return
	}
	delete(g.passed, e.Package)
	for name := range g.open[e.Package] {
		if strings.HasPrefix(name, "Benchmark") { // these never report an end
			g.close(e.Package, name)
		} else if e.Action == "fail" {
			g.testEvent(goEvent{Action: "fail", Package: e.Package, Test: name})
		}
	}
}

func (g *goParser) testEvent(e goEvent) {
	c := g.open[e.Package][e.Test]
	switch e.Action {
	case "run":
		if c == nil && g.opened < maxOpen {
			if g.open[e.Package] == nil {
				g.open[e.Package] = map[string]*goCase{}
			}
			g.open[e.Package][e.Test] = &goCase{}
			g.opened++
		}
	case "output":
		if c != nil && c.output == nil && g.talkers < maxTalkers {
			c.output = g.run.newExcerpt()
			g.talkers++
		}
		if c != nil && c.output != nil {
			_, _ = io.WriteString(c.output, e.Output) // a Clip takes everything
		}
	case "pass", "fail", "skip":
		s := map[string]record.Status{"pass": record.CasePassed, "fail": record.CaseFailed, "skip": record.CaseSkipped}[e.Action]
		if s == record.CasePassed && c != nil && !c.saidPass && !strings.HasPrefix(e.Test, "Benchmark") {
			s, g.run.incomplete = record.CaseSkipped, "the process exited in the middle of "+e.Test
		}
		if s == record.CasePassed && c != nil && c.hasSubtests && !c.subtestRan {
			s = record.CaseSkipped
		}
		id := test{name: e.Package + "." + e.Test}
		g.run.add(id, s, e.Elapsed)
		if s == record.CasePassed && len(g.passed) < maxTalkers && len(g.passed[e.Package]) < MaxCases {
			g.passed[e.Package] = append(g.passed[e.Package], id)
		}
		if s == record.CaseFailed && c != nil {
			g.run.explain(id, c.output)
		}
		for name := e.Test; strings.Contains(name, "/"); {
			name = name[:strings.LastIndex(name, "/")]
			if parent := g.open[e.Package][name]; parent != nil {
				parent.hasSubtests, parent.subtestRan = true, parent.subtestRan || s != record.CaseSkipped
			}
		}
		g.close(e.Package, e.Test)
	}
}

func (g *goParser) close(pkg, name string) {
	c := g.open[pkg][name]
	if c == nil {
		return
	}
	if g.opened--; c.output != nil {
		g.talkers--
	}
	if delete(g.open[pkg], name); len(g.open[pkg]) == 0 {
		delete(g.open, pkg)
	}
}

func (g *goParser) end() {
	if g.opened > 0 {
		g.run.incomplete = record.Plural(g.opened, "test") + " started and never ended"
	}
}
