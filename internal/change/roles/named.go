package roles

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// maxFollowed is how many scripts, makefiles and configs deep a name is followed.
const maxFollowed = 8

// names are what the command, and one tree's configs and scripts, name as the runner's.
type names struct {
	files, testDirs map[string]bool
}

func (n names) roleOf(name string) role {
	if dependencyFiles.has(path.Base(name)) {
		return code
	}
	for dir := range parents(name) {
		if n.testDirs[dir] {
			return tests
		}
	}
	if _, isSplit := formatOf(name); n.files[name] && !isSplit {
		return harness
	}
	return code
}

// A finder collects names from one tree.
type finder struct {
	names
	tree, base *tree
	argv       []string
	followed   map[string]bool
	depth      int
}

func namedFiles(change Change, t, base *tree) names {
	found := names{files: map[string]bool{}, testDirs: map[string]bool{}}
	f := finder{names: found, tree: t, base: base, argv: change.Argv, followed: map[string]bool{}}
	f.command(change.Dir, change.Argv, true)
	for _, word := range change.Argv {
		if strings.ContainsAny(word, " \t\n") {
			f.commands(change.Dir, word, true) // sh -c
		}
	}
	for _, dir := range projectDirs(change, t) {
		f.project(dir)
	}
	return found
}

// projectDirs are the working directory, those above it, and the packages of a workspace that hold a changed file.
func projectDirs(change Change, t *tree) []string {
	dirs := slices.Collect(parents(path.Join(change.Dir, "file")))
	seen := map[string]bool{}
	for _, name := range change.Paths {
		for dir := range parents(name) {
			if seen[dir] {
				break
			}
			seen[dir] = true
			if t.hasAny(dir, "package.json", "pyproject.toml", "composer.json") && !productTrees.has(dir+"/file") {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func (f *finder) project(dir string) {
	for _, config := range slices.Concat(runnerConfigs, []string{"tests/conftest.py", "test/conftest.py"}) {
		f.follow(path.Join(dir, config), func(text string) { f.config(dir, text) })
	}
	for _, makefile := range []string{"GNUmakefile", "makefile", "Makefile"} {
		f.follow(path.Join(dir, makefile), func(text string) { f.makefile(dir, text) })
	}
	for _, manifest := range []string{"package.json", "composer.json", "pyproject.toml", "setup.cfg"} {
		f.follow(path.Join(dir, manifest), func(text string) {
			f.scripts(dir, text)
			// The rest of a manifest names the product's files.
			format, _ := formatOf(manifest)
			if judge, err := format.join(nil, []byte(text)); err == nil {
				f.settings(dir, string(judge))
			}
		})
	}
}

// follow reads a file once.
func (f *finder) follow(name string, read func(text string)) {
	if f.followed[name] || f.depth == maxFollowed || !f.tree.has(name) {
		return
	}
	f.followed[name] = true
	f.depth++
	read(f.tree.text(name))
	f.depth--
}

// resolve returns the files of the tree that a word could mean, as a path or as a module.
func (f *finder) resolve(dir, word string) []string {
	word = strings.TrimLeft(rootVariable().ReplaceAllString(word, ""), "/")
	if word == "" || len(word) > maxSuite {
		return nil
	}
	spelled := []string{
		word, strings.ReplaceAll(word, ".", "/") + ".py", "spec/" + word + ".rb", "test/" + word + ".rb",
	}
	for _, extension := range []string{".js", ".cjs", ".mjs", ".ts", ".tsx", ".json", ".rb", "/index.js", "/index.ts"} {
		spelled = append(spelled, word+extension)
	}
	var files []string
	for _, name := range spelled {
		if name = path.Join(dir, name); f.tree.has(name) {
			files = append(files, name)
		}
	}
	return files
}

var (
	// rootVariable matches what stands for the project's directory at the start of a path.
	rootVariable = lazy.Regexp(`^(<rootDir>|\$[({]?\w+[)}]?|\{\w+\})/`)
	wordPattern  = lazy.Regexp(`(?:<rootDir>|\$\(\w+\)|\$?\{\w+\}|[\pL\pN_.$@+*/-])+`)
	// setting matches a key whose value names the runner's files. The value of the second group may name the
	// product's too, and that of the third names directories.
	setting = lazy.Regexp(`\b(?:(setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|transform|preset|` +
		`testEnvironment|environment|testRunner|runner|testSequencer|testResultsProcessor|reporters?|resolver|` +
		`snapshotSerializers|snapshotResolver|requires?|import|loader|file|helpers|extends|nodeArguments|` +
		`node-options?|script-shell|pytest_plugins|bootstrap)|(moduleNameMapper|alias|plugins|presets|projects)|` +
		`(testpaths))["']?[ \t]*[:=][ \t]*`)
	relativeImport = lazy.Regexp(`\b(?:from|import|require)[ (]+["'](\.[^"'\n]+)`)
)

// config reads a runner's config, in any syntax.
func (f *finder) config(dir, text string) {
	f.settings(dir, text)
	for _, match := range relativeImport().FindAllStringSubmatch(text, -1) {
		for _, name := range f.unlessProduct(f.resolve(dir, match[1])) {
			f.files[name] = true
			f.follow(name, func(text string) { f.config(path.Dir(name), text) })
		}
	}
	// A file of options, such as .rspec.
	if strings.HasPrefix(strings.TrimSpace(text), "-") {
		f.command(dir, append([]string{"rspec"}, wordPattern().FindAllString(text, -1)...), false)
	}
}

var (
	pytestOptions = lazy.Regexp(`\baddopts[ \t]*=`)
	toxCommands   = lazy.Regexp(`\bcommands\w*[ \t]*=`)
)

func (f *finder) settings(dir, text string) {
	for match, value := range values(setting, text) {
		for _, word := range wordPattern().FindAllString(value, -1) {
			switch {
			case match[1] != "":
				f.add(f.resolve(dir, word))
			case match[2] != "":
				f.add(f.unlessProduct(f.resolve(dir, word)))
			case !strings.Contains(text, "doctest"):
				f.testDir(dir, word)
			}
		}
	}
	for _, value := range values(pytestOptions, text) {
		f.command(dir, append([]string{"pytest"}, wordPattern().FindAllString(value, -1)...), false)
	}
	for _, value := range values(toxCommands, text) {
		f.commands(dir, value, true)
	}
}

func (f *finder) add(files []string) {
	for _, name := range files {
		f.files[name] = true
	}
}

func (f *finder) testDir(dir, word string) {
	name := path.Join(dir, word)
	isSources := slices.Contains(sourceTrees, path.Base(name)) || f.base.hasAny(name, "__init__.py")
	if strings.HasPrefix(name, strings.TrimPrefix(dir+"/", "./")) && name != "." && !isSources {
		f.testDirs[name] = true
	}
}

var (
	productFiles = convention{files: []string{"index.*", "main.*", "package.json"}, dirs: sourceTrees}
	standIn      = lazy.Regexp(`(?i)mock|stub|fake|test`)
)

// unlessProduct drops the sources that a config names only to tell the runner where they are.
func (f *finder) unlessProduct(files []string) []string {
	return slices.DeleteFunc(files, func(name string) bool {
		return f.base.has(name) && productFiles.has(name) && !standIn().MatchString(name)
	})
}

// scripts reads a manifest's scripts that test or that the command names, and those that they name in turn.
func (f *finder) scripts(dir, manifest string) {
	// A struct would take a key "Scripts" too, which npm does not.
	object, err := jsonObject([]byte(manifest))
	var scripts map[string]any
	if err != nil || json.Unmarshal(object["scripts"], &scripts) != nil {
		return
	}
	queue := append([]string{"test"}, f.argv...)
	for len(queue) > 0 {
		name := queue[0]
		queue = queue[1:]
		script, found := scripts[name]
		if !found {
			continue
		}
		delete(scripts, name)
		queue = append(queue, "pre"+name, "post"+name)
		lines, isList := script.([]any) // Composer's
		if !isList {
			lines = []any{script}
		}
		for _, line := range lines {
			text, _ := line.(string)
			f.commands(dir, text, true)
			queue = append(queue, strings.Fields(text)...)
		}
	}
}
