package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// TOML decodes data into v. A key that v has no place for is an error if ours says that it is
// ours to judge. So is one in the wrong letter case, which the decoder alone would accept.
func TOML[T any](data []byte, v *T, ours func(toml.Key) bool) error {
	text, err := Text(data)
	if err != nil {
		return err
	}
	if err := furthest(string(text)).check(); err != nil {
		return err
	}
	meta, err := toml.Decode(string(text), v)
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}
	undecoded := map[string]bool{}
	for _, key := range meta.Undecoded() {
		undecoded[key.String()] = true
		if ours(key) {
			return unknownKey(string(text), key)
		}
	}
	for _, key := range meta.Keys() {
		last := key[len(key)-1]
		if last != strings.ToLower(last) && !undecoded[key.String()] && !isOwnName(meta, key) {
			return fmt.Errorf("%w: keys are lower case", unknownKey(string(text), key))
		}
	}
	return nil
}

// isOwnName reports whether the file itself chose a key, as it does for a table such as a sequence
// and for a variable in an env table.
func isOwnName(meta toml.MetaData, key toml.Key) bool {
	return len(key) > 1 && (meta.Type(key...) == "Hash" || key[len(key)-2] == "env")
}

func unknownKey(text string, key toml.Key) error {
	last := regexp.QuoteMeta(key[len(key)-1])
	mention := regexp.MustCompile(`(?m)^[ \t\[]*([\w-]+\.)*"?` + last + `"?[ \t]*[=\].]`)
	if at := mention.FindAllStringIndex(text, 2); len(at) == 1 {
		return fmt.Errorf("line %d: unknown key %s", 1+strings.Count(text[:at[0][0]], "\n"), key)
	}
	return fmt.Errorf("unknown key %s", key)
}

// OneOf fails if any of the values given for a key or flag is not among the choices.
func OneOf[T ~string](key string, choices []T, values ...T) error {
	for _, value := range values {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("%s: %q is not one of %q", key, value, choices)
		}
	}
	return nil
}

// TOMLList writes words as a TOML array, for config that we generate or suggest.
func TOMLList[T ~string](words []T) string {
	line, _ := toml.Marshal(map[string][]T{"k": append([]T{}, words...)}) // strings always encode
	return strings.TrimSpace(strings.TrimPrefix(string(line), "k = "))
}

// TOMLString is TOMLList for one string.
func TOMLString(word string) string {
	list := TOMLList([]string{word})
	return list[1 : len(list)-1]
}
