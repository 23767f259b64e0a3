package subject

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// toolFiles describes ignored files that are no objection to saying that a commit was tested.
type toolFiles struct {
	// landmark is text that each of their paths has. It spares most paths the pattern.
	landmark string
	// pattern matches a path from the repository's top. Its groups are the project's directory and the rest.
	pattern lazy.Pattern
	// beside lists files of which the project's directory must have one, as a sign that the tool is in use there.
	beside []string
	// confirm, if set, decides what a name cannot.
	confirm func(project, name string) bool
}

// named describes the paths that match a pattern, as seen from any directory. A match that ends in a slash is a
// directory that is not looked into.
func named(pattern string, beside ...string) toolFiles {
	return toolFiles{
		pattern: lazy.Regexp(`^(.*?)/(` + pattern + `)$`),
		beside:  beside,
	}
}

// under is like named, for the contents of the directories with one name.
func under(dir, contents string, beside ...string) toolFiles {
	files := named(regexp.QuoteMeta(dir)+`/(`+contents+`)`, beside...)
	files.landmark = "/" + dir + "/"
	return files
}

func (t toolFiles) provided(confirm func(project, name string) bool) toolFiles {
	t.confirm = confirm
	return t
}

var (
	pythonProject = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "noxfile.py"}
	gradleProject = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
)

// dependencies are what package managers install. They are loaded, but no commit is expected to hold them.
var dependencies = []toolFiles{
	under("node_modules", ``, "package.json"),
	under(".yarn", `(cache|unplugged)/|install-state\.gz`, "package.json"),
	under("vendor", ``, "vendor/modules.txt", "vendor/composer/installed.json"),
	under("vendor", `bundle/`, "Gemfile"),
	under(".tox", ``, pythonProject...),
	under(".nox", ``, pythonProject...),
	// A virtualenv, whatever its name.
	named(`(bin|etc|include|lib|lib64|man|share)/|pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG`, "pyvenv.cfg").
		provided(func(dir, _ string) bool { return anyExists(dir, "bin/python") }),
	named(`package-lock\.json|yarn\.lock|pnpm-lock\.yaml|\.pnp\.cjs|\.pnp\.loader\.mjs`, "package.json"),
	named(`(Cargo|Gemfile|composer|poetry|uv)\.lock`),
}

// cargoProfile is the directory of one profile, for the host or for a named target.
const cargoProfile = `([\w.-]+/)?(debug|release)/`

// byproducts are caches, reports and editors' files. Each row has only what its tool writes, so that a
// conftest.py does not pass by lying in a cache. What a build leaves for tests to load, such as dist/index.js,
// is not here: nothing checks that it is up to date.
var byproducts = slices.Concat(selfIgnoringCaches(), []toolFiles{
	// Python imports a file here only in the place of a source that exists.
	under("__pycache__", `[^/]+\.(cpython-|pypy)\d+[^/]*\.pyc`),
	named(`[^/]+\.egg-info/(PKG-INFO|(not-)?zip-safe|(SOURCES|dependency_links|requires|top_level)\.txt)`),
	named(`[^/]+\.egg-info/entry_points\.txt`).provided(declaresOnlyScripts),
	under("dist", `[^/]+\.(whl|tar\.gz)|\.gitignore`, pythonProject...),
	// setuptools stages a wheel here. pytest does not look into a directory named build.
	under("build", `(lib|(lib|bdist|temp)\.[\w.-]+)/`, "pyproject.toml", "setup.py").
		provided(func(project, _ string) bool { return !anyExists(project, "package.json") }),

	under("target", `CACHEDIR\.TAG|\.(rustc_info|rustdoc_fingerprint|future-incompat-report)\.json|`+
		`[\w.-]+/CACHEDIR\.TAG|flycheck\d+/std(out|err)|doc/(\.lock|.+\.(html|css|js|woff2|svg|png|txt|md))|`+
		cargoProfile+`((\.fingerprint|build|incremental)/|\.cargo-[\w-]*lock|`+
		`((deps|examples)/)?([\w-]+|[^/]+\.(a|d|dwo|dylib|o|rlib|rmeta|so)))`, "Cargo.toml"),

	under("target", `[^/]+\.(jar|war|exec|jar\.original)|maven-(archiver|status)/.+\.(lst|properties)|`+
		`(surefire|failsafe)-reports/[^/]+\.(xml|txt|dump|dumpstream)|`+
		`generated-(test-)?sources/(test-)?annotations/.+\.java`, "pom.xml"),
	under("target", `(test-)?classes/.*[^/]`, "pom.xml").provided(hasMavenSource),

	// Gradle removes an output whose source is gone.
	under(".gradle", ``, gradleProject...),
	under("build", `(classes|generated|jacoco|kotlin|libs|reports|resources|test-results|tmp)/`, gradleProject...),

	under("coverage", `clover\.xml|coverage-(final|summary)\.json|tmp/coverage-[\d-]+\.json|.+\.html|`+
		`(lcov-report/)?((base|prettify)\.css|(block-navigation|prettify|sorter)\.js|[\w-]+\.png)`),
	under(".nyc_output", `(processinfo/)?[\w-]+\.json`),
	named(`\.coverage|coverage\.xml|lcov\.info|cover(age)?\.(out|html)|junit\.xml|\.eslintcache|` +
		`(npm-debug|yarn-error)\.log|\.phpunit\.result\.cache`),
	named(`[\w-]+\.test`, "go.mod").provided(isProgram), // of go test -c

	under(".idea", `\.gitignore|\.name|.+\.(xml|iml)`),
	under(".vscode", `[^/]+\.(json|code-snippets)`),
	under(".settings", `[^/]+\.prefs`),
	named(`\.DS_Store|Thumbs\.db|\.project|\.classpath|[^/]+\.iml|[^/]+~|\.[^/]+\.sw[a-p]|#[^/]+#`),
})

