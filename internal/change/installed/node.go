package installed

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"fornax-acquire-exec/internal/lazy"
)

// nodeModules is the node_modules in dir, as npm, pnpm or Yarn lay it out.
type nodeModules struct {
	worktree fs.FS
	dir      string
}

type packageJSON struct {
	Version              string
	Dependencies         map[string]string
	DevDependencies      map[string]string
	OptionalDependencies map[string]string
	PeerDependencies     map[string]string
	// These have several shapes.
	Workspaces, Overrides, Resolutions, Pnpm json.RawMessage
}

func (n nodeModules) manifest(tree fs.FS) (manifest, error) {
	files, err := n.manifestFiles(tree)
	if err != nil {
		return manifest{}, err
	}
	overrides, err := n.overrides(tree)
	if err != nil {
		return manifest{}, err
	}
	wanted, err := n.lock(tree)
	if err != nil {
		return manifest{}, err
	}
	for _, file := range files {
		var declared packageJSON
		if err := decode(tree, file, json.Unmarshal, &declared); err != nil {
			return manifest{}, err
		}
		for _, required := range slices.Concat(
			requirements(file, declared.Dependencies, false),
			requirements(file, declared.DevDependencies, false),
			requirements(file, declared.OptionalDependencies, true),
			requirements(file, declared.PeerDependencies, true),
		) {
			_, isOptional := declared.OptionalDependencies[required.name]
			required.optional = required.optional || isOptional || isOfTheTree().MatchString(required.versions)
			if overrides[required.name] {
				required.versions = ""
			}
			wanted.requirements = append(wanted.requirements, required)
		}
		if len(wanted.requirements) > maxPackages {
			return manifest{}, errTooManyPackages
		}
	}
	return wanted, nil
}

// isOfTheTree matches the range of a dependency whose files are the side's own.
var isOfTheTree = lazy.Regexp(`^(workspace:|file:|link:|portal:|\.)`)

var packageName = lazy.Regexp(`(@[\w.-]+/)?[\w.-]+`)

// overrides has the names that a setting may give a version outside their range.
func (n nodeModules) overrides(tree fs.FS) (map[string]bool, error) {
	names := map[string]bool{}
	for _, dir := range upward(n.dir) {
		var declared packageJSON
		if err := decode(tree, path.Join(dir, "package.json"), json.Unmarshal, &declared); err != nil {
			return nil, err
		}
		settings, err := read(tree, path.Join(dir, "pnpm-workspace.yaml"))
		if err != nil {
			return nil, err
		}
		_, settings, _ = strings.Cut(settings, "overrides:")
		settings += string(slices.Concat(declared.Overrides, declared.Resolutions, declared.Pnpm))
		for _, name := range packageName().FindAllString(settings, -1) {
			names[name] = true
		}
	}
	return names, nil
}

// nodeLocks has each manager's lock, the files by which its node_modules is known, and a name and its version there.
var nodeLocks = []struct {
	file    string
	markers []string
	entry   lazy.Pattern
}{
	{
		"pnpm-lock.yaml", []string{".modules.yaml"},
		lazy.Regexp(`(?m)^  '?/?(@?[^@\s']+)[@/](\d+\.\d+\.\d[\w.+-]*)['(:]`),
	},
	{
		"yarn.lock", []string{".yarn-integrity", ".yarn-state.yml"},
		lazy.Regexp(`(?m)^"?(@?[^@\s"]+)@.*:\n  version:? "?([^"\s]+)`),
	},
	{
		"package-lock.json", []string{".package-lock.json"},
		lazy.Regexp(`node_modules/((?:@[^/"]+/)?[^/"]+)":\s*\{[^{}]*?"version":\s*"([^"]+)"`),
	},
}

func (n nodeModules) lock(tree fs.FS) (manifest, error) {
	for _, lock := range nodeLocks {
		isMarked := func(marker string) bool { return exists(n.worktree, path.Join(n.dir, "node_modules", marker)) }
		if !slices.ContainsFunc(lock.markers, isMarked) {
			continue
		}
		wanted := manifest{lockFile: path.Join(n.dir, lock.file), locked: map[string][]string{}}
		text, err := read(tree, wanted.lockFile)
		for _, entry := range lock.entry().FindAllStringSubmatch(text, -1) {
			wanted.locked[entry[1]] = append(wanted.locked[entry[1]], entry[2])
		}
		return wanted, err
	}
	return manifest{}, nil
}

func (n nodeModules) find(name, manifestFile string) *pkg {
	places := []string{path.Join(n.dir, "node_modules")}
	if manifestFile != "" {
		places = nil
		for _, dir := range upward(path.Dir(manifestFile)) {
			places = append(places, path.Join(dir, "node_modules"))
		}
	}
	for _, place := range append(places, path.Join(n.dir, "node_modules/.pnpm/node_modules")) {
		dir := path.Join(place, name)
		if _, err := fs.Lstat(n.worktree, dir); err == nil {
			return n.describe(dir)
		}
	}
	return nil
}

func (n nodeModules) describe(dir string) *pkg {
	if target, err := fs.ReadLink(n.worktree, dir); err == nil && !strings.Contains(target, "node_modules/") {
		return &pkg{} // a workspace, which each side has at a version of its own
	}
	var declared packageJSON
	_ = decode(n.worktree, path.Join(dir, "package.json"), json.Unmarshal, &declared) // old ones have odd shapes
	found := &pkg{}
	if version, err := semver.NewVersion(declared.Version); err == nil {
		found.versions = []string{declared.Version, version.String()}
	}
	for _, needs := range []map[string]string{
		declared.Dependencies, declared.OptionalDependencies, declared.PeerDependencies,
	} {
		found.needs = slices.AppendSeq(found.needs, maps.Keys(needs))
	}
	return found
}

func (nodeModules) admits(versions, version string) bool {
	if alias, isAlias := strings.CutPrefix(versions, "npm:"); isAlias {
		versions = alias[strings.LastIndex(alias, "@")+1:]
	}
	return inSemverRange(versions, version)
}

func inSemverRange(versions, version string) bool {
	constraints, err := semver.NewConstraint(versions)
	if err != nil {
		return true
	}
	constraints.IncludePrerelease = true
	parsed, err := semver.NewVersion(version)
	return err != nil || constraints.Check(parsed)
}

// upward lists a directory and those above it.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
