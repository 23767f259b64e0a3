package toolchain

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

// The limits of a glob.
const (
	maxGlob = 1024
	// maxSpellings bounds the patterns that a glob's braces stand for.
	maxSpellings = 10_000
)

// A Glob matches files from the top of a directory tree, and never outside it.
type Glob string

// ParseGlob reads a flag's pattern, as typed in the working directory.
func ParseGlob(flag, typed string, place fspath.Place) (Glob, error) {
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	glob := filepath.Join(literal.Replace(place.Relative()), typed)
	if filepath.IsAbs(typed) {
		glob, _ = filepath.Rel(place.Checkout, fspath.Real(typed))
	}
	if isCostly(typed) || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
		return "", record.Because(record.BadReportPath,
			"%s %q is not a valid pattern inside the checkout", flag, typed).
			Try("give it relative to the working directory, such as 'target/surefire-reports/*.xml'")
	}
	return Glob(glob), nil
}

// isCostly looks at what multiplies the work of matching: each pair of braces, and each **.
func isCostly(glob string) bool {
	if len(glob) > maxGlob || strings.Count(glob, "{") > 4 || strings.Count(glob, "**") > 2 {
		return true
	}
	spellings := int64(1)
	for _, choices := range strings.Split(glob, "{")[1:] {
		spellings *= int64(strings.Count(choices, ",") + 1)
	}
	return spellings > maxSpellings
}
