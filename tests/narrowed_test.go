package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// slowTests run before the others. They leave a mark, and one holds the code to a helper's word.
const slowTests = `import time, unittest
from prices import half
from . import marks, test_half
class Slow(unittest.TestCase):
    def test_slow(self): time.sleep(2.1); marks.append(1)
    def test_listed(self): self.assertEqual(half(test_half.odd), -(-test_half.odd // 2))
    def test_fixture(self): self.assertEqual(half(int(open("tests/number").read())), 2)
for n in range(12): setattr(Slow, f"test_row_{n}", lambda self: None)
`

const halfTests = `import unittest
from prices import half
from . import marks
odd = 4
class Half(unittest.TestCase):
    def test_old(self): self.assertEqual(half(2), 1)
`

func TestTheBasesCodeRunsOnlyTheChangedTestsIfThoseShowAFix(t *testing.T) {
	t.Parallel()
	const addTest = `echo '    def test_new(self): self.assertEqual(half(3), 2)' >> tests/test_half.py; `
	for name, c := range map[string]struct {
		change   string
		narrowed bool
		fixed    []string
	}{
		"a new test and a stricter one": {
			change:   addTest + `sed -i 's/half(2)/half(1)/' tests/test_half.py`,
			narrowed: true,
			fixed:    []string{"test_new", "test_old"},
		},
		"a fixture too": {
			change: addTest + "echo 3 > tests/number",
			fixed:  []string{"test_fixture", "test_new"},
		},
		"a helper among the tests": {
			change: `sed -i 's/odd = 4/odd = 5/' tests/test_half.py`,
			fixed:  []string{"test_listed"},
		},
		"a new test that fails alone on any code": {
			change: `echo '    def test_new(self): self.assertTrue(marks)' >> tests/test_half.py`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			needProgram(t, "python3")
			w.configure("allowed_commands = ['python3 -m unittest']")
			w.write("tests/test_a_slow.py", slowTests)
			w.write("tests/test_half.py", halfTests)
			w.withGit(`echo 'marks = []' > tests/__init__.py; echo 4 > tests/number
				echo 'def half(n): return n // 2' > prices.py; save; git checkout -qb fix
				echo 'def half(n): return (n + 1) // 2' > prices.py; ` + c.change + "; save")
			args := strings.Fields("review --base main --budget 0 --expect fix -- python3 -m unittest")
			exit, reason := 0, record.Reason("")
			if c.fixed == nil {
				exit, reason = 3, record.NothingFixed
			}
			comparison := w.attempt(exit, reason, args...).Comparison

			var fixed []string
			for _, name := range comparison.Fixed {
				fixed = append(fixed, string(name[strings.LastIndex(string(name), ".")+1:]))
			}
			assert.ElementsMatch(t, c.fixed, fixed)
			assert.Equal(t, c.narrowed, comparison.WithTests.Narrowed)
			assert.Equal(t, c.narrowed, comparison.WithTests.Result.Tests.Total() == 2)
		})
	}
}

func TestUndoingTheOnlyHunkMakesNoNewRun(t *testing.T) {
	w := parallelWorld(t)
	w.configure("sandbox = 'off'\n" + shellRule)
	w.withGit(`echo 'one() { echo 0; }' > code.sh; mkdir tests; echo 'old true' > tests/cases; save
		git checkout -qb fix; echo 'one() { echo 1; }' > code.sh; echo 'one [ $(one) = 1 ]' >> tests/cases; save`)
	logged := fmt.Sprintf("echo $(cat code.sh tests/cases) >> %s/runs\n%s", w.top, tapSuite)
	r := w.attempt(0, "", withScript("review --base main", logged)...)
	assert.Equal(t, []record.Masked{"one"}, r.Review.Hunks[0].By)
	assert.Equal(t, 4, strings.Count(w.read(w.top+"/runs"), "echo 0; } old true one"), "once, and thrice to confirm")
}
