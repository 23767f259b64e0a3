package testname

import (
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestStable(t *testing.T) {
	for name, want := range map[string]string{
		"m.test_id[0b9a6e0c-3f1d-4c5e-9a7b-5d2f8c1e4a60]": "m.test_id[*]",
		"m.test_at[2026-03-01 10:20:30.123456-utc]":       "m.test_at[*-utc]",
		"m.test_of[<Shape at 0x7f3a2c1d9e50>]":            "m.test_of[<Shape at *>]",
		"reads /var/tmp/run-ab/c.txt twice":               "reads * twice",
		"expires at 1772360430123":                        "expires at *",
		"p.TestIssue45678":                                "p.TestIssue45678",
		"m.test_sum[12-30-42]":                            "m.test_sum[12-30-42]",
		"m.test_day[2026-03-01]":                          "m.test_day[2026-03-01]",
	} {
		assert.Equal(t, want, Stable(name))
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
