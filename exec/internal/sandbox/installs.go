package sandbox

import (
	"bytes"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/toolchain"
)

// systemPrograms are the PATH entries that only root can fill, and that are too long to read each time.
var systemPrograms = []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}

var prefixPatterns = slices.Concat(toolchain.PrefixParts, toolchain.PrefixSettings)

var installs = sync.OnceValue(func() []toolchain.Install {
	var all []toolchain.Install
	for _, tools := range toolchain.Toolchains {
		all = append(all, tools.Installs...)
	}
	return all
})

// Locate returns where an install or a cache is for the user of env, or "" if nowhere.
func Locate(env environ.Env, variable, path string) string {
	value := env[variable]
	if variable == "GOPATH" {
		value, _, _ = strings.Cut(value, ":") // a list, of which the first entry is written
	}
	if value != "" || path == "" {
		return value
	}
	first, rest, _ := strings.Cut(path, "/")
	for _, base := range installs() {
		if first == "$"+base.Variable {
			return filepath.Join(Locate(env, base.Variable, base.Path), rest)
		}
	}
	return filepath.Join(env["HOME"], path)
}

// readGoSettings adds to the environment the places that `go env -w` has set.
func (p *planner) readGoSettings() {
	text, _ := p.host.read(Locate(p.Env, toolchain.GoSettings.Variable, toolchain.GoSettings.Path)) // most have none
	saved := environ.Parse(strings.Split(string(text), "\n"))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH"} {
		if p.Env[name] == "" && filepath.IsAbs(saved[name]) {
			p.move(name, saved[name])
		}
	}
}

func (p *planner) placeToolHomes() {
	for _, install := range installs() {
		if !install.Writable {
			continue
		}
		path := Locate(p.Env, install.Variable, install.Path)
		r := p.follow(path)
		if r.Steered || !filepath.IsAbs(path) {
			continue
		}
		p.ToolHomes = append(p.ToolHomes, ToolHome{Install: install, Real: r.Real, OnHost: r.Found})
		canBeMounted := p.mayOffer(r) && !slices.Contains(SystemPaths, r.Real) && (r.Found || !p.Shows(r.Real))
		if !canBeMounted {
			continue
		}
		p.keepLinks(r)
		if !p.inPrivate(r.Real) {
			p.Paths[r.Real] = Private
		}
	}
}

func (p *planner) showInstalls() {
	for _, install := range installs() {
		r := p.follow(Locate(p.Env, install.Variable, install.Path))
		if !r.Found || !p.mayOffer(r) {
			continue
		}
		if install.Whole {
			p.show(r, ReadOnly)
			continue
		}
		patterns := slices.Clone(install.Parts)
		for _, prefix := range install.Prefixes {
			for _, part := range prefixPatterns {
				patterns = append(patterns, strings.TrimPrefix(prefix+"/", "./")+part)
			}
		}
		if len(patterns)+len(install.Settings) > 0 {
			p.keepLinks(r)
		}
		if install.Writable {
			p.offerEach(r.Real, patterns)
		} else {
			p.showParts(r.Real, patterns)
		}
		for _, name := range install.Settings {
			if file := filepath.Join(r.Real, name); p.holdsSecret(file) {
				p.hide(file)
			} else {
				p.offer(file)
			}
		}
		for _, name := range install.Credentials {
			p.hide(filepath.Join(r.Real, name))
		}
	}
}

// offerEach shows, one by one, the entries of a directory that the patterns match.
func (p *planner) offerEach(dir string, patterns []string) {
	if len(patterns) == 0 {
		return
	}
	entries, _ := p.host.list(dir) // then nothing is shown
	for _, entry := range entries {
		matched, deeper := match(patterns, entry.Name())
		if part := filepath.Join(dir, entry.Name()); matched {
			p.offer(part)
		} else {
			p.showLinkedParts(part, deeper)
		}
	}
}

// showParts shows a directory, with all omitted that the patterns do not match.
func (p *planner) showParts(dir string, patterns []string) {
	if len(patterns) == 0 || p.Shows(dir) {
		return
	}
	if entries, err := p.host.list(dir); err == nil {
		p.Paths[dir] = max(ReadOnly, p.Paths[dir])
		p.omitUnmatched(dir, entries, patterns)
	}
}

// showLinkedParts is showParts for a path that may lead anywhere.
func (p *planner) showLinkedParts(path string, patterns []string) {
	if r := p.follow(path); len(patterns) > 0 && r.Found && p.mayOffer(r) {
		p.keepLinks(r)
		p.showParts(r.Real, patterns)
	}
}

