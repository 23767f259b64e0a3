package hunks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxMutatedLines is how many of a hunk's lines are searched for mutations.
const maxMutatedLines = 200

// A mutation is a small edit of a hunk's added lines that should change what they do.
type mutation struct {
	edit
	line int
	what string
	// cost orders the mutations. It is higher for one that is less likely to build, or to matter.
	cost int
}

var (
	oppositeOperators = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
		"&&": "||", "||": "&&", "+": "-", "-": "+", "+=": "-=", "-=": "+=", "++": "--", "--": "++",
	}
	oppositeWords       = map[string]string{"true": "false", "false": "true"}
	oppositePythonWords = map[string]string{"True": "False", "False": "True", "and": "or", "or": "and"}

	// loaders are the words before the name of a module or a file of code.
	loaders = []string{
		"require", "require_relative", "require_once", "include", "import", "import_module", "from", "source",
	}
)

// mutations returns the best few mutations of a hunk, on as many different lines as it can.
func (h *hunk) mutations() []mutation {
	old := map[string]bool{}
	for _, l := range h.removed {
		for _, t := range l.tokens {
			old[t.text] = true
		}
	}
	var all []mutation
	lines := h.added[:min(len(h.added), maxMutatedLines)]
	for i, l := range lines {
		if l.imports {
			continue
		}
		found := h.file.statementMutations(lines[i:])
		for j, t := range l.tokens {
			if m, ok := h.file.tokenMutation(l, j); ok {
				if old[t.text] {
					m.cost += 2 // it is not what the hunk changed
				}
				found = append(found, m)
			}
		}
		slices.SortStableFunc(found, byCost)
		for rank, m := range found[:min(len(found), maxMutations)] {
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
	var previous, next token
	if i > 0 {
		previous = l.tokens[i-1]
	}
	if i+1 < len(l.tokens) {
		next = l.tokens[i+1]
	}
	m := mutation{edit: edit{start: t.start, end: t.end()}, cost: 1}
	switch {
	case t.kind == literal:
		m.text = f.language.changedString(t.text)
		m.what = "a string changed"
		m.cost = 2
		isSourced := i == 1 && previous.is(".")
		namesModule := isSourced || previous.is(loaders...) || (i > 1 && l.tokens[i-2].is(loaders...))
		return m, m.text != "" && !namesModule
	case t.kind == number:
		if n, err := strconv.ParseInt(t.text, 0, 32); err == nil {
			m.text = strconv.FormatInt(n+1, 10)
		}
		m.cost = 2
	case previous.is(".", "def") || l.first().is("class"):
		// Here an operator or a word is a name, or Ruby's sign for inheritance.
	case t.kind == word && f.language.indented:
		m.text = oppositePythonWords[t.text]
	case t.kind == word:
		m.text = oppositeWords[t.text]
	case f.language.negate == "":
		// What an operator means is not known.
	case t.is("<", ">", "+", "-"):
		// Without spaces these are a type's brackets or a sign, and strings cannot be subtracted.
		spaced := i > 0 && previous.end() < t.start && t.end() < next.start
		if spaced && previous.kind != literal && next.kind != literal {
			m.text = oppositeOperators[t.text]
		}
	default:
		m.text = oppositeOperators[t.text]
	}
	m.what = t.text + " to " + m.text
	return m, m.text != ""
}

// changedString returns another string or character, or "" for any other literal.
func (l *language) changedString(text string) string {
	quote := text[:len(text)-len(strings.TrimLeft(text, "\"'`"))]
	if quote == text {
		quote = quote[:len(quote)/2]
	}
	switch {
	case quote == "" || text == "'X'":
		return ""
	case quote[0] == '\'' && !l.interpreted:
		return "'X'"
	}
	return quote + "X" + text[len(quote):]
}
