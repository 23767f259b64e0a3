package subject

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// ignoring commits some files, and then runs a script in a checkout that ignores whatever is new.
func ignoring(t *testing.T, committed, script string) *record.Subject {
	const put = `put() { for f; do mkdir -p "$(dirname "$f")"; touch "$f"; done; }; `
	s, _ := after(t.Context(), t, put+"put "+committed+"; save; echo '*' > .gitignore; save; "+script)
	assert.Equal(t, new(false), s.Dirty, s.Note)
	return s
}

func TestWhichIgnoredPathsCouldTakePart(t *testing.T) {
	const (
		venv   = "put env/pyvenv.cfg env/bin/python env/lib/x/conftest.py; ln -s lib env/lib64; "
		points = "put a.egg-info/PKG-INFO; echo '%s' > a.egg-info/entry_points.txt"
		built  = `printf '\177ELF\nbuild\tvcs.revision=%%s\nbuild\tvcs.modified=%s\n' $(git rev-parse %s) > app`
		maven  = "pom.xml src/main/java/a/A.java src/test/resources/b.json"
	)
	for _, c := range []struct{ committed, script, listed string }{
		{"", "put local_settings.py dir/.env dist/index.js", "dir/.env dist local_settings.py"},
		{"", "put .DS_Store dir/a.py~ .a.py.swp .idea/workspace.xml .vscode/settings.json; mkdir empty", ""},
		{"", "put .idea/conftest.py .coveragerc", ".coveragerc .idea"},

		{"package.json", "put node_modules/a/index.js coverage/lcov.info coverage/lcov-report/sorter.js", ""},
		{"package.json", "put dir/node_modules/a.js coverage/a.test.js", "coverage dir/node_modules"},

		{"", venv + "put dir/__pycache__/a.cpython-312-pytest-8.3.pyc .pytest_cache/v/cache/nodeids", ""},
		{"", venv + "put env/conftest.py", "env"},
		{"", "put .venv/lib/a.py", ".venv"},
		{"", "put __pycache__/conftest.py dir/__pycache__/a.pyc a.pyc", "__pycache__ a.pyc dir/__pycache__"},
		{"", "put .pytest_cache/conftest.py; ln -s dir .DS_Store", ".DS_Store .pytest_cache"},
		{"", fmt.Sprintf(points, "[console_scripts]"), ""},
		{"", fmt.Sprintf(points, "[pytest11]"), "a.egg-info"},

		{"Cargo.toml", "put target/CACHEDIR.TAG target/debug/app target/debug/deps/liba-1f.rlib", ""},
		{"Cargo.toml", "put target/debug/deps/conftest.py", "target"},
		{"", "put target/debug/app", "target"},

		{maven, "put 'target/classes/a/A$B.class' target/test-classes/b.json target/a-1.jar", ""},
		{maven, "put target/classes/a/Gone.class", "target"},
		{maven, "put target/test-classes/gone.json", "target"},

		{"go.mod", `put coverage.out; printf '\177ELF' > a.test`, ""},
		{"go.mod", fmt.Sprintf(built, "false", "HEAD"), ""},
		{"go.mod", fmt.Sprintf(built, "false", "HEAD~1"), "app"},
		{"go.mod", fmt.Sprintf(built, "true", "HEAD"), "app"},
		{"go.mod", "put go.work gen.go cases.test vendor/a/a.go", "cases.test gen.go go.work vendor"},
	} {
		t.Run(c.script[:min(len(c.script), 80)], func(t *testing.T) {
			t.Parallel()
			s := ignoring(t, "other "+c.committed, c.script)
			assert.NotNil(t, s.Ignored)
			assert.Equal(t, c.listed, strings.Join(s.Ignored, " "))
		})
	}
}

func TestTheListOfIgnoredPathsIsBounded(t *testing.T) {
	for _, files := range []int{record.MaxIgnored, record.MaxIgnored + 1} {
		s := ignoring(t, "other", fmt.Sprintf("seq %d | xargs touch", files))
		assert.Len(t, s.Ignored, record.MaxIgnored)
		assert.Equal(t, files > record.MaxIgnored, s.IgnoredTruncated)
	}
}
