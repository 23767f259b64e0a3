package input

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
)

func nested(opening, inside, closing string, n int) string {
	return strings.Repeat(opening, n) + inside + strings.Repeat(closing, n)
}

func decode(text string) error {
	return TOML([]byte(text), &map[string]any{}, func(toml.Key) bool { return false })
}

func TestNestingIsLimitedInEverySpelling(t *testing.T) {
	for name, document := range map[string]func(depth int) string{
		"arrays":        func(n int) string { return "a = " + nested("[", "1", "]", n) },
		"inline tables": func(n int) string { return "a = " + nested("{a = ", "1", "}", n) },
		"a dotted key":  func(n int) string { return nested(`"a".`, "a = 1", "", n) },
		"a header":      func(n int) string { return "[" + nested("a.", "a", "", n-1) + "]" },
		"all together": func(n int) string {
			key := nested("a.", "a = ", "", 10)
			return "[" + nested("a.", "a", "", 9) + "]\n" + key + nested("[\n", "1.5", "]", n-20)
		},
	} {
		assert.NoError(t, decode(document(maxDepth)), name)
		for _, depth := range []int{maxDepth + 1, 40, 100_000} {
			assert.ErrorContains(t, decode(document(depth)), "deeper than the limit of 32", name)
		}
	}
}

func TestAKeysLengthIsLimitedInEverySpelling(t *testing.T) {
	key := func(n int) string { return strings.Repeat("k", n) }
	for name, document := range map[string]func(length int) string{
		"a bare key":   func(n int) string { return key(n) + " = 1" },
		"a quoted key": func(n int) string { return "'" + key(n-2) + "' = 1" },
		"a header":     func(n int) string { return "[[" + key(n) + "]] # a comment" },
		"all together": func(n int) string {
			return "[" + key(300) + "]\n" + key(300) + ".a = [{b = 1, " + key(n-601) + " = 1}]"
		},
	} {
		assert.NoError(t, decode(document(maxKeyBytes)), name)
		assert.ErrorContains(t, decode(document(maxKeyBytes+1)), "longer than the limit of 1 KiB", name)
	}
	long := key(maxKeyBytes - 1)
	assert.NoError(t, decode(long+"a = '"+long+"'\n"+long+"b = [\n'"+long+"']\n["+long+"c]\n["+long+"d]"))
}

func TestTextAndSiblingsAreNotNesting(t *testing.T) {
	brackets := strings.Repeat("[{a.", 50)
	for _, text := range []string{
		`a = "\"` + brackets + `"`,
		`a = '\'` + "\nb = '" + brackets + "'",
		`a = """x"` + "\n" + brackets + `""""`,
		"a = '''\n" + brackets + "'''''",
		"# " + brackets,
		"a = [" + strings.Repeat("1.5, [2.5], {b.c = 1}, ", 50) + "]",
		strings.Repeat("[[a.b]]\nc.d = 1\n", 50),
	} {
		assert.NoError(t, decode(text), text)
	}
}

// decodedDepth counts as furthest does. A later header does not show which of its keys are arrays of
// tables, so those count once.
func decodedDepth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case []map[string]any:
		for _, table := range value {
			deepest = max(deepest, decodedDepth(table))
		}
		return deepest
	case map[string]any:
		for _, inner := range value {
			deepest = max(deepest, decodedDepth(inner))
		}
	case []any:
		for _, inner := range value {
			deepest = max(deepest, decodedDepth(inner))
		}
	default:
		return 0
	}
	return deepest + 1
}

func FuzzTOMLDepth(f *testing.F) {
	f.Add("[a.'b]']\nc.d = [{e.f = [1.5, \"\\\"[\"]}, 2] # [\n[[g]]\nh = '''\n['''")
	f.Add("a = \"\"\"\\\n\"\"\"\"\r\nb = {c = {}, d.e = 1979-05-27T07:32:00.5Z}")
	f.Fuzz(func(t *testing.T, text string) {
		counted := furthest(text)
		if counted.check() != nil {
			return
		}
		var document map[string]any
		meta, err := toml.Decode(text, &document)
		if err != nil {
			return
		}
		assert.GreaterOrEqual(t, counted.depth, decodedDepth(document)-1)
		for _, key := range meta.Keys() {
			assert.GreaterOrEqual(t, counted.keyBytes, len(strings.Join(key, "")))
		}
	})
}
