package redact

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func maskSecret(text string, limit int) string {
	return strings.ReplaceAll(text[:min(limit, len(text))], "secret", "***")
}

func TestACopyMasksNestedTextAndLeavesTheOriginal(t *testing.T) {
	r := &document.Record{ID: "id", Steps: []*document.Record{{Command: &document.Command{Argv: []string{"secret"}}}}}
	masked := Copy(r, func(string, int) string { return "x" })
	want := &document.Record{ID: "id", Steps: []*document.Record{{Command: &document.Command{Argv: []string{"x"}}}}}
	assert.Equal(t, want, masked)
	assert.Equal(t, "secret", r.Steps[0].Command.Argv[0])
}

func TestEveryKindOfContainerIsMasked(t *testing.T) {
	type containers struct {
		Map    map[string]string
		Nested map[record.ID][]*record.Grant
		Array  [1]string
		Any    any
	}
	build := func(text string) containers {
		return containers{
			Map:    map[string]string{text + " key": text},
			Nested: map[record.ID][]*record.Grant{"secret": {{Name: text}}},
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
		r := &document.Record{FusedAfter: json.RawMessage(text)}
		assert.Equal(t, want, string(Copy(r, maskSecret).FusedAfter))
	}
}

func sequenceOf(n int, step *document.Record) *document.Record {
	return &document.Record{Probe: record.Sequence, Steps: slices.Repeat([]*document.Record{step}, n)}
}

func TestAnOrdinaryRecordIsNotCut(t *testing.T) {
	step := &document.Record{
		Runs:  []record.Run{{Output: record.Masked(strings.Repeat("\x00", 1<<20+100))}},
		Tests: &record.Tests{Cases: slices.Repeat([]record.Case{{Name: "a", Status: record.CaseFailed}}, 20_000)},
	}
	r := sequenceOf(3, step)
	assert.True(t, reflect.DeepEqual(r, Copy(r, maskSecret)))
}

func TestALongSequenceIsCutToFit(t *testing.T) {
	output := record.Masked("first" + strings.Repeat("\x00é", 350_000) + "last")
	name := record.Masked(strings.Repeat("\x01", 512))
	step := &document.Record{
		Runs: []record.Run{{Output: output}},
		Tests: &record.Tests{
			Counts: record.Counts{Failed: 2000},
			Cases:  slices.Repeat([]record.Case{{Name: name}}, 2000),
		},
	}
	fitted := Copy(sequenceOf(46, step), maskSecret)
	text, err := json.Marshal(fitted)
	require.NoError(t, err)
	assert.Less(t, len(text), document.MaxSize)

	last := fitted.Steps[45]
	assert.Regexp(t, `(?s)^first.*\n\[\.\.\. \d+ bytes cut \.\.\.\]\n.*last$`, last.Runs[0].Output)
	assert.True(t, utf8.ValidString(string(last.Runs[0].Output)))
	assert.True(t, last.Runs[0].OutputTruncated)
	assert.True(t, last.Tests.CasesTruncated)
	assert.Equal(t, 2000, last.Tests.Failed)
	assert.Equal(t, name, last.Tests.Cases[0].Name)
	assert.False(t, step.Runs[0].OutputTruncated, "the step's own record is as it was")
}
