package results

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestAFailureHasTheSeedOfItsOwnPackage(t *testing.T) {
	const output = "-test.shuffle 11\n=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s\n" +
		"-test.shuffle 22\n=== RUN   TestB\n--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tq\t0.1s\n"
	tally := newTally()
	_ = begin(t, tally, "make test").prints(output).exits(1)
	assert.Equal(t, record.Seed("22"), tally.Tests().Cases[0].Seed)
}

func TestARunnersSeedIsReadFromItsOutput(t *testing.T) {
	for said, want := range map[string]record.Seed{
		"Randomized with seed 4711":             "4711",
		"Seed:        -12":                      "-12",
		`Running tests with seed "99"`:          "99",
		"Using --randomly-seed=5":               "5",
		"Run options: -v --seed 6":              "6",
		"Seed: 123456789012345678901234567890":  "",
		"a test that says Seed: 5, by the way.": "",
	} {
		tally := newTally()
		_ = begin(t, tally, "make test").prints(tapFails + said + "\n").exits(1)
		assert.Equal(t, want, tally.Tests().Cases[0].Seed, said)
	}
}
