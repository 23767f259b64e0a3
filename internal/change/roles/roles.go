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
	// Unchecked are code files whose inline tests changed and could not be split from the code.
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
	sorting := Sorting{Mixed: map[string]Halves{}}
	s := sorter{Change: change, base: newTree(change.Base), side: newTree(change.Side)}
	for _, name := range change.Paths {
		sorting.add(name, s.roleOf(name))
	}
	return sorting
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
	base, side *tree
}

func (s *sorter) roleOf(name string) role {
	switch {
	case harnessFiles.has(name):
		return harness
	case s.IsTest != nil && s.IsTest(name), testFiles.has(name), likelyTestFiles.has(name):
		return tests
	}
	return code
}
