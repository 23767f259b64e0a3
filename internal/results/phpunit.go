package results

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

// PHPUnit's results are the log in TeamCity's format that the hook asks for.
var phpunitFormat = format{
	name:          toolchain.PHPUnit,
	collect:       readPHPUnitLogs,
	newParser:     func(r *Run) parser { return &phpunitTotals{run: r} },
	startPrefixes: []string{"OK (", "Tests: "},
	diagnostics: []diagnostic{
		cannotFetch("vendor/autoload.php", "Failed opening required"),
		cannotFetch("vendor/autoload.php", "Cannot open "),
		cannotFetch("Could not open input file: vendor/"),
		cannotBuild("PHP Parse error: "),
		cannotBuild("ParseError: "),
		cannotBuild("Message:  syntax error", "An error occurred inside PHPUnit."),
		usageError(`Unknown option "`, "PHPUnit "),
		usageError(`Cannot open file "`, "PHPUnit "),
		usageError(`Test file "`, `" not found`, "PHPUnit "),
		foundNoTests("No tests executed!"),
	},
}

func readPHPUnitLogs(r *Run, end Ending) {
	if r.journal == nil {
		return
	}
	root, err := os.OpenRoot(r.command.Reports)
	if err != nil {
		return
	}
	defer root.Close()
	hasLog := false
	err = walkGlob(end.Context, root, "phpunit-*.log", func(dir reportFS, path string) {
		hasLog = true
		r.noteRunner(toolchain.PHPUnit)
		r.readReport(dir, path, func(file io.Reader, _ fs.FileInfo) error { return r.readTeamCity(file) })
	})
	if err != nil {
		r.markIncomplete(err.Error())
	}
	for _, p := range r.stream.order {
		if totals, isPHPUnit := p.(*phpunitTotals); isPHPUnit {
			totals.addToRun(hasLog)
		}
	}
}

var (
	teamCityField     = lazy.Regexp(`(\w+)='((?:[^'|]|\|.)*)'`)
	teamCityUnescaper = strings.NewReplacer("|n", "\n", "|r", "\r", "|'", "'", "|[", "[", "|]", "]", "||", "|")
)

// A phpunitLog is one log as far as it has been read.
type phpunitLog struct {
	run     *Run
	names   nameCounts
	counted bool
	// suites has the places of those that have started and not finished. Only a class or a method has one.
	suites []test
	// current has started, and has no result yet.
	current test
	// latest is the last test that the log named.
	latest test
}

func (r *Run) readTeamCity(file io.Reader) error {
	log := phpunitLog{run: r, names: nameCounts{}}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxReport)
	for lines.Scan() {
		start := lines.Bytes()[:min(len(lines.Bytes()), maxJournalLine)] // a field that this cuts is left out
		message, isMessage := strings.CutPrefix(string(start), "##teamcity[")
		if !isMessage {
			continue
		}
		fields := map[string]string{}
		for _, field := range teamCityField().FindAllStringSubmatch(message, 16) {
			fields[field[1]] = teamCityUnescaper.Replace(field[2])
		}
		event, _, _ := strings.Cut(message, " ")
		log.read(event, fields)
	}
	if !log.counted || len(log.suites) > 0 {
		r.markIncomplete("PHPUnit ended before it had run every test")
	}
	if log.current.name != "" {
		r.leftRunning(log.current)
	}
	return lines.Err()
}

func (l *phpunitLog) read(event string, fields map[string]string) {
	switch event {
	case "testCount":
		l.counted = true
	case "testSuiteStarted":
		l.suites = append(l.suites[:min(len(l.suites), maxXMLDepth)], phpunitLocation(fields))
	case "testSuiteFinished":
		l.suites = l.suites[:max(len(l.suites)-1, 0)]
	case "testStarted":
		id := phpunitLocation(fields)
		id.name = cmp.Or(id.name, fields["name"])
		l.latest = id
		l.current = l.names.next(id)
	case "testFinished":
		if l.current.name != "" {
			l.finish(record.CasePassed, fields)
		}
	case "testIgnored":
		l.finish(record.CaseSkipped, fields)
	case "testFailed":
		// PHPUnit 9 logs a risky test so, with no trace, although it passes.
		trace, isWhole := fields["details"]
		hasNoTrace := isWhole && strings.TrimSpace(trace) == ""
		if !hasNoTrace || !hasAnyPrefix(fields["message"], "This test ", "Test code ") {
			l.finish(record.CaseFailed, fields)
		}
	}
}

// phpunitLocation reads php_qn://FILE::\Class::method.
func phpunitLocation(fields map[string]string) test {
	file, name, _ := strings.Cut(strings.TrimPrefix(fields["locationHint"], "php_qn://"), `::\`)
	return test{suite: file, name: name}.clone()
}

// unstarted identifies what has a result and no start. Since PHPUnit 10, that is a test that did not get past its
// setUp. Otherwise it is a whole class.
func (l *phpunitLog) unstarted(name string) (id test, isWhole bool) {
	if len(l.suites) == 0 {
		return test{name: name}, true
	}
	suite := l.suites[len(l.suites)-1]
	class, _, _ := strings.Cut(suite.name, "::")
	if class == "" || name == class || name == suite.name {
		return test{name: name}, true
	}
	id = test{suite: suite.suite, name: class + "::" + name}
	if id == l.latest { // another result of the test that has just ended, as from its tearDown
		return l.names.last(id), false
	}
	l.latest = id
	return l.names.next(id), false
}

func (l *phpunitLog) finish(s record.Status, fields map[string]string) {
	r := l.run
	id := l.current
	l.current = test{}
	isWhole := false
	if id.name == "" {
		id, isWhole = l.unstarted(fields["name"])
	}
	r.add(id, s, new(float64(atoi(fields["duration"]))/1000))
	if s != record.CaseFailed {
		r.explainSkip(id, fields["message"])
		return
	}
	text := fields["message"] + "\n"
	if expected, found := fields["expected"]; found {
		text += "expected: " + expected + "\nactual: " + fields["actual"] + "\n"
	}
	r.explain(id, failure{
		runner:  toolchain.PHPUnit,
		whole:   isWhole,
		message: r.oneLine(text),
		excerpt: r.excerptOf(text + fields["details"]),
	})
}
