package roles

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/internal/input"
)

// joinJSON joins objects whose judge is under the given keys. It keeps the order inside each value, which has a
// meaning in a package's exports.
func joinJSON(keys ...string) func(code, judge []byte) ([]byte, error) {
	return func(code, judge []byte) ([]byte, error) {
		joined, err := jsonObject(code)
		if err != nil {
			return nil, err
		}
		from, err := jsonObject(judge)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			delete(joined, key)
			if value, found := from[key]; found {
				joined[key] = value
			}
		}
		// Indenting would take memory in the square of the depth.
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(joined)
		return text.Bytes(), err
	}
}

func jsonObject(data []byte) (map[string]json.RawMessage, error) {
	object := map[string]json.RawMessage{}
	if data == nil {
		return object, nil
	}
	text, err := input.Text(data)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errSyntax
	}
	err = json.Unmarshal(text, &object)
	return object, err
}

// joinTOML joins tables whose judge is under the given dotted keys. A * is each table of an array or of a table.
func joinTOML(keys ...string) func(code, judge []byte) ([]byte, error) {
	return func(code, judge []byte) ([]byte, error) {
		joined, err := input.TOMLTable(code)
		if err != nil {
			return nil, err
		}
		from, err := input.TOMLTable(judge)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			joined = replaceKey(joined, from, strings.Split(key, "."))
		}
		var text bytes.Buffer
		encoder := toml.NewEncoder(&text)
		encoder.Indent = ""
		err = encoder.Encode(joined)
		return text.Bytes(), err
	}
}

// replaceKey gives a key of one table the value that it has in another, or none. It leaves no table empty.
func replaceKey(table, from map[string]any, key []string) map[string]any {
	if table == nil {
		table = map[string]any{}
	}
	first := key[0]
	if len(key) == 1 {
		delete(table, first)
		if value, found := from[first]; found {
			table[first] = value
		}
		return table
	}
	if key[1] == "*" {
		others := tablesByName(from[first])
		for name, inner := range tablesByName(table[first]) {
			replaceKey(inner, others[name], key[2:])
		}
		return table
	}
	inner, _ := table[first].(map[string]any)
	innerFrom, _ := from[first].(map[string]any)
	inner = replaceKey(inner, innerFrom, key[1:])
	delete(table, first)
	if len(inner) > 0 {
		table[first] = inner
	}
	return table
}

// tablesByName returns the tables in a table, or those in an array by their key "name".
func tablesByName(value any) map[string]map[string]any {
	tables := map[string]map[string]any{}
	add := func(table map[string]any) {
		name, _ := table["name"].(string)
		tables[name] = table
	}
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			tables[name], _ = inner.(map[string]any)
		}
	case []map[string]any:
		for _, table := range value {
			add(table)
		}
	case []any:
		for _, inner := range value {
			table, _ := inner.(map[string]any)
			add(table)
		}
	}
	return tables
}
