package installed

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// A bundle is the vendor/bundle of the project in dir.
type bundle struct {
	index
	dir string
}

var (
	gemspecName = lazy.Regexp(`^(.+?)-(\d+\.[^-]+)(-.+)?\.gemspec$`)
	gemNeeds    = lazy.Regexp(`add_runtime_dependency\(%q<([^>]+)>`)
	// gemLine has a gem's indentation, its name, and its arguments other than versions.
	gemLine    = lazy.Regexp(`(?m)^([ \t]*)gem[ (]+["']([\w.-]+)["'](?:, *["'][^"']*["'])*\)? *([^#\n]*)`)
	gemSection = lazy.Regexp(`(?m)^GEM\n(?: .*\n?)*`)
	lockedGem  = lazy.Regexp(`(?m)^    (\S+) \(([^-)]+)`)
)

// defaultGems come with Ruby, so Bundler may use them without installing them.
var defaultGems = []string{
	"abbrev", "base64", "benchmark", "bigdecimal", "bundler", "cgi", "csv", "date", "delegate", "did_you_mean",
	"digest", "drb", "english", "erb", "error_highlight", "etc", "fcntl", "fiddle", "fileutils", "find", "forwardable",
	"getoptlong", "io-console", "io-nonblock", "io-wait", "ipaddr", "irb", "json", "logger", "mutex_m", "net-http",
	"net-protocol", "nkf", "observer", "open-uri", "open3", "openssl", "optparse", "ostruct", "pathname", "pp",
	"prettyprint", "prism", "pstore", "psych", "racc", "rdoc", "readline", "reline", "resolv", "rinda",
	"ruby2_keywords", "securerandom", "set", "shellwords", "singleton", "stringio", "strscan", "syntax_suggest",
	"syslog", "tempfile", "time", "timeout", "tmpdir", "tsort", "un", "uri", "weakref", "yaml", "zlib",
}

func openBundle(worktree fs.FS, dir string) (directory, error) {
	gems, err := fs.Sub(worktree, path.Join(dir, "vendor/bundle"))
	if err != nil {
		return nil, err
	}
	installed := bundle{index{}, dir}
	found, _ := fs.Glob(gems, "*/*/specifications/*.gemspec") // the pattern is well formed
	for _, file := range found {
		parts := gemspecName().FindStringSubmatch(path.Base(file))
		if parts == nil || slices.Contains(defaultGems, parts[1]) {
			continue
		}
		gem := installed.add(parts[1], parts[2])
		specification, _ := read(gems, file) // without it, the gem needs nothing
		for _, needed := range gemNeeds().FindAllStringSubmatch(specification, -1) {
			gem.needs = append(gem.needs, needed[1])
		}
	}
	return installed, nil
}

// manifest takes a gem in a block, or with options, for optional: it may be of another platform, a path or git.
func (b bundle) manifest(tree fs.FS) (manifest, error) {
	file := path.Join(b.dir, "Gemfile")
	gemfile, err := read(tree, file)
	if err != nil {
		return manifest{}, err
	}
	wanted := manifest{lockFile: file + ".lock", locked: map[string][]string{}}
	for _, gem := range gemLine().FindAllStringSubmatch(gemfile, -1) {
		optional := strings.TrimSpace(gem[3]) != "" || gem[1] != "" || slices.Contains(defaultGems, gem[2])
		wanted.requirements = append(wanted.requirements, requirement{name: gem[2], file: file, optional: optional})
	}
	lock, err := read(tree, wanted.lockFile)
	for _, section := range gemSection().FindAllString(lock, -1) {
		for _, gem := range lockedGem().FindAllStringSubmatch(section, -1) {
			wanted.locked[gem[1]] = append(wanted.locked[gem[1]], gem[2])
		}
	}
	return wanted, err
}

// admits leaves versions to the lock.
func (bundle) admits(_, _ string) bool { return true }
