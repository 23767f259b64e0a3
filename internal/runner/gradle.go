package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
)

const gradleName record.Runner = "gradle"

const gradleScript = "fornax.gradle"

var gradleBuildFiles = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}

// Its hook is hooks/init.gradle. Where that does not reach, the reports that its test tasks write are read.
var gradleRunner = runner{
	name: gradleName,
	at:   gradleTest,
	// A daemon that is already running would run the tests outside our reach.
	flags: []string{"--rerun-tasks", "--no-daemon", "--console=plain"},
	hook: &hook{
		point: func(env *environment) { env.added["FORNAX_GRADLE_JOURNAL"] = env.path(journalName) },
		files: func(*environment) map[string]string { return map[string]string{gradleScript: source("init.gradle")} },
	},
	hookFlags: func(env *environment) []string { return []string{"--init-script=" + env.path(gradleScript)} },
	wraps:     []string{"gradle", "gradlew"},
	toolchain: &gradleToolchain,
	steering:  []string{"GRADLE_OPTS", "JAVA_OPTS"},

	alwaysReports: true,
	newParser:     func(r *Run) parser { return &gradleParser{run: r} },
	openers:       []string{"> Task :", ":compileJava", ":test UP-TO-DATE", ":test FROM-CACHE"},
	collect: func(r *Run, end Ending) {
		mayHaveRun := r.runner == gradleName || r.wrapper != nil && end.Tree.has(gradleBuildFiles...)
		if mayHaveRun && !r.journal.hasHeard(gradleName) {
			r.readBuildReports(end, gradleName, "test-results")
		}
	},
	signs: []sign{
		cannotFetch("Could not resolve all ", "Could not GET '"),
		cannotFetch("Could not resolve all ", "Could not HEAD '"),
		cannotFetch("Could not resolve all ", "available for offline mode"),
		cannotFetch("Plugin [id: ", "was not found in any of the following sources"),
		cannotFetch("org.gradle.wrapper.", "java.net."),
		misused("Unknown command-line option"),
		misused("Task '", "' not found in "),
		foundNoTests("No tests found for given includes"),
		foundNoTests("did not discover any tests to execute"),
	},

	only:   gradleOnly,
	onlyAt: afterGradleTask,

	presets: gradlePresets,
}

var gradleToolchain = Toolchain{
	Installs: []Install{
		{Variable: "GRADLE_HOME", Prefixes: itself},
		{
			Variable: "GRADLE_USER_HOME", Path: ".gradle", Writable: true, Parts: []string{"jdks"},
			Settings: []string{"gradle.properties", "init.gradle", "init.gradle.kts"}, Credentials: []string{"daemon"},
		},
	},
	Caches: []Cache{
		// The rest of Gradle's caches holds compiled init scripts, with their passwords.
		{Name: "gradle", Path: "$GRADLE_USER_HOME/caches/modules-2", Rebuildable: true, Sealed: []string{"*.jar"}},
		{Name: "gradle-wrapper", Path: "$GRADLE_USER_HOME/wrapper", Rebuildable: true, Sealed: []string{"*.jar"}},
	},
}

const gradleTask = `(:?[\w.-]+:)*:?(test|check|\w+Test)`

func gradlePresets() []Preset {
	words := admitted{
		flags: []string{
			"-q", "-i", "--quiet", "--info", "--offline", "--continue", "--no-daemon", "--stacktrace", "--fail-fast",
			"--parallel", "--rerun-tasks", "--tests=.+", "--console=plain",
		},
		args: []string{"clean", gradleTask},
	}
	return onePreset("gradle", words.runnerRule("gradle", "gradle"), words.runnerRule("gradlew", "./gradlew"))
}

var gradleTestTask = pattern(`^` + gradleTask + `$`)

func gradleTest(argv []string) int {
	if slices.Contains([]string{"gradle", "gradlew"}, program(argv)) && afterGradleTask(argv) > 0 {
		return 1
	}
	return 0
}

