package tomledit

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// extended maps a document to itself with "n" added to t.k.
var extended = map[string]string{
	"":                                 "\n[t]\nk = [\"n\"]\n",
	"[t]":                              "[t]\nk = [\"n\"]\n",
	"[ 't' ] # c\nj = 1 # d\n\n[u]\n":  "[ 't' ] # c\nj = 1 # d\nk = [\"n\"]\n\n[u]\n",
	"[t]\r\nj = 1\r\n":                 "[t]\r\nj = 1\r\nk = [\"n\"]\r\n",
	"[t]\nk = [] # ]\n":                "[t]\nk = [\"n\"] # ]\n",
	"[t]\n\"k\"=['a]',]\n":             "[t]\n\"k\"=['a]', \"n\",]\n",
	"[t]\nk = [\n  'a', # why\n]\n":    "[t]\nk = [\n  'a', # why\n  \"n\",\n]\n",
	"[t]\nk = [\n  'a' # why\n ,]\n":   "[t]\nk = [\n  'a', \"n\" # why\n ,]\n",
	"t.j = 1\n[u]\n":                   "t.j = 1\nt.k = [\"n\"]\n[u]\n",
	"t . k = ['a']":                    "t . k = ['a', \"n\"]",
	"t = {}":                           "t = {k = [\"n\"]}",
	"t = { j = 1 }":                    "t = { j = 1, k = [\"n\"] }",
	"t = { k = ['a'] }":                "t = { k = ['a', \"n\"] }",
	"[[t.rule]]\nk = ['a']\n":          "[[t.rule]]\nk = ['a']\n\n[t]\nk = [\"n\"]\n",
	"[u]\nk = ['a']\n# [t]\n":          "[u]\nk = ['a']\n# [t]\n\n[t]\nk = [\"n\"]\n",
	"s = '''\n[t]\nk = []\n'''\n[t]\n": "s = '''\n[t]\nk = []\n'''\n[t]\nk = [\"n\"]\n",
}

func TestExtendInEverySpelling(t *testing.T) {
	for before, after := range extended {
		doc, err := Parse(before)
		require.NoError(t, err)
		require.NoError(t, doc.Extend([]string{"t", "k"}, nil, []string{"n"}))
		assert.Equal(t, after, doc.String())
	}
}

func TestTablesOfArrays(t *testing.T) {
	doc, err := Parse("[[r]]\non = false # c\n[[r.s]]\n[r.e]\nA = 1\n\n# second\n[[r]]\n[[r.s]]\n[[r.s]]\n")
	require.NoError(t, err)
	require.NoError(t, doc.Set([]string{"r", "0", "on"}, "true"))
	require.NoError(t, doc.Set([]string{"r", "1", "s", "0", "k"}, "1"))
	want := "[[r]]\non = true # c\n[[r.s]]\n[r.e]\nA = 1\n\n# second\n[[r]]\n[[r.s]]\nk = 1\n[[r.s]]\n"
	assert.Equal(t, want, doc.String())
}

// FuzzExtend checks, with another parser, that an edit adds its item and changes nothing else.
func FuzzExtend(f *testing.F) {
	for text := range extended {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var typed struct{ T struct{ K []string } }
		var want, got map[string]any
		usable := toml.Unmarshal([]byte(text), &typed) == nil && toml.Unmarshal([]byte(text), &want) == nil
		doc, err := Parse(text)
		if !usable || err != nil || strings.Contains(text, "nan") || strings.ContainsAny(text, "TK") {
			return
		}
		require.NoError(t, doc.Extend([]string{"t", "k"}, nil, []string{"n"}))
		require.NoError(t, toml.Unmarshal([]byte(doc.String()), &got), doc.String())
		table, _ := want["t"].(map[string]any)
		if table == nil {
			table = map[string]any{}
		}
		items, _ := table["k"].([]any)
		table["k"] = append(items, "n")
		want["t"] = table
		require.Equal(t, want, got)
	})
}
