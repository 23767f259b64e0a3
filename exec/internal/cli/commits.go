package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/exec/internal/question/compare"
	"fornax-acquire-exec/internal/git/committree"
)

const (
	maxPatterns     = 1000
	maxPatternBytes = 4096
)

// commitFlags are the flags of `rerun` that say which code to run.
type commitFlags struct {
	at        string
	against   string
	carry     []string
	comparing comparisonFlags
}

func (f *commitFlags) define(flags *pflag.FlagSet) {
	stringFlag(flags, &f.at, "at", "REV", "run that commit's files, not the working tree")
	defineCarry(flags, &f.carry)
	stringFlag(flags, &f.against, "against", "REV", "also run that commit, and compare the tests")
	f.comparing.define(flags)
}

func defineCarry(flags *pflag.FlagSet, carry *[]string) {
	listFlag(flags, carry, "carry", "PATH", "give a commit this untracked path")
}

// question looks at the parsed flags as a whole.
func (f *commitFlags) question() (question.Question, error) {
	switch {
	case f.against != "":
		options, err := f.comparing.options()
		return compare.Against{At: f.at, Base: f.against, Carry: f.carry, Options: options}, err
	case f.comparing.given():
		return nil, errors.New("--with-tests, --allow-lost and --allow-rewritten serve only --against")
	case f.at != "":
		return question.At{Revision: f.at, Carry: f.carry}, nil
	case len(f.carry) > 0:
		return nil, errors.New("--carry serves only --at and --against")
	}
	return question.Worktree{}, nil
}

// comparisonFlags are those that `rerun --against` and `review` share.
type comparisonFlags struct {
	withTests                 []string
	allowLost, allowRewritten []*regexp.Regexp
}

func (f *comparisonFlags) define(flags *pflag.FlagSet) {
	listFlag(flags, &f.withTests, "with-tests", "GLOB", "take these files for tests too")
	patternsFlag(flags, &f.allowLost, "allow-lost", "tests that may be gone")
	patternsFlag(flags, &f.allowRewritten, "allow-rewritten", "tests that may be weakened or redefined")
}

func (f *comparisonFlags) given() bool {
	return len(f.withTests) > 0 || len(f.allowLost) > 0 || len(f.allowRewritten) > 0
}

func (f *comparisonFlags) options() (compare.Options, error) {
	globs, err := committree.ParseGlobs(f.withTests)
	if err != nil {
		return compare.Options{}, fmt.Errorf("--with-tests: %w", err)
	}
	return compare.Options{WithTests: globs, AllowLost: f.allowLost, AllowRewritten: f.allowRewritten}, nil
}

func patternsFlag(flags *pflag.FlagSet, to *[]*regexp.Regexp, name, usage string) {
	textFlag(flags, name, "PATTERN", usage+", in RE2 (repeatable)", func(text string) error {
		if len(text) > maxPatternBytes || len(*to) == maxPatterns {
			return fmt.Errorf("the limit is %d patterns of %d bytes", maxPatterns, maxPatternBytes)
		}
		pattern, err := regexp.Compile(text)
		if err != nil {
			return err
		}
		*to = append(*to, pattern)
		return nil
	})
}
