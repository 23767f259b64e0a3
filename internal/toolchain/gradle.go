package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/stepscript"
)

// Its hook is hooks/init.gradle.
var gradleRunner = runner{
	name:    Gradle,
	flagsAt: gradleTest,
	// A daemon that is already running would run the tests outside our reach.
	flags: []string{"--rerun-tasks", "--no-daemon", "--console=plain"},
	hook: &hook{
		setEnv: func(env *environment) { env.added["FORNAX_GRADLE_JOURNAL"] = env.path(JournalName) },
		files:  func(*environment) map[string]string { return map[string]string{gradleScript: source("init.gradle")} },
	},
	hookFlags:      func(env *environment) []string { return []string{"--init-script=" + env.path(gradleScript)} },
	wrappers:       []string{"gradle", "gradlew"},
	toolchain:      &gradleToolchain,
	influentialEnv: []string{"GRADLE_OPTS", "JAVA_OPTS"},

	selectArgs: selectGradle,
	selectAt:   afterGradleTask,

	presets: gradlePresets,
}

const gradleScript = "fornax.gradle"

// GradleBuildFiles mark a directory as a Gradle build.
var GradleBuildFiles = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}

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
	words := allowedWords{
		flags: []string{
			"-q", "-i", "--quiet", "--info", "--offline", "--continue", "--no-daemon", "--stacktrace", "--fail-fast",
			"--parallel", "--rerun-tasks", "--tests=.+", "--console=plain",
		},
		args: []string{"clean", gradleTask},
	}
	return presetWithSteps("gradle", prepareGradle,
		words.runnerRule("gradle", "gradle"),
		words.runnerRule("gradlew", "./gradlew"))
}

var gradleTestTask = lazy.Regexp(`^` + gradleTask + `$`)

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

func selectGradle(tests []record.Case) []string {
	var words []string
	for _, name := range selectors(tests) {
		if !javaMethod().MatchString(name) {
			return nil
		}
		words = append(words, "--tests="+strings.Replace(name, "#", ".", 1))
	}
	return words
}

// HookGradleHome puts the hook in the Gradle home, the only place where a Gradle behind a wrapper looks for one.
func HookGradleHome(env map[string]string) {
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

func prepareGradle(program string) Preparation {
	const saveScript = `printf %s "$` + stepscript.Variable + `" > ~/fetch.gradle`
	const fetch = `exec "$0" --no-daemon --quiet --init-script ~/fetch.gradle fornaxFetch`
	return Preparation{Steps: []Step{{
		Argv:      []string{"sh", "-c", saveScript + " && " + fetch, program},
		Script:    "fetch.gradle",
		Fetch:     true,
		NeedsHost: true,
		Optional:  true,
	}}}
}
