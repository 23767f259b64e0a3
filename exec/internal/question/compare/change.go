package compare

import (
	"io/fs"
	"slices"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/change/roles"
	"fornax-acquire-exec/internal/git/committree"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// maxSearched bounds a test file that is searched for the names of its tests.
const maxSearched = 4 << 20

// A Change is the files of two sides.
type Change struct {
	Base, Here *committree.Listing
	BaseCommit record.Commit
	// InPlace is set if this side is run as the working tree itself, of which Here is a snapshot. Ignored is then what
	// that has beside, which could take part in a run.
	InPlace bool
	Ignored []string
	// Err says why the base, or the snapshot, could not be listed.
	Err error
}

// A sorted change knows the role of each file that differs.
type sorted struct {
	Change
	roles.Sorting
	changes []committree.Change
}

// sort sorts the changed files. suites are those of the tests that have run so far.
func (c *Comparison) sort(suites []string) sorted {
	s := sorted{Change: c.change.Change, changes: committree.Changes(c.change.Base, c.change.Here)}
	var paths []string
	for _, change := range s.changes {
		paths = append(paths, change.Path)
	}
	s.Sorting = roles.Sort(roles.Change{
		Paths:  paths,
		Base:   s.Base.Files(),
		Side:   s.Here.Files(),
		Dir:    c.terms.Place.Relative(),
		Argv:   c.terms.Command.Argv,
		IsTest: c.options.WithTests.Pick,
		Suites: suites,
	})
	return s
}

func suitesOf(runs ...question.Summary) []string {
	var suites []string
	for _, run := range runs {
		for _, test := range run.Tests {
			suites = append(suites, test.PlainSuite)
		}
	}
	slices.Sort(suites)
	return slices.Compact(suites)
}

// testFiles lists the changed files that judge the code: the tests and the harness.
func (s sorted) testFiles() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tests, s.Harness))))
}

// baseWithSideTests is the base's code with this side's test files.
func (s sorted) baseWithSideTests() *committree.Listing {
	halves := map[string][]byte{}
	for path, mixed := range s.Mixed {
		halves[path] = mixed.BaseCodeSideTests
	}
	return s.Base.Taking(s.Here, s.testFiles()).WithContents(halves)
}

// sideWithBaseTests is this side's code with the base's test files.
func (s sorted) sideWithBaseTests() *committree.Listing {
	halves := map[string][]byte{}
	for path, mixed := range s.Mixed {
		halves[path] = mixed.SideCodeBaseTests
	}
	return s.Here.Taking(s.Base, s.testFiles()).WithContents(halves)
}

// sideWithBaseHarness is this side's code and tests with the base's harness.
func (s sorted) sideWithBaseHarness() *committree.Listing {
	halves := map[string][]byte{}
	for _, path := range s.Harness {
		if mixed, isMixed := s.Mixed[path]; isMixed {
			halves[path] = mixed.SideCodeBaseTests
		}
	}
	return s.Here.Taking(s.Base, s.Harness).WithContents(halves)
}

// withNewTests adds to a listing the tests that only this side has files for.
func (s sorted) withNewTests(listing *committree.Listing) *committree.Listing {
	var added []string
	for _, change := range s.changes {
		_, isTest := slices.BinarySearch(s.Tests, change.Path)
		_, isMixed := s.Mixed[change.Path]
		if change.Added && isTest && !isMixed {
			added = append(added, change.Path)
		}
	}
	return listing.Taking(s.Here, added)
}

// removedTests names the tests that the base's changed test files seem to declare, and this side's do not.
func (s sorted) removedTests() []string {
	kept := map[string]bool{}
	var declared []string
	for _, path := range s.Tests {
		declared = append(declared, declaredIn(s.Base.Files(), path)...)
		for _, name := range declaredIn(s.Here.Files(), path) {
			kept[name] = true
		}
	}
	slices.Sort(declared)
	return slices.DeleteFunc(slices.Compact(declared), func(name string) bool { return kept[name] })
}

func declaredIn(files fs.FS, path string) []string {
	file, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, err := input.Bytes(file, maxSearched)
	if err != nil {
		return nil
	}
	return roles.Declared(path, text)
}

// recorded is the sorting for the record.
func (s sorted) recorded() *document.ChangedFiles {
	files := &document.ChangedFiles{}
	cut := func(paths []string) []string {
		files.Truncated = files.Truncated || len(paths) > document.MaxChangedFiles
		return append([]string{}, paths[:min(len(paths), document.MaxChangedFiles)]...)
	}
	var added, deleted []string
	for _, change := range s.changes {
		if change.Added {
			added = append(added, change.Path)
		}
		if change.Deleted {
			deleted = append(deleted, change.Path)
		}
	}
	files.Code = cut(s.Code)
	files.Tests = cut(s.Tests)
	files.Harness = cut(s.Harness)
	files.Added = cut(added)
	files.Deleted = cut(deleted)
	files.Unchecked = cut(s.Unchecked)
	return files
}
