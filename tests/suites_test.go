package tests

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/toolchain"
)

// suiteWorld unpacks a project. It grants the presets' words, without their prepare steps, and any `sh -c`.
func suiteWorld(t *testing.T, name string, programs ...string) *world {
	for _, program := range programs {
		needProgram(t, program)
	}
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.unpackProject(name)
	w.grantPresets("")
	return w
}

func (w *world) unpackProject(name string) {
	w.dir = w.top + "/src/my project" // cargo cannot build under a colon
	archive, err := txtar.ParseFile("testdata/projects/" + name + ".txtar")
	require.NoError(w, err)
	for _, file := range archive.Files {
		w.write(file.Name, string(file.Data))
	}
}

func (w *world) grantPresets(settings string) {
	rules := shellRule
	for _, preset := range toolchain.Presets() {
		for _, r := range preset.Rules {
			rules += fmt.Sprintf("[[acquisition_exec.rule]]\nreason = 'test'\nargv = %s\nflags = %s\nargs = %s\n",
				input.TOMLList(r.Argv), input.TOMLList(r.Flags), input.TOMLList(r.Args))
			if r.MinTests > 0 {
				rules += fmt.Sprintf("min_tests = %d\n", r.MinTests)
			}
		}
	}
	readable := "[[acquisition_exec.rule]]\nreadable = " + input.TOMLList([]string{testTools()}) + "\n"
	w.configure("%s\n%s", settings, strings.ReplaceAll(rules, "[[acquisition_exec.rule]]\n", readable))
}

// testTools is where .ci/install puts what does not come from Debian.
func testTools() string { return cmp.Or(os.Getenv("FORNAX_TEST_TOOLS"), "/usr") }

// behindMake reruns a recipe through `make test`.
func (w *world) behindMake(code int, reason record.Reason, recipe string) *document.Record {
	w.Helper()
	w.write("Makefile", ".PHONY: test\ntest:\n\t@"+strings.ReplaceAll(recipe, "$", "$$")+"\n")
	return w.rerun(code, reason, "-- make test")
}

func failedCase(t require.TestingT, r *document.Record, name string) record.Case {
	at := slices.IndexFunc(r.Tests.Cases, func(c record.Case) bool {
		return strings.Contains(strings.ToLower(string(c.Name)), name) && c.Status == record.CaseFailed
	})
	require.GreaterOrEqual(t, at, 0, "no failed %s in %v", name, r.Tests.Cases)
	return r.Tests.Cases[at]
}

// A suite is a runner with the cases that every runner's project has: good (two passes and a skip, one of which
// prints another runner's failure), bad (two failures and a pass), skipped, quits, retried, needs, broken, hangs.
type suite struct {
	runner record.Runner
	// command has the words that run some of the cases.
	command func(cases ...string) string
	// nothing is a command that finds no test and exits 0, and misuse one that the runner refuses.
	nothing, misuse string
	// quits is the reason for a test that ends its process, and place that of the failure of twin.
	quits record.Reason
	place string
	// lacks lists the cases that the project does not have.
	lacks []string
	// noRerunArgs is set if the words that select a test cannot be typed at the end of the command.
	noRerunArgs bool
}

func filesOf(program, format string) func(...string) string {
	return func(cases ...string) string {
		command := program
		for _, name := range cases {
			command += " " + fmt.Sprintf(format, name)
		}
		return command
	}
}

func (s suite) check(w *world) {
	s.checkPassAndFailure(w)
	rerun := func(reason record.Reason, name string) *document.Record {
		w.Helper()
		if slices.Contains(s.lacks, name) {
			return nil
		}
		return w.rerun(reason.Meaning().Exit, reason, "-- "+s.command(name))
	}
	rerun(record.NoTests, "skipped")
	rerun(s.quits, "quits")
	rerun(record.DependenciesMissing, "needs")
	rerun(record.BuildFailed, "broken")
	if r := rerun(record.FlakyTests, "retried"); r != nil {
		assert.Equal(w, "0 passed 0 failed 0 skipped 1 flaky", counts(r))
	}
	w.behindMake(3, record.NoTests, s.nothing)
	if s.misuse != "" {
		w.behindMake(3, record.UsageError, s.misuse)
	}
	if !slices.Contains(s.lacks, "quits") {
		w.write("Makefile", "test:\n\t"+s.command("good")+"\n\t"+s.command("quits")+" || true\n")
		r := w.start("rerun", "--", "make", "test")
		assert.Error(w, r.Wait(), "one of two suites ended before its tests had run")
	}
	if !slices.Contains(s.lacks, "hangs") {
		s.checkTimeout(w)
	}
}

