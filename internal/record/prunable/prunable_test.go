package prunable

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// fillText puts text in every free-text field that v can have.
func fillText(t *testing.T, v reflect.Value, text string) {
	switch value := v.Addr().Interface().(type) {
	case *string, *record.Masked:
		v.SetString(text)
		return
	case *json.RawMessage:
		*value = json.RawMessage(`["` + text + `"]`)
		return
	case *[]*document.Record:
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillText(t, v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillText(t, v.Index(0), text)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fillText(t, v.Field(i), text)
			}
		}
	case reflect.Map, reflect.Interface, reflect.Array:
		t.Errorf("Split does not look into %s", v.Type())
	}
}

func fullRecord(t *testing.T) *document.Record {
	r, step := &document.Record{}, &document.Record{}
	fillText(t, reflect.ValueOf(r).Elem(), "text")
	fillText(t, reflect.ValueOf(step).Elem(), "a step's text")
	r.Pruned, step.Pruned = nil, nil
	r.Steps = []*document.Record{step, step}
	return r
}

func byPointer(texts ...[]Text) map[Pointer]record.Masked {
	all := map[Pointer]record.Masked{}
	for _, text := range slices.Concat(texts...) {
		all[text.At] = text.Value
	}
	return all
}

func TestASplitRecordJoinsWholeAfterItWasStored(t *testing.T) {
	r := fullRecord(t)
	rest, texts := Split(r)
	assert.Equal(t, fullRecord(t), r, "the original was changed")
	stored, err := json.Marshal(rest)
	require.NoError(t, err)
	var read document.Record
	require.NoError(t, json.Unmarshal(stored, &read))
	assert.Equal(t, r, Join(&read, byPointer(texts[document.Output], texts[document.Names]), nil))
}

func TestWhatARunCanPrintIsPrunable(t *testing.T) {
	_, texts := Split(fullRecord(t))
	for class, fields := range map[document.Prunable][]string{
		document.Output: {
			"message", "hint", "runs.output", "runs.writes.paths", "prepared.output", "prepared.not_kept",
			"tests.cases.excerpt", "tests.cases.message", "comparison.at_base.output", "comparison.at_base.message",
			"comparison.inconclusive", "comparison.with_tests.result.output", "bisect.tried.why",
			"ci.checks.failure.log", "ci.checks.failure.annotations.message", "evidence.payload.description",
			"fused_after", "steps.tests.cases.excerpt", "comparison.with_base_tests.output",
			"comparison.with_base_tests.message", "comparison.old_failures.excerpt", "comparison.old_failures.message",
			"review.hunks.tried", "tests.cases.skip_reason", "tests.skip_reasons.reason",
		},
		document.Names: {
			"tests.cases.name", "tests.cases.suite", "tests.cases.selector", "tests.cases.rerun_args", "tests.running",
			"command.only", "command.executed_argv", "comparison.broken", "bisect.followed", "prepared.hosts_refused",
			"ci.checks.name", "steps.tests.cases.name", "comparison.weakened", "comparison.old_failures.name",
			"comparison.files.harness", "review.conflicts", "review.hunks.file", "review.hunks.by",
		},
	} {
		var found []string
		for _, text := range texts[class] {
			found = append(found, text.At.Field())
		}
		assert.Subset(t, found, fields, class)
	}
}

func TestEachListedFieldExists(t *testing.T) {
	for _, list := range []map[reflect.Type][]string{nameFields, permanentFields} {
		for owner, names := range list {
			for _, name := range names {
				_, found := owner.FieldByName(name)
				assert.True(t, found, "%s.%s", owner, name)
			}
		}
	}
}

func TestAPrunedRecordClaimsNoMoreThanItDid(t *testing.T) {
	r := fullRecord(t)
	r.Command.Argv = []string{"go", "test", storedApart}
	rest, _ := Split(r)
	pruned := Join(rest, nil, []document.Prunable{document.Output, document.Names})
	assert.True(t, pruned.Narrowed())
	assert.Equal(t, document.PrunedText, pruned.Comparison.Inconclusive)
	assert.Equal(t, r.Command.Argv, pruned.Command.Argv)
	assert.Equal(t, []document.Prunable{document.Output, document.Names}, pruned.Steps[1].Pruned)
	assert.Empty(t, pruned.Runs[0].Output)
	assert.True(t, pruned.Runs[0].OutputPruned)
}
