package toolchain

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// mavenRunner is Surefire and Failsafe.
var mavenRunner = runner{
	name:           Maven,
	flagsAt:        mavenTest,
	wrappers:       []string{"mvn", "mvnw"},
	toolchain:      &mavenToolchain,
	staleGuard:     &mavenRebuild,
	influentialEnv: []string{"MAVEN_OPTS", "MAVEN_ARGS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"},

	selectArgs: selectMaven,
	selectAt:   beforeDashes,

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
	words := allowedWords{
		flags: []string{
			"-B", "-q", "-o", "-e", "-am", "-fae", "-ntp", "--batch-mode", "--quiet", "--offline", "--also-make",
			"--fail-at-end", "--no-transfer-progress", `-pl=[\w:,!-][\w:,!/-]*`, `-T=[\d.]+C?`, "-Dtest=.+",
			"-Dsurefire.failIfNoSpecifiedTests=false", "-Dsurefire.rerunFailingTestsCount=" + number,
		},
		args: []string{"clean|test|verify"},
	}
	return presetWithSteps("maven", prepareMaven, words.runnerRule("mvn", "mvn"), words.runnerRule("mvnw", "./mvnw"))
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
var javaMethod = lazy.Regexp(`^[\pL_$][\pL\pN_$.]*#[\pL\pN_$]+$`)

func selectMaven(tests []record.Case) []string {
	names := selectors(tests)
	if slices.ContainsFunc(names, func(name string) bool { return !javaMethod().MatchString(name) }) {
		return nil
	}
	return []string{"-Dtest=" + strings.Join(names, ","), "-Dsurefire.failIfNoSpecifiedTests=false"}
}

func prepareMaven(program string) Preparation {
	return Preparation{Steps: []Step{{
		Argv:      ShellScript(program),
		Script:    "maven.sh",
		When:      []string{"pom.xml"},
		Fetch:     true,
		NeedsHost: true,
		Optional:  true,
	}}}
}