func (s suite) checkPassAndFailure(w *world) {
	r := w.behindMake(0, "", s.command("good"))
	assert.Equal(w, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	assert.Equal(w, s.runner, r.Tests.Runner)
	assert.Equal(w, record.BasisTests, r.Basis)
	assert.Len(w, r.Tests.Cases, 3)
	assert.NotContains(w, r.Runs[0].Output, "fornax-acquire-exec: ")

	r = w.behindMake(1, record.TestsFailed, s.command("good")+"; "+s.command("bad")+" | tee log")
	assert.Equal(w, "3 passed 2 failed 1 skipped 0 flaky", counts(r), "two tests of one name are two tests")
	assert.Zero(w, *r.Runs[0].ExitCode)

	r = w.rerun(1, record.TestsFailed, "-- "+s.command("bad"))
	twin := failedCase(w, r, "twin")
	assert.Equal(w, record.Masked(s.place), twin.Place)
	assert.Regexp(w, `1.*2|2.*1`, twin.Message)
	assert.NotEmpty(w, twin.Excerpt)

	if slices.Contains(s.lacks, "selection") {
		w.rerun(5, record.BadSelection, "--failed last")
		return
	}
	again := w.rerun(1, record.TestsFailed, "--failed last")
	assert.Regexp(w, `^0 passed 2 failed`, counts(again))
	if s.noRerunArgs {
		return
	}
	for _, c := range r.Tests.Cases[:2] {
		typed := slices.Concat([]string{"rerun", "--dry-run", "--"}, r.Command.Argv)
		require.NotEmpty(w, c.RerunArgs)
		for _, word := range c.RerunArgs {
			typed = append(typed, string(word))
		}
		w.attempt(0, record.DryRun, typed...)
	}
}

func (s suite) checkTimeout(w *world) *document.Record {
	return s.checkTimeoutAfter(w, "3s", "10s", "40s")
}

// timeOutOnceItHangs tries longer timeouts until a test has passed and one is running, so that a slow machine
// cannot fail a test.
func (w *world) timeOutOnceItHangs(command string, timeouts ...string) *document.Record {
	var r *document.Record
	for _, timeout := range timeouts {
		r = w.rerun(3, record.Timeout, "--timeout "+timeout+" -- "+command)
		if r.Tests != nil && r.Tests.Passed > 0 && len(r.Tests.Running) > 0 {
			break
		}
	}
	return r
}

func (s suite) checkTimeoutAfter(w *world, timeouts ...string) *document.Record {
	r := w.timeOutOnceItHangs(s.command("hangs"), timeouts...)
	assert.Equal(w, "1 passed 0 failed 0 skipped 0 flaky", counts(r))
	require.Len(w, r.Tests.Running, 1)
	assert.Regexp(w, `(?i)hangs$`, r.Tests.Running[0])
	assert.Contains(w, r.Message, string(r.Tests.Running[0]))
	return r
}

// javascriptWorld has the packages that .ci/needs/runners.sh installs.
func javascriptWorld(t *testing.T, programs ...string) *world {
	installed := filepath.Join(toolsOf(t), "node", "node_modules")
	if _, err := os.Stat(installed); err != nil {
		lacking(t, "jest, vitest, mocha and tape under $FORNAX_TEST_TOOLS")
	}
	w := suiteWorld(t, "javascript", append(programs, "npm", "make")...)
	w.sh(fmt.Sprintf("mkdir node_modules; ln -s '%[1]s'/* '%[1]s'/.bin node_modules", installed))
	return w
}

func TestJest(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "jest",
		command: filesOf("npx jest", "jest/%s"),
		nothing: "npx jest --passWithNoTests absent",
		misuse:  "npx jest good --unheardOf",
		quits:   record.Incomplete,
		place:   "jest/bad.case.js:2",
	}.check(w)
	w.rerun(3, record.NoTests, "-- npx jest absent")
	assert.Equal(t, "1 passed 0 failed 0 skipped 0 flaky", counts(w.rerun(0, "", "-- npx jest nested")))
	r := w.rerun(1, record.TestsFailed, "-- npx jest --maxWorkers=2 good bad retried")
	assert.Equal(t, "3 passed 2 failed 1 skipped 1 flaky", counts(r))
}

