package record

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func maskSecret(text string, limit int) string {
	return strings.ReplaceAll(text[:min(limit, len(text))], "secret", "***")
}

func TestEveryKindOfContainerIsMasked(t *testing.T) {
	type containers struct {
		Map    map[string]string
		Nested map[ID][]*Grant
		Array  [1]string
		Any    any
	}
	build := func(text string) containers {
		return containers{
			Map:    map[string]string{text + " key": text},
			Nested: map[ID][]*Grant{"secret": {{Name: text}}},
			Array:  [1]string{text},
			Any:    map[string]any{"list": []any{text, 1}},
		}
	}
	original := build("secret")
	c := copier{mask: maskSecret, share: 100}
	assert.Equal(t, build("***"), c.copyOf(reflect.ValueOf(original)).Interface())
	assert.Equal(t, build("secret"), original)
}

func TestJSONThatCouldNotBeReadBackIsDropped(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]string{
		`{"a":"secret"}`: `{"a":"***"}`,
		`[secret]`:       "null",
		`1,2`:            "null",
		nested(9000):     nested(9000),
		nested(9999):     "null",
	} {
		r := &Record{FusedAfter: json.RawMessage(text)}
		assert.Equal(t, want, string(r.Redacted(maskSecret).FusedAfter))
	}
}

func sequenceOf(n int, step *Record) *Record {
	return &Record{Probe: Sequence, Steps: slices.Repeat([]*Record{step}, n)}
}

func TestAnOrdinaryRecordIsNotCut(t *testing.T) {
	step := &Record{
		Runs:  []Run{{Output: Masked(strings.Repeat("\x00", 1<<20+100))}},
		Tests: &Tests{Cases: slices.Repeat([]Case{{Name: "a", Status: CaseFailed}}, 20_000)},
	}
	r := sequenceOf(3, step)
	assert.True(t, reflect.DeepEqual(r, r.Redacted(maskSecret)))
}

func TestALongSequenceIsCutToFit(t *testing.T) {
	output := Masked("first" + strings.Repeat("\x00é", 350_000) + "last")
	name := Masked(strings.Repeat("\x01", 512))
	step := &Record{
		Runs:  []Run{{Output: output}},
		Tests: &Tests{Counts: Counts{Failed: 2000}, Cases: slices.Repeat([]Case{{Name: name}}, 2000)},
	}
	fitted := sequenceOf(46, step).Redacted(maskSecret)
	text, err := json.Marshal(fitted)
	require.NoError(t, err)
	assert.Less(t, len(text), MaxSize)

	last := fitted.Steps[45]
	assert.Regexp(t, `(?s)^first.*\n\[\.\.\. \d+ bytes cut \.\.\.\]\n.*last$`, last.Runs[0].Output)
	assert.True(t, utf8.ValidString(string(last.Runs[0].Output)))
	assert.True(t, last.Runs[0].OutputTruncated)
	assert.True(t, last.Tests.CasesTruncated)
	assert.Equal(t, 2000, last.Tests.Failed)
	assert.Equal(t, name, last.Tests.Cases[0].Name)
	assert.False(t, step.Runs[0].OutputTruncated, "the step's own record is as it was")
}
