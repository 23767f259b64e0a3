// Package prunable splits a record into what is signed for good and the free text that can be dropped later.
package prunable

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// never is the class of what was asked for, by whom, and on which grant.
const never document.Prunable = ""

// storedApart stands in a text's place meanwhile. It is not empty, so that a field that was set stays set.
const storedApart = "..."

// Every string, Masked and json.RawMessage of a record is Output, unless one of these two lists its field.
// So a field that is added later can be pruned unless its author says otherwise.
var (
	nameFields = map[reflect.Type][]string{
		reflect.TypeFor[record.Case]():      {"Name", "Suite", "Place", "Selector", "RerunArgs"},
		reflect.TypeFor[record.Tests]():     {"Running"},
		reflect.TypeFor[document.Command](): {"Only", "ExecutedArgv"},
		reflect.TypeFor[document.Comparison](): {
			"Broken", "Fixed", "StillFailing", "Added", "Lost", "AllowedLost", "Flaky", "Weakened", "Redefined",
			"AllowedRewritten",
		},
		reflect.TypeFor[document.ChangedFiles](): {"Code", "Tests", "Harness", "Added", "Deleted", "Unchecked"},
		reflect.TypeFor[document.ChangeReview](): {"Conflicts"},
		reflect.TypeFor[document.Hunk]():         {"File", "By"},
		reflect.TypeFor[document.Bisection]():    {"Followed", "Author", "Subject"},
		reflect.TypeFor[document.Diagnosis]():    {"Test", "Place", "Polluters", "Reproduce"},
		reflect.TypeFor[document.Artifact]():     {"Path"},
		reflect.TypeFor[document.LeftArtifact](): {"Path"},
		reflect.TypeFor[document.Prepared]():     {"HostsReached", "HostsRefused"},
		reflect.TypeFor[document.Check]():        {"Name", "Workflow", "URL"},
		reflect.TypeFor[document.Requirement]():  {"Name"},
	}
	permanentFields = map[reflect.Type][]string{
		reflect.TypeFor[document.Record]():     {"Sequence"},
		reflect.TypeFor[record.Grant]():        {"Name", "Reason"},
		reflect.TypeFor[document.Invocation](): {"Argv", "Cwd", "Host", "User", "SudoUser"},
		reflect.TypeFor[document.Executor]():   {"Version", "Commit"},
		reflect.TypeFor[document.Config]():     {"Path"},
		reflect.TypeFor[document.Source]():     {"EvidenceID"},
		reflect.TypeFor[document.Command](): {
			"Argv", "Cwd", "Checkout", "JUnit", "Observe", "Carried", "Env", "AddedEnv", "DroppedEnv",
			"Artifacts", "ArtifactDir",
		},
		reflect.TypeFor[record.Program]():          {"Path"},
		reflect.TypeFor[document.PrepareStep]():    {"Argv", "Hosts"},
		reflect.TypeFor[document.Prepared]():       {"Argv"},
		reflect.TypeFor[document.PlannedService](): {"Name", "Argv", "Ready"},
		reflect.TypeFor[document.Service]():        {"Name"},
		reflect.TypeFor[record.Subject]():          {"Carried", "Branch", "Ignored"},
		reflect.TypeFor[record.Sandbox]():          {"Fallback"},
		reflect.TypeFor[document.Comparison]():     {"AllowLost", "AllowRewritten", "Carried"},
		reflect.TypeFor[document.WithTests]():      {"Globs"},
		reflect.TypeFor[document.CI](): {
			"Repository", "AnsweredAs", "APIURL", "Required", "RequiredBy", "Ignored",
		},
		reflect.TypeFor[document.Check]():         {"Reported", "Event"},
		reflect.TypeFor[document.Fornax]():        {"Claim", "Session", "Kind"},
		reflect.TypeFor[document.Evidence]():      {"SessionID"},
		reflect.TypeFor[document.ExitPayload]():   {"Command"},
		reflect.TypeFor[document.CIObservation](): {"Repo"},
	}
)

func classOf(owner reflect.Type, field string) document.Prunable {
	switch {
	case slices.Contains(permanentFields[owner], field):
		return never
	case slices.Contains(nameFields[owner], field):
		return document.Names
	}
	return document.Output
}

// A Pointer is a place in a record's JSON, as in RFC 6901: /runs/0/output.
type Pointer string

// Field is p as the manual names a field: runs.output.
func (p Pointer) Field() string {
	isIndex := func(token string) bool { return strings.Trim(token, "0123456789") == "" }
	return strings.Join(slices.DeleteFunc(strings.Split(string(p), "/"), isIndex), ".")
}

// A Text is the value of one field.
type Text struct {
	At    Pointer
	Value record.Masked
}

// Split returns a copy of r without its prunable text, and that text by class.
func Split(r *document.Record) (*document.Record, map[document.Prunable][]Text) {
	texts := map[document.Prunable][]Text{}
	rest := rewritten(r, func(text Text, class document.Prunable) record.Masked {
		if class == never {
			return text.Value
		}
		texts[class] = append(texts[class], text)
		return storedApart
	})
	return rest, texts
}

// Join is the reverse of Split. pruned lists the classes that texts lacks.
func Join(r *document.Record, texts map[Pointer]record.Masked, pruned []document.Prunable) *document.Record {
	whole := rewritten(r, func(text Text, class document.Prunable) record.Masked {
		if value, found := texts[text.At]; found {
			return value
		}
		if class != never && text.Value == storedApart {
			return document.PrunedText
		}
		return text.Value
	})
	for _, part := range whole.Parts() {
		part.Pruned = pruned
	}
	if slices.Contains(pruned, document.Output) {
		whole, _ = whole.WithoutOutput()
		whole.MarkOutputPruned()
	}
	return whole
}

// A rewriter gives a field its new value.
type rewriter func(Text, document.Prunable) record.Masked

// rewritten returns a copy of r in which each free text that is not empty has been through rewrite.
func rewritten(r *document.Record, rewrite rewriter) *document.Record {
	copied := *r
	rewrite.fields(reflect.ValueOf(&copied).Elem(), "")
	return &copied
}

func (rewrite rewriter) fields(v reflect.Value, at Pointer) {
	for i := range v.NumField() {
		if !v.Field(i).CanSet() || v.Field(i).IsZero() {
			continue
		}
		field := v.Type().Field(i)
		fieldAt := at
		if !field.Anonymous {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fieldAt += Pointer("/" + name)
		}
		rewrite.value(v.Field(i), fieldAt, classOf(v.Type(), field.Name))
	}
}

// value copies each pointer and slice before it changes what lies behind it.
func (rewrite rewriter) value(v reflect.Value, at Pointer, class document.Prunable) {
	if v.IsZero() {
		return
	}
	switch value := v.Addr().Interface().(type) {
	case *string, *record.Masked:
		v.SetString(string(rewrite(Text{at, record.Masked(v.String())}, class)))
		return
	case *json.RawMessage:
		*value = json.RawMessage(rewrite(Text{at, record.Masked(*value)}, class))
		if !json.Valid(*value) {
			*value = json.RawMessage("null")
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		v.Set(copied)
		rewrite.value(v.Elem(), at, class)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			rewrite.value(v.Index(i), at+Pointer("/"+strconv.Itoa(i)), class)
		}
	case reflect.Struct:
		rewrite.fields(v, at)
	}
}
