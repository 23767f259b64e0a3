package results

import (
	"bufio"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// gotestsumFormat comes before Go's, so that it is offered Go's lines first.
var gotestsumFormat = format{
	newParser:     func(r *Run) parser { return &gotestsumParser{run: r} },
	startPrefixes: append([]string{"DONE "}, goStartPrefixes...),
	collect:       collectGotestsum,
	diagnostics:   []diagnostic{usageError("unknown flag: ", "gotestsum [flags]")},
}

var gotestsumSummary = lazy.Regexp(
	`^DONE (\d+ runs, )?(\d{1,9}) tests(?:, (\d{1,9}) skipped)?(?:, (\d{1,9}) failures?)?(, \d+ errors?)? in `)

// A gotestsumParser reads gotestsum's summaries, and keeps what it repeats of Go's output from Go's parser. The
// results come from its copy of Go's events. Each gotestsum overwrites that file, so earlier ones have only counts.
type gotestsumParser struct {
	run *Run
	// inside is set from the first line that gotestsum repeats to its summary.
	inside bool
	// summarised is the file as it was at the last summary, and counted what Go's parser had counted by then.
	summarised fileVersion
	counted    record.Counts
	summaries  []gotestsumCounts
}

type fileVersion struct{ size, modified int64 }

type gotestsumCounts struct {
	// tests counts each try of a test, and failures also each package that failed outside its tests.
	tests, skipped, failures int
	hasErrors                bool
	// named are those of them that Go's parser found in the output.
	named record.Counts
}

func (g *gotestsumParser) read(l *line) lineMatch {
	if summary := gotestsumSummary().FindStringSubmatch(l.text); summary != nil {
		g.readSummary(summary)
		return matched
	}
	g.inside = g.inside || !strings.HasPrefix(l.text, "DONE ") && g.events() != g.summarised
	if !g.inside {
		return unmatched
	}
	if hasAnyPrefix(l.text, "--- FAIL: ", "FAIL\t") {
		g.run.toolFailure = "go says that a test failed"
	}
	return wantsMore
}

func (g *gotestsumParser) events() fileVersion {
	info, err := os.Lstat(filepath.Join(g.run.command.Reports, toolchain.GotestsumEvents))
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{size: info.Size(), modified: info.ModTime().UnixNano()}
}

func (g *gotestsumParser) readSummary(match []string) {
	g.run.noteRunner(toolchain.Go)
	counts := gotestsumCounts{
		tests: atoi(match[2]), skipped: atoi(match[3]), failures: atoi(match[4]), hasErrors: match[5] != "",
	}
	// With --rerun-fails, each summary includes the one before it.
	if isRerun := match[1] != ""; isRerun && len(g.summaries) > 0 {
		g.summaries = g.summaries[:len(g.summaries)-1]
	}
	if fromOutput, found := parserOf[*goParser](g.run); found {
		counts.named.Passed = fromOutput.counted.Passed - g.counted.Passed
		counts.named.Failed = fromOutput.counted.Failed - g.counted.Failed
		counts.named.Skipped = fromOutput.counted.Skipped - g.counted.Skipped
		g.counted = fromOutput.counted
	}
	if len(g.summaries) < maxSessions {
		g.summaries = append(g.summaries, counts)
	} else {
		g.run.markIncomplete("gotestsum ran too many times")
	}
	g.summarised = g.events()
	g.inside = false
}

func (g *gotestsumParser) end() string {
	if g.inside {
		g.run.markIncomplete("gotestsum ended without its summary")
	}
	return ""
}

// collectGotestsum counts the tests in the file of events, and those of each summary that is not that file's.
func collectGotestsum(r *Run, end Ending) {
	var summaries []gotestsumCounts
	if g, found := parserOf[*gotestsumParser](r); found {
		summaries = g.summaries
	}
	if inFile, found := r.readGotestsumFile(end); found {
		for i, summary := range slices.Backward(summaries) {
			if summary.tests == inFile.tests && (summary.failures == 0 || inFile.failures > 0) {
				summaries = slices.Delete(summaries, i, i+1)
				break
			}
		}
	}
	for _, summary := range summaries {
		r.addUnnamed(record.CasePassed, summary.tests-summary.skipped-summary.failures-summary.named.Passed)
		r.addUnnamed(record.CaseFailed, summary.failures-summary.named.Failed)
		r.addUnnamed(record.CaseSkipped, summary.skipped-summary.named.Skipped)
		if summary.hasErrors {
			r.toolFailure = "gotestsum says that go had errors"
		}
	}
}

func (r *Run) readGotestsumFile(end Ending) (counts gotestsumCounts, found bool) {
	root, err := os.OpenRoot(r.command.Reports)
	if err != nil { // the command got no hooks
		return counts, false
	}
	defer root.Close()
	if _, err := root.Lstat(toolchain.GotestsumEvents); err != nil {
		return counts, false
	}
	dir := reportFS{Root: root, ctx: end.Context}
	r.readReport(dir, toolchain.GotestsumEvents, func(file io.Reader, _ fs.FileInfo) error {
		counts, err = r.readGoEvents(file)
		return err
	})
	return counts, true
}

// readGoEvents adds the results in a file of Go's events, and counts them as gotestsum does.
func (r *Run) readGoEvents(file io.Reader) (gotestsumCounts, error) {
	r.stream.parser(&goFormat)
	g, _ := parserOf[*goParser](r)
	defer g.end()
	var counts gotestsumCounts
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxJournalLine)
	for lines.Scan() {
		var e goEvent
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			return counts, err
		}
		g.readEvent(&line{}, e)
		switch e.Action {
		case "run":
			counts.tests++
		case "fail":
			counts.failures++
		}
	}
	return counts, lines.Err()
}