func TestVitest(t *testing.T) {
	suite{
		runner:  "vitest",
		command: filesOf("npx vitest run", "vitest/%s"),
		nothing: "npx vitest run --passWithNoTests absent",
		misuse:  "npx vitest run good --unheardOf",
		quits:   record.TestsFailed,
		place:   "vitest/bad.case.mjs:2",
	}.check(javascriptWorld(t))
}

func TestMocha(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "mocha",
		command: filesOf("npx mocha", "mocha/%s.case.js"),
		nothing: "npx mocha --grep absent mocha/good.case.js",
		misuse:  "npx mocha --timeout",
		quits:   record.Incomplete,
		place:   "mocha/bad.case.js:2",
	}.check(w)
	r := w.rerun(1, record.TestsFailed, "-- npx mocha --parallel --jobs 2 mocha/good.case.js mocha/bad.case.js")
	assert.Equal(t, "3 passed 2 failed 1 skipped 0 flaky", counts(r))
	w.behindMake(3, record.NoTests, "npx mocha --dry-run mocha/bad.case.js")
}

func TestNodesOwnRunner(t *testing.T) {
	w := javascriptWorld(t)
	suite{
		runner:  "node",
		command: filesOf("node --test", "node/%s.case.js"),
		nothing: "mkdir empty; cd empty; node --test",
		misuse:  "node --test --no-such-flag",
		quits:   record.Incomplete,
		place:   "node/bad.case.js:2",
		lacks:   []string{"retried"},
	}.check(w)
	r := w.rerun(0, "", "-- node --test --test-reporter=spec node/good.case.js")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	for _, way := range []string{"node --test --test-reporter=dot", "node --test-reporter=tap"} {
		r := w.behindMake(1, record.TestsFailed, way+" node/bad.case.js || true")
		assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r), way)
	}
}

// Node has --test-rerun-failures since 24.7. It remembers, in a file, the tests that need not run again.
func TestNodeRerunsItsFailures(t *testing.T) {
	node := filepath.Join(testTools(), "conda", "nodejs", "bin", "node")
	if _, err := os.Stat(node); err != nil {
		lacking(t, "a current node under $FORNAX_TEST_TOOLS")
	}
	w := suiteWorld(t, "javascript", "make")
	command := node + " --test --test-rerun-failures=state.json node/retried.case.js"
	r := w.behindMake(1, record.FlakyTests, command+" || "+command)
	assert.Equal(t, "1 passed 0 failed 0 skipped 1 flaky", counts(r))

	w.sh(command + " || " + command)
	assert.Equal(t, "0 passed 0 failed 2 skipped 0 flaky", counts(w.behindMake(3, record.NoTests, command)))
}

func TestTape(t *testing.T) {
	w := javascriptWorld(t)
	assert.Equal(t, "1 passed 0 failed 1 skipped 0 flaky", counts(w.rerun(0, "", "-- npx tape tape/good.js")))
	r := w.behindMake(1, record.TestsFailed, "node tape/bad.js | cat")
	assert.Contains(t, failedCase(t, r, "bad").Excerpt, "expected: 2")
	w.rerun(3, record.Incomplete, "-- npx tape tape/quits.js")
}

func TestClosingCountsAreReadWhereNoHookReaches(t *testing.T) {
	w := javascriptWorld(t)
	for _, runner := range []string{"mocha mocha/skipped.case.js", "jest skipped", "vitest run skipped"} {
		assert.Equal(t, 1, w.behindMake(3, record.NoTests, withoutHooks+runner).Tests.Skipped)
	}
}

