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
	maxAllowLost      = 1000
	maxAllowLostBytes = 4096
)

// commitFlags are the flags of `rerun` that say which code to run.
type commitFlags struct {
	at        string
	against   string
	carry     []string
	withTests []string
	allowLost []*regexp.Regexp
}

func (f *commitFlags) define(flags *pflag.FlagSet) {
	stringFlag(flags, &f.at, "at", "REV", "run that commit's files, not the working tree")
	defineCarry(flags, &f.carry)
	stringFlag(flags, &f.against, "against", "REV", "also run that commit, and compare the tests")
	listFlag(flags, &f.withTests, "with-tests", "GLOB", "run the base with these files too")
	textFlag(flags, "allow-lost", "PATTERN", "tests that may be gone, in RE2 (repeatable)", f.addAllowLost)
}

func defineCarry(flags *pflag.FlagSet, carry *[]string) {
	listFlag(flags, carry, "carry", "PATH", "give a commit this untracked path")
}

func (f *commitFlags) addAllowLost(text string) error {
	if len(text) > maxAllowLostBytes || len(f.allowLost) == maxAllowLost {
		return fmt.Errorf("the limit is %d patterns of %d bytes", maxAllowLost, maxAllowLostBytes)
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return err
	}
	f.allowLost = append(f.allowLost, pattern)
	return nil
}

// question looks at the parsed flags as a whole.
func (f *commitFlags) question() (question.Question, error) {
	switch {
	case f.against != "":
		return f.comparison()
	case len(f.withTests) > 0 || len(f.allowLost) > 0:
		return nil, errors.New("--with-tests and --allow-lost serve only --against")
	case f.at != "":
		return question.At{Revision: f.at, Carry: f.carry}, nil
	case len(f.carry) > 0:
		return nil, errors.New("--carry serves only --at and --against")
	}
	return question.Worktree{}, nil
}

func (f *commitFlags) comparison() (question.Question, error) {
	globs, err := committree.ParseGlobs(f.withTests)
	if err != nil {
		return nil, fmt.Errorf("--with-tests: %w", err)
	}
	return compare.Against{At: f.at, Base: f.against, Carry: f.carry, WithTests: globs, AllowLost: f.allowLost}, nil
}
