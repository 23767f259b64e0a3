package toolchain

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"

	"fornax-acquire-exec/internal/record"
)

//go:embed hooks
var hookSources embed.FS

// A hook is code or settings of ours that a runner loads because a variable points at them. They run with
// the tests, in the sandbox, and are trusted no more than the tests are.
type hook struct {
	// setEnv sets the variables.
	setEnv func(*environment)
	// files returns the text of each file, by its path in the reports directory.
	files func(*environment) map[string]string
}

// source joins some files of the directory hooks.
func source(names ...string) string {
	var text []byte
	for _, name := range names {
		part, _ := fs.ReadFile(hookSources, "hooks/"+name) // it is part of the binary
		text = append(text, part...)
	}
	return string(text)
}

// hookSettings is what the hooks read from settings.json.
type hookSettings struct {
	Only       map[record.Runner][]string `json:"only"`
	OwnReports bool                       `json:"ownReports"`
	Seed       record.Seed                `json:"seed,omitempty"`
}

// WriteHooks writes the files that Instrument's variables point at, in c.Reports.
func WriteHooks(c Command) error {
	inv := Recognise(c.Argv)
	selected, err := inv.selectTests(c.Only)
	if err != nil {
		return err
	}
	if len(c.Only) > 0 || c.OwnReports || c.Seed != "" {
		settings, err := json.Marshal(hookSettings{Only: selected.byHook, OwnReports: c.OwnReports, Seed: c.Seed})
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(c.Reports, "settings.json"), string(settings)); err != nil {
			return err
		}
	}
	env := newEnvironment(c, selected)
	for _, h := range inv.hooks() {
		if h.files == nil {
			continue
		}
		for name, text := range h.files(env) {
			if err := writeFile(filepath.Join(c.Reports, name), text); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if filepath.Base(filepath.Dir(path)) == shimDir {
		mode = 0o700
	}
	return os.WriteFile(path, []byte(text), mode)
}
