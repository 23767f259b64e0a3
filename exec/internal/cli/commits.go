package cli

import (
	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/series"
)

// commitFlags are the flags of `rerun` that say which code to run.
type commitFlags struct{}

func (f *commitFlags) define(*pflag.FlagSet) {}

// question looks at the parsed flags as a whole.
func (f *commitFlags) question() (series.Question, error) {
	return series.Worktree{}, nil
}
