// Package repofile reads a checkout's .fornax-exec.toml. The file is untrusted: it gives the shape
// of what to run, never the permission.
package repofile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// Name is the file's name in the working directory.
const Name = ".fornax-exec.toml"

const (
	maxFile    = 256 << 10
	maxEntries = 100 // in any one list
)

// Words is an argv array.
type Words []string

// UnmarshalTOML implements toml.Unmarshaler, to say what to do about a string.
func (w *Words) UnmarshalTOML(value any) error {
	if text, ok := value.(string); ok {
		return fmt.Errorf(`%q is a string, which is never split or given to a shell: write each command as `+
			`an array, so "a -q && b" becomes two entries, ["a", "-q"], ["b"]`, text)
	}
	notWords := errors.New("a command must be an array of strings")
	items, ok := value.([]any)
	if !ok {
		return notWords
	}
	for _, item := range items {
		word, ok := item.(string)
		if !ok {
			return notWords
		}
		*w = append(*w, word)
	}
	return grants.CheckArgv(*w)
}

// A Sequence is a named list of our own verbs.
type Sequence struct {
	Steps []Words `toml:"steps"`
	Pure  bool    `toml:"pure"`
}

// A File is a checkout's suggestions of what to run.
type File struct {
	// Prepare is run before each of the commands, and before each step that reruns one.
	Prepare     []Words             `toml:"prepare"`
	Commands    []Words             `toml:"commands"`
	Suggestions []string            `toml:"suggestions"`
	Sequences   map[string]Sequence `toml:"sequences"`
}

// Invalid is the refusal for a fault in the file.
func Invalid(place fspath.Place, err error) record.Result {
	return record.Because(record.RepoFileInvalid, "%s: %v", filepath.Join(place.Dir, Name), err)
}

// Load reads the file in the working directory. A symlink cannot lead it out of the checkout.
func Load(place fspath.Place) (*File, error) {
	data, err := input.File(input.Inside(place.Checkout), filepath.Join(place.Relative(), Name), maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Invalid(place, errors.New("no such file")).
			Try("give the command yourself with `rerun -- ARGV...`, or write the file")
	}
	if err != nil {
		return nil, Invalid(place, err)
	}
	file, err := Parse(data)
	if err != nil {
		return nil, Invalid(place, err)
	}
	return file, nil
}

// Parse checks the file's shape. What a step's words mean is for the command line to judge.
func Parse(data []byte) (*File, error) {
	var f File
	if err := input.TOML(data, &f, func(toml.Key) bool { return true }); err != nil {
		return nil, err
	}
	if len(f.Sequences) > maxEntries {
		return nil, fmt.Errorf("sequences: more than the limit of %d", maxEntries)
	}
	faults := []error{
		length("prepare", f.Prepare),
		length("commands", f.Commands),
		length("suggestions", f.Suggestions),
	}
	for _, name := range f.Names() {
		steps := append([]Words{}, f.Sequences[name].Steps...) // absent steps count as empty
		faults = append(faults, length("sequences."+name+".steps", steps))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return &f, nil
}

// Names lists the sequences in order.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.Sequences)) }

// Lists reports whether argv is one of the file's commands or prepare commands, or the command of one of its steps.
func (f *File) Lists(argv []string) bool {
	for _, sequence := range f.Sequences {
		for _, step := range sequence.Steps {
			if at := slices.Index(step, "--"); at >= 0 && slices.Equal(step[at+1:], argv) {
				return true
			}
		}
	}
	same := func(command Words) bool { return slices.Equal(command, argv) }
	return slices.ContainsFunc(f.Commands, same) || slices.ContainsFunc(f.Prepare, same)
}

// length accepts a list that is absent, but not one that is empty.
func length[T any](key string, list []T) error {
	switch {
	case list != nil && len(list) == 0:
		return fmt.Errorf("%s: the list is empty", key)
	case len(list) > maxEntries:
		return fmt.Errorf("%s: more than the limit of %d entries", key, maxEntries)
	}
	return nil
}