func TestPackageManagers(t *testing.T) {
	w := javascriptWorld(t, "pnpm", "yarn")
	script := func(test string) {
		const manifest = `{"license": "MIT", "devDependencies": {"mocha": "*"},
			"scripts": {"test": %[1]q, "test:unit": %[1]q}}`
		w.write("package.json", fmt.Sprintf(manifest, test))
	}
	script("mocha mocha/bad.case.js || true")
	for _, command := range []string{"npm test", "npm run test:unit", "pnpm test", "yarn test"} {
		assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "-- "+command)))
	}
	assert.Equal(t, "0 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "--failed last")))
	script("mocha mocha/skipped.case.js")
	w.rerun(3, record.NoTests, "-- npm test")

	script("NODE_OPTIONS=--no-warnings mocha mocha/bad.case.js || true")
	for _, command := range []string{"npm test", "pnpm test", "yarn test"} {
		assert.Len(t, w.rerun(1, record.TestsFailed, "-- "+command).Tests.Cases, 3, command)
	}

	script("echo fine")
	r := w.rerun(0, "", "-- npm test")
	assert.Equal(t, record.BasisExitCode, r.Basis)
	assert.Contains(t, r.Message, "no test could be counted")
	w.rerun(3, record.TooFewTests, "--min-tests 1 -- npm test")

	script("mocha mocha/good.case.js")
	w.rerun(0, "", "--min-tests 2 -- npm test")
	w.rerun(3, record.TooFewTests, "--min-tests 3 -- npm test")
	w.sh("rm -r node_modules")
	for _, command := range []string{"npm test", "pnpm test", "yarn test"} {
		assert.NotContains(t, w.rerun(3, record.DependenciesMissing, "-- "+command).Hint, "sandbox")
	}
}

func TestRSpec(t *testing.T) {
	w := suiteWorld(t, "ruby", "rspec", "bundle", "make")
	suite{
		runner:  "rspec",
		command: filesOf("rspec", "spec/%s_spec.rb"),
		nothing: "rspec -e absent spec/good_spec.rb",
		misuse:  "rspec --no-such-flag",
		quits:   record.Incomplete,
		place:   "spec/bad_spec.rb:2",
	}.check(w)
	r := w.rerun(1, record.TestsFailed, "-- bundle exec rspec spec/bad_spec.rb")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	w.behindMake(3, record.NoTests, "rspec --dry-run spec/bad_spec.rb")
	w.write("Gemfile", `gem "never_installed"`)
	w.rerun(3, record.DependenciesMissing, "-- bundle exec rspec spec/good_spec.rb")
}

func TestPHPUnit(t *testing.T) {
	w := suiteWorld(t, "php", "phpunit", "make")
	suite{
		runner:  "phpunit",
		command: filesOf("phpunit", "%s"),
		nothing: "phpunit --filter absent good",
		misuse:  "phpunit --no-such-flag",
		quits:   record.Incomplete,
		place:   "bad/BadTest.php:2",
		lacks:   []string{"retried"},
	}.check(w)
	w.behindMake(1, record.FlakyTests, "phpunit retried || phpunit retried")
}

func TestBats(t *testing.T) {
	w := suiteWorld(t, "shell", "bats", "make")
	suite{
		runner:  "bats",
		command: filesOf("bats", "%s.bats"),
		nothing: "bats --filter absent good.bats",
		misuse:  "bats --no-such-flag",
		quits:   record.CommandFailed,
		place:   "bad.bats:2",
		lacks:   []string{"broken"},
	}.check(w)
	r := w.attempt(0, "", "rerun", "--junit", "report.xml", "--", "sh", "-c", "bats --report-formatter junit good.bats")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
}

func TestProve(t *testing.T) {
	w := suiteWorld(t, "shell", "prove", "make")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(w.rerun(0, "", "-- prove t/good.t")))
	r := w.rerun(1, record.TestsFailed, "-- prove t/good.t t/bad.t")
	assert.Equal(t, "3 passed 1 failed 1 skipped 0 flaky", counts(r))
	r = w.behindMake(1, record.TestsFailed, "prove t/good.t t/bad.t | cat")
	assert.Equal(t, "1 passed 1 failed 0 skipped 0 flaky", counts(r), "without -v, a file is a test")
	w.rerun(3, record.NoTests, "-- prove t/skipped.t")
	w.rerun(3, record.DependenciesMissing, "-- prove t/needs.t")
	w.behindMake(3, record.Incomplete, "perl t/good.t; perl t/quits.t; perl t/good.t")
	w.behindMake(3, record.Incomplete, "prove t/good.t t/quits.t | cat")
}

