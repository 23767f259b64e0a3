package hunks

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"slices"
	"strconv"
	"strings"
)

// A mutation is a small edit of a hunk's added lines that should change what they do.
type mutation struct {
	edit
	line int
	what string
	// cost orders the mutations. It is higher for one that is less likely to build, or to matter.
	cost int
}

var opposites = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
	"&&": "||", "||": "&&", "and": "or", "or": "and",
	"true": "false", "false": "true", "True": "False", "False": "True",
	"+": "-", "-": "+", "+=": "-=", "-=": "+=", "++": "--", "--": "++",
	"break": "continue", "continue": "break",
}

// mutations returns the best few mutations of a hunk, on as many different lines as it can.
func (h *hunk) mutations() []mutation {
	old := map[string]bool{}
	for _, l := range h.removed {
		for _, t := range l.tokens {
			old[t.text] = true
		}
	}
	var all []mutation
	for i, l := range h.added {
		if l.imports {
			continue
		}
		found := h.file.statementMutations(h.added[i:])
		for j, t := range l.tokens {
			if m, ok := h.file.tokenMutation(l, j); ok {
				if old[t.text] {
					m.cost += 2 // it is not what the hunk changed
				}
				found = append(found, m)
			}
		}
		slices.SortStableFunc(found, byCost)
		for rank, m := range found {
			m.line = l.number
			m.cost += 2 * rank
			all = append(all, m)
		}
	}
	slices.SortStableFunc(all, byCost)
	return slices.Clone(all[:min(len(all), maxMutations)])
}

func byCost(a, b mutation) int { return cmp.Compare(a.cost, b.cost) }

// tokenMutation changes a comparison, an operator, a boolean or a constant.
func (f *file) tokenMutation(l *line, i int) (mutation, bool) {
	t := l.tokens[i]
	m := mutation{edit: edit{start: t.start, end: t.end(), text: opposites[t.text]}, cost: 1}
	switch {
	case t.kind == number:
		n, err := strconv.ParseInt(t.text, 0, 32)
		m.text = strconv.FormatInt(n+1, 10)
		m.cost = 2
		if err != nil {
			return m, false
		}
	case t.kind == literal:
		quote := t.text[:len(t.text)-len(strings.TrimLeft(t.text, "\"'`"))]
		if quote == t.text && quote != "" {
			quote = quote[:len(quote)/2]
		}
		m.text = quote + "X" + t.text[len(quote):]
		m.what = "a string changed"
		m.cost = 2
		isCharacter := quote == "'" && len(t.text) <= len(`'\n'`)
		return m, quote != "" && !isCharacter
	case t.is("<", ">", "+", "-"):
		// Without spaces these are a type's brackets or a sign, and strings cannot be subtracted.
		spaced := i > 0 && i+1 < len(l.tokens) && l.tokens[i-1].end() < t.start && t.end() < l.tokens[i+1].start
		if !spaced || (t.is("+") && (l.tokens[i-1].kind == literal || l.tokens[i+1].kind == literal)) {
			return m, false
		}
	case t.is("+=", "break", "continue"):
		m.cost = 3
	}
	m.what = t.text + " to " + m.text
	return m, m.text != ""
}

