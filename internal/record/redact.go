package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"strings"
)

// maxText bounds each free-text field, however much an untrusted source supplied.
const maxText = 128 << 10

// Redacted returns a copy of r in which every plain string has been through mask. It goes by type,
// so that a field added later is masked unless its author says otherwise.
func (r *Record) Redacted(mask func(text string, limit int) string) *Record {
	masked := r
	redact(reflect.ValueOf(&masked).Elem(), mask)
	return masked
}

// redact replaces v with a masked copy. It shares no pointer or slice with the original.
func redact(v reflect.Value, mask func(string, int) string) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(strings.ToValidUTF8(mask(v.String(), maxText), "\uFFFD"))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		masked := json.RawMessage(mask(string(v.Bytes()), v.Len()))
		if !json.Valid(masked) {
			masked = json.RawMessage("null")
		}
		v.SetBytes(masked)
	case v.Kind() == reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		redact(clone.Elem(), mask)
		v.Set(clone)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			redact(v.Index(i), mask)
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			redact(v.Field(i), mask)
		}
	}
}

// Sum returns the Digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}
