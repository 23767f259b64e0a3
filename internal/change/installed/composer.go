package installed

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// A composerVendor is the vendor directory of the project in dir.
type composerVendor struct {
	index
	dir string
}

type composerPackage struct {
	Name, Version             string
	Require, Replace, Provide map[string]string
	RequireDev                map[string]string `json:"require-dev"`
}

// composerPackages is a composer.lock, or the list of what is installed.
type composerPackages struct {
	Packages []composerPackage
	Dev      []composerPackage `json:"packages-dev"`
}

func openComposerVendor(worktree fs.FS, dir string) (directory, error) {
	var installed composerPackages
	if err := decode(worktree, path.Join(dir, "composer/installed.json"), json.Unmarshal, &installed); err != nil {
		return nil, err
	}
	vendor := composerVendor{index{}, path.Dir(dir)}
	for _, each := range installed.Packages {
		vendor.add(strings.ToLower(each.Name), each.Version).needs = slices.Collect(maps.Keys(each.Require))
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(each.Replace)), maps.Keys(each.Provide)) {
			vendor.add(name, "")
		}
	}
	return vendor, nil
}

func (v composerVendor) manifest(tree fs.FS) (manifest, error) {
	file := path.Join(v.dir, "composer.json")
	var declared composerPackage
	if err := decode(tree, file, json.Unmarshal, &declared); err != nil {
		return manifest{}, err
	}
	wanted := manifest{lockFile: path.Join(v.dir, "composer.lock"), locked: map[string][]string{}}
	for _, required := range slices.Concat(
		requirements(file, declared.Require, false), requirements(file, declared.RequireDev, false),
	) {
		required.name = strings.ToLower(required.name)
		if strings.Contains(required.name, "/") { // the others are PHP and its extensions
			wanted.requirements = append(wanted.requirements, required)
		}
	}
	var lock composerPackages
	err := decode(tree, wanted.lockFile, json.Unmarshal, &lock)
	for _, locked := range slices.Concat(lock.Packages, lock.Dev) {
		wanted.locked[strings.ToLower(locked.Name)] = []string{locked.Version}
	}
	return wanted, err
}

var (
	// composerTilde matches ~1.2, which admits all of 1.x from 1.2 on. To npm it admits only 1.2.x.
	composerTilde = lazy.Regexp(`~(\d+)\.(\d+)($|[^.\d])`)
	composerOr    = lazy.Regexp(`\|+`)
)

func (composerVendor) admits(versions, version string) bool {
	versions = composerTilde().ReplaceAllString(versions, ">=${1}.${2} ${1}.x${3}")
	return inSemverRange(composerOr().ReplaceAllString(versions, "||"), version)
}
