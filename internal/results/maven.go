package results

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

const mavenBanner = "[INFO] Scanning for projects"

// Maven's results are the reports that Surefire and Failsafe write.
var mavenFormat = format{
	name:          toolchain.Maven,
	alwaysReports: true,
	newParser:     func(r *Run) parser { return &mavenParser{run: r} },
	startPrefixes: []string{mavenBanner},
	collect: func(r *Run, end Ending) {
		if r.runner == toolchain.Maven || r.invocation.IsWrapper() && end.Tree.has("pom.xml") {
			r.readBuildReports(end, toolchain.Maven, "surefire-reports", "failsafe-reports")
		}
	},
	diagnostics: []diagnostic{
		cannotFetch("[ERROR]", "Could not transfer artifact"),
		cannotFetch("[ERROR]", "in offline mode and the artifact"),
		cannotFetch("[ERROR] No plugin found for prefix", "Could not transfer metadata"),
		usageError("Unable to parse command line options"),
		usageError("Unknown lifecycle phase"),
		usageError("there is no POM in this directory"),
		foundNoTests("No tests were executed!"),
		foundNoTests("No tests matching pattern"),
	},
}

var mavenClassEnd = lazy.Regexp(
	`run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9}).* in (\S+)$`)

// A mavenParser follows the build, for what the reports cannot tell.
type mavenParser struct {
	run     *Run
	running []string // classes
	// building is set from the start of a build until its result.
	building bool
}

func (m *mavenParser) read(l *line) lineMatch {
	r := m.run
	class, startsClass := strings.CutPrefix(l.text, "[INFO] Running ")
	switch {
	case strings.HasPrefix(l.text, mavenBanner):
		m.building = true
	case startsClass && len(m.running) < maxRunningNames:
		m.running = append(m.running, class)
	case strings.HasPrefix(l.text, "[INFO] --- ") && strings.Contains(l.text, "surefire"):
		r.noteRunner(toolchain.Maven)
	case strings.HasPrefix(l.text, "[ERROR] COMPILATION ERROR"):
		r.buildFailed = true
	case strings.HasPrefix(l.text, "[") && strings.Contains(l.text, "forked VM terminated without properly saying"):
		r.markIncomplete("a JVM ended before it had run every test")
	case strings.HasPrefix(l.text, "[INFO] ") && strings.HasSuffix(l.text, ". SKIPPED"):
		r.whyNotRun = "Maven skipped other modules"
	case strings.HasPrefix(l.text, "[INFO] BUILD FAILURE"):
		r.toolFailure = "the Maven build failed"
		m.building = false
		return matched
	case strings.HasPrefix(l.text, "[INFO] BUILD SUCCESS"):
		m.building = false
		return matched
	case strings.Contains(l.text, "] Tests run: "):
		m.readClassEnd(l.text)
	}
	return wantsMore
}

func (m *mavenParser) readClassEnd(text string) {
	match := mavenClassEnd().FindStringSubmatch(text)
	if match == nil {
		return
	}
	failed := atoi(match[2]) + atoi(match[3])
	if failed > 0 && strings.HasPrefix(text, "[ERROR] Tests run: ") {
		m.run.toolFailure = "Maven says that a test failed in " + match[5] + ", and no report tells which"
	}
	m.run.pending.Failed += failed
	m.run.pending.Skipped += atoi(match[4])
	m.run.pending.Passed += atoi(match[1]) - failed - atoi(match[4])
	m.running = slices.DeleteFunc(m.running, func(class string) bool { return class == match[5] })
}

func (m *mavenParser) end() string {
	if m.building {
		m.run.markIncomplete("Maven ended without the result of its build")
	}
	for _, class := range m.running {
		m.run.leftRunning(test{name: class})
	}
	return ""
}
