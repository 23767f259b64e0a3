package hunks

import (
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// maxNameSize bounds the name of a function, which is part of every name within it.
const maxNameSize = 200

// A name is an identifier with its scope: a function, a file or, with neither, the whole change.
type name struct{ file, function, text string }

type names map[name]bool

// keywords are the words, of any language, that are never the name of something declared.
var keywords = []string{
	"if", "else", "elif", "for", "foreach", "while", "switch", "case", "default", "catch", "try", "return",
	"throw", "new", "await", "async", "import", "from", "as", "package", "use", "using", "require", "export",
	"const", "let", "var", "val", "mut", "pub", "func", "function", "def", "fn", "fun", "class", "type",
	"struct", "interface", "enum", "trait", "self", "this", "static", "public", "private", "final", "with",
	"match", "go", "defer", "_",
}

// declarers are the words that come before a name which is being declared.
var declarers = []string{
	"class", "module", "type", "struct", "interface", "enum", "trait", "const", "let", "var", "val", "def",
	"function", "as",
}

func (t token) isName() bool { return t.kind == word && !t.is(keywords...) }

// classify finds whether a line imports, whether it begins a function, and which function it is in.
func (l *line) classify() {
	for _, outer := range []*line{l.parent, l.opener} {
		if outer != nil {
			l.imports = l.imports || outer.imports
			l.function = outer.function
		}
	}
	declares := len(l.tokens) > 1 && (l.tokens[1].kind != symbol || l.tokens[1].is("(", "{", ".", "..", "*"))
	isRequire := func(t token) bool { return t.is("require") }
	requires := l.first().is("const", "var", "let") && slices.ContainsFunc(l.tokens, isRequire) &&
		len(l.tokens) > 4 && l.tokens[len(l.tokens)-4].is("require", "(")
	if requires || (declares && !l.continues && l.first().is("import", "from", "use", "package")) {
		l.imports = true
	}
	if l.function == nil && !l.imports {
		l.defines = functionName(l.tokens)
		l.defines = l.defines[:min(len(l.defines), maxNameSize)]
		if l.defines != "" {
			l.function = l
		}
	}
}

// functionName returns the name of the function that these tokens begin to define, if they do.
func functionName(tokens []token) string {
	keyword := slices.IndexFunc(tokens, func(t token) bool { return t.is("func", "function", "def", "fn", "fun") })
	opensBody := tokens[len(tokens)-1].is("{")
	if tokens[0].is("if", "for", "while", "switch", "}", "type") || (keyword < 0 && !opensBody) {
		return ""
	}
	depth := 0
	for i, t := range tokens[:len(tokens)-1] {
		depth += t.nesting()
		next := tokens[i+1]
		assigned := next.is("=", ":") && (keyword > i || tokens[max(0, len(tokens)-2)].is("=>"))
		switch {
		case t.is("def") && next.isName():
			return next.text
		case depth == 0 && t.isName() && (assigned || next.is("(") || (keyword == i-1 && next.is("[", "<"))):
			if keyword > i && !opensBody {
				return "" // a field whose type is a function
			}
			return t.text
		}
	}
	return ""
}

// scoped returns an identifier's name as a local of the line's function, and as a name of the file.
func (l *line) scoped(file, text string) name {
	if l.function == nil {
		return name{file: file, text: text}
	}
	return name{file: file, function: l.function.defines, text: text}
}

// findDeclarations finds what each hunk of a file introduces, drops and provides.
func (f *file) findDeclarations() {
	isAdded := map[*line]bool{}
	for _, h := range f.hunks {
		for _, l := range h.added {
			isAdded[l] = true
		}
	}
	kept := slices.DeleteFunc(slices.Clone(f.after.lines), func(l *line) bool { return isAdded[l] })
	unchanged := declared(f.Path, kept)
	lastUse := map[name]int{}
	for _, l := range f.after.lines {
		for _, text := range l.identifiers() {
			lastUse[l.scoped(f.Path, text)] = l.start
		}
	}
	for _, h := range f.hunks {
		h.introduces = declared(f.Path, h.added).without(declared(f.Path, h.removed)).without(unchanged)
		h.drops = declared(f.Path, h.removed).without(declared(f.Path, h.added)).without(unchanged)
		h.provides = f.Before == nil
		changesSignature := slices.ContainsFunc(h.added, (*line).inSignature)
		for n := range h.introduces {
			h.provides = h.provides || n.function == "" || changesSignature || lastUse[n] >= h.undo.end
		}
	}
}

func (l *line) inSignature() bool {
	return l.defines != "" || (l.continues && l.parent != nil && l.parent.defines != "")
}

// declared guesses which names some lines declare.
func declared(file string, lines []*line) names {
	found := names{}
	for _, l := range lines {
		if l.imports {
			for _, text := range l.imported() {
				found[l.scoped(file, text)] = true
			}
			continue
		}
		assignment := indexOutside(l.tokens, "=", ":=")
		if l.first().is("for") {
			assignment = slices.IndexFunc(l.tokens, func(t token) bool { return t.is("=", ":=", "in", "of") })
		}
		for i, t := range l.tokens {
			switch {
			case !t.isName():
			case t.text == l.defines:
				found[name{text: t.text}] = true
			case l.inSignature():
				if i == 0 || l.tokens[i-1].is("(", "{", ",", "*", "**", "...") {
					found[l.scoped(file, t.text)] = true
				}
			case l.declaresAt(i, assignment):
				isAttribute := i > 0 && l.tokens[i-1].is(".")
				if l.function == nil || isAttribute {
					found[name{text: t.text}] = true
				} else {
					found[l.scoped(file, t.text)] = true
				}
			}
		}
	}
	return found
}

// imported guesses which names a line of imports declares.
func (l *line) imported() []string {
	tokens := l.tokens
	if l.first().is("from") {
		tokens = tokens[indexOutside(tokens, "import")+1:]
	}
	var found []string
	item := 0 // where the names since the last comma begin
	for _, t := range tokens {
		switch {
		case t.is("from", "require"):
			return found // the rest names a module
		case t.is(",", "{"):
			item = len(found)
		case t.is("as"):
			found = found[:item]
		case t.isName() || t.kind == literal:
			found = append(found, words(t.text)...)
		}
	}
	return found
}

// declaresAt says whether the name at an index follows a keyword that declares, is assigned to, or is a field.
func (l *line) declaresAt(i, assignment int) bool {
	if i > 0 && l.tokens[i-1].is(declarers...) {
		return true
	}
	if i < assignment && !l.continues {
		isTarget := i+1 == assignment || l.tokens[i+1].is(",", "}") || (i == 0 && l.tokens[1].is(":"))
		if i > 0 && l.tokens[i-1].is(".") {
			return isTarget && (l.function == nil || l.first().is("self", "this", "exports"))
		}
		unpacks := l.first().is("const", "let", "var", "for", "(", "[") && l.tokens[i+1].is(")", "]")
		return isTarget || unpacks
	}
	if i > 0 || l.parent == nil {
		return false
	}
	block := l.parent
	isMember := block.first().is("type") || (len(block.tokens) > 1 && block.tokens[1].is("struct", "interface"))
	return isMember || (block.first().is("const", "var") && block.last().is("(") && len(block.tokens) == 2)
}

// used returns every name that the identifiers of some lines may stand for.
func used(file string, lines []*line) names {
	found := names{}
	for _, l := range lines {
		for _, text := range l.identifiers() {
			found[name{text: text}] = true
			found[name{file: file, text: text}] = true
			found[l.scoped(file, text)] = true
		}
	}
	return found
}

// interpolated matches what may be code within a string.
var interpolated = lazy.Regexp(`\{[^{}"]*\}|\$\w+`)

func (l *line) identifiers() []string {
	var found []string
	for _, t := range l.tokens {
		if t.isName() {
			found = append(found, t.text)
		}
		if t.kind == literal && strings.ContainsAny(t.text, "{$") {
			found = append(found, words(strings.Join(interpolated().FindAllString(t.text, -1), " "))...)
		}
	}
	// A shell declares a variable without its sign.
	for _, text := range found {
		if bare, ok := strings.CutPrefix(text, "$"); ok {
			found = append(found, bare)
		}
	}
	return found
}

func (n names) without(others names) names {
	maps.DeleteFunc(n, func(key name, _ bool) bool { return others[key] })
	return n
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
}
