package subject

import (
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
)

// toolCaches lists the directories that tools fill and then hide from git with a .gitignore of their own.
// Such a file is never believed, since it could hide a conftest.py as well. What passes instead is only
// what the tool itself writes there, none of which a runner loads as code. A virtualenv is not here:
// it does take part in a run.
var toolCaches = map[string]string{
	".pytest_cache": `README\.md|v/cache/(lastfailed|nodeids|stepwise)`,
	".mypy_cache": `missing_stubs|\d+\.\d+/(@plugins_snapshot\.json|cache(\.\d+)?\.db|` +
		`.+\.(data|meta|meta_ex)\.(json|ff))`,
	".ruff_cache": `([\d.]+|content)/[0-9a-f]+`,
	".hypothesis": `(examples|constants)(/[0-9a-f]+)+|unicode_data/[\d.]+/[\w-]+\.json\.gz`,
	"htmlcov":     `\w+\.html|(style|keybd|favicon)\w*\.(css|png)|coverage_html(_cb_[0-9a-f]+)?\.js|status\.json`,
}

// cacheMarkers starts a pattern with the files that any cache may have.
const cacheMarkers = `\.gitignore|CACHEDIR\.TAG|`

// leftovers is toolCaches, compiled when it is first needed.
var leftovers = sync.OnceValue(func() map[string]*regexp.Regexp {
	compiled := map[string]*regexp.Regexp{}
	for dir, files := range toolCaches {
		compiled[dir] = regexp.MustCompile(`^(` + cacheMarkers + files + `)$`)
	}
	return compiled
})

// IsLeftover reports whether an untracked file, given from the top of a checkout, is one that a known tool left
// in its own directory.
func IsLeftover(top, file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		written, known := leftovers()[path.Base(dir)]
		if known && written.MatchString(strings.TrimPrefix(file, dir+"/")) {
			_, err := os.Lstat(path.Join(top, dir, ".gitignore"))
			return err == nil // without it, git calls the file untracked too
		}
	}
	return false
}
