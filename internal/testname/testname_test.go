package testname

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestStable(t *testing.T) {
	for name, want := range map[string]string{
		"m.test_id[0b9a6e0c-3f1d-4c5e-9a7b-5d2f8c1e4a60]": "m.test_id[*]",
		"m.test_at[2026-03-01 10:20:30.123456-utc]":       "m.test_at[*-utc]",
		"m.test_of[<Shape at 0x7f3a2c1d9e50>]":            "m.test_of[<Shape at *>]",
		"reads /var/tmp/run-ab/c.txt twice":               "reads * twice",
		"expires at 1772360430123":                        "expires at *",
		"m.test_sum[12-30-42]":                            "m.test_sum[12-30-42]",
		"m.test_day[2026-03-01]":                          "m.test_day[2026-03-01]",
	} {
		assert.Equal(t, want, Stable(name))
	}
}

func tests(words string) []Test {
	var list []Test
	for word := range strings.FieldsSeq(words) {
		test := Test{Name: strings.TrimPrefix(word, "!"), Status: record.CasePassed}
		if test.Name != word {
			test.Status = record.CaseFailed
		}
		list = append(list, test)
	}
	return list
}

func TestMatch(t *testing.T) {
	for why, c := range map[string]struct {
		known, found string
		want         map[int]int
	}{
		"an equal name comes first":       {"f[11111] !f[22222]", "f[22222] !f[11111]", map[int]int{0: 1, 1: 0}},
		"no change is invented":           {"!f[11111] f[22222]", "f[33333] !f[44444]", map[int]int{0: 1, 1: 0}},
		"a generated row can be fixed":    {"!f[11111] f[22222]", "f[33333] f[44444]", map[int]int{0: 1, 1: 0}},
		"a removed failure is left over":  {"!f[11111] f[22222]", "f[33333]", map[int]int{0: 1}},
		"row numbers shift":               {"f[0-a] p.TestG/1_a", "f[1-a] p.TestG/2_a", map[int]int{0: 0, 1: 1}},
		"a failure is not swapped":        {"!f[0-a]", "f[0-b]", map[int]int{}},
		"plain words do not move":         {"f[apple] p.TestG/a/b", "f[pear] p.TestG/a/c", map[int]int{}},
		"functions are not one another's": {"f[1] test_1", "g[1] test_2", map[int]int{}},
	} {
		assert.Equal(t, c.want, Match(tests(c.known), tests(c.found)), why)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("a (b) 123456 [/tmp/x.y] $")
	f.Add("123456")
	f.Fuzz(func(t *testing.T, name string) {
		if utf8.ValidString(name) {
			assert.Regexp(t, regexp.MustCompile("^"+Pattern(name)+"$"), name)
		}
	})
}
