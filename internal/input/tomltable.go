package input

import "github.com/BurntSushi/toml"

// TOMLTable decodes another program's file, whose keys are not ours to judge.
func TOMLTable(data []byte) (map[string]any, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	if err := furthest(string(text)).check(); err != nil {
		return nil, err
	}
	var table map[string]any
	_, err = toml.Decode(string(text), &table)
	return table, err
}
