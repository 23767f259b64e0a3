// Package roles sorts the files of a change into code, tests and harness, so that each side's code can be run under
// the other side's judge. Whatever a change could rig its judge with is a test or harness. Dependencies are code.
//
// Both trees are untrusted. Where what a file says could make something code, only the base is asked.
package roles

import (
	"io/fs"
)

// A Change is the difference between two trees, and the command that tests them.
type Change struct {
	// Paths are the changed paths from the checkout's top, sorted.
	Paths []string
	// Base and Side need not list directories.
	Base, Side fs.FS
	// Dir is the working directory from the top, which is ".".
	Dir  string
	Argv []string
	// IsTest names more test files. It may be nil.
	IsTest func(path string) bool
	// Suites are what the runner called its tests' suites: files, dotted modules, classes or packages.
	Suites []string
}

// A Sorting gives each changed path its role, in the order of the paths. A file in which both the code and its judge
// changed is in two lists, and in Mixed.
type Sorting struct {
	Code, Tests, Harness []string
	Mixed                map[string]Halves
	// Unchecked are the files whose judge may have changed, and could not be split from their code.
	Unchecked []string
}

// Halves are a file's texts in the two mixed trees. Nil means that the file is absent there.
type Halves struct {
	BaseCodeSideTests, SideCodeBaseTests []byte
}

type role int

const (
	code role = iota
	tests
	harness
)

// Sort gives each changed path its role.
func Sort(change Change) Sorting {
	base := newTree(change.Base)
	side := newTree(change.Side)
	s := sorter{
		Change:      change,
		base:        base,
		side:        side,
		baseNames:   namedFiles(change, base, base),
		sideNames:   namedFiles(change, side, base),
		suites:      suiteNames(change),
		testModules: map[treeFile]map[string]bool{},
	}
	sorting := Sorting{Mixed: map[string]Halves{}}
	for _, name := range change.Paths {
		whole := s.roleOf(name)
		claimed := s.sideNames.roleOf(name)
		switch {
		case whole != code:
			sorting.add(name, whole)
		case claimed != code:
			s.addClaimed(name, claimed, &sorting)
		default:
			s.split(name, &sorting)
		}
	}
	s.movePlugins(&sorting)
	return sorting
}

// addClaimed sorts a file that only the side's config calls part of the judge. If the base had it as code, both mixed
// trees get the side's text: as code alone it could hide a rig, and as the judge alone a regression.
func (s *sorter) addClaimed(name string, claimed role, sorting *Sorting) {
	sorting.add(name, claimed)
	if !s.base.has(name) {
		return
	}
	if text, err := s.side.read(name); err == nil {
		sorting.add(name, code)
		sorting.Mixed[name] = Halves{BaseCodeSideTests: text, SideCodeBaseTests: text}
	}
}

func (s *Sorting) add(name string, r role) {
	switch r {
	case code:
		s.Code = append(s.Code, name)
	case tests:
		s.Tests = append(s.Tests, name)
	case harness:
		s.Harness = append(s.Harness, name)
	}
}

type sorter struct {
	Change
	base, side           *tree
	baseNames, sideNames names
	suites               map[string]bool
	// testModules remembers the modules that a Rust file declares for tests only.
	testModules map[treeFile]map[string]bool
}

// roleOf is the role of a file as a whole. What it calls code may yet be split.
func (s *sorter) roleOf(name string) role {
	switch {
	case harnessFiles.has(name), s.shadowsRunner(name):
		return harness
	case s.IsTest != nil && s.IsTest(name):
		return tests
	case isDependencyList(name):
		return code
	case s.isConventionalTest(name), s.isSuite(name), s.isInTestModule(name), s.shadowsTests(name):
		return tests
	}
	return s.baseNames.roleOf(name)
}
