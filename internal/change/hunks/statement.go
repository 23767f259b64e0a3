package hunks

import (
	"slices"
	"strings"
)

// statementMutations negates the condition, takes away the value or skips the whole of the first statement of lines.
// It knows a few plain forms and leaves the rest alone, since an interpreter may not report bad syntax as such.
func (f *file) statementMutations(lines []*line) []mutation {
	l, lang := lines[0], f.language
	if l.continues || lang.skip == "" {
		return nil
	}
	rewrite := func(tokens []token, format, what string, cost int) []mutation {
		start, end := tokens[0].start, tokens[len(tokens)-1].end()
		text := strings.Replace(format, "%s", f.after.text[start:end], 1)
		return []mutation{{edit: edit{start, end, text}, what: what, cost: cost}}
	}
	if condition := lang.conditionOf(l); len(condition) > 0 {
		return rewrite(condition, lang.negate, "condition negated", 1)
	}
	whole := statement(lines)
	if l.defines != "" {
		whole = returnInHeader(l)
	}
	tokens := whole
	if end := indexOutside(whole, ";"); end >= 0 {
		whole, tokens = whole[:end+1], whole[:end]
	}
	if len(tokens) < 2 {
		return nil
	}
	operator := operandSize(tokens)
	switch first := tokens[0]; {
	case first.is("return") && lang == golang:
		if zeros := f.zeroResults(first.start); zeros != "" && !isZero(tokens[1:]) {
			// The old statement stays, since Go does not build with an unused variable or import.
			return rewrite(whole, "if true { return "+zeros+" }; %s", "returns zero", 0)
		}
	case first.is("return", "yield") && lang != golang && !isZero(tokens[1:]):
		return rewrite(tokens[1:], lang.nothing, first.text+"s "+lang.nothing, 0)
	case lang.nothing != "" && assigns(tokens, operator):
		return rewrite(tokens[operator+1:], lang.nothing, "assigns "+lang.nothing, 1)
	case l.function != nil && lang.canSkip(tokens, operator):
		return rewrite(whole, lang.skip, "statement skipped", 1)
	}
	return nil
}

// statement returns the tokens of the statement with which lines begin, if it ends within a few of them.
func statement(lines []*line) []token {
	var tokens []token
	depth := 0
	for _, l := range lines[:min(len(lines), maxPieceLines)] {
		tokens = append(tokens, l.tokens...)
		for _, t := range l.tokens {
			if depth += t.nesting(); depth < 0 {
				return nil
			}
		}
		next, indent := l.next, lines[0].indent
		inBlock := next != nil && (next.indent > indent || (next.indent == indent && next.opener != nil))
		if depth == 0 && !inBlock && (next == nil || !next.continues) {
			return tokens
		}
	}
	return nil
}

// returnInHeader returns the statement of a function on one line that only returns a value.
func returnInHeader(l *line) []token {
	open := indexOutside(l.tokens, "{")
	if open < 0 {
		return nil
	}
	body := l.tokens[open+1:]
	if end := indexOutside(body, "}"); end > 0 && body[0].is("return") {
		return body[:end]
	}
	return nil
}

// indexOutside returns the index of the first of some texts that is in no brackets, or -1.
func indexOutside(tokens []token, texts ...string) int {
	depth := 0
	for i, t := range tokens {
		if depth == 0 && t.is(texts...) {
			return i
		}
		depth += t.nesting()
	}
	return -1
}

// operandSize returns the length of the run of names, calls and indexes with which tokens begin, as in `let a.b[c]`.
func operandSize(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		isName := t.kind == word && (i == 0 || tokens[i-1].is(".", "?.", "->", "::", "*", ",", "const", "let", "var"))
		if depth == 0 && !isName && !t.is("(", "[", ".", "?.", "->", "::", ",") && (i > 0 || !t.is("*")) {
			return i
		}
		depth += t.nesting()
	}
	return len(tokens)
}

// assigns says whether a statement gives one name a value that is not zero.
func assigns(tokens []token, operator int) bool {
	if operator == 0 || operator >= len(tokens)-1 || !tokens[operator].is("=") {
		return false
	}
	value := tokens[operator+1:]
	// Without spaces it is an attribute in markup.
	spaced := tokens[operator].end() < value[0].start
	return spaced && !isZero(value) && indexOutside(value, "=", ",") < 0
}

// canSkip says whether a statement calls, throws or updates something, and declares nothing.
func (l *language) canSkip(tokens []token, operator int) bool {
	switch first := tokens[0]; {
	case first.is("throw", "raise", "await", "defer", "go"):
		return true
	case !first.isName() && !first.is("self", "this", "*"):
		return false
	case operator == len(tokens):
		return tokens[operator-1].is(")")
	case tokens[operator].is("="):
		isElement := tokens[1].is(".", "[", "->") && indexOutside(tokens[:operator], ",") < 0
		return !l.interpreted || isElement
	}
	return tokens[operator].is("+=", "-=", "*=", "|=", "&=", "++", "--", "<-")
}

func isZero(value []token) bool {
	return !slices.ContainsFunc(value, func(t token) bool {
		return !t.is("nil", "None", "null", "undefined", "false", "False", "0", `""`, `''`, ",")
	})
}

// conditionOf returns the condition of a line that begins an if, where the line holds all of it.
func (l *language) conditionOf(header *line) []token {
	tokens := header.tokens
	for len(tokens) > 0 && tokens[0].is("}", "else") {
		tokens = tokens[1:]
	}
	if len(tokens) < 2 || !tokens[0].is("if", "elif", "elsif", "unless") || tokens[1].is("let") {
		return nil
	}
	tokens = tokens[1:]
	switch {
	case l.indented:
		return tokens[:max(0, indexOutside(tokens, ":"))]
	case tokens[0].is("(") && l.negate[0] == '(':
		if end := indexOutside(tokens[1:], ")"); end >= 0 {
			return tokens[:end+2]
		}
	case header.last().is("{") && !l.interpreted:
		// Go's simple statement comes first.
		return tokens[indexOutside(tokens, ";")+1 : len(tokens)-1]
	}
	return nil
}