func (p *planner) omitUnmatched(dir string, entries []fs.DirEntry, patterns []string) {
	for _, entry := range entries {
		part := filepath.Join(dir, entry.Name())
		matched, deeper := match(patterns, entry.Name())
		isLink := entry.Type() == fs.ModeSymlink
		switch {
		case matched && isPrefixSetting(part) && p.holdsSecret(part):
			p.omit(part)
		case matched && isLink:
			p.offer(part)
		case matched:
		case len(deeper) == 0:
			p.omit(part)
		case isLink:
			p.showLinkedParts(part, deeper)
		default:
			inner, err := p.host.list(part)
			if err != nil {
				p.omit(part)
			}
			p.omitUnmatched(part, inner, deeper)
		}
	}
}

// omit leaves out a path, unless it is shown for a reason of its own.
func (p *planner) omit(path string) { p.Paths[path] = max(Omitted, p.Paths[path]) }

// match reports whether a pattern ends at name, and returns the rest of those that go through it.
func match(patterns []string, name string) (matched bool, deeper []string) {
	for _, pattern := range patterns {
		first, rest, goesOn := strings.Cut(pattern, "/")
		if ok, _ := path.Match(first, name); !ok {
			continue
		}
		if !goesOn {
			return true, nil
		}
		deeper = append(deeper, rest)
	}
	return false, deeper
}

func isPrefixSetting(file string) bool {
	isIt := func(name string) bool { return strings.HasSuffix(file, "/"+name) }
	return slices.ContainsFunc(toolchain.PrefixSettings, isIt)
}

var (
	secretWords = []string{"token", "pass", "secret", "key", "authorization", "@"}
	xmlComment  = lazy.Regexp(`(?s)<!--.*?-->`)
)

// holdsSecret reports whether a settings file mentions a secret, or cannot be read to find out.
func (p *planner) holdsSecret(file string) bool {
	if !p.follow(file).Found {
		return false
	}
	text, err := p.host.read(file)
	if err != nil {
		return true
	}
	if isPrefixSetting(file) { // as shipped, its comments explain passwords
		text = xmlComment().ReplaceAll(text, nil)
	}
	text = bytes.ToLower(text)
	return slices.ContainsFunc(secretWords, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// showPath shows the PATH entries, with what their programs link to and need.
func (p *planner) showPath() {
	for _, dir := range filepath.SplitList(p.Env["PATH"]) {
		r := p.follow(dir)
		if slices.Contains(systemPrograms, dir) || !r.Found || !p.mayOffer(r) {
			continue
		}
		p.showPrefixOf(r.Real)
		p.show(r, ReadOnly)
		entries, _ := p.host.list(dir) // its programs may run all the same
		for _, entry := range entries {
			switch file := filepath.Join(dir, entry.Name()); entry.Type() {
			case fs.ModeSymlink:
				p.showProgram(file)
			case fs.ModeNamedPipe, fs.ModeSocket: // being read-only does not stop these from carrying data
				p.hide(file)
			}
		}
	}
}

func (p *planner) showProgram(file string) {
	r := p.follow(file)
	mode := p.host.node(r.Real).Mode
	if r.Found && !r.Steered && mode.IsRegular() && mode&0o111 != 0 {
		p.showPrefixOf(filepath.Dir(r.Real))
		p.show(r, ReadOnly)
	}
}

// showPrefixOf shows what the programs in a directory need besides themselves.
func (p *planner) showPrefixOf(bin string) {
	// A package's program loads the rest of that package, and the packages beside it.
	if project, _, isPackaged := strings.Cut(bin, "/node_modules/"); isPackaged {
		p.offer(project + "/node_modules")
	}
	prefix := filepath.Dir(bin)
	isBin := filepath.Base(bin) == "bin" || filepath.Base(bin) == "sbin"
	if !isBin || p.Shows(prefix) {
		return
	}
	has := func(mark string) bool { return p.host.node(filepath.Join(prefix, mark)).Found }
	if slices.ContainsFunc(toolchain.PrefixMarks, has) && p.mayOffer(p.follow(prefix)) {
		p.showParts(prefix, prefixPatterns)
		return
	}
	for _, part := range []string{"lib", "lib64", "libexec", "include"} {
		p.offer(filepath.Join(prefix, part))
	}
}
