package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/input"
)

// A value is a flag that is checked as it is parsed.
type value struct {
	kind string
	set  func(string) error
}

func (v value) Set(text string) error { return v.set(text) }
func (v value) Type() string          { return v.kind }
func (v value) String() string        { return "" }

// textFlag refuses an empty value, which is what an unset shell variable gives. For a demand or a
// filter, that would otherwise mean "anything".
func textFlag(flags *pflag.FlagSet, name, kind, usage string, set func(string) error) {
	flags.Var(value{kind, func(text string) error {
		if text == "" {
			return errors.New("it is empty")
		}
		return set(text)
	}}, name, usage)
}

func stringFlag(flags *pflag.FlagSet, to *string, name, kind, usage string) {
	textFlag(flags, name, kind, usage, func(text string) error {
		*to = text
		return nil
	})
}

func listFlag(flags *pflag.FlagSet, to *[]string, name, kind, usage string) {
	textFlag(flags, name, kind, usage+" (repeatable)", func(text string) error {
		*to = append(*to, text)
		return nil
	})
}

func choiceFlag[T ~string](flags *pflag.FlagSet, to *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	textFlag(flags, name, "NAME", usage+": "+strings.Join(words, ", "), func(text string) error {
		*to = T(text)
		return input.OneOf(name, choices, *to)
	})
}

func countFlag(flags *pflag.FlagSet, to *int, name, usage string, least, most int) {
	textFlag(flags, name, "N", usage, func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return fmt.Errorf("it must be a number from %d to %d", least, most)
		}
		*to = n
		return nil
	})
}

func durationFlag(flags *pflag.FlagSet, to *time.Duration, name, usage string) {
	textFlag(flags, name, "TIME", usage, func(text string) error {
		return (*grants.Duration)(to).UnmarshalText([]byte(text))
	})
}

// parseAge reads a duration that may also be in days.
func parseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		age = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || age <= 0 {
		return 0, errors.New("it must be an age such as 90m, 12h or 30d")
	}
	return age, nil
}

func timeFlag(flags *pflag.FlagSet, to *time.Time, name, usage string) {
	textFlag(flags, name, "WHEN", usage+": 2h, 30d, 2026-01-31 (UTC) or RFC 3339", func(text string) error {
		if age, err := parseAge(text); err == nil {
			*to = time.Now().Add(-age)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			if when, err := time.Parse(layout, text); err == nil {
				*to = when
				return nil
			}
		}
		return errors.New("it must be an age such as 2h or 30d, a date or an RFC 3339 time")
	})
}

// afterDashes returns the words after --, or nil if there is no --. No word may come before.
func afterDashes(flags *pflag.FlagSet) ([]string, error) {
	at := flags.ArgsLenAtDash()
	if at < 0 {
		at = flags.NArg()
	}
	if at > 0 {
		return nil, fmt.Errorf("unexpected word %q: a command goes after --", flags.Arg(0))
	}
	if flags.ArgsLenAtDash() < 0 {
		return nil, nil
	}
	return append([]string{}, flags.Args()[at:]...), nil
}
