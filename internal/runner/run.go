package runner

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

// maxLine is the longest line that is parsed. A longer one is only passed on.
const maxLine = 64 << 10

// A parser reads one run's output, line by line.
type parser interface {
	// line takes a line with its ending, and returns the text to show for it.
	line(text []byte) []byte
	end()
}

// A runner is a test runner whose results we can read.
type runner struct {
	name record.Runner
	// at returns where in argv our flags go, or 0 if argv is another program.
	at    func(argv []string) int
	flags []string
	// reportFlag, if set, takes the path of a JUnit file that we read afterwards.
	reportFlag string
	parser     func(r *Run, argv []string) parser
	// noTests is the exit code, if any, that means that nothing was collected.
	noTests int
}

var runners = []runner{
	{name: "go", at: goTest, flags: []string{"-json", "-count=1"}, parser: newGoParser},
	{name: "pytest", at: python("pytest", "pytest", "py.test", "pytest-3"), reportFlag: "--junitxml=", parser: newPytestParser, noTests: 5},
	{name: "unittest", at: python("unittest"), flags: []string{"-v"}, parser: newUnittestParser, noTests: 5},
	{name: "cargo", at: cargoTest, parser: newCargoParser},
}

func goTest(argv []string) int {
	pastChdir := func(at int) int { // go wants -C before every other flag
		switch {
		case at+1 < len(argv) && argv[at] == "-C":
			return at + 2
		case at < len(argv) && strings.HasPrefix(argv[at], "-C="):
			return at + 1
		}
		return at
	}
	if verb := pastChdir(1); filepath.Base(argv[0]) == "go" && verb < len(argv) && argv[verb] == "test" {
		return pastChdir(verb + 1)
	}
	return 0
}

func cargoTest(argv []string) int {
	verb := slices.IndexFunc(argv[1:], func(word string) bool { return strings.IndexAny(word, "+-") != 0 })
	if filepath.Base(argv[0]) == "cargo" && verb >= 0 && (argv[verb+1] == "test" || argv[verb+1] == "t") {
		return len(argv)
	}
	return 0
}

// python matches `python -m module` and the module's own programs, also behind `uv run` and its kin.
func python(module string, programs ...string) func([]string) int {
	return func(argv []string) int {
		words := argv
		if len(words) > 2 && words[1] == "run" && slices.Contains([]string{"uv", "poetry", "pipenv", "pdm"}, filepath.Base(words[0])) {
			words = words[2:]
		}
		program := filepath.Base(words[0])
		m := slices.Index(words, "-m")
		script := m > 0 && slices.ContainsFunc(words[1:m], func(word string) bool { return word == "-c" || strings.HasSuffix(word, ".py") })
		asModule := slices.Contains([]string{"python", "pypy"}, strings.TrimRight(program, "0123456789.")) &&
			m > 0 && m+1 < len(words) && words[m+1] == module && !script
		if !asModule && !slices.Contains(programs, program) {
			return 0
		}
		if dashes := slices.Index(argv, "--"); dashes > 0 {
			return dashes
		}
		return len(argv)
	}
}

func find(argv []string) (runner, int) {
	for _, r := range runners {
		if at := r.at(argv); at > 0 {
			return r, at
		}
	}
	return runner{}, len(argv)
}

// Executed is argv with our fixed reporting and no-cache flags added. A runner that reports to a
// file is given report, unless that is empty.
func Executed(argv []string, report string) []string {
	r, at := find(argv)
	flags := r.flags
	if r.reportFlag != "" && report != "" {
		flags = []string{r.reportFlag + report}
	}
	return slices.Concat(argv[:at], flags, argv[at:])
}

// A Run reads the results of one execution. Write the command's output to it.
type Run struct {
	tally   *Tally
	number  uint16
	runner  runner
	parser  parser
	out     io.Writer
	partial []byte
	tooLong bool   // the rest of this line is not parsed
	recent  []byte // the end of the previous write

	counts, unnamed   record.Counts
	namesakes         int
	namesOnlyFailures bool
	buildFailed       bool
	cached            bool
	retried           bool
	// incomplete says why the results are not whole.
	incomplete string
}

// Start begins a run of argv. What is written to the Run goes on to out, in readable form.
// With junit, the results come from ReadJUnit and not from the output.
func (t *Tally) Start(argv []string, junit bool, out io.Writer) *Run {
	r := &Run{tally: t, number: uint16(len(t.runs) + 1), out: out}
	t.runs = append(t.runs, r)
	r.runner, _ = find(argv)
	t.runner = r.runner.name
	reader := r
	if junit {
		t.runner, reader = "junit", &Run{tally: NewTally(t.redactor), number: 1}
	}
	if r.runner.parser != nil {
		r.parser = r.runner.parser(reader, argv)
	}
	return r
}

// WantsReport reports whether the runner writes a JUnit file of our choosing.
func (r *Run) WantsReport() bool { return r.runner.reportFlag != "" }

func (r *Run) Write(p []byte) (int, error) {
	if r.parser == nil {
		r.noticeCached(p)
		return r.out.Write(p)
	}
	var shown []byte
	for piece := range bytes.Lines(p) {
		r.partial = append(r.partial, piece...)
		whole := piece[len(piece)-1] == '\n'
		if r.tooLong = r.tooLong || len(r.partial) > maxLine; r.tooLong {
			shown, r.partial, r.tooLong = append(shown, r.partial...), r.partial[:0], !whole
		} else if whole {
			shown, r.partial = append(shown, r.parser.line(r.partial)...), r.partial[:0]
		}
	}
	_, err := r.out.Write(shown)
	return len(p), err
}

// noticeCached finds go's mark of a replayed result behind a wrapper such as make.
func (r *Run) noticeCached(p []byte) {
	mark := []byte(goCacheMark)
	r.recent = append(r.recent, p[:min(len(p), len(mark))]...)
	r.cached = r.cached || bytes.Contains(r.recent, mark) || bytes.Contains(p, mark)
	r.recent = append(r.recent, p[max(len(p)-len(mark), min(len(p), len(mark))):]...)
	r.recent = slices.Delete(r.recent, 0, max(len(r.recent)-len(mark), 0))
}

// Close ends the output.
func (r *Run) Close() error {
	if r.parser == nil {
		return nil
	}
	_, err := r.out.Write(r.parser.line(r.partial))
	r.parser.end()
	return err
}

// plain is a line without its ending and its colour codes.
func plain(line []byte) string {
	text := strings.TrimRight(string(line), "\r\n")
	if !strings.Contains(text, "\x1b") {
		return text
	}
	parts := strings.Split(text, "\x1b")
	for i, part := range parts[1:] {
		part = strings.TrimLeft(part, "[(0123456789;")
		parts[i+1] = part[min(1, len(part)):]
	}
	return strings.Join(parts, "")
}
