package results

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

// Where the hook does not reach, the reports that the test tasks write are read.
var gradleFormat = format{
	name:          toolchain.Gradle,
	alwaysReports: true,
	newParser:     func(r *Run) parser { return &gradleParser{run: r} },
	startPrefixes: []string{"> Task :", ":compileJava", ":test UP-TO-DATE", ":test FROM-CACHE"},
	collect: func(r *Run, end Ending) {
		mayHaveRun := r.runner == toolchain.Gradle ||
			r.invocation.IsWrapper() && end.Tree.has(toolchain.GradleBuildFiles...)
		if mayHaveRun && !r.journal.hasReported(toolchain.Gradle) {
			r.readBuildReports(end, toolchain.Gradle, "test-results")
		}
	},
	diagnostics: []diagnostic{
		cannotFetch("Could not resolve all ", "Could not GET '"),
		cannotFetch("Could not resolve all ", "Could not HEAD '"),
		cannotFetch("Could not resolve all ", "available for offline mode"),
		cannotFetch("Plugin [id: ", "was not found in any of the following sources"),
		cannotFetch("org.gradle.wrapper.", "java.net."),
		usageError("Unknown command-line option"),
		usageError("Task '", "' not found in "),
		foundNoTests("No tests found for given includes"),
		foundNoTests("did not discover any tests to execute"),
	},
}

// rejectGradleSkip refuses a skip that only a report tells of. It looks the same for a test that made its JVM exit.
func (r *Run) rejectGradleSkip(name string) {
	if r.incomplete == "" {
		r.markIncomplete(name + " was skipped with no reason, which Gradle also says of a test that makes its JVM exit")
		r.hint = "run gradle directly, so that its init script can tell the two apart"
	}
}

// Gradle 4 prints a task's path with nothing before it.
var gradleTaskLine = lazy.Regexp(`^(?:> Task )?(?::[^:\s]+)*:(\w+)(?: ([A-Z-]+))?$`)

// A gradleParser follows the build, for what the reports cannot tell.
type gradleParser struct {
	run *Run
	// testing is the line of a test task that may still be running.
	testing string
	// building is set from the first task of a build until its result.
	building bool
}

func (g *gradleParser) read(l *line) lineMatch {
	r := g.run
	if hasAnyPrefix(l.text, "BUILD SUCCESSFUL", "BUILD FAILED") {
		if strings.HasPrefix(l.text, "BUILD FAILED") {
			r.toolFailure = "the Gradle build failed"
		}
		g.testing = ""
		g.building = false
		return matched
	}
	match := gradleTaskLine().FindStringSubmatch(l.text)
	if match == nil {
		return wantsMore
	}
	g.building = true
	task := match[1]
	outcome := match[2]
	if strings.HasPrefix(task, "compile") && outcome == "FAILED" {
		r.buildFailed = true
	}
	isAboutTests := task == "test" || strings.HasSuffix(task, "Test")
	if !isAboutTests || hasAnyPrefix(task, "clean", "compile", "checkstyle", "pmd", "spotbugs") {
		return wantsMore
	}
	r.noteRunner(toolchain.Gradle)
	g.testing = strings.TrimPrefix(l.text, "> Task ")
	if task == "test" && (outcome == "UP-TO-DATE" || outcome == "FROM-CACHE") {
		r.markIncomplete("Gradle took a test task for up to date, so those tests did not run")
		r.hint = "add --rerun-tasks to the gradle command, or run gradle directly"
	}
	return wantsMore
}

func (g *gradleParser) end() string {
	if g.building {
		g.run.markIncomplete("Gradle ended without the result of its build")
	}
	if g.testing != "" && !g.run.journal.hasReported(toolchain.Gradle) {
		g.run.running = append(g.run.running, test{name: g.testing})
	}
	return ""
}
