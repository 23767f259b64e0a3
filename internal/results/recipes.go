package results

import (
	"cmp"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// A makeRule is one rule of a makefile, which its targets share.
type makeRule struct {
	prerequisites []string
	recipe        strings.Builder
}

var (
	makeRuleLine  = lazy.Regexp(`^([^\s#=:][^#=:]*)::?([^#=]*)(?:#.*)?$`)
	makeCallsSelf = lazy.Regexp(`\$[({]MAKE[)}]([^|;&\n]*)`)
)

// recipesOf joins the recipes that make may run for a target, or for the first if that is "". It reads only rules
// that are written out, and expands nothing.
func recipesOf(makefile, target string) string {
	rules, first := readMakeRules(makefile)
	var script strings.Builder
	joined := map[*makeRule]bool{}
	for pending := []string{cmp.Or(target, first)}; len(pending) > 0; pending = pending[1:] {
		for _, rule := range rules[pending[0]] {
			if joined[rule] {
				continue
			}
			joined[rule] = true
			script.WriteString(rule.recipe.String())
			pending = append(pending, rule.prerequisites...)
			for _, call := range makeCallsSelf().FindAllStringSubmatch(rule.recipe.String(), -1) {
				pending = append(pending, strings.Fields(call[1])...)
			}
		}
		delete(rules, pending[0])
	}
	return script.String()
}

// readMakeRules returns the rules of each target, and the first target.
func readMakeRules(makefile string) (rules map[string][]*makeRule, first string) {
	rules = map[string][]*makeRule{}
	rule := &makeRule{}
	for line := range strings.SplitSeq(makefile, "\n") {
		if strings.HasPrefix(line, "\t") {
			rule.recipe.WriteString(line + "\n")
			continue
		}
		match := makeRuleLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rule = &makeRule{prerequisites: strings.Fields(match[2])}
		for target := range strings.FieldsSeq(match[1]) {
			if first == "" && !strings.HasPrefix(target, ".") {
				first = target
			}
			rules[target] = append(rules[target], rule)
		}
	}
	return rules, first
}
