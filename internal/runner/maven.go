package runner

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const mavenName record.Runner = "maven"

const mavenBanner = "[INFO] Scanning for projects"

// mavenRunner is Surefire and Failsafe. Its results are the reports that they write.
var mavenRunner = runner{
	name:      mavenName,
	at:        mavenTest,
	wraps:     []string{"mvn", "mvnw"},
	toolchain: &mavenToolchain,
	steering:  []string{"MAVEN_OPTS", "MAVEN_ARGS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"},

	alwaysReports: true,
	newParser:     func(r *Run) parser { return &mavenParser{run: r} },
	openers:       []string{mavenBanner},
	collect: func(r *Run, end Ending) {
		if r.runner == mavenName || r.wrapper != nil && end.Tree.has("pom.xml") {
			r.readBuildReports(end, mavenName, "surefire-reports", "failsafe-reports")
		}
	},
	signs: []sign{
		cannotFetch("[ERROR]", "Could not transfer artifact"),
		cannotFetch("[ERROR]", "in offline mode and the artifact"),
		cannotFetch("[ERROR] No plugin found for prefix", "Could not transfer metadata"),
		misused("Unable to parse command line options"),
		misused("Unknown lifecycle phase"),
		misused("there is no POM in this directory"),
		foundNoTests("No tests were executed!"),
		foundNoTests("No tests matching pattern"),
	},

	only:   mavenOnly,
	onlyAt: beforeDashes,

	presets: mavenPresets,
}

var mavenMarks = []string{"pom.xml"}

// mavenToolchain has the JDK too, which Gradle shares.
var mavenToolchain = Toolchain{
	Installs: []Install{
		{Variable: "JAVA_HOME", Prefixes: itself},
		{Variable: "MAVEN_HOME", Prefixes: itself},
		{Variable: "M2_HOME", Prefixes: itself},
		{
			Variable: "SDKMAN_DIR", Path: ".sdkman", Prefixes: []string{"candidates/*/*"},
			Parts: []string{"bin", "src", "libexec", "contrib", "var", "etc/config"},
		},
		{
			Path: ".m2", Writable: true,
			Settings: []string{"settings.xml", "toolchains.xml"}, Credentials: []string{"settings-security.xml"},
		},
	},
	Caches: []Cache{
		{Name: "maven", Path: ".m2/repository", Marks: mavenMarks, Sealed: []string{"*.jar", "*.pom", "*.sha1"}},
		{Name: "maven-wrapper", Path: ".m2/wrapper", Marks: mavenMarks, Sealed: []string{"dists/*/*"}},
	},
}

func mavenPresets() []Preset {
	words := admitted{
		flags: []string{
			"-B", "-q", "-o", "-e", "-am", "-fae", "-ntp", "--batch-mode", "--quiet", "--offline", "--also-make",
			"--fail-at-end", "--no-transfer-progress", `-pl=[\w:,!-][\w:,!/-]*`, `-T=[\d.]+C?`, "-Dtest=.+",
			"-Dsurefire.failIfNoSpecifiedTests=false", "-Dsurefire.rerunFailingTestsCount=" + number,
		},
		args: []string{"clean|test|verify"},
	}
	return onePreset("maven", words.runnerRule("mvn", "mvn"), words.runnerRule("mvnw", "./mvnw"))
}

func mavenTest(argv []string) int {
	runsTests := func(word string) bool {
		return slices.Contains([]string{"test", "verify", "integration-test", "surefire:test"}, word)
	}
	if slices.Contains([]string{"mvn", "mvnw"}, program(argv)) && slices.ContainsFunc(argv, runsTests) {
		return 1
	}
	return 0
}

// javaMethod leaves out every character that Surefire or Gradle reads as a pattern.
var javaMethod = pattern(`^[\pL_$][\pL\pN_$.]*#[\pL\pN_$]+$`)

func mavenOnly(tests []record.Case) []string {
	names := selectors(tests)
	if slices.ContainsFunc(names, func(name string) bool { return !javaMethod().MatchString(name) }) {
		return nil
	}
	return []string{"-Dtest=" + strings.Join(names, ","), "-Dsurefire.failIfNoSpecifiedTests=false"}
}

var mavenClassEnd = pattern(`run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9}).* in (\S+)$`)

// A mavenParser follows the build, for what the reports cannot tell.
type mavenParser struct {
	run     *Run
	running []string // classes
	// building is set from the start of a build until its result.
	building bool
}

func (m *mavenParser) read(l *line) tenure {
	r := m.run
	class, startsClass := strings.CutPrefix(l.text, "[INFO] Running ")
	switch {
	case strings.HasPrefix(l.text, mavenBanner):
		m.building = true
	case startsClass && len(m.running) < maxRunningNames:
		m.running = append(m.running, class)
	case strings.HasPrefix(l.text, "[INFO] --- ") && strings.Contains(l.text, "surefire"):
		r.claim(mavenName)
	case strings.HasPrefix(l.text, "[ERROR] COMPILATION ERROR"):
		r.buildFailed = true
	case strings.HasPrefix(l.text, "[") && strings.Contains(l.text, "forked VM terminated without properly saying"):
		r.cutShort("a JVM ended before it had run every test")
	case strings.HasPrefix(l.text, "[INFO] ") && strings.HasSuffix(l.text, ". SKIPPED"):
		r.unreached = "Maven skipped other modules"
	case strings.HasPrefix(l.text, "[INFO] BUILD FAILURE"):
		r.unexplained = "the Maven build failed"
		m.building = false
		return released
	case strings.HasPrefix(l.text, "[INFO] BUILD SUCCESS"):
		m.building = false
		return released
	case strings.Contains(l.text, "] Tests run: "):
		m.readClassEnd(l.text)
	}
	return held
}

func (m *mavenParser) readClassEnd(text string) {
	match := mavenClassEnd().FindStringSubmatch(text)
	if match == nil {
		return
	}
	failed := atoi(match[2]) + atoi(match[3])
	if failed > 0 && strings.HasPrefix(text, "[ERROR] Tests run: ") {
		m.run.unexplained = "Maven says that a test failed in " + match[5] + ", and no report tells which"
	}
	m.run.unsettled.Failed += failed
	m.run.unsettled.Skipped += atoi(match[4])
	m.run.unsettled.Passed += atoi(match[1]) - failed - atoi(match[4])
	m.running = slices.DeleteFunc(m.running, func(class string) bool { return class == match[5] })
}

func (m *mavenParser) end() string {
	if m.building {
		m.run.cutShort("Maven ended without the result of its build")
	}
	for _, class := range m.running {
		m.run.leftRunning(test{name: class})
	}
	return ""
}