// statementMutations negates the condition, takes away the value or skips the whole of the first statement of lines.
func (f *file) statementMutations(lines []*line) []mutation {
	l, lang := lines[0], f.language
	tokens := statement(lines)
	if l.continues || l.defines != "" || lang.skip == "" {
		return nil
	}
	rewrite := func(tokens []token, format, what string, cost int) []mutation {
		start, end := tokens[0].start, tokens[len(tokens)-1].end()
		text := strings.Replace(format, "%s", f.after.text[start:end], 1)
		return []mutation{{edit: edit{start, end, text}, what: what, cost: cost}}
	}
	if condition := conditionOf(l.tokens); len(condition) > 0 {
		return rewrite(condition, lang.negate, "condition negated", 1)
	}
	if len(tokens) == 0 {
		return nil
	}
	value := tokens
	if tokens[len(tokens)-1].is(";") {
		value = tokens[:len(tokens)-1]
	}
	assignment := slices.IndexFunc(value, func(t token) bool { return t.is("=", ":=", "(") })
	assigns := assignment > 0 && assignment < len(value)-1 && value[assignment].is("=")
	switch first := tokens[0]; {
	case first.is("return") && len(value) > 1 && lang == golang:
		zeros := f.zeroResults(l)
		if zeros == "" || !slices.ContainsFunc(value[1:], func(t token) bool { return !isZero(t) && !t.is(",") }) {
			return nil
		}
		// The old statement stays, since Go does not build with an unused variable or import.
		return rewrite(tokens, "if true { return "+zeros+" }; %s", "returns zero", 0)
	case first.is("return") && len(value) > 1 && !isZero(value[1]):
		return rewrite(value[1:], lang.nothing, "returns "+lang.nothing, 0)
	case assigns && lang.nothing != "" && !isZero(value[assignment+1]):
		return rewrite(value[assignment+1:], lang.nothing, "assigns "+lang.nothing, 1)
	case l.function == nil || slices.ContainsFunc(l.tokens, func(t token) bool { return t.is(":=") }):
		return nil
	case first.isName() || first.is("self", "this", "*", "throw", "await", "defer", "go", "return"):
		if tokens[len(tokens)-1].is(":", ",") || first.is("end", "pass") {
			return nil
		}
		return rewrite(tokens, lang.skip, "statement skipped", 1)
	}
	return nil
}

func isZero(t token) bool { return t.is("nil", "None", "null", "undefined", "false", "0", `""`) }

// statement returns the tokens of the statement with which lines begin, if it ends within a few of them.
func statement(lines []*line) []token {
	var tokens []token
	depth := 0
	for i, l := range lines[:min(len(lines), maxPieceLines)] {
		tokens = append(tokens, l.tokens...)
		for _, t := range l.tokens {
			depth += t.nesting()
		}
		if depth == 0 && (i+1 == len(lines) || !lines[i+1].continues) {
			return tokens
		}
	}
	return nil
}

// conditionOf returns the condition of a line that begins an if.
func conditionOf(tokens []token) []token {
	for len(tokens) > 0 && tokens[0].is("}", "else") {
		tokens = tokens[1:]
	}
	if len(tokens) < 2 || !tokens[0].is("if", "elif", "elsif", "unless") || tokens[1].is("let") {
		return nil
	}
	from, depth := 1, 0
	for i, t := range tokens {
		isLast := i == len(tokens)-1
		switch {
		case depth == 0 && t.is("{", ":") && isLast:
			return tokens[from:i]
		case depth == 0 && i > 1 && tokens[i-1].is(")") && tokens[1].is("(") && t.is("return", "throw", "continue", "break"):
			return tokens[from:i]
		case depth == 0 && t.is(";"):
			from = i + 1 // Go's simple statement comes first
		}
		depth += t.nesting()
	}
	if depth != 0 || wraps(tokens[len(tokens)-1], token{}) {
		return nil
	}
	return tokens[from:]
}

// zeroResults returns the zero values that the Go function around a line can return, or "" if it cannot tell.
func (f *file) zeroResults(l *line) string {
	isFunc := func(t token) bool { return t.is("func") }
	for l != nil && !slices.ContainsFunc(l.tokens, isFunc) {
		l = l.parent
	}
	if l == nil {
		return ""
	}
	keyword := l.tokens[slices.IndexFunc(l.tokens, isFunc)]
	header := f.after.text[keyword.end():l.last().end()]
	if name := strings.Index(header, " "+l.defines); l.defines != "" && name >= 0 {
		_, parameters, _ := strings.Cut(header[name:], "(")
		header = "(" + parameters
	}
	text := "func" + header + "}"
	expression, err := parser.ParseExpr(text)
	function, ok := expression.(*ast.FuncLit)
	if err != nil || !ok || function.Type.Results == nil {
		return ""
	}
	var zeros []string
	for _, result := range function.Type.Results.List {
		for range max(1, len(result.Names)) {
			zeros = append(zeros, fmt.Sprintf("*new(%s)", text[result.Type.Pos()-1:result.Type.End()-1]))
		}
	}
	return strings.Join(zeros, ", ")
}
