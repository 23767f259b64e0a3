package prepare

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// maxManifest is the most that is read of a file that decides about a step.
const maxManifest = 32 << 20

// A Tree is the files that a command will see, before any step has run. They are untrusted.
type Tree struct {
	Files fs.FS
	// Dir is the working directory in them.
	Dir string
}

// Needs reports whether a step's conditions hold.
func (t Tree) Needs(step grants.Step) bool {
	if slices.ContainsFunc(t.expand(step.Unless...), t.has) {
		return false
	}
	counts := func(name string) bool {
		return t.has(name) && (len(step.Mentions) == 0 || t.mayMention(name, step.Mentions...))
	}
	return len(step.When) == 0 || slices.ContainsFunc(t.expand(step.When...), counts)
}

// NamesPnpm reports whether a package.json at or above the working directory may ask for a version of pnpm.
func (t Tree) NamesPnpm() bool {
	return t.Needs(grants.Step{When: []string{grants.Upward + "package.json"}, Mentions: []string{`"pnpm@`, `"pnpm"`}})
}

// WarmInputs stands for what the warm steps' work depends on: their words, the files of their
// conditions, and the hash of the command's program, which is the toolchain.
func (t Tree) WarmInputs(steps []grants.Step, command []string, program record.Digest) record.Digest {
	inputs := []string{t.Dir, string(program)}
	for _, step := range steps {
		if !step.Warm || !t.Needs(step) {
			continue
		}
		inputs = append(inputs, step.ArgvFor(command)...)
		for _, name := range t.expand(step.When...) {
			text, _ := t.read(name) // one that cannot be read counts as empty
			inputs = append(inputs, string(record.Sum(text)))
		}
	}
	return digest(inputs)
}

// KeepSteps stands for what a rule's keep steps run. Their hosts may change.
func KeepSteps(steps []grants.Step) record.Digest {
	var words []string
	for _, step := range steps {
		if step.Keep {
			variables, _ := json.Marshal(step.Variables()) // strings always encode
			words = append(words, string(digest(step.Argv)), string(variables))
		}
	}
	return digest(words)
}

func digest(words []string) record.Digest {
	return record.Sum([]byte(strings.Join(words, "\x00")))
}

// rewritten are files that a download may write. As a link, one could lead into a cache.
var rewritten = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "Cargo.lock"}

// Steering names a file by which the tree could steer where a keep step writes. It is empty if there is none.
func (t Tree) Steering() string {
	for _, file := range rewritten {
		for _, name := range t.expand(grants.Upward + file) {
			if t.isLink(name) {
				return name
			}
		}
	}
	for _, name := range t.expand(grants.Upward + "Cargo.toml") {
		if t.has(name) && t.mayNameItsWorkspace(name) {
			return name
		}
	}
	return ""
}

// mayNameItsWorkspace reports whether a Cargo.toml may put its Cargo.lock in any directory, where
// nothing looks for a link. An escape could spell that key.
func (t Tree) mayNameItsWorkspace(name string) bool {
	content, err := t.read(name)
	return err != nil || regexp.MustCompile(`workspace["']?\s*=\s*["']|\\[uUx][[:xdigit:]]{2}`).Match(content)
}

// mayMention is true also of a file that cannot be read.
func (t Tree) mayMention(name string, texts ...string) bool {
	content, err := t.read(name)
	return err != nil || holdsAny(content, texts)
}

func holdsAny(content []byte, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) })
}

// expand turns the paths of a condition into names from the root.
func (t Tree) expand(paths ...string) []string {
	var names []string
	for _, path := range paths {
		path, upward := strings.CutPrefix(path, grants.Upward)
		dir := filepath.Clean(t.Dir)
		names = append(names, filepath.Join(dir, path))
		for upward && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
			names = append(names, filepath.Join(dir, path))
		}
	}
	return names
}

func (t Tree) has(name string) bool {
	_, err := fs.Lstat(t.Files, name)
	return err == nil
}

func (t Tree) isLink(name string) bool {
	info, err := fs.Lstat(t.Files, name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (t Tree) read(name string) ([]byte, error) {
	file, err := t.Files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return input.Bytes(file, maxManifest)
}
