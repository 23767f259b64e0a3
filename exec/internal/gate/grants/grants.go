// Package grants decides the command half of gate 2: whether the operator allows an argv, and on
// what terms. It matches word by word and never joins or splits one.
package grants

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// The limits of a command.
const (
	MaxWords = 4096
	maxBytes = 128 << 10
)

// Grants are the operator's prefixes and rules. The zero value refuses everything.
type Grants struct {
	Prefixes [][]string
	Rules    []Rule
}

// Restrictions bind a command whatever admits it.
type Restrictions struct {
	Pins     []record.Digest
	Approval bool
	Timeout  time.Duration // zero when no rule sets one
	MinTests int
	Limits   policy.Limits
}

// CheckArgv refuses what is not a command at all.
func CheckArgv(argv []string) error {
	size := 0
	for i, word := range argv {
		size += len(word) + 1
		if strings.ContainsRune(word, 0) || !utf8.ValidString(word) {
			return record.Because(record.CommandNotArgv, "word %d of the command has a NUL or is not UTF-8", i+1)
		}
	}
	if len(argv) == 0 || argv[0] == "" {
		return record.Because(record.CommandNotArgv, "the command is empty").
			Try("give its words after --: for example -- go test ./...")
	}
	if len(argv) > MaxWords || size > maxBytes {
		return record.Because(record.CommandTooLong,
			"the command is past the limit of %d words or %s", MaxWords, input.Size(maxBytes))
	}
	return nil
}

func startsWith(argv, prefix []string) bool {
	return len(prefix) > 0 && len(argv) >= len(prefix) && slices.Equal(argv[:len(prefix)], prefix)
}

// Restrictions gathers those of every rule whose argv the command starts with, whatever its roots.
func (g Grants) Restrictions(argv []string) Restrictions {
	var all Restrictions
	for _, rule := range g.Rules {
		if !startsWith(argv, rule.Argv) {
			continue
		}
		if rule.SHA256 != "" {
			all.Pins = append(all.Pins, record.Digest(strings.ToLower(rule.SHA256)))
		}
		all.Approval = all.Approval || rule.Approval
		all.MinTests = max(all.MinTests, rule.MinTests)
		all.Limits = all.Limits.Lowest(rule.Limits)
		if limit := time.Duration(rule.Timeout); limit > 0 && (all.Timeout == 0 || limit < all.Timeout) {
			all.Timeout = limit
		}
	}
	return all
}

// AdmitIn returns the grant for argv in a place, with its permissions, or a refusal.
func (g Grants) AdmitIn(argv []string, place fspath.Place, allowed roots.Roots) (record.Grant, Permissions, error) {
	here := Grants{Prefixes: g.Prefixes}
	var elsewhere []Rule
	for _, rule := range g.Rules {
		firm := roots.Roots(slices.DeleteFunc(slices.Clone(rule.Roots), allowed.Steers))
		if len(rule.Roots) == 0 || firm.Holds(place.Dir) {
			here.Rules = append(here.Rules, rule)
		} else {
			elsewhere = append(elsewhere, rule)
		}
	}
	grant, permissions, refusal := here.admit(argv, place.Contains)
	if refusal == nil {
		return grant, permissions, nil
	}
	for _, rule := range elsewhere {
		if rule.miss(argv) == nil {
			return record.Grant{}, Permissions{}, outsideRuleRoots(rule, place)
		}
	}
	return record.Grant{}, Permissions{}, refusal
}

// admit judges the words alone. inside reports whether a path, as the command would see it, stays in
// the checkout.
func (g Grants) admit(argv []string, inside func(path string) bool) (record.Grant, Permissions, error) {
	nearest := miss{why: "no grant starts with it"}
	for _, rule := range g.Rules {
		m := rule.miss(argv)
		if m == nil {
			return record.Grant{Kind: record.ByRule, Name: rule.Name, Reason: rule.Reason}, rule.Permissions, nil
		}
		nearest = nearer(nearest, *m)
	}
	for _, prefix := range g.Prefixes {
		m := prefixMiss(prefix, argv, inside)
		if m == nil {
			return record.Grant{Kind: record.ByPrefix, Name: strings.Join(prefix, " ")}, Permissions{}, nil
		}
		nearest = nearer(nearest, *m)
	}
	return record.Grant{}, Permissions{}, refusal(argv, nearest)
}

// A miss is the first word at which a grant stops admitting a command.
type miss struct {
	at  int
	why string
}

func nearer(a, b miss) miss {
	if b.at > a.at {
		return b
	}
	return a
}

// startMiss is nil if argv starts with the words of the named grant.
func startMiss(grant string, words, argv []string) *miss {
	for i, word := range words {
		if i == len(argv) || argv[i] != word {
			return &miss{i, fmt.Sprintf("%s expects the word %s in its place", grant, termtext.Word(word))}
		}
	}
	return nil
}

func prefixMiss(prefix, argv []string, inside func(string) bool) *miss {
	if m := startMiss(fmt.Sprintf("the prefix %q", strings.Join(prefix, " ")), prefix, argv); m != nil {
		return m
	}
	return runnerMiss(argv, len(prefix), inside)
}
