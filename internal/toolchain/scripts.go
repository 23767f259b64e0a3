package toolchain

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
)

const (
	// maxScripts bounds the files that are searched, and again those that they include.
	maxScripts = 64
	// maxFileSize bounds a script or a file of settings. A larger one is not read.
	maxFileSize = 1 << 20
)

// Scripts is what a wrapper's makefile or script tells about the hooks that suit it.
type Scripts struct {
	// Defaults names, in order, those of the hooks' variables to which the scripts give a default.
	Defaults []string `json:"defaults,omitempty"`
	// Gradle is set if the working directory has a Gradle build, or the scripts name Gradle.
	Gradle bool `json:"gradle,omitempty"`
	// Ginkgo is set if the working directory is in a Go module that requires Ginkgo.
	Ginkgo bool `json:"ginkgo,omitempty"`
	// NodeOptions is set if the scripts name NODE_OPTIONS, and so may replace it.
	NodeOptions bool `json:"node_options,omitempty"`
}

// ReadScripts searches a wrapper's words, the files that they name, its makefile and what that includes.
// files is the untrusted checkout from its top, and dir the working directory in it. What cannot be read says
// nothing, and for a command that is neither a wrapper nor go test nothing is read.
func ReadScripts(argv []string, files fs.FS, dir string) Scripts {
	inv := Recognise(argv)
	if inv.direct == &goRunner {
		return Scripts{Ginkgo: usesGinkgo(files, dir)}
	}
	if !inv.IsWrapper() {
		return Scripts{}
	}
	text := scriptText(inv, files, dir)
	exists := func(name string) bool {
		_, err := fs.Lstat(files, path.Join(dir, name))
		return err == nil
	}
	scripts := Scripts{Gradle: strings.Contains(text, "gradle") || slices.ContainsFunc(GradleBuildFiles, exists)}
	scripts.Ginkgo = usesGinkgo(files, dir)
	scripts.NodeOptions = strings.Contains(text, "NODE_OPTIONS")
	if program(inv.argv[inv.start:]) == "pnpm" { // since version 12 it is no JavaScript, so our hook is not in it
		scripts.NodeOptions = strings.Contains(text+joinFiles(files, dir, []string{"package.json"}), "NODE_OPTIONS")
	}

	// The hooks add the most variables when none is set and there is no network.
	env := newEnvironment(Command{Offline: true}, selection{})
	for _, h := range inv.hooks() {
		h.setEnv(env)
	}
	for _, name := range slices.Sorted(maps.Keys(env.added)) {
		if strings.Contains(text, name) && defaultOf(name, env.spaceSeparated[name]).MatchString(text) {
			scripts.Defaults = append(scripts.Defaults, name)
		}
	}
	return scripts
}

// defaultOf matches the ways in which make or a shell gives a variable a value that ours would displace or spoil.
func defaultOf(name string, spaceSeparated bool) *regexp.Regexp {
	ways := []string{
		`\b` + name + `[ \t]*\?=[ \t]*[^\s#]`,
		`\bifndef[ \t]+` + name + `\b`,
		`\$\{` + name + `:?[-=][^}]`,
	}
	if !spaceSeparated { // make joins the two values with a space
		ways = append(ways, `(?m:^)[^#\t\n]*\b`+name+`[ \t]*\+=`)
	}
	return regexp.MustCompile(strings.Join(ways, "|"))
}

var makeInclude = lazy.Regexp(`(?m)^[-s]?include[ \t]+(.*)$`)

// scriptText joins all that ReadScripts searches.
func scriptText(inv Invocation, files fs.FS, dir string) string {
	names := slices.Clone(inv.argv)
	if inv.IsMake() {
		for _, word := range slices.Concat([]string{"."}, inv.argv[1:]) { // any word may be that of -C
			for _, name := range Makefiles {
				names = append(names, path.Join(word, name))
			}
		}
	}
	text := strings.Join(inv.argv, " ") + "\n" + joinFiles(files, dir, names)
	var included []string
	for _, match := range makeInclude().FindAllStringSubmatch(text, maxScripts) {
		included = append(included, strings.Fields(match[1])...)
	}
	return text + joinFiles(files, dir, included)
}

// joinFiles joins the text of the first maxScripts names, which are relative to dir.
func joinFiles(files fs.FS, dir string, names []string) string {
	var text strings.Builder
	for _, name := range names[:min(len(names), maxScripts)] {
		if !path.IsAbs(name) {
			text.Write(readSmallFile(files, path.Join(dir, name)))
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// readSmallFile returns nil for all but a regular file within the limit. To open a FIFO would block.
func readSmallFile(files fs.FS, name string) []byte {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	file, err := files.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, err := input.Bytes(file, maxFileSize)
	if err != nil {
		return nil
	}
	return text
}
