package roles

import (
	"path"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

var (
	rustTest = lazy.Regexp(`# ?\[ ?(?:cfg ?\( ?(?:all ?\((?:[^()]*(?:\([^()]*\))?, ?)* ?)?test ?[,)]|` +
		`(?:\w+::)*(?:test|rstest|test_case|quickcheck|bench|wasm_bindgen_test) ?[\](])`)
	rustBlock  = lazy.Regexp(`(?:^|[\])] ?|pub |unsafe )(?:mod|impl)\b`)
	rustSyntax = syntax{
		literalLength: rustLiteral,
		enders:        ";}",
		isJudge:       rustTest().MatchString,
		isBlock:       rustBlock().MatchString,
		name:          lazy.Regexp(`\b(?:mod|fn|impl|use|macro_rules)\b[^(=]*`),
	}

	rustChar      = lazy.Regexp(`^'(?:[^'\\\n]|\\.[^'\n]{0,9})'`)
	rustModule    = lazy.Regexp(`\bmod (\w+);`)
	rustWholeFile = lazy.Regexp(`(?m)^#!\[cfg\(test\)\]`)
)

// rustLiteral measures a comment, a string or a character.
func rustLiteral(text string) (length int, isComment bool) {
	switch {
	case strings.HasPrefix(text, "//"):
		return strings.IndexByte(text, '\n'), true
	case strings.HasPrefix(text, "/*"):
		return blockCommentLength(text), true
	case text[0] == '\'':
		return len(rustChar().FindString(text[:min(len(text), 16)])), false
	case text[0] == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return i + 1, false
			}
		}
		return len(text), false
	case text[0] == 'r':
		body := strings.TrimLeft(text[1:], "#")
		if !strings.HasPrefix(body, `"`) {
			return 0, false
		}
		hashes := text[1 : len(text)-len(body)]
		_, after, _ := strings.Cut(body[1:], `"`+hashes)
		return len(text) - len(after), false
	}
	return 0, false
}

// blockCommentLength measures a comment, in which others may nest.
func blockCommentLength(text string) int {
	depth := 0
	for i := 0; i < len(text); {
		switch {
		case strings.HasPrefix(text[i:], "/*"):
			depth++
			i += 2
		case strings.HasPrefix(text[i:], "*/"):
			depth--
			i += 2
		default:
			i++
		}
		if depth == 0 {
			return i
		}
	}
	return len(text)
}

// isInTestModule reports whether a Rust file is compiled only for tests, as one behind #[cfg(test)] mod tests; is.
func (s *sorter) isInTestModule(name string) bool {
	module, isRust := strings.CutSuffix(name, ".rs")
	if !isRust {
		return false
	}
	t := s.firstTreeWith(name)
	if rustWholeFile().MatchString(t.text(name)) {
		return true
	}
	for dir := range parents(name) {
		for _, parent := range []string{dir + ".rs", dir + "/mod.rs", dir + "/lib.rs", dir + "/main.rs"} {
			if s.testModulesOf(treeFile{t, path.Clean(parent)})[path.Base(module)] {
				return true
			}
		}
		module = dir
	}
	return false
}

func (s *sorter) testModulesOf(file treeFile) map[string]bool {
	if modules, known := s.testModules[file]; known {
		return modules
	}
	modules := map[string]bool{}
	// A file that cannot be cut is sorted as a test if it changed, so what was found before the error will do.
	o, _ := rustSyntax.cut(wholeLines([]byte(file.tree.text(file.name))))
	for _, p := range o.pieces {
		if match := rustModule().FindStringSubmatch(p.name); match != nil {
			modules[match[1]] = true
		}
	}
	s.testModules[file] = modules
	return modules
}
