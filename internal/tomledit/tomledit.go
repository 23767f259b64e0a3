// Package tomledit adds to a TOML document and leaves every other byte as it was. A real parser
// says where each table and value lies.
//
// A path is keys, with an index in decimal after the key of an array. The caller parses the result:
// some additions have no spelling, such as a [[table]] for an array that was written inline.
package tomledit

import (
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
)

// A Document is the text of a TOML file.
type Document struct {
	text string
	layout
}

// Parse reads a document.
func Parse(text string) (*Document, error) {
	found, err := scan(text)
	return &Document{text: text, layout: found}, err
}

func (d *Document) String() string { return d.text }

// HasValue is false for a key that is absent, and for one that has [[tables]].
func (d *Document) HasValue(path []string) bool {
	_, exists := d.values[id(path)]
	return exists
}

// Set gives the key at path a value, which is in TOML already.
func (d *Document) Set(path []string, value string) error {
	if old, exists := d.values[id(path)]; exists {
		return d.replace(old.start, old.end, value)
	}
	depth := len(path) - 1
	for d.tables[id(path[:depth])] == nil {
		depth--
	}
	holder := d.tables[id(path[:depth])]
	line := strings.Join(path[depth:], ".") + " = " + value
	switch {
	case holder.inline && holder.empty:
		return d.replace(holder.end, holder.end, line)
	case holder.inline:
		return d.replace(holder.end, holder.end, ", "+line)
	case depth == len(path)-1 || d.dotted[id(path[:depth+1])]:
		return d.insertLines(holder.end, line+"\n")
	}
	table := strings.Join(path[:len(path)-1], ".")
	return d.Append("\n[" + table + "]\n" + path[len(path)-1] + " = " + value + "\n")
}

// Extend adds items to the array at path. If the document has none, it writes one that starts with implied.
func (d *Document) Extend(path, implied, items []string) error {
	if len(items) == 0 {
		return nil
	}
	array, exists := d.values[id(path)]
	if !exists {
		return d.Set(path, input.TOMLList(slices.Concat(implied, items)))
	}
	list := input.TOMLList(items)
	list = list[1 : len(list)-1]
	if array.lastItemEnd == 0 {
		return d.replace(array.start+1, array.start+1, list)
	}
	lineEnd := endOfLine(d.text, array.lastItemEnd)
	commaFollows := strings.HasPrefix(strings.TrimSpace(d.text[array.lastItemEnd:lineEnd]), ",")
	if commaFollows && lineEnd < array.end {
		return d.insertLines(lineEnd, "  "+list+",\n")
	}
	return d.replace(array.lastItemEnd, array.lastItemEnd, ", "+list)
}

// Append adds lines at the end.
func (d *Document) Append(lines string) error { return d.insertLines(len(d.text), lines) }

func (d *Document) insertLines(at int, lines string) error {
	if at > 0 && d.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return d.replace(at, at, d.endings(lines))
}

// endings gives new lines the document's own line endings.
func (d *Document) endings(lines string) string {
	if strings.Contains(d.text, "\r\n") {
		return strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return lines
}

func (d *Document) replace(start, end int, text string) error {
	edited, err := Parse(d.text[:start] + text + d.text[end:])
	if err != nil {
		return err
	}
	*d = *edited
	return nil
}