// afterGradleTask is where the options of the first task that runs tests go, or 0.
func afterGradleTask(argv []string) int {
	for at := 1; at < len(argv); at++ {
		isValue := slices.Contains([]string{"-x", "--exclude-task", "--tests"}, argv[at-1])
		if !isValue && gradleTestTask().MatchString(argv[at]) {
			return at + 1
		}
	}
	return 0
}

func gradleOnly(tests []record.Case) []string {
	var words []string
	for _, name := range selectors(tests) {
		if !javaMethod().MatchString(name) {
			return nil
		}
		words = append(words, "--tests="+strings.Replace(name, "#", ".", 1))
	}
	return words
}

// hookGradleHome puts the hook in the Gradle home, the only place where a Gradle behind a wrapper looks for one.
func hookGradleHome(env map[string]string) {
	home := cmp.Or(env["GRADLE_USER_HOME"], filepath.Join(env["HOME"], ".gradle"))
	// If this fails, an earlier repeat has done it, or else the hook is not heard and bare skips are doubted.
	_ = addInitScript(filepath.Clean(home))
}

// addInitScript resolves links by name. A prepare step may have left one that the kernel would follow through /proc.
func addInitScript(home string) error {
	parent, err := filepath.EvalSymlinks(filepath.Dir(home))
	if err != nil {
		return err
	}
	home = filepath.Join(parent, filepath.Base(home))
	_ = os.Mkdir(home, 0o700) // it may be there
	home, err = filepath.EvalSymlinks(home)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll("init.d", 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile("init.d/"+gradleScript, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(source("init.gradle"))
	return err
}

// usesGradle reports whether a directory has a Gradle build, or the command's makefile or script names Gradle.
func usesGradle(tree Checkout, scripts string) bool {
	return tree.has(gradleBuildFiles...) || strings.Contains(scripts, "gradle")
}

// doubtGradlesSkip refuses a skip that only a report tells of. It looks the same for a test that made its JVM exit.
func (r *Run) doubtGradlesSkip(name string) {
	if r.incomplete == "" {
		r.cutShort(name + " was skipped with no reason, which Gradle also says of a test that makes its JVM exit")
		r.cure = "run gradle directly, so that its init script can tell the two apart"
	}
}

// Gradle 4 prints a task's path with nothing before it.
var gradleTaskLine = pattern(`^(?:> Task )?(?::[^:\s]+)*:(\w+)(?: ([A-Z-]+))?$`)

// A gradleParser follows the build, for what the reports cannot tell.
type gradleParser struct {
	run *Run
	// testing is the line of a test task that may still be running.
	testing string
	// building is set from the first task of a build until its result.
	building bool
}

func (g *gradleParser) read(l *line) tenure {
	r := g.run
	if hasAnyPrefix(l.text, "BUILD SUCCESSFUL", "BUILD FAILED") {
		if strings.HasPrefix(l.text, "BUILD FAILED") {
			r.unexplained = "the Gradle build failed"
		}
		g.testing = ""
		g.building = false
		return released
	}
	match := gradleTaskLine().FindStringSubmatch(l.text)
	if match == nil {
		return held
	}
	g.building = true
	task := match[1]
	outcome := match[2]
	if strings.HasPrefix(task, "compile") && outcome == "FAILED" {
		r.buildFailed = true
	}
	isAboutTests := task == "test" || strings.HasSuffix(task, "Test")
	if !isAboutTests || hasAnyPrefix(task, "clean", "compile", "checkstyle", "pmd", "spotbugs") {
		return held
	}
	r.claim(gradleName)
	g.testing = strings.TrimPrefix(l.text, "> Task ")
	if task == "test" && (outcome == "UP-TO-DATE" || outcome == "FROM-CACHE") {
		r.cutShort("Gradle took a test task for up to date, so those tests did not run")
		r.cure = "add --rerun-tasks to the gradle command, or run gradle directly"
	}
	return held
}

func (g *gradleParser) end() string {
	if g.building {
		g.run.cutShort("Gradle ended without the result of its build")
	}
	if g.testing != "" && !g.run.journal.hasHeard(gradleName) {
		g.run.running = append(g.run.running, test{name: g.testing})
	}
	return ""
}
