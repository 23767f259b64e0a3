package record

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Prunable is a class of free text that the ledger stores apart from the signed record, so that it
// can be dropped.
type Prunable string

// The classes.
const (
	// Output is what a run, a step or a CI job printed, and all that may quote it.
	Output Prunable = "output"
	// Names are those of tests, checks and hosts. A run chooses them too, but they outlast its output.
	Names Prunable = "names"

	// never is the class of what was asked for, by whom, and on which grant.
	never Prunable = ""
)

// What stands in a text's place while it is stored apart, and once it has been dropped. Neither is
// empty, so that a list keeps its length and a field that was set stays set.
const (
	storedApart = "..."
	prunedText  = "[pruned]"
)

// Every string, Masked and json.RawMessage of a record is Output, unless one of these two lists its field.
// So a field that is added later can be pruned unless its author says otherwise.
var (
	nameFields = map[reflect.Type][]string{
		reflect.TypeFor[Case]():    {"Name", "Suite", "Place", "Selector", "RerunArgs"},
		reflect.TypeFor[Tests]():   {"Running"},
		reflect.TypeFor[Command](): {"Only", "ExecutedArgv"},
		reflect.TypeFor[Comparison](): {
			"Broken", "Fixed", "StillFailing", "Added", "Lost", "AllowedLost", "Flaky", "Weakened", "Redefined",
			"AllowedRewritten",
		},
		reflect.TypeFor[ChangedFiles](): {"Code", "Tests", "Harness", "Added", "Deleted", "Unchecked"},
		reflect.TypeFor[ChangeReview](): {"Conflicts"},
		reflect.TypeFor[Hunk]():         {"File", "By"},
		reflect.TypeFor[Bisection]():    {"Followed", "Author", "Subject"},
		reflect.TypeFor[Prepared]():     {"HostsReached", "HostsRefused"},
		reflect.TypeFor[Check]():        {"Name", "Workflow", "URL"},
		reflect.TypeFor[Requirement]():  {"Name"},
	}
	permanentFields = map[reflect.Type][]string{
		reflect.TypeFor[Record]():     {"Sequence"},
		reflect.TypeFor[Grant]():      {"Name", "Reason"},
		reflect.TypeFor[Invocation](): {"Argv", "Cwd", "Host", "User", "SudoUser"},
		reflect.TypeFor[Executor]():   {"Version", "Commit"},
		reflect.TypeFor[Config]():     {"Path"},
		reflect.TypeFor[Source]():     {"EvidenceID"},
		reflect.TypeFor[Command](): {
			"Argv", "Cwd", "Checkout", "JUnit", "Observe", "Carried", "Env", "AddedEnv", "DroppedEnv",
		},
		reflect.TypeFor[Program]():       {"Path"},
		reflect.TypeFor[PrepareStep]():   {"Argv", "Hosts"},
		reflect.TypeFor[Prepared]():      {"Argv"},
		reflect.TypeFor[Subject]():       {"Carried", "Branch", "Ignored"},
		reflect.TypeFor[Sandbox]():       {"Fallback"},
		reflect.TypeFor[Comparison]():    {"AllowLost", "AllowRewritten", "Carried"},
		reflect.TypeFor[WithTests]():     {"Globs"},
		reflect.TypeFor[CI]():            {"Repository", "AnsweredAs", "APIURL", "Required", "RequiredBy", "Ignored"},
		reflect.TypeFor[Check]():         {"Reported", "Event"},
		reflect.TypeFor[Fornax]():        {"Claim", "Session", "Kind"},
		reflect.TypeFor[Evidence]():      {"SessionID"},
		reflect.TypeFor[ExitPayload]():   {"Command"},
		reflect.TypeFor[CIObservation](): {"Repo"},
	}
)

func classOf(owner reflect.Type, field string) Prunable {
	switch {
	case slices.Contains(permanentFields[owner], field):
		return never
	case slices.Contains(nameFields[owner], field):
		return Names
	}
	return Output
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
	Value Masked
}

// Split returns a copy of r without its prunable text, and that text by class.
func (r *Record) Split() (*Record, map[Prunable][]Text) {
	texts := map[Prunable][]Text{}
	rest := r.rewritten(func(text Text, class Prunable) Masked {
		if class == never {
			return text.Value
		}
		texts[class] = append(texts[class], text)
		return storedApart
	})
	return rest, texts
}

// Join is the reverse of Split. pruned lists the classes that texts lacks.
func (r *Record) Join(texts map[Pointer]Masked, pruned []Prunable) *Record {
	whole := r.rewritten(func(text Text, class Prunable) Masked {
		if value, found := texts[text.At]; found {
			return value
		}
		if class != never && text.Value == storedApart {
			return prunedText
		}
		return text.Value
	})
	for _, part := range whole.Parts() {
		part.Pruned = pruned
	}
	if slices.Contains(pruned, Output) {
		whole, _ = whole.WithoutOutput()
		whole.MarkOutputPruned()
	}
	return whole
}

// A rewriter gives a field its new value.
type rewriter func(Text, Prunable) Masked

// rewritten returns a copy of r in which each free text that is not empty has been through rewrite.
func (r *Record) rewritten(rewrite rewriter) *Record {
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
func (rewrite rewriter) value(v reflect.Value, at Pointer, class Prunable) {
	if v.IsZero() {
		return
	}
	switch value := v.Addr().Interface().(type) {
	case *string, *Masked:
		v.SetString(string(rewrite(Text{at, Masked(v.String())}, class)))
		return
	case *json.RawMessage:
		*value = json.RawMessage(rewrite(Text{at, Masked(*value)}, class))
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