func TestCTest(t *testing.T) {
	w := suiteWorld(t, "cmake", "ctest", "make")
	w.sh("cmake -B build")
	const ctest = "ctest --test-dir build -R "
	r := w.behindMake(0, "", ctest+"good -V")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	w.behindMake(1, record.TestsFailed, ctest+"bad | tee log")

	r = w.rerun(1, record.TestsFailed, "-- "+ctest+"bad")
	assert.Equal(t, "1 passed 2 failed 0 skipped 0 flaky", counts(r))
	assert.Equal(t, record.Masked("sum.c:2"), r.Tests.Cases[0].Place)
	assert.Contains(t, r.Tests.Cases[0].Message, "got 1, want 2")
	assert.Contains(t, r.Tests.Cases[1].Message, "SegFault")
	assert.Equal(t, "0 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "--failed last")))

	w.rerun(3, record.NoTests, "-- "+ctest+"absent")
	w.rerun(3, record.NoTests, "-- "+ctest+"disabled")
	w.rerun(3, record.NoTests, "-- ctest")
	w.rerun(3, record.UsageError, "-- ctest --test-dir absent")
	w.rerun(3, record.DependenciesMissing, "-- "+ctest+"needs")
	w.rerun(1, record.FlakyTests, "-- "+ctest+"retried --repeat until-pass:2")
	w.behindMake(3, record.Incomplete, ctest+"'good|quits' || true")
	suite{command: filesOf(ctest, "%s")}.checkTimeout(w)
}

func checkJavaFailures(w *world, r *document.Record) {
	assert.Equal(w, "3 passed 2 failed 1 skipped 0 flaky", counts(r))
	twin := failedCase(w, r, "twin")
	assert.Equal(w, record.Masked("example.BadTest.twin"), twin.Name)
	assert.Equal(w, record.Masked("BadTest.java:2"), twin.Place)
	assert.Contains(w, twin.Message, "expected:<2> but was:<1>")
}

func mavenWorld(t *testing.T) *world {
	const plugins = "/usr/share/maven-repo/org/apache/maven/plugins/"
	if _, err := os.Stat(plugins + "maven-surefire-plugin"); err != nil {
		lacking(t, "Debian's Maven plugins")
	}
	w := suiteWorld(t, "java", "mvn", "make")
	pom := w.read(w.dir + "/pom.xml")
	for _, plugin := range []string{"resources", "compiler", "surefire"} {
		version := w.sh("ls " + plugins + "maven-" + plugin + "-plugin | grep '^[0-9.]*$' | tail -1")
		pom = strings.Replace(pom, strings.ToUpper(plugin), version, 1)
	}
	w.write("pom.xml", pom)
	w.write(".mvn/maven.config", "-o -Dmaven.repo.local=/usr/share/maven-repo")
	w.write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	return w
}

func TestMaven(t *testing.T) {
	w := mavenWorld(t)
	w.write("target/surefire-reports/TEST-old.xml", `<testsuite><testcase name="old"><failure/></testcase></testsuite>`)

	r := w.rerun(0, "", "-- mvn -q test -Dtest=GoodTest")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	checkJavaFailures(w, w.behindMake(1, record.TestsFailed, "mvn test -Dtest=GoodTest,BadTest | tee log"))
	w.rerun(1, record.TestsFailed, "-- mvn test -Dtest=BadTest")
	assert.Equal(t, "0 passed 2 failed 0 skipped 0 flaky", counts(w.rerun(1, record.TestsFailed, "--failed last")))
	w.rerun(3, record.NoTests, "-- mvn test -Dtest=SkippedTest")
	w.behindMake(3, record.NoTests, "mvn test -DskipTests")
	w.behindMake(3, record.Incomplete, "mvn test -Dtest=GoodTest,QuitsTest || true")
	w.rerun(1, record.FlakyTests, "-- mvn test -Dtest=RetriedTest -Dsurefire.rerunFailingTestsCount=1")
	w.write("src/test/java/Broken.java", "class (")
	w.rerun(1, record.BuildFailed, "-- mvn test")
	w.write("pom.xml", strings.Replace(w.read(w.dir+"/pom.xml"), "4.x", "0.absent", 1))
	w.rerun(3, record.DependenciesMissing, "-- mvn test")
}

// Maven tells only of classes, and reports one when it has ended.
func TestMavenNamesTheClassThatHangs(t *testing.T) {
	w := mavenWorld(t)
	const command = "mvn test -Dtest=GoodTest,HangsTest -Dsurefire.runOrder=alphabetical"
	w.configure("allowed_commands = ['mvn test']")
	r := w.timeOutOnceItHangs(command, "10s", "30s", "90s")
	assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
	assert.Equal(t, []record.Masked{"example.HangsTest"}, r.Tests.Running)
	assert.Contains(t, r.Message, "example.HangsTest")
}

func gradleWorld(t *testing.T) *world {
	if _, err := os.Stat("/usr/share/java/junit4.jar"); err != nil {
		lacking(t, "Debian's junit4")
	}
	w := suiteWorld(t, "java", "gradle", "make")
	w.env = append(w.env, "GRADLE_USER_HOME="+w.home+"/.gradle")
	return w
}

func TestGradle(t *testing.T) {
	t.Parallel()
	t.Run("failures", func(t *testing.T) {
		w := gradleWorld(t)
		const command = "gradle test --tests example.GoodTest --tests example.BadTest"
		checkJavaFailures(w, w.rerun(1, record.TestsFailed, "-- "+command))
		assert.Regexp(t, " 2 failed", counts(w.rerun(1, record.TestsFailed, "--failed last")))
	})
	t.Run("pass", func(t *testing.T) {
		w := gradleWorld(t)
		r := w.rerun(0, "", "-- gradle test --tests example.GoodTest")
		assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
		w.rerun(3, record.NoTests, "-- gradle test --tests example.SkippedTest")
	})
	t.Run("up to date", func(t *testing.T) {
		const command = "gradle test --tests example.GoodTest"
		r := gradleWorld(t).behindMake(3, record.Incomplete, command+"; "+command)
		assert.Equal(t, "2 passed 0 failed 1 skipped 0 flaky", counts(r))
		assert.Contains(t, r.Hint, "--rerun-tasks")
	})
	t.Run("quits", func(t *testing.T) {
		w := gradleWorld(t)
		const command = "gradle quitsTest" // with --tests, Gradle 4 would fail the build for finding none
		const message = "gradle ended before it had run every test"
		assert.Contains(t, w.rerun(3, record.Incomplete, "-- "+command).Message, message)
		assert.Contains(t, w.behindMake(3, record.Incomplete, command).Message, message)
	})
	t.Run("outside a test", func(t *testing.T) {
		w := gradleWorld(t)
		w.write("src/test/java/example/QuitsTest.java",
			"package example; public class QuitsTest { @org.junit.Test public void quits() { System.exit(3); } }")
		r := w.behindMake(1, record.TestsFailed, "gradle quitsTest > /dev/null 2>&1 || true")
		assert.Contains(t, r.Tests.Cases[0].Message, "exit value 3")
	})
	t.Run("twice in one task", func(t *testing.T) {
		w := gradleWorld(t)
		w.write("src/ng/java/example/AgainTest.java", `package example; public class AgainTest {
			static int tries;
			@org.testng.annotations.Test(invocationCount = 2)
			public void secondTime() { org.testng.Assert.assertEquals(++tries, 2); }
		}`)
		r := w.rerun(1, record.FlakyTests, "-- gradle ngTest")
		assert.Equal(t, "0 passed 0 failed 0 skipped 1 flaky", counts(r))
	})
	t.Run("retried", func(t *testing.T) {
		w := gradleWorld(t)
		// The second try of RetriedTest takes its tasks from the configuration cache, where Gradle has one.
		const command = "gradle test --tests example.RetriedTest"
		r := w.behindMake(1, record.FlakyTests, command+" || "+command+"; gradle ngTest")
		assert.Equal(t, "0 passed 0 failed 0 skipped 2 flaky", counts(r))
	})
	t.Run("hangs", func(t *testing.T) {
		s := suite{command: func(...string) string { return "gradle test --tests example.HangsTest" }}
		s.checkTimeoutAfter(gradleWorld(t), "25s", "75s", "200s")
	})
	t.Run("needs", func(t *testing.T) {
		w := gradleWorld(t)
		w.write("build.gradle", w.read(w.dir+"/build.gradle")+
			"repositories { maven { url = 'https://repository.example' } }\n"+
			"dependencies { implementation 'a:absent:1' }\n")
		w.rerun(3, record.DependenciesMissing, "-- gradle test --offline")
	})
}
