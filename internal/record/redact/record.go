package redact

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// maxText bounds each free-text field, however much an untrusted source supplied.
const maxText = 128 << 10

// Copy returns a copy of r in which every plain string has been through mask. It goes by type,
// so that a field added later is masked unless its author says otherwise.
//
// If the copy would pass MaxSize, as that of a long sequence can, each output and each list of cases
// gets a smaller share until it fits.
func Copy(r *document.Record, mask func(text string, limit int) string) *document.Record {
	const smallestShare = 2 << 10
	for share := 4 << 20; ; share /= 2 {
		copied := r
		c := copier{mask: mask, share: share}
		c.replace(reflect.ValueOf(&copied).Elem())
		if c.size <= document.MaxSize || share <= smallestShare {
			return copied
		}
	}
}

// A copier makes one masked copy of a record.
type copier struct {
	mask  func(text string, limit int) string
	share int // the bytes that one output may have
	size  int // an estimate, on the high side, of the JSON of what has been copied
}

// replace sets v to a masked copy that shares no pointer, slice or map with the original.
func (c *copier) replace(v reflect.Value) {
	const nameAndPunctuation = 32
	if !v.CanSet() || v.IsZero() {
		return
	}
	c.size += nameAndPunctuation
	switch value := v.Addr().Interface().(type) {
	case *string:
		*value = strings.ToValidUTF8(c.mask(*value, maxText), "\uFFFD")
	case *record.Masked:
		*value = within(*value, c.share)
	case *json.RawMessage:
		*value = c.maskJSON(*value)
		c.size += jsonSize(string(*value))
		return
	case *record.Run:
		value.OutputTruncated = value.OutputTruncated || len(value.Output) > c.share
	case *record.Tests:
		if most := c.share / 32; len(value.Cases) > most {
			value.Cases = value.Cases[:most]
			value.CasesTruncated = true
		}
	}
	c.replaceParts(v)
}

func (c *copier) replaceParts(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		c.size += jsonSize(v.String())
	case reflect.Pointer:
		v.Set(c.copyOf(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(c.copyOf(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			c.replace(v.Index(i))
		}
	case reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(c.copyOf(key), c.copyOf(value))
		}
		v.Set(copied)
	case reflect.Struct:
		for i := range v.NumField() {
			c.replace(v.Field(i))
		}
	}
}

func (c *copier) copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	c.replace(copied)
	return copied
}

// maskJSON gives null for what could not be read back. The decoder limits the depth of a whole text, and
// this will lie inside a record, inside an export or an attestation.
func (c *copier) maskJSON(text json.RawMessage) json.RawMessage {
	const surroundingLevels = 16
	masked := c.mask(string(text), len(text))
	inPlace := strings.Repeat("[", surroundingLevels) + masked + strings.Repeat("]", surroundingLevels)
	if !json.Valid([]byte(masked)) || !json.Valid([]byte(inPlace)) {
		return json.RawMessage("null")
	}
	return json.RawMessage(masked)
}

// jsonSize is at least the length of text once it is escaped.
func jsonSize(text string) int {
	size := 0
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '\n' || c == '\t':
			size += 2
		case c < ' ' || c == 0x7f:
			size += len(`\u0000`)
		case c >= utf8.RuneSelf:
			size += 3
		default:
			size++
		}
	}
	return size
}

// within is m or, if that is longer than n bytes, its start and its end.
func within(m record.Masked, n int) record.Masked {
	if len(m) <= n {
		return m
	}
	head := m.Start(n / 4)
	tail := m[len(m.Start(len(m)-n*3/4)):]
	cut := len(m) - len(head) - len(tail)
	return record.Masked(fmt.Sprintf("%s\n[... %d bytes cut ...]\n%s", head, cut, tail))
}
