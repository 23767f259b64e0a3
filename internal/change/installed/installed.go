// Package installed says whether dependencies that are carried from the working tree are those that a side's
// manifests ask for. It only reads, and all that it reads is untrusted. A version or a range that it cannot
// understand, such as a git URL, admits whatever is installed.
package installed

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const (
	// maxFile is the most that is read of a manifest, a lock or a package's metadata.
	maxFile = 32 << 20
	// maxPackages is the most packages that are looked up for one carried directory.
	maxPackages = 100_000
)

var errTooManyPackages = fmt.Errorf("the manifests name more than %d packages", maxPackages)

// A requirement is a dependency that a manifest names.
type requirement struct {
	name string
	// file is the manifest, and versions the range as it spells it.
	file     string
	versions string
	// optional is true if an honest install may leave it out.
	optional bool
}

// A manifest is what a side's files ask of one carried directory.
type manifest struct {
	requirements []requirement
	// locked has the versions that lockFile admits of each package.
	locked   map[string][]string
	lockFile string
}

// A pkg is an installed package.
type pkg struct {
	// versions is empty if the version is unknown. Some directories can hold several.
	versions []string
	// needs names the packages that it depends on.
	needs []string
}

// A directory is a carried directory of one package manager.
type directory interface {
	manifest(tree fs.FS) (manifest, error)
	// find looks for a package as the code beside a manifest would. It returns nil if there is none.
	find(name, manifestFile string) *pkg
	admits(versions, version string) bool
}

// Check returns a record.Result that names the first way in which the carried paths do not match a side's tree.
// A dependency counts as dropped if base has it, and tree does not. Only worktree needs ReadDir.
func Check(base, tree, worktree fs.FS, carried []string) error {
	for _, dir := range carried {
		if err := checkDirectory(base, tree, worktree, path.Clean(dir)); err != nil {
			return record.Because(record.DependenciesMissing, "the carried %s does not match: %s",
				termtext.Word(dir), termtext.Shorten(termtext.Line(err.Error()), 300)).
				Try("leave out --carry %s, so that a prepare step installs each side's own dependencies; "+
					"or, if the working tree's are out of date, install them again", termtext.Word(dir))
		}
	}
	return nil
}

func checkDirectory(base, tree, worktree fs.FS, name string) error {
	dir, err := open(worktree, name)
	if dir == nil {
		return err
	}
	wanted, err := dir.manifest(tree)
	if err != nil {
		return err
	}
	if len(wanted.requirements)+len(wanted.locked) > maxPackages {
		return errTooManyPackages
	}
	if err := checkRequired(dir, wanted); err != nil {
		return err
	}
	if err := checkLocked(dir, wanted); err != nil {
		return err
	}
	before, err := dir.manifest(base)
	if err != nil {
		return err
	}
	return checkDropped(dir, wanted, before)
}

// open returns nil for a path that holds no dependencies.
func open(worktree fs.FS, dir string) (directory, error) {
	switch {
	case path.Base(dir) == "node_modules":
		return nodeModules{worktree, path.Dir(dir)}, nil
	case exists(worktree, path.Join(dir, "pyvenv.cfg")):
		return openVirtualenv(worktree, dir)
	case exists(worktree, path.Join(dir, "modules.txt")):
		return openGoVendor(worktree, dir)
	case exists(worktree, path.Join(dir, "composer/installed.json")):
		return openComposerVendor(worktree, dir)
	case path.Base(dir) == "vendor" && exists(worktree, path.Join(dir, "bundle")):
		return openBundle(worktree, path.Dir(dir))
	case path.Base(dir) == "bundle" && path.Base(path.Dir(dir)) == "vendor":
		return openBundle(worktree, path.Dir(path.Dir(dir)))
	}
	return nil, nil
}

func checkRequired(dir directory, wanted manifest) error {
	for _, required := range wanted.requirements {
		if required.optional {
			continue
		}
		found := dir.find(required.name, required.file)
		if found == nil {
			return fmt.Errorf("%s needs %s, which is not installed", required.file, required.name)
		}
		if !found.has(func(version string) bool { return dir.admits(required.versions, version) }) {
			return fmt.Errorf("%s needs %s %s, but %s is installed",
				required.file, required.name, required.versions, found.versions[0])
		}
	}
	return nil
}

// checkLocked lets a locked package be absent, since a lock has those of every platform.
func checkLocked(dir directory, wanted manifest) error {
	for _, name := range slices.Sorted(maps.Keys(wanted.locked)) {
		locked := slices.Compact(slices.Sorted(slices.Values(wanted.locked[name])))
		found := dir.find(name, "")
		if found != nil && !found.has(func(version string) bool { return slices.Contains(locked, version) }) {
			return fmt.Errorf("%s has %s %s, but %s is installed",
				wanted.lockFile, name, strings.Join(locked, " and "), found.versions[0])
		}
	}
	return nil
}

// checkDropped lets a package stay if one that the side still names needs it.
func checkDropped(dir directory, wanted, before manifest) error {
	needed := map[string]bool{}
	for _, required := range wanted.requirements {
		needed[required.name] = true
	}
	dropped := slices.DeleteFunc(before.requirements, func(r requirement) bool { return needed[r.name] })
	if len(dropped) == 0 {
		return nil
	}
	queue := slices.Clone(wanted.requirements)
	for i := 0; i < min(len(queue), maxPackages); i++ {
		found := dir.find(queue[i].name, queue[i].file)
		if found == nil {
			continue
		}
		for _, name := range found.needs {
			if !needed[name] {
				needed[name] = true
				queue = append(queue, requirement{name: name, file: queue[i].file})
			}
		}
	}
	for _, old := range dropped[:min(len(dropped), maxPackages)] {
		if !needed[old.name] && dir.find(old.name, old.file) != nil {
			return fmt.Errorf("%s does not name %s, which is still installed", old.file, old.name)
		}
	}
	return nil
}

func (p *pkg) has(isAdmitted func(version string) bool) bool {
	return len(p.versions) == 0 || slices.ContainsFunc(p.versions, isAdmitted)
}

// An index is a directory whose packages are all known at once.
type index map[string]*pkg

func (i index) find(name, _ string) *pkg { return i[name] }

func (i index) add(name, version string) *pkg {
	if i[name] == nil {
		i[name] = &pkg{}
	}
	if version != "" {
		i[name].versions = append(i[name].versions, version)
	}
	return i[name]
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

// read gives a file's text with LF line ends. A file that is absent is empty.
func read(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", name, err)
	}
	defer file.Close()
	data, err := input.Bytes(file, maxFile)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", name, err)
	}
	text, err := input.Text(data)
	if err != nil {
		return "", fmt.Errorf("%s is %w", name, err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// decode leaves into as it is if the file is absent.
func decode(files fs.FS, name string, unmarshal func([]byte, any) error, into any) error {
	text, err := read(files, name)
	if text == "" {
		return err
	}
	if err := unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return nil
}

// requirements lists a manifest's table of names and ranges, in order.
func requirements(file string, ranges map[string]string, optional bool) []requirement {
	var all []requirement
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		all = append(all, requirement{name: name, file: file, versions: ranges[name], optional: optional})
	}
	return all
}