// goPrograms describes what go build made from this very commit, which it stamps into the program.
func goPrograms(commit record.Commit) toolFiles {
	revision := "build\tvcs.revision=" + string(commit) + "\n"
	return named(`(bin/)?[\w.-]+`, "go.mod").provided(func(project, name string) bool {
		return isProgram(project, name) &&
			hasLines(path.Join(project, name), revision, "build\tvcs.modified=false\n")
	})
}

func selfIgnoringCaches() []toolFiles {
	var caches []toolFiles
	for dir, files := range toolCaches {
		caches = append(caches, under(dir, cacheMarkers+files))
	}
	return caches
}

// hasMavenSource reports whether a file on Maven's class path still has the source that it was made from.
// Maven leaves a resource there after its source is deleted, and the tests go on reading it.
func hasMavenSource(project, name string) bool {
	sources := "src/main"
	generated := "target/generated-sources/annotations"
	file, isMain := strings.CutPrefix(name, "target/classes/")
	if !isMain {
		sources = "src/test"
		generated = "target/generated-test-sources/test-annotations"
		file = strings.TrimPrefix(name, "target/test-classes/")
	}
	if anyExists(project, path.Join(sources, "resources", file)) {
		return true
	}
	class, isClass := strings.CutSuffix(file, ".class")
	outer, _, _ := strings.Cut(class, "$")
	return isClass && anyExists(project,
		path.Join(sources, "java", outer+".java"),
		path.Join(sources, "kotlin", strings.TrimSuffix(outer, "Kt")+".kt"),
		path.Join(generated, outer+".java"))
}

// declaresOnlyScripts is false of entry points that may be plugins: pytest loads those of the group pytest11.
func declaresOnlyScripts(project, name string) bool {
	text, whole := startOf(path.Join(project, name))
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") && line != "[console_scripts]" && line != "[gui_scripts]" {
			return false
		}
	}
	return whole
}

// isProgram reports whether a file is an ELF or a 64-bit Mach-O file.
func isProgram(project, name string) bool {
	text, _ := startOf(path.Join(project, name))
	return strings.HasPrefix(text, "\x7fELF") || strings.HasPrefix(text, "\xcf\xfa\xed\xfe")
}

// hasLines reports whether a file has these lines, in this order.
func hasLines(name string, lines ...string) bool {
	const limit = 256 << 20
	file, err := openNoFollow(name)
	if err != nil {
		return false
	}
	defer file.Close()
	reader := bufio.NewReaderSize(io.LimitReader(file, limit), 64<<10)
	for len(lines) > 0 {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
		if string(line) == lines[0] {
			lines = lines[1:]
		}
	}
	return true
}

func openNoFollow(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
}

// startOf returns a file's first bytes, and whether they are all of it.
func startOf(name string) (text string, whole bool) {
	const limit = 64 << 10
	file, err := openNoFollow(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return string(data), err == nil && len(data) < limit
}
